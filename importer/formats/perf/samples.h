/* Turns SAMPLE records into rows. */
#pragma once

#include "base/interner.h"
#include "formats/perf/layout.h"
#include "formats/perf/tasks.h"

struct perf_samples {
    row_id session;
    size_t declared_count;    /* Of the events. */
    struct interner names;    /* Of those. */
    struct interner counters; /* By id, and by tid if each thread has its own. */
    VEC(uint64_t) last_values;

    /* simpleperf says why it could not unwind the sample that comes next. */
    const char *unwind_error;
};

/* A sample with its place on the timeline. */
struct placed_sample {
    struct perf_sample sample;
    struct perf_task task;
    int64_t ts;
    int64_t resume_ts; /* When its thread was next on a CPU, if that has happened already; else NONE. */
};

/* Gives the events so far their rows, roles and tracepoints. In a pipe, names and layouts must have come by now. */
void perf_declare_events(struct perf_reader *reader);

/* Returns false if the record is too short. */
bool perf_on_sample(struct perf_reader *reader, struct perf_event *event, const struct perf_record *record);

/* Writes the rows of a sample whose callchain is as whole as it will get. */
void perf_write_sample(struct perf_reader *reader, const struct placed_sample *placed);

/* Gives the events their final names. */
void perf_samples_finish(struct perf_reader *reader);
void perf_samples_free(struct perf_samples *samples);
