/*
 * Remembers a number for each digest, in bounded memory. It grows to its limit, and from then on forgets the entries
 * that were used least lately. What it forgets follows from the calls alone, so equal runs give equal results.
 */
#pragma once

#include "base/map.h"

struct digest_cache {
    struct digest_bucket *buckets;
    size_t bucket_count, most_buckets;
    size_t additions;
};

void digest_cache_init(struct digest_cache *cache, size_t memory);
void digest_cache_free(struct digest_cache *cache);

/* Starts to fetch from memory what a lookup of the digest will need. */
void digest_cache_prefetch(const struct digest_cache *cache, struct digest digest);

/* The number remembered for the digest. If there is none it returns NONE and remembers `fresh`, which is below 2^40. */
int64_t digest_cache_find_or_add(struct digest_cache *cache, struct digest digest, int64_t fresh);
