/*
 * Allocation and growable arrays.
 *
 * No import can go on without the memory that it asks for, so these functions never return NULL: they print one line
 * and call exit(1). A size that comes from a file must be checked against a limit before it gets here.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define CACHE_LINE 64

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(a, b)                  \
    do {                            \
        __typeof__(a) first_ = (a); \
        (a) = (b);                  \
        (b) = first_;               \
    } while (0)

/*
 * For a pass through memory that another processor had last, and so holds in its own cache. Each asks for the line
 * that the pass will reach soon after `at`.
 */
enum { PREFETCH_BYTES = 1024 };

static ALWAYS_INLINE void prefetch_to_read(const char *at)
{
    __builtin_prefetch(at + PREFETCH_BYTES);
}

static ALWAYS_INLINE void prefetch_to_write(char *at)
{
    __builtin_prefetch(at + PREFETCH_BYTES, 1);
}

_Noreturn void out_of_memory(void);

/*
 * Adds to the "out of memory" message what used the memory. It must not allocate, and may run on any thread. The
 * process has one explainer at a time; setting NULL removes it.
 */
typedef void memory_explainer(const void *context, FILE *out);
void memory_set_explainer(memory_explainer *explain, const void *context);

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
/* In whole cache lines, or whole huge pages if it is large. */
void *xcalloc_aligned(size_t size) __attribute__((malloc, returns_nonnull));
char *xstrdup(const char *text) __attribute__((malloc, returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((malloc, returns_nonnull));

/* A zeroed object on the heap. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

static inline void free_indirect(void *pointer)
{
    free(*(void **)pointer);
}

/* Frees a pointer variable when its scope ends. */
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

/* A growable array; all zeroes is an empty one. Growth moves the items. The macros take a pointer to it. */
#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Returns `items` moved to a block of at least `needed` items, whose capacity it stores. */
void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size) __attribute__((returns_nonnull));

#define VEC_RESERVE(vec, needed)                                                                         \
    (UNLIKELY((needed) > (vec)->capacity)                                                                \
         ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items)) \
         : (void)0)

/* Appends an item, whose expression must not touch the array. */
#define VEC_PUSH(vec, ...) (VEC_RESERVE(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

/* Appends zeroed items until there are at least `wanted`. */
#define VEC_EXTEND_TO(vec, wanted)                                                                   \
    do {                                                                                             \
        size_t wanted_ = (wanted);                                                                   \
        if (UNLIKELY(wanted_ > (vec)->count)) {                                                      \
            VEC_RESERVE(vec, wanted_);                                                               \
            memset((vec)->items + (vec)->count, 0, (wanted_ - (vec)->count) * sizeof *(vec)->items); \
            (vec)->count = wanted_;                                                                  \
        }                                                                                            \
    } while (0)

#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* Runs the body with `item` pointing at each item in turn. The body must not grow the array. */
#define VEC_FOR_EACH(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

/* qsort for an array that may be empty. */
#define VEC_SORT(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

/* The result that qsort expects of two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
