/*
 * Puts records of any size in time order, spilling sorted runs to a temporary file once they pass a memory budget.
 * The order is by time, then by rank, then by arrival.
 */
#pragma once

#include "base/str.h"
#include "base/workspace.h"

struct sorter_record {
    int64_t ts;
    uint16_t rank;
    struct str bytes; /* Not aligned. Valid until the next call on the sorter. */
};

struct sorter *sorter_create(const struct workspace *workspace, size_t memory);
void sorter_destroy(struct sorter *sorter);

/* Adds a record and returns its `size` bytes, fewer than 4 GiB, for the caller to fill before the next call. */
char *sorter_push(struct sorter *sorter, int64_t ts, uint16_t rank, size_t size);

/* Nothing may be pushed afterwards. */
void sorter_finish(struct sorter *sorter);

/* Takes the next record. Returns false at the end, and before sorter_finish. */
bool sorter_next(struct sorter *sorter, struct sorter_record *record);

/* Records pushed and not yet taken. */
uint64_t sorter_count(const struct sorter *sorter);

/* The first failure of the temporary file, after which records are lost. Check after pushes and at the end. */
MUST_CHECK struct error *sorter_check(struct sorter *sorter);
