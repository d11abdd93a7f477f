/*
 * The callsites of the latest callchains and of their callers, so that a stack which comes again costs one lookup.
 * A key is a digest of the chain, together with the context that gives its addresses their meaning. Its place depends
 * on the digest alone, so it can be fetched from memory before the context is known. All zeroes is an empty cache.
 */
#pragma once

#include "formats/perf/frames.h"

enum { STACK_CACHE_WAYS = 4 };

/* One cache line, with the latest entry first. */
struct stack_bucket {
    struct cached_stack {
        uint64_t check;          /* Half of the digest, mixed with the context. */
        uint32_t hash;           /* A quarter of the digest, which chooses the bucket. */
        uint32_t callsite_after; /* The id plus one; 0 in a free entry. */
    } ways[STACK_CACHE_WAYS];
};

struct stack_cache {
    struct stack_bucket *buckets;
    size_t bucket_count; /* A power of two, which grows up to a limit. */
    size_t stored_count;
};

/* The callsite, or NONE. */
row_id stack_cache_find(const struct stack_cache *cache, struct digest chain, const struct perf_context *context);

/* For a key that was not found. `callsite` may be NONE, which is not kept. */
void stack_cache_store(struct stack_cache *cache, struct digest chain, const struct perf_context *context,
                       row_id callsite);
void stack_cache_free(struct stack_cache *cache);

static inline struct stack_bucket *stack_cache_bucket(const struct stack_cache *cache, uint32_t hash)
{
    return &cache->buckets[hash & (cache->bucket_count - 1)];
}

/* For prefetching: the callsite that the chain seems to have in some context, or NONE. There must be buckets. */
static inline row_id stack_cache_guess(const struct stack_cache *cache, struct digest chain)
{
    const struct cached_stack *ways = stack_cache_bucket(cache, (uint32_t)chain.low)->ways;
    uint32_t callsite_after = 0;
    for (size_t i = 0; i < STACK_CACHE_WAYS; i++) {
        uint32_t match = ways[i].callsite_after & -(uint32_t)(ways[i].hash == (uint32_t)chain.low);
        callsite_after = MAX(callsite_after, match);
    }
    return callsite_after ? (row_id)callsite_after - 1 : NONE;
}
