/*
 * Keeps the pool ahead of the thread that feeds the model. One worker fills batches from the queue, in order. Each full
 * batch then gets its previews, side by side with the others, and the batches are handed over in their order.
 */
#pragma once

#include "formats/perf/previews.h"

/* With more, the one thread that imports them could not keep up. */
enum { MAX_BATCHES = 12 };

struct perf_batch {
    _Alignas(CACHE_LINE) struct perf_turns turns;
    struct perf_previews previews;
    uint64_t number;
    struct perf_batches *owner;
    struct worker *previewer;
};

struct perf_batches {
    struct perf_queue *queue;
    struct worker *filler;
    size_t count;            /* Of the ring's batches that are used. */
    uint64_t started, taken; /* The numbers of the next batch to be filled, and to be handed over. */
    bool is_filling_ahead;
    struct perf_batch ring[MAX_BATCHES];
};

/* They must not move afterwards. */
void perf_batches_init(struct perf_batches *batches, struct perf_queue *queue);

/* All zeroes is allowed. */
void perf_batches_free(struct perf_batches *batches);

/*
 * Sets `*batch` to the next, which may be empty, or to NULL at the end. Pass in the last one, which has been imported,
 * or NULL at the start.
 */
MUST_CHECK struct error *perf_batches_next(struct perf_batches *batches, struct perf_batch **batch);
