/* One import, from paths to a finished database: it opens the sources, and runs each layer in its turn. */
#pragma once

#include "formats/format.h"
#include "input/outcome.h"
#include "symbols/options.h"

/* --clock-offset FILE=NS */
struct clock_offset {
    struct str file; /* A trace's name, or the last part of it. */
    int64_t ns;
};

struct import_progress {
    enum import_stage stage;
    double fraction; /* Of this stage, from 0 to 1; less than 0 if unknown. */
    uint64_t bytes_read;
};

/* Everything is borrowed. */
struct import_request {
    const char *const *paths;
    size_t path_count;
    struct str bytes;          /* Imported as well, unless STR_NULL. */
    const char *database;      /* An empty file, which the caller syncs and moves into place. */
    const char *database_name; /* For messages. */
    struct workspace workspace;
    struct window window;

    const struct format *format; /* NULL to find each from its content. */
    struct format_options format_options;
    struct symbol_options symbol_options;
    const char *const *jit_files, *const *proguard_maps;
    size_t jit_file_count, proguard_map_count;
    const struct clock_offset *clock_offsets;
    size_t clock_offset_count;

    /* Called on the caller's thread, some ten times a second while there is news. May be NULL. */
    void (*report)(void *state, const struct import_progress *progress);
    void *report_state;
};

/* Errors name the input that they are about. The caller frees the outcome, which is whole only on success. */
MUST_CHECK struct error *import_run(const struct import_request *request, struct outcome *outcome);
