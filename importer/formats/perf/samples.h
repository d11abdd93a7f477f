/* Turns SAMPLE records into rows. */
#pragma once

#include "base/interner.h"
#include "formats/perf/callchains.h"
#include "formats/perf/tasks.h"
#include "model/timeline.h"

struct perf_samples {
    row_id session;
    size_t declared_count;    /* Of the events. */
    struct interner names;    /* Of those. */
    struct interner counters; /* By id, and by tid if each thread has its own. */
    VEC(uint64_t) last_values;
    bool has_off_cpu_event;

    /* simpleperf says why it could not unwind the sample that comes next. */
    const char *unwind_error;
};

/* A sample with its place on the timeline. */
struct placed_sample {
    struct perf_sample sample;
    struct perf_task task;
    int64_t ts;
    int64_t resume_ts; /* When its thread was next on a CPU, if that has happened already; else NONE. */
    const struct stack_preview *preview; /* Or NULL. */
};

/* What was worked out for a record before its turn. It is all zeroes for one that is no sample. */
struct sample_preview {
    struct perf_origin origin;
    uint64_t period;
    uint8_t cpu_mode;
    bool is_plain; /* The sample says nothing else, but for its address and its callchain. */
    struct stack_preview stack;
};

/* Gives the events so far their rows, roles and tracepoints. In a pipe, names and layouts must have come by now. */
void perf_declare_events(struct perf_reader *reader);

/* Returns false if the record is too short. `preview` may be NULL. */
bool perf_on_sample(struct perf_reader *reader, struct perf_event *event, const struct perf_record *record,
                    const struct stack_preview *preview);

/*
 * The same for a sample whose preview is plain, and quicker, since it seldom has to read the record. Returns false, and
 * does nothing, if the sample's event calls for more than a row of `sample`.
 */
bool perf_on_plain_sample(struct perf_reader *reader, struct perf_event *event, struct str record,
                          const struct sample_preview *preview);

/*
 * Sets the times on the timeline, both included, outside which no sample's stack is needed. Returns false if that is
 * not known yet. The answer holds for the events that have been described so far.
 */
bool perf_wanted_stacks(const struct perf_reader *reader, struct window *wanted);

/* Whether perf_pass_over_sample is enough for a sample whose stack is not needed. Any thread may ask. */
bool perf_sample_can_be_passed_over(const struct perf_reader *reader, const struct perf_sample *sample);

/* For such a sample, which is at `reader->now`. */
void perf_pass_over_sample(struct perf_reader *reader, int64_t pid, int64_t tid);

/* Writes the rows of a sample whose callchain is as whole as it will get. */
void perf_write_sample(struct perf_reader *reader, const struct placed_sample *placed);

/* Gives the events their final names. */
void perf_samples_finish(struct perf_reader *reader);
void perf_samples_free(struct perf_samples *samples);
