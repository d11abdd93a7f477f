/*
 * The arg sets of recent events, found by what the events hold. Most ftrace events are just like one shortly before,
 * and this spares making their args again. All zeroes is an empty one.
 */
#pragma once

#include "store/table.h"

enum { RECENT_SETS_COUNT = 4096 };

struct recent_key {
    uint64_t words[4];
};

struct recent_sets {
    struct recent_set {
        struct recent_key key;
        row_id set;
        bool is_used;
    } entries[RECENT_SETS_COUNT];
};

/* Where the set of events with this key is kept. While it holds NONE the caller makes the set, and puts it there. */
static ALWAYS_INLINE row_id *recent_sets_place(struct recent_sets *recent, struct recent_key key)
{
    const uint64_t *words = key.words;
    uint64_t hash = hash_slot(hash_slot(words[0]) + words[1] + (hash_slot(words[2]) + words[3]) * 3);
    struct recent_set *entry = &recent->entries[hash % RECENT_SETS_COUNT];
    const uint64_t *known = entry->key.words;
    uint64_t differences =
        (known[0] ^ words[0]) | (known[1] ^ words[1]) | (known[2] ^ words[2]) | (known[3] ^ words[3]);
    if (differences || !entry->is_used)
        *entry = (struct recent_set){key, NONE, true};
    return &entry->set;
}

/* An event of up to 16 bytes is its own key, in four parts that may overlap. */
static ALWAYS_INLINE struct recent_key recent_key_of(struct str bytes)
{
    uint32_t parts[4];
    if (bytes.size < sizeof *parts || bytes.size > sizeof parts) {
        struct digest digest = hash_digest(bytes);
        return (struct recent_key){{digest.low, digest.high, UINT64_MAX}};
    }
    size_t last = bytes.size - sizeof *parts;
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        memcpy(&parts[i], bytes.data + MIN(i * sizeof *parts, last), sizeof *parts);
    return (struct recent_key){{map_pair(parts[0], parts[1]), map_pair(parts[2], parts[3]), bytes.size}};
}
