/* Another process, seen from outside and never stopped: its memory, its mappings and its libraries' descriptors. */
#pragma once

#include "base/error.h"
#include "symbols/jit_watch/list.h"

#include <sys/types.h>

enum list_kind { LIST_JIT, LIST_DEX, LIST_KIND_COUNT };

/* The descriptors of one loaded library. */
struct descriptor_places {
    struct jit_abi abi;
    uint64_t addresses[LIST_KIND_COUNT], sizes[LIST_KIND_COUNT]; /* A size of 0 if it has no such descriptor. */
};

/* Set `pid` and leave the rest zero. */
struct process {
    pid_t pid;
    struct buffer maps; /* /proc/PID/maps as last read. */
    struct interner library_keys;
    VEC(struct library) libraries; /* What was found in each file, so that it is opened once. */
};

/* Sets `*is_alive`. Fails, naming the permission that is needed, if the memory may not be read. */
MUST_CHECK struct error *process_probe(const struct process *process, bool *is_alive);
struct remote_memory process_memory(struct process *process);

/* Reads the mappings again, for the two calls that follow. If that fails there are none. */
void process_read_maps(struct process *process);

typedef void descriptor_visitor(void *context, const struct descriptor_places *places);
void process_visit_descriptors(struct process *process, descriptor_visitor *visit, void *context);

/* Appends where the dex file at an address comes from: PATH, PATH+0xOFFSET, APK!/ENTRY or memory+0xADDRESS. */
void process_place_of_dex(const struct process *process, uint64_t address, struct buffer *out);
void process_free(struct process *process);
