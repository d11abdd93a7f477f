/*
 * Turns a sequence's interned call stacks into callsites, when a sample first uses them.
 *
 * What an entry became is kept in its cache slot. A stack of a process that has generated code is resolved again
 * whenever that code has changed.
 */
#pragma once

#include "formats/perfetto/reader.h"
#include "store/table.h"

struct callstacks;

struct callstacks *callstacks_of(const struct reader *reader);

/* The leaf callsite as the process (or NONE) saw it at `ts`. NONE, which is counted, if any part is missing. */
row_id callstacks_interned(struct callstacks *callstacks, struct sequence_state *state, int64_t ts, row_id upid,
                           uint64_t iid);

/* The leaf callsite of an InlineCallstack message, or NONE. Its frames go in the placeholder mapping of this name. */
row_id callstacks_inline(struct callstacks *callstacks, struct str message, struct str placeholder);

/* An interned mapping, or NONE, which is counted. */
row_id callstacks_mapping(struct callstacks *callstacks, struct sequence_state *state, uint64_t iid);

/* Says that a process keeps generated code in these addresses, so that names recorded for them are stale. */
void callstacks_add_jit_region(struct callstacks *callstacks, row_id upid, uint64_t start, uint64_t size);
bool callstacks_is_jit_region(const struct callstacks *callstacks, row_id upid, uint64_t address);

/* The first process that had a sample with this leaf, or NONE. callstacks_interned notes it by itself. */
void callstacks_note_owner(struct callstacks *callstacks, row_id callsite, row_id upid);
row_id callstacks_owner(const struct callstacks *callstacks, row_id callsite);
