/* A stable sort of fixed-width rows of integers, in time that grows with the bits in which they differ. */
#pragma once

#include "base/memory.h"

/* `items` and `spare` each have room for `count` rows of `width` integers. Sorting may swap the two. */
struct radix_rows {
    int64_t *items, *spare;
    size_t count, width;
};

/* Sorts by one column, less its `ignored_bits` lowest bits. For several columns, sort by the last first. */
void radix_sort(struct radix_rows *rows, size_t column, unsigned ignored_bits);
