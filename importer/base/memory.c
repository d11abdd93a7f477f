#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CAPACITY = 4 };

void out_of_memory(void)
{
    fputs("tr2sql: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *checked(void *block)
{
    if (!block)
        out_of_memory();
    return block;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2 + FIRST_CAPACITY;
    *capacity = MAX(grown, needed);
    return xreallocarray(items, *capacity, item_size);
}
