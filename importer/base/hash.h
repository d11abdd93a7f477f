/* Hash functions. No row may depend on their values. */
#pragma once

#include "base/str.h"

uint64_t hash_bytes(struct str bytes);

/* Wide enough to stand for the bytes themselves. */
struct digest {
    uint64_t low, high;
};

struct digest hash_digest(struct str bytes);

/* Every bit of the result depends on every bit of `value`. */
static inline uint64_t hash_int(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
    return value ^ value >> 32;
}

/* Quicker, and good enough to choose a slot in a table by its low bits. */
static inline uint64_t hash_slot(uint64_t value)
{
    __extension__ unsigned __int128 product = (unsigned __int128)value * 0x9e3779b97f4a7c15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/*
 * How many keys a table with linear probing takes before it grows. A second probe is a mispredicted branch, which in a
 * table that fits the processor's cache costs more than the lookup itself. So those are kept sparse.
 */
static inline size_t hash_table_room(size_t capacity)
{
    enum { TINY = 16, CACHED = 1 << 14 };
    return capacity > TINY && capacity <= CACHED ? capacity / 4 : capacity / 4 * 3;
}
