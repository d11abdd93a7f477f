/*
 * The arg sets of recent events, found by the events' own bytes. Most ftrace events are just like one shortly before,
 * and this spares making their args again. All zeroes is an empty one.
 */
#pragma once

#include "store/table.h"

enum { RECENT_SETS_COUNT = 4096, RECENT_KEY_MAX_SIZE = 55 };

struct recent_sets {
    struct recent_set {
        row_id set;
        uint8_t size;
        char key[RECENT_KEY_MAX_SIZE];
    } entries[RECENT_SETS_COUNT];
    row_id spare;
};

/* Where the set of events with this key is kept. While it holds NONE the caller makes the set, and puts it there. */
static inline row_id *recent_sets_place(struct recent_sets *recent, struct str key)
{
    if (!key.size || key.size > RECENT_KEY_MAX_SIZE) {
        recent->spare = NONE;
        return &recent->spare;
    }
    struct recent_set *entry = &recent->entries[hash_bytes(key) % RECENT_SETS_COUNT];
    if (entry->size != key.size || memcmp(entry->key, key.data, key.size) != 0) {
        entry->set = NONE;
        entry->size = (uint8_t)key.size;
        memcpy(entry->key, key.data, key.size);
    }
    return &entry->set;
}
