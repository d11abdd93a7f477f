/*
 * Where records lie from when they are read until they have been imported, so that only their places are sorted.
 *
 * Records are put in blocks, in the order of the file, and taken in any order for numbered batches. A block is used
 * again once all its records have been taken and those batches are done with.
 */
#pragma once

#include "base/str.h"

#include <sys/queue.h>

struct shelf_place {
    struct shelf_block *block;
    uint32_t offset, size;
};

struct shelf {
    struct shelf_block *filling;
    LIST_HEAD(, shelf_block) waiting;   /* Full, with records yet to be taken. */
    STAILQ_HEAD(, shelf_block) emptied; /* In the order in which that happened. */
    size_t waiting_size;                /* Of the blocks that are waiting. */
    uint64_t batch, first_batch_in_use; /* The caller's to set: the one that is taking records, and the oldest. */
};

/* The shelf must not move afterwards. */
void shelf_init(struct shelf *shelf);
void shelf_free(struct shelf *shelf);

/* Returns room for a record of less than 4 GiB, which the caller fills. */
char *shelf_put(struct shelf *shelf, size_t size, struct shelf_place *place);

/* Each record is taken once. Its bytes stay until `first_batch_in_use` has passed the present `batch`. */
struct str shelf_take(struct shelf *shelf, struct shelf_place place);

/* Puts a copy of a record on the shelf, and takes it at once. */
struct str shelf_pass(struct shelf *shelf, struct str record);
