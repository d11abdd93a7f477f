/* What the naming pass and the unwinder share. */
#pragma once

#include "symbols/binary.h"
#include "symbols/symbols.h"

struct symbols {
    struct model *model;
    struct locator *locator;
    VEC(struct binary *) binaries; /* By mapped file; NULL until it is needed. */
    struct unwinder *unwinder;     /* NULL once the frames are named. */
};

/* The files of a mapping that binary_may_serve allows. Each is searched for once. */
struct binary *symbols_binary(struct symbols *symbols, row_id mapping);

/* Hands them over to the caller, or gives NULL if they have not been searched for. */
struct binary *symbols_take_binary(struct symbols *symbols, size_t file);

/* Gives every frame what can be found for it, and every mapped file its status. */
void symbols_name_frames(struct symbols *symbols);

struct unwinder *unwinder_create(void);

/* Accepts NULL. */
void unwinder_destroy(struct unwinder *unwinder);
