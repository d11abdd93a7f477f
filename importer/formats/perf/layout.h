/* Takes the kernel's records apart. Which fields they have depends on their event. Nothing is copied. */
#pragma once

#include "formats/perf/events.h"

/* Who, when and where: part of a sample, and the trailer of other records. What was not recorded is NONE. */
struct perf_origin {
    int64_t pid, tid; /* Either may be -1, for a task that is already gone. */
    int64_t time;     /* On the recording's clock. perf makes up the records that have 0. */
    int64_t cpu;
};

/* Numbers that were not recorded are 0, and runs of bytes are empty. */
struct perf_sample {
    struct perf_event *event;
    struct perf_origin origin;
    uint8_t cpu_mode; /* PERF_RECORD_MISC_KERNEL and the like. */
    bool is_exact; /* The hardware noted `ip` at the event itself; the chain is from the interrupt that came later. */
    uint64_t ip, period;

    struct str counters; /* For perf_counters_next. */
    struct str chain;    /* Words, innermost first. */
    struct str raw;
    struct str branches; /* PERF_BRANCH_SIZE bytes each, latest first. */

    uint64_t registers_abi;
    struct str registers, stack; /* Of user space. */
    size_t stack_room;           /* What the record has for `stack`. */

    uint64_t address, physical_address, latency, data_source;
    uint64_t stack_reference; /* hiperf: where the chain is in its table of stacks. */
};

enum { PERF_BRANCH_SIZE = 24 };

/* The value of one counter that was read with a sample. */
struct perf_counter {
    uint64_t value, id;
};

/* Returns false if the record is too short for its fields. */
bool perf_sample_parse(struct perf_sample *sample, struct perf_event *event, const struct perf_record *record,
                       enum perf_dialect dialect);

/*
 * A copy of the stack has a fixed size, much of which may be unused. This finds that part of a sample, so that it need
 * not be kept, and perf_sample_copy_without writes the sample as if it had never been there.
 */
struct stack_slack {
    size_t stack_offset, used, size; /* `size` is 0 if there is none. */
};

struct stack_slack perf_sample_slack(const struct perf_sample *sample, const struct perf_record *record);
void perf_sample_copy_without(char *to, const struct perf_record *record, struct stack_slack slack);

/* Takes the next counter from a cursor over `sample->counters`, or returns false. */
bool perf_counters_next(struct cursor *counters, const struct perf_event *event, struct perf_counter *counter);

/* Cuts the trailer off the body of a record that is no sample, and returns what it says. */
struct perf_origin perf_record_take_trailer(struct perf_record *record, const struct perf_event *event);

/* The time of either kind of record, as it was written; 0 if it has none. */
uint64_t perf_record_time(const struct perf_record *record, const struct perf_event *event);
