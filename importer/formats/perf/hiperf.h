/* The features that only OpenHarmony's hiperf writes. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"

struct perf_reader;

/* A longer chain is cut here. */
enum { HIPERF_MAX_CHAIN = 1024 };

/* With --dedup_stack each process's callchains are lists of shared nodes. All zeroes has none. */
struct hiperf_stacks {
    struct map positions; /* In `nodes`, by pid and index. */
    VEC(uint64_t) nodes;
    struct buffer chain;
};

void hiperf_read_files(struct perf_reader *reader, struct cursor *body);
void hiperf_read_stacks(struct perf_reader *reader, struct cursor *body);

/* The table of stacks once had the number that now belongs to a text. */
void hiperf_read_host_or_stacks(struct perf_reader *reader, struct cursor *body);

/* The callchain that a sample refers to, as it would have been recorded. Valid until the next call. */
struct str hiperf_chain(struct perf_reader *reader, int64_t pid, uint64_t reference);
void hiperf_stacks_free(struct hiperf_stacks *stacks);
