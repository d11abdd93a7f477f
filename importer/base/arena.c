#include "base/arena.h"

#include <sanitizer/asan_interface.h>

/* Blocks double from the smaller size to the larger, so that a small arena stays small. */
#define SMALLEST_BLOCK (1 * KIB)
#define LARGEST_BLOCK (8 * MIB)

/* A kept block counts in the arena's size, by which callers judge whether it is full. */
#define LARGEST_KEPT_BLOCK (256 * KIB)

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void use_block(struct arena *arena, struct arena_block *block)
{
    block->older = arena->blocks;
    *arena = (struct arena){block, block->bytes, block->size, arena->size + block->size};
    ASAN_POISON_MEMORY_REGION(block->bytes, block->size);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (UNLIKELY(size > SIZE_MAX / 2))
        out_of_memory();
    size_t aligned = (size + 7) & ~(size_t)7;
    if (UNLIKELY(aligned >= arena->room)) {
        size_t block_size = MAX(aligned + 8, MIN(MAX(arena->size, SMALLEST_BLOCK), LARGEST_BLOCK));
        struct arena_block *block = xmalloc(sizeof *block + block_size);
        block->size = block_size;
        use_block(arena, block);
    }
    char *object = arena->next;
    arena->next += aligned;
    arena->room -= aligned;
    ASAN_UNPOISON_MEMORY_REGION(object, size);
    return object;
}

struct str arena_copy(struct arena *arena, struct str s)
{
    if (!s.data)
        return STR_NULL;
    char *copy = arena_alloc(arena, s.size + 1);
    memcpy(copy, s.data, s.size);
    copy[s.size] = '\0';
    return str_of(copy, s.size);
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->blocks && arena->blocks->size <= LARGEST_KEPT_BLOCK ? arena->blocks : NULL;
    if (kept)
        arena->blocks = kept->older;
    arena_free(arena);
    if (kept)
        use_block(arena, kept);
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
