/* The range and mean of each block of a counter's values, and a CPU's time at each frequency and idle state. */
#pragma once

#include "model/summaries/counter_rows.h"

struct counter_totals *counter_totals_create(struct model *model);
MUST_CHECK struct error *counter_totals_finish(struct counter_totals *totals);
void counter_totals_destroy(struct counter_totals *totals);

void counter_totals_add(struct counter_totals *totals, const struct finished_counter *counter);
