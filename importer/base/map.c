#include "base/map.h"

enum { FIRST_CAPACITY = 8 };

/* The slot that holds `key`, or the free one where it would go. */
static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
    for (size_t at = hash_slot(key);; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->key == key || !slot->biased)
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = xcalloc_aligned(map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].biased)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void map_set(struct map *map, uint64_t key, int64_t value)
{
    if (UNLIKELY(value == NONE)) {
        map_remove(map, key);
        return;
    }
    if (UNLIKELY(map->count >= hash_table_room(map->capacity)))
        grow(map);
    struct map_slot *slot = slot_for(map, key);
    map->count += !slot->biased;
    *slot = (struct map_slot){key, (uint64_t)value ^ (uint64_t)NONE};
}

int64_t map_remove(struct map *map, uint64_t key)
{
    struct map_slot *slot = map->count ? slot_for(map, key) : NULL;
    if (!slot || !slot->biased)
        return NONE;
    int64_t value = (int64_t)(slot->biased ^ (uint64_t)NONE);

    /* Later entries move back into the hole, unless that would put one before its home slot. */
    size_t mask = map->capacity - 1, hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].biased; at = (at + 1) & mask) {
        if (((at - hash_slot(map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (struct map_slot){0};
    map->count--;
    return value;
}

bool map_next(const struct map *map, size_t *position, uint64_t *key, int64_t *value)
{
    while (*position < map->capacity) {
        const struct map_slot *slot = &map->slots[(*position)++];
        if (slot->biased) {
            *key = slot->key;
            *value = (int64_t)(slot->biased ^ (uint64_t)NONE);
            return true;
        }
    }
    return false;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
