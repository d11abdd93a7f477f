/*
 * Hands records of one size to a worker, in batches and in order, so that the thread which makes them is spared the
 * work that they cause. One thread adds records.
 */
#pragma once

#include "base/pool.h"

typedef void relay_handler(void *context, const void *records, size_t count);

enum { RELAY_BATCHES = 4 };

struct relay {
    char *next, *end; /* What is left of the batch being filled. */
    size_t record_size;
    struct worker *worker;
    size_t sent;
    struct relay_batch {
        relay_handler *handler;
        void *context;
        char *records;
        size_t count;
    } batches[RELAY_BATCHES];
};

/* The relay must not move afterwards. */
void relay_init(struct relay *relay, struct pool *pool, size_t record_size, relay_handler *handler, void *context);

/* Records that were never sent are dropped. */
void relay_free(struct relay *relay);

/* Returns when every record has been handled. */
void relay_drain(struct relay *relay);

void relay_turn(struct relay *relay);

/* Adds a record, for the caller to fill before the next call. */
static inline void *relay_place(struct relay *relay)
{
    if (UNLIKELY(relay->next == relay->end))
        relay_turn(relay);
    char *record = relay->next;
    prefetch_to_write(record);
    relay->next += relay->record_size;
    return record;
}
