/*
 * The strings, mappings, frames and call stacks that old versions of heapprofd put inside a heap dump, instead of
 * interning them. They become rows as they arrive. All zeroes is an empty set.
 */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/profiles/profiles.pb-c.h"
#include "store/table.h"

struct model;

struct dump_tables {
    struct arena text;
    VEC(struct str) strings;
    struct map string_of_iid, mapping_of_iid, frame_of_iid, callsite_of_iid;
};

void dump_tables_add(struct dump_tables *tables, struct model *model, const Profiles__ProfilePacket *packet);

/* The leaf callsite of a call stack, or NONE. */
static inline row_id dump_tables_callsite(const struct dump_tables *tables, uint64_t iid)
{
    return map_get(&tables->callsite_of_iid, iid);
}

/* Leaves the set empty. */
void dump_tables_free(struct dump_tables *tables);
