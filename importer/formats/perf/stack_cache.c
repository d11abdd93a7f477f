#include "formats/perf/stack_cache.h"

enum { FIRST_BUCKETS = 1 << 8, GROWTH = 8, MOST_BUCKETS = 1 << 17 };

static inline uint64_t check_of(struct digest chain, const struct perf_context *context)
{
    uint64_t hash = hash_int(hash_int(context->user_version) + context->kernel_version);
    if (UNLIKELY(context->jit_version))
        hash = hash_int(hash_int(hash + context->jit_version) + (uint64_t)context->upid);
    return chain.high ^ hash;
}

row_id stack_cache_find(const struct stack_cache *cache, struct digest chain, const struct perf_context *context)
{
    if (!cache->buckets)
        return NONE;
    const struct cached_stack *ways = stack_cache_bucket(cache, (uint32_t)chain.low)->ways;
    uint64_t check = check_of(chain, context);
    /* With no branch for each way, since which of them has the key cannot be predicted. */
    uint32_t callsite_after = 0;
    for (size_t i = 0; i < STACK_CACHE_WAYS; i++) {
        uint32_t mask = -(uint32_t)((ways[i].check == check) & (ways[i].hash == (uint32_t)chain.low));
        callsite_after |= ways[i].callsite_after & mask;
    }
    return callsite_after ? (row_id)callsite_after - 1 : NONE;
}

static void insert(struct stack_cache *cache, struct cached_stack entry)
{
    struct cached_stack *ways = stack_cache_bucket(cache, entry.hash)->ways;
    for (size_t i = 0; i < STACK_CACHE_WAYS; i++)
        SWAP(ways[i], entry);
}

static void grow(struct stack_cache *cache)
{
    struct stack_cache old = *cache;
    cache->bucket_count = old.bucket_count ? old.bucket_count * GROWTH : FIRST_BUCKETS;
    cache->buckets = xcalloc_aligned(cache->bucket_count * sizeof *cache->buckets);
    for (size_t bucket = 0; bucket < old.bucket_count; bucket++)
        for (size_t way = STACK_CACHE_WAYS; way--;)
            if (old.buckets[bucket].ways[way].callsite_after)
                insert(cache, old.buckets[bucket].ways[way]);
    free(old.buckets);
}

void stack_cache_store(struct stack_cache *cache, struct digest chain, const struct perf_context *context,
                       row_id callsite)
{
    if (callsite == NONE)
        return;
    if (UNLIKELY(cache->stored_count++ >= cache->bucket_count * STACK_CACHE_WAYS / 2 &&
                 cache->bucket_count < MOST_BUCKETS))
        grow(cache);
    insert(cache, (struct cached_stack){check_of(chain, context), (uint32_t)chain.low, (uint32_t)callsite + 1});
}

void stack_cache_free(struct stack_cache *cache)
{
    free(cache->buckets);
}
