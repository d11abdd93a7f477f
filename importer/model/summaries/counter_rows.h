/*
 * The rows of `counter`. A value's duration is known when its track's next comes, which is also when it can be added
 * up, so the summaries' worker writes these rows, and spares the thread that feeds the model.
 */
#pragma once

#include "model/summaries.h"

struct finished_counter {
    row_id id, track;
    int64_t ts;
    int64_t dur; /* Until the track's next value, or the end of the trace. */
    double value;
    bool has_levels;
};

struct counter_rows *counter_rows_create(struct store *store);
void counter_rows_destroy(struct counter_rows *rows);

/* Gives the track's latest value its duration, and returns it; NULL if there is none that lacks one. */
const struct finished_counter *counter_rows_end(struct counter_rows *rows, row_id track, int64_t ts);

/* The track's latest value has been ended. */
void counter_rows_add(struct counter_rows *rows, const struct counter_report *value);
