/*
 * Samples that wait for the user part of their callchain. A kernel can put that off until the thread next returns to
 * user space, and then write it once, under a cookie, for all the samples in between.
 */
#pragma once

#include "formats/perf/samples.h"

/* Past this many bytes of waiting samples, all are written with the part that they have. */
#define PERF_MAX_DEFERRED (32 * MIB)

struct perf_deferred {
    VEC(struct waiting_list) by_utid;
    size_t size;
    struct buffer chain;
};

/* Whether a callchain ends with the marker and the cookie that stand for its user part. */
bool perf_deferred_is_incomplete(const struct perf_reader *reader, struct str chain);

/* Keeps a copy of the sample, if it has to wait. */
bool perf_deferred_hold(struct perf_reader *reader, const struct placed_sample *placed,
                        const struct perf_record *record);

/* The thread is back on a CPU, which ends the stretch that a waiting sample may have begun. */
void perf_deferred_resume(struct perf_deferred *deferred, int64_t ts, row_id utid);

void perf_on_deferred_chain(struct perf_reader *reader, struct side_record *record);

/* These give up waiting, for one thread or for all. */
void perf_deferred_release(struct perf_reader *reader, row_id utid);
void perf_deferred_release_all(struct perf_reader *reader);
void perf_deferred_free(struct perf_deferred *deferred);
