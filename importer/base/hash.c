#include "base/hash.h"

/* The static analyser has nothing to gain from reading the library's code. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t hash_bytes(struct str bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

struct digest hash_digest(struct str bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return (struct digest){hash.low64, hash.high64};
}
