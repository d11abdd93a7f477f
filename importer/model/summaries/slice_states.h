/*
 * How long each slice's thread was running, runnable, blocked and asleep: `_slice_state` and `_slice_state_summary`.
 *
 * A state counts only if it ends, which may be long after the slices in it. So slices and the states that they touch
 * are logged, and matched at the end: a slice's times are its thread's running totals at its end, less those at its
 * begin. A trace that lacks either slices or scheduling logs nothing.
 */
#pragma once

#include "model/summaries.h"

struct slice_states *slice_states_create(struct model *model);
MUST_CHECK struct error *slice_states_finish(struct slice_states *states);
void slice_states_destroy(struct slice_states *states);

/* These two take only the slices of threads. */
void slice_states_begin(struct slice_states *states, row_id utid);
void slice_states_add_slice(struct slice_states *states, const struct finished_slice *slice);

void slice_states_add_state(struct slice_states *states, const struct finished_state *state);
