/* What a recording says about itself and its machine: the features, and the tool's records that stand for them. */
#pragma once

#include "base/cursor.h"

struct perf_reader;
struct side_record;

/* Text is kept by the model. */
struct perf_facts {
    struct str architecture, command_line, cpu_model;
    uint32_t cpu_count;
    struct buffer early_event_names; /* The feature, if a pipe had it before the events. */
    struct buffer hybrid_cpus;       /* The feature as it is. */
    struct buffer initial_maps;      /* simpleperf's records of what was mapped at the start. */

    bool is_cut_short;
    bool has_parts;     /* Most records are in files called data.N beside this one. */
    bool marks_off_cpu; /* simpleperf or hiperf was told to trace time off the CPU. */
    enum perf_scope { SCOPE_UNKNOWN, SCOPE_SOME_TASKS, SCOPE_ALL_TASKS } scope;

    /* How a count of CPU cycles becomes a time. `multiplier` is 0 if that is unknown. */
    struct cycle_scale {
        uint64_t shift, multiplier, zero, base, mask;
    } cycles;
};

/* Whether the feature's content is of use. One that is not even known is counted. */
bool perf_wants_feature(struct perf_reader *reader, uint64_t number);
void perf_read_feature(struct perf_reader *reader, uint64_t number, struct cursor body);

/* Call it once the events are known: it names them, and tells the input's clocks which one the times are on. */
void perf_facts_start(struct perf_reader *reader);

/* As jit_clock.to_ts, for a reader. */
bool perf_jit_time(void *reader, uint64_t time, bool is_cycles, int64_t *ts);

/* Writes what needed every feature. */
void perf_facts_finish(struct perf_reader *reader);
void perf_facts_free(struct perf_facts *facts);

void perf_on_feature(struct perf_reader *reader, struct side_record *record);
void perf_on_thread_map(struct perf_reader *reader, struct side_record *record);
void perf_on_time_conversion(struct perf_reader *reader, struct side_record *record);
