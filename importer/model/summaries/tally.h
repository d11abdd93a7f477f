/*
 * Groups numbers by a pair of keys, as GROUP BY would, and gives the groups back in key order, in bounded memory.
 * A small cache merges the keys that repeat, so that few of them reach the sort behind it.
 */
#pragma once

#include "base/workspace.h"

/* Sums stop at the limits of their type. */
struct tally_group {
    int64_t major, minor; /* The keys. */
    int64_t count;        /* Above 0. */
    int64_t sum, max;
};

struct tally *tally_create(const struct workspace *workspace);
void tally_destroy(struct tally *tally);

/* Merges `part` into the group that has its keys. */
void tally_add(struct tally *tally, const struct tally_group *part);

/* Takes the next group, or returns false. Nothing may be added after the first call. */
bool tally_next(struct tally *tally, struct tally_group *group);

/* The first failure of the temporary file, after which groups are lost. Check after the last is taken. */
MUST_CHECK struct error *tally_check(struct tally *tally);
