/* Sorts pairs of a time and a number that breaks ties, in fewer passes than a radix sort of both would take. */
#pragma once

#include "base/memory.h"

struct timed_pair {
    int64_t ts, tie;
};

/*
 * `spare` has room for as many. Returns whichever of the two then holds them. Pairs of one time must be in order
 * already as far as the `ordered_bits` lowest bits of `tie` decide.
 */
struct timed_pair *time_sort(struct timed_pair *pairs, struct timed_pair *spare, size_t count, unsigned ordered_bits);
