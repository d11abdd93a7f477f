/* Counts, sums and exact percentiles for each slice name: `_slice_summary`. */
#pragma once

#include "model/summaries.h"

struct slice_totals *slice_totals_create(struct model *model);
MUST_CHECK struct error *slice_totals_finish(struct slice_totals *totals);
void slice_totals_destroy(struct slice_totals *totals);

void slice_totals_begin(struct slice_totals *totals, string_id name);
void slice_totals_add(struct slice_totals *totals, const struct finished_slice *slice);
