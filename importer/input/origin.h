/*
 * One file or pipe of the command line: what the layers of compression and archives over it have in common.
 *
 * A layer that meets damage notes it here and ends its stream, so that all that came before is still imported.
 */
#pragma once

#include "base/stream.h"

#include <stdatomic.h>

/* No real trace expands as much as this. What stays below the allowance may expand by any ratio. */
enum { ORIGIN_MAX_EXPANSION = 1000 };
#define ORIGIN_EXPANSION_ALLOWANCE (256 * MIB)

/* Told whenever bytes are read, on whichever thread reads them. */
struct read_listener {
    void (*tick)(void *state); /* May be NULL. */
    void *state;
};

struct origin {
    int64_t size; /* NONE for a pipe. */
    _Atomic uint64_t bytes_read;
    struct read_listener listener;

    /* These belong to the thread that reads, until the streams are destroyed. */
    uint64_t bytes_expanded;
    bool is_cut;
    struct error *damage; /* The first, or NULL. */
};

struct origin *origin_create(struct read_listener listener);
void origin_destroy(struct origin *origin);

/* A stream that owns `fd`, and counts what it reads for `origin`, whose size it sets. `origin` may be NULL. */
struct stream *origin_open(struct origin *origin, int fd);

/* Counts bytes that a layer gave out, and fails past the limit. */
MUST_CHECK struct error *origin_expand(struct origin *origin, size_t size);

static inline void origin_tick(const struct origin *origin)
{
    if (origin->listener.tick)
        origin->listener.tick(origin->listener.state);
}
