/* A hash table from an integer to an integer. All zeroes is an empty one. */
#pragma once

#include "base/hash.h"

/* "No value", here and in every nullable integer column. */
#define NONE INT64_MIN

struct map {
    struct map_slot {
        uint64_t key;
        uint64_t biased; /* The value with its top bit flipped, so that a zeroed slot reads as NONE. */
    } * slots;           /* Linear probing; at most three quarters are used. */
    size_t capacity, count;
};

/* The value for `key`, or NONE. */
static inline int64_t map_get(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NONE;
    for (size_t at = hash_slot(key);; at++) {
        const struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->key == key || !slot->biased)
            return (int64_t)(slot->biased ^ (uint64_t)NONE);
    }
}

/* Starts to fetch from memory what a lookup of the key will need. */
static inline void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->slots[hash_slot(key) & (map->capacity - 1)]);
}

/* Setting NONE removes the key. */
void map_set(struct map *map, uint64_t key, int64_t value);

/* Returns the value that was there, or NONE. */
int64_t map_remove(struct map *map, uint64_t key);

/* Visits the entries in no set order: start `*position` at 0 and call until it returns false. */
bool map_next(const struct map *map, size_t *position, uint64_t *key, int64_t *value);
void map_free(struct map *map);

/* One key made of two 32-bit numbers. Wider keys go through base/interner.h. */
static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* For a map that numbers its keys 0, 1, 2... and never removes one: the key's number, given to it now if it had none.
 */
static inline size_t map_number(struct map *map, uint64_t key)
{
    int64_t number = map_get(map, key);
    if (number == NONE) {
        number = (int64_t)map->count;
        map_set(map, key, number);
    }
    return (size_t)number;
}
