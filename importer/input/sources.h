/*
 * Turns the paths of a command line into traces to read: opens files, pipes and perf's directories, takes off
 * compression, unpacks archives and finds each trace's format.
 *
 * Traces are read side by side, so an archive's members are first copied to temporary files.
 */
#pragma once

#include "formats/format.h"
#include "input/origin.h"

enum {
    SOURCES_MAX_COUNT = 1000, /* Traces in one import. */
    SOURCES_MAX_LAYERS = 4,   /* Compression and archives around one trace. */
};

/* What the trace "-" is called. */
#define STANDARD_INPUT_NAME "standard input"

struct source {
    char *name; /* As given, or as in the archive. */
    char *path; /* For format_input. */
    bool is_directory;
    const struct format *format;
    struct stream *stream;
    int64_t size; /* NONE if it is known only at the end. */
    struct origin *origin;
};

/* A member of an archive that is not imported. */
struct skipped_member {
    struct error *reason; /* Names it. */
    bool is_trace;
};

/* Fill the first four fields and leave the rest zero. */
struct sources {
    const struct workspace *workspace;
    const struct format *format; /* For every trace, or NULL to find each from its content. */
    bool read_ahead;             /* Whether a thread may decompress. */
    struct read_listener listener;

    VEC(struct source) traces;
    VEC(struct origin *) origins, side_origins;
    VEC(struct skipped_member) skipped;
};

/* Adds the traces at `path`, of which there must be one at least. "-" is standard input. Errors name the path. */
MUST_CHECK struct error *sources_add(struct sources *sources, const char *path);

/* The same for bytes that are at hand. Takes over `stream`. */
MUST_CHECK struct error *sources_add_stream(struct sources *sources, const char *name, struct stream *stream);

/* Opens a file that is not a trace, such as a map of names, and takes off its compression. Errors name the path. */
MUST_CHECK struct error *sources_open_side_file(struct sources *sources, const char *path, struct stream **stream);

/* How much of the traces' files has been read, from 0 to 1, or less than 0 if one is a pipe. */
double sources_progress(const struct sources *sources);

/* Destroys the streams, after which the origins tell of any damage. */
void sources_close(struct sources *sources);

/* Puts a cut or damage in a trace's compression or archive before `error`, as its likely cause. NULL passes through. */
struct error *sources_explain(const struct origin *origin, struct error *error);
void sources_free(struct sources *sources);
