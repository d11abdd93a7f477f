/*
 * What says how to unwind through each mapped file, for several threads at once.
 *
 * A handle of elfutils must not be used by two threads together, so a file's are behind its lock. What they say of an
 * address is kept, and is nearly always found again without the lock.
 */
#pragma once

#include "symbols/cfi.h"
#include "symbols/exidx.h"
#include "symbols/symbols.h"

#include <pthread.h>

struct unwind_tables {
    const struct elf_file *file; /* NULL if none was found. */
    struct {
        uint64_t start, size;
    } stubs[3];
    struct exidx exidx;

    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    struct cfi *cfi;
    struct map sites; /* From a rel_pc to a `struct unwind_site *`. */
    struct arena arena;
};

/* A place in a file. It never changes, and lasts as long as the tables. */
struct unwind_site {
    const struct unwind_tables *tables;
    uint64_t rel_pc;
    bool is_loaded; /* Otherwise it has no address. */
    uint64_t address;
    const struct cfi_rules *rules; /* Or NULL. */
};

/* All zeroes is an empty set. */
struct unwind_files {
    VEC(struct unwind_tables *) by_file;
    _Atomic(const struct unwind_site *) *recent_sites; /* By a hash of the tables and the rel_pc. */
};

void unwind_files_free(struct unwind_files *files);

/* For the thread that feeds the model: the tables of a mapping's file, which is searched for at the first call. */
struct unwind_tables *unwind_files_open(struct unwind_files *files, struct symbols *symbols, row_id mapping);

/* The rest is for any thread, and for tables that have a file. */

const struct unwind_site *unwind_files_site(struct unwind_files *files, struct unwind_tables *tables, uint64_t rel_pc);

/* Whether the address is in one of the stubs through which the file calls others. */
bool unwind_tables_has_stub_at(const struct unwind_tables *tables, uint64_t address);

/* As exidx_step. */
enum step unwind_tables_step_by_exidx(struct unwind_tables *tables, uint64_t address, const struct stack_copy *stack,
                                      struct registers *registers, bool *is_signal_frame);
