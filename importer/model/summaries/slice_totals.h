/*
 * Counts, sums and exact percentiles of slices: `_slice_summary` by name, and `_folded_summary` by folded name. Also
 * when the slices of each block of ids begin: `_slice_block`.
 */
#pragma once

#include "model/summaries.h"

struct slice_totals *slice_totals_create(struct model *model);
MUST_CHECK struct error *slice_totals_finish(struct slice_totals *totals);
void slice_totals_destroy(struct slice_totals *totals);

/* Slices begin in the order of their ids. */
void slice_totals_begin(struct slice_totals *totals, string_id name, int64_t ts);
void slice_totals_add(struct slice_totals *totals, const struct finished_slice *slice);

/* After the last slice and before slice_totals_finish. It reads the names, so it belongs on the model's thread. */
void slice_totals_fold(struct slice_totals *totals, struct model *model);
