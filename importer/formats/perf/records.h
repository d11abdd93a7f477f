/* Hands each kind of record to the code that knows it, and counts what cannot be used. */
#pragma once

#include "formats/perf/reader.h"

/* `event` is the record's, or NULL if it has none. `preview` may be NULL. */
void perf_apply_record(struct perf_reader *reader, struct perf_event *event, const struct perf_record *record,
                       const struct stack_preview *preview);
