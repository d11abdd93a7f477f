/*
 * Writes a jitdump file of names and addresses. Its loads carry no machine code, so `perf inject` cannot use it.
 * Code that is announced again, as ART does when it merges entries, is written once.
 */
#pragma once

#include "base/error.h"
#include "base/ranges.h"
#include "base/str.h"

#include <stdio.h>

struct dump_writer {
    FILE *file;
    const char *path;
    uint32_t pid;
    uint64_t load_count;
    struct ranges written; /* The value is the hash of the name. */
};

struct dump_load {
    uint64_t time; /* CLOCK_MONOTONIC nanoseconds, or 0 for code that was there from the start. */
    uint64_t start, size;
    struct str name;
    struct str file; /* Or STR_NULL. */
};

/* An existing file is replaced only if it is empty or a jitdump file, or with `force`. The path is borrowed. */
MUST_CHECK struct error *dump_writer_open(struct dump_writer *writer, const char *path, uint32_t pid, bool force);
void dump_writer_add(struct dump_writer *writer, const struct dump_load *load);

/* Afterwards the file is whole. Also reports the failure of an earlier write. */
MUST_CHECK struct error *dump_writer_flush(struct dump_writer *writer);
void dump_writer_close(struct dump_writer *writer);
