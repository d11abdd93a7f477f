/*
 * Records the code that a running process announces through the GDB JIT interface, and ART's dex files, as a jitdump
 * file. The caller polls; the file is whole after each poll.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct jit_watch;

struct jit_watch_totals {
    bool found_descriptor;
    bool is_behind; /* The last poll could not read every list to its end. */
    uint64_t function_count, dex_file_count;
    uint64_t skipped_count;   /* Objects that could not be read, or are not ELF or dex files. */
    uint64_t discarded_count; /* Walks of a list that changed meanwhile or was broken. */
};

/* Fails, before it touches the file, if the process does not exist or may not be read. The path is borrowed. */
MUST_CHECK struct error *jit_watch_open(pid_t pid, const char *path, bool force, struct jit_watch **watch);

/* Writes what is new, and sets `*is_alive` to false once the process has ended. */
MUST_CHECK struct error *jit_watch_poll(struct jit_watch *watch, bool *is_alive);

struct jit_watch_totals jit_watch_totals(const struct jit_watch *watch);
void jit_watch_close(struct jit_watch *watch);
