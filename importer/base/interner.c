#include "base/interner.h"

enum { FIRST_CAPACITY = 16 };

/* The slot that holds `key`, or the free one where it would go. */
static struct interner_slot *slot_for(const struct interner *interner, struct str key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct interner_slot *slot = &interner->slots[at & (interner->capacity - 1)];
        if (!slot->number_after || (slot->hash == hash && str_equal(interner->keys.items[slot->number_after - 1], key)))
            return slot;
    }
}

static void grow(struct interner *interner)
{
    if (interner->capacity > UINT32_MAX / 2)
        out_of_memory();
    size_t capacity = interner->capacity ? interner->capacity * 2 : FIRST_CAPACITY;
    struct interner_slot *slots = xcalloc_aligned(capacity * sizeof *slots);
    for (size_t i = 0; i < interner->capacity; i++) {
        if (!interner->slots[i].number_after)
            continue;
        size_t at = interner->slots[i].hash & (capacity - 1);
        while (slots[at].number_after)
            at = (at + 1) & (capacity - 1);
        slots[at] = interner->slots[i];
    }
    free(interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
}

uint32_t interner_add(struct interner *interner, struct str key, bool *is_new)
{
    if (UNLIKELY(interner->keys.count >= hash_table_room(interner->capacity)))
        grow(interner);
    uint32_t hash = (uint32_t)hash_bytes(key);
    struct interner_slot *slot = slot_for(interner, key, hash);
    if (is_new)
        *is_new = !slot->number_after;
    if (!slot->number_after) {
        VEC_PUSH(&interner->keys, arena_copy(&interner->arena, key.data ? key : STR("")));
        *slot = (struct interner_slot){hash, (uint32_t)interner->keys.count};
    }
    return slot->number_after - 1;
}

int64_t interner_find(const struct interner *interner, struct str key)
{
    uint32_t number_after = interner->capacity ? slot_for(interner, key, (uint32_t)hash_bytes(key))->number_after : 0;
    return number_after ? (int64_t)number_after - 1 : NONE;
}

void interner_free(struct interner *interner)
{
    free(interner->slots);
    VEC_FREE(&interner->keys);
    arena_free(&interner->arena);
    *interner = (struct interner){0};
}
