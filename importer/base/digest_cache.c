#include "base/digest_cache.h"

enum { WAYS = 4, FIRST_BUCKET_COUNT = 256, NUMBER_BITS = 40 };

#define NUMBER_MASK (((uint64_t)1 << NUMBER_BITS) - 1)

/* An entry keeps 88 bits of its digest, so a false match is as likely as once in 2^70 lookups. */
struct digest_entry {
    uint64_t low;
    uint64_t high_and_number; /* The number plus one is in the low bits; 0 in a free entry. */
};

/* One cache line, with the latest used first. */
struct digest_bucket {
    struct digest_entry entries[WAYS];
};

static struct digest_bucket *new_buckets(size_t count)
{
    return xcalloc_aligned(count * sizeof(struct digest_bucket));
}

void digest_cache_init(struct digest_cache *cache, size_t memory)
{
    *cache = (struct digest_cache){
        .buckets = new_buckets(FIRST_BUCKET_COUNT),
        .bucket_count = FIRST_BUCKET_COUNT,
        .most_buckets = memory / sizeof(struct digest_bucket),
    };
}

void digest_cache_free(struct digest_cache *cache)
{
    free(cache->buckets);
}

/* Each bucket splits in two, keeping its order. */
static void grow(struct digest_cache *cache)
{
    size_t count = cache->bucket_count;
    struct digest_bucket *buckets = new_buckets(count * 2);
    for (size_t i = 0; i < count; i++) {
        size_t filled[2] = {0};
        for (size_t way = 0; way < WAYS && cache->buckets[i].entries[way].high_and_number; way++) {
            struct digest_entry entry = cache->buckets[i].entries[way];
            size_t half = (entry.low & count) != 0;
            buckets[i + half * count].entries[filled[half]++] = entry;
        }
    }
    free(cache->buckets);
    cache->buckets = buckets;
    cache->bucket_count = count * 2;
}

void digest_cache_prefetch(const struct digest_cache *cache, struct digest digest)
{
    __builtin_prefetch(&cache->buckets[digest.low & (cache->bucket_count - 1)], 1);
}

int64_t digest_cache_find_or_add(struct digest_cache *cache, struct digest digest, int64_t fresh)
{
    /* Growing while it is a quarter full means that almost nothing is forgotten before the limit. */
    if (UNLIKELY(cache->additions > cache->bucket_count && cache->bucket_count * 2 <= cache->most_buckets))
        grow(cache);
    struct digest_entry *entries = cache->buckets[digest.low & (cache->bucket_count - 1)].entries;
    struct digest_entry moving = {digest.low, (digest.high & ~NUMBER_MASK) | ((uint64_t)fresh + 1)};
    for (size_t way = 0; way < WAYS; way++) {
        struct digest_entry entry = entries[way];
        entries[way] = moving;
        if (entry.low == digest.low && !((entry.high_and_number ^ digest.high) & ~NUMBER_MASK)) {
            entries[0] = entry;
            return (int64_t)(entry.high_and_number & NUMBER_MASK) - 1;
        }
        moving = entry;
    }
    cache->additions++;
    return NONE;
}
