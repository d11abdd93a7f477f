/* Bytes that are read once from start to end, through a window: a file, a pipe, a decompressor or an archive member. */
#pragma once

#include "base/str.h"
#include "base/workspace.h"

/* Where a stream's bytes come from. */
struct stream_source {
    /* Reads up to `size` bytes and sets `*got`, which is 0 only at the end. */
    struct error *(*read)(void *state, char *into, size_t size, size_t *got);
    void (*close)(void *state); /* May be NULL. */
    void *state;
    int fd; /* A regular file that holds exactly these bytes from offset 0, or -1. It stays the source's. */
};

struct stream *stream_create(struct stream_source source);

/* A stream over memory that outlives it. */
struct stream *stream_over(struct str bytes);
void stream_destroy(struct stream *stream);

/*
 * Shows the bytes ahead without passing them: at least `wanted`, and often more, unless the stream ends first.
 * They are valid until the next peek. The window grows only as bytes arrive, so a false length costs no memory.
 */
MUST_CHECK struct error *stream_peek(struct stream *stream, size_t wanted, struct str *bytes);

/* Passes bytes that the last peek showed. */
void stream_advance(struct stream *stream, size_t size);

/* Passes any number of bytes, or all that are left; stream_offset tells which. */
MUST_CHECK struct error *stream_skip(struct stream *stream, uint64_t size);

/* How many bytes have been passed. */
uint64_t stream_offset(const struct stream *stream);

/*
 * For random access, before any byte is passed: gives a regular file that holds the whole stream, which is copied to
 * a temporary one if need be. The file stays the stream's, and the stream is not to be read afterwards.
 */
MUST_CHECK struct error *stream_as_file(struct stream *stream, const struct workspace *workspace, int *fd,
                                        uint64_t *size);
