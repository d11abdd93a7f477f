/*
 * The work on samples that needs no ids, and so can be done on any thread before their turn: taking them apart,
 * hashing their callchains, and unwinding their stacks. A preview only saves time, and never changes a row.
 */
#pragma once

#include "formats/perf/queue.h"

/* All zeroes is an empty list. */
struct perf_previews {
    struct sample_preview *items; /* One for each turn, or none if no turn has a record. */
    size_t count, capacity;
    struct arena guesses;
};

/* Replaces the previews. Of the reader it uses only what cannot change while the queue is not paused. */
void perf_previews_make(struct perf_previews *previews, const struct perf_turns *turns, const struct perf_queue *queue);
void perf_previews_free(struct perf_previews *previews);
