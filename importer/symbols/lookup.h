/*
 * Finds what symbol files say of a batch of addresses that share those files.
 *
 * A lookup only reads the model, and has its own handles of libelf and libdw, which elfutils allows to be used side by
 * side. So several may run at once, on any threads.
 */
#pragma once

#include "base/interner.h"
#include "model/stacks.h"
#include "symbols/binary.h"

/* A frame to be looked up, and the answer. */
struct request {
    uint64_t address; /* At first its rel_pc, moved back into the call if it is a return address. */
    uint32_t frame, mapping;
    uint32_t name, lines; /* For lookup_name and lookup_lines. Equal answers have equal numbers, and 0 is none. */
    bool is_answered;     /* Even if the answer is that it has no name. */
};

/* To start, set the fields down to `requests` and leave the rest zero. */
struct lookup {
    struct locator *locator;
    const struct mappings *mappings;
    row_id mapping;        /* The first of the mappings that share the symbol files. */
    struct binary *binary; /* Those files if they are open already, or NULL. The lookup closes them. */
    VEC(struct request) requests;

    size_t weight;              /* The size of its ELF files, as a guess at how long it will take. */
    struct mapped_file outcome; /* How the search ended. Its paths are in `paths`. */
    struct arena paths;
    struct interner texts, line_lists;
};

/* The list of symbols that was read last, which a kernel shares with its modules. All zeroes is none. */
struct kernel_symbols {
    const struct kernel *kernel;
    struct kallsyms *kallsyms;
};

/* Whether a mapping is of the kernel or of a module. Such lookups share a `struct kernel_symbols`, and so take turns.
 */
bool lookup_is_of_kernel(const struct mapping *mapping);

/* Finds the lookup's ELF files, if it is to use any, and sets its `weight`. lookup_run does so too, if need be. */
void lookup_open(struct lookup *lookup);

/* Sets the outcome and answers the requests, whose order may change. `kernel` may be NULL for any other mapping. */
void lookup_run(struct lookup *lookup, struct kernel_symbols *kernel);
void lookup_free(struct lookup *lookup);

/* Whether an outcome is to replace what an earlier pass found for the file. */
bool lookup_supersedes(const struct mapped_file *outcome, const struct mapped_file *before,
                       const struct symbol_options *options);

/* STR_NULL if it has none. */
struct str lookup_name(const struct lookup *lookup, const struct request *request);

struct source_lines {
    struct source_line *items;
    size_t count, capacity;
};

/* Sets `lines` to the functions at the address, innermost first. The last, which was called, may have no name. */
void lookup_lines(const struct lookup *lookup, const struct request *request, struct source_lines *lines);
