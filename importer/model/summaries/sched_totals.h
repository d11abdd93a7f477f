/* What the scheduling queries read instead of every row: totals for each thread, and for each block of rows. */
#pragma once

#include "model/summaries.h"

struct sched_totals *sched_totals_create(struct model *model);
MUST_CHECK struct error *sched_totals_finish(struct sched_totals *totals);
void sched_totals_destroy(struct sched_totals *totals);

void sched_totals_add_run(struct sched_totals *totals, const struct finished_sched *run);
void sched_totals_add_state(struct sched_totals *totals, const struct finished_state *state);
