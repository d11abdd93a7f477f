/*
 * Reads a list of the GDB JIT interface out of a process that keeps running.
 *
 * A descriptor heads a doubly linked list, and each entry points to an object file, or for ART's second list to a dex
 * file. ART extends both with times and seqlocks. Any of it may change between two reads, so nothing is believed until
 * a second read shows that it stood still.
 */
#pragma once

#include "base/interner.h"

/* A longer list is not read, nor a larger object. */
enum { JIT_LIST_MAX_ENTRIES = 1 << 20 };
#define JIT_LIST_MAX_OBJECT_SIZE (256 * MIB)

enum { JIT_DESCRIPTOR_MAX_SIZE = 56 };

/* Bytes of the other process, and where to put them. */
struct remote_span {
    uint64_t address;
    size_t size;
    void *into;
};

struct remote_memory {
    /* Reads all the spans, of which there are at most two, at once; or returns false. */
    bool (*read)(void *state, const struct remote_span *spans, size_t count);
    void *state;
};

/* How the library that owns a list lays out its structs. */
struct jit_abi {
    size_t pointer_size;
    size_t u64_alignment; /* 4 on i386, and 8 elsewhere. */
    bool big_endian;
};

/* Set the first three fields and leave the rest zero. */
struct jit_list {
    struct jit_abi abi;
    uint64_t address;     /* Of the descriptor. */
    uint64_t symbol_size; /* Its size in the symbol table, which tells whether it can be ART's. */

    struct interner seen; /* The entries that have been visited and were still listed at the last walk. */
    bool is_settled;      /* Everything was visited when the seqlock had this value: */
    uint32_t seqlock;
    uint64_t discarded_count;  /* Walks thrown away, because the list changed or was broken. */
    uint64_t unreadable_count; /* Objects too large or not in the process's memory. */
};

struct jit_object {
    uint64_t address;
    struct str bytes; /* Valid until the visitor returns. */
    uint64_t time;    /* When it was added, in CLOCK_MONOTONIC nanoseconds; 0 if the list does not say. */
};

typedef void jit_object_visitor(void *context, const struct jit_object *object);

/* Where the descriptor is. The caller fetches it, so that one system call can serve several lists. */
struct remote_span jit_list_descriptor(const struct jit_list *list, char into[static JIT_DESCRIPTOR_MAX_SIZE]);

/*
 * Given the descriptor as just fetched, visits the objects that are new since the last call, oldest first.
 * Returns false if the list changed meanwhile or is broken; a later call then visits what is left.
 */
bool jit_list_update(struct jit_list *list, struct remote_memory memory, const char *descriptor,
                     jit_object_visitor *visit, void *context);
void jit_list_free(struct jit_list *list);
