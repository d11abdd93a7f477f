/*
 * Holds the libraries to the rule of base/memory.h: when memory runs out, the program says so and exits.
 *
 * Left to themselves they crash (libarchive, glibc's fts_open), or report a sound file as unreadable, which would give
 * a database with names missing and exit code 0. A large request may still fail, since its size may come from a bad
 * file.
 */
#include "base/memory.h"

#include <dlfcn.h>

#define LARGE_REQUEST (16 * MIB)

/* glibc's, or those of a preloaded allocator. The first call comes before there is a second thread. */
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
} next;

/* False within its own call: before glibc 2.34, dlsym asks for memory that it can do without. */
static bool find_next(void)
{
    static bool is_looking;
    if (LIKELY(next.realloc) || is_looking)
        return next.realloc;
    is_looking = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    return true;
}

static void *checked(void *block, size_t size)
{
    if (UNLIKELY(!block) && size && size < LARGE_REQUEST)
        out_of_memory();
    return block;
}

void *malloc(size_t size)
{
    return find_next() ? checked(next.malloc(size), size) : NULL;
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    return find_next() && !__builtin_mul_overflow(count, size, &total) ? checked(next.calloc(count, size), total)
                                                                       : NULL;
}

void *realloc(void *old, size_t size)
{
    return find_next() ? checked(next.realloc(old, size), size) : NULL;
}
