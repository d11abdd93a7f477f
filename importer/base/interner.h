/*
 * Numbers distinct runs of bytes 0, 1, 2... in order of first appearance. With an array beside it, it is a hash table
 * for keys of any shape. Keys are compared in full. All zeroes is an empty one.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct interner {
    struct interner_slot {
        uint32_t hash;
        uint32_t number_after; /* The key's number plus one; 0 in a free slot. */
    } * slots;
    size_t capacity;
    VEC(struct str) keys; /* By number. Each is in the arena, aligned to 8 bytes and followed by a NUL. */
    struct arena arena;
};

/* The key's number, given to it now if it had none. `is_new`, which may be NULL, says which. */
uint32_t interner_add(struct interner *interner, struct str key, bool *is_new);

/* The key's number, or NONE. */
int64_t interner_find(const struct interner *interner, struct str key);

static inline struct str interner_key(const struct interner *interner, size_t number)
{
    return interner->keys.items[number];
}

void interner_free(struct interner *interner);

/* A key made of integers. */
#define INT_KEY(...) str_of((const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}))
