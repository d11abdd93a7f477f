/*
 * A short cut for an index on (owner, time), such as a track and `ts`. An owner's entries nearly always come in order,
 * so a busy owner gets a series: it fills leaves of its own, which go straight to their place in the file and are never
 * sorted. The caller sorts the entries that no series takes, the strays, and at the end both make one tree.
 */
#pragma once

#include "base/tuples.h"
#include "store/btree.h"
#include "store/census.h"

enum { ENTRY_OWNER, ENTRY_TIME, ENTRY_ID, ENTRY_WIDTH };

/* `nullable` is as for record_put_key. It takes at most 1/16 of the workspace's memory. */
struct series_set *series_create(struct pages *pages, const struct workspace *workspace, unsigned nullable);
void series_destroy(struct series_set *set);

/* Ids rise from call to call. Returns false if the entry is a stray. */
bool series_add(struct series_set *set, int64_t owner, int64_t time, row_id id);

/* Adds every entry to an empty tree and to its census. */
MUST_CHECK struct error *series_finish(struct series_set *set, struct tuples *strays, struct btree *tree,
                                       struct census *census);
