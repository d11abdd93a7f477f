/*
 * Where the stacks of recent processes have met the code of files, for guessing at later stacks on other threads.
 * It is bounded, and may be out of date. Any thread may use it.
 */
#pragma once

#include "base/memory.h"

enum { SEEN_RANGES_MAX = 64 };

struct code_range {
    uint64_t start, end;
    uint64_t offset; /* The rel_pc of `start`. */
    struct unwind_tables *tables;
};

struct seen_ranges {
    size_t count;
    struct code_range items[SEEN_RANGES_MAX]; /* Oldest first. None overlaps another. */
};

struct seen_code *seen_code_create(void);
void seen_code_destroy(struct seen_code *seen);

/* The range replaces those of the process that it overlaps. */
void seen_code_add(struct seen_code *seen, int64_t pid, struct code_range range);
void seen_code_copy(struct seen_code *seen, int64_t pid, struct seen_ranges *copy);

/* The range that holds the address, or NULL. */
const struct code_range *seen_ranges_find(const struct seen_ranges *ranges, uint64_t address);
