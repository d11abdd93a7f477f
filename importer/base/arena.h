/* Memory for many small objects that are freed together. They never move. All zeroes is an empty arena. */
#pragma once

#include "base/str.h"

struct arena {
    struct arena_block *blocks; /* Newest first. */
    char *next;                 /* The unused part of the newest. */
    size_t room;
    size_t size; /* Bytes in all blocks. */
};

/* Not zeroed; aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((malloc, returns_nonnull));

#define ARENA_NEW(arena, type) ((type *)memset(arena_alloc(arena, sizeof(type)), 0, sizeof(type)))

/* The copy has a NUL after its end. STR_NULL stays so. */
struct str arena_copy(struct arena *arena, struct str s);

/* Frees every object, but keeps a block for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
