/*
 * Runs of bytes: a borrowed one with a length, and a buffer that owns and grows one.
 * Neither need be valid UTF-8 or free of NULs.
 */
#pragma once

#include "base/memory.h"

/* Not NUL-terminated. `data` is NULL for "absent", which differs from empty. */
struct str {
    const char *data;
    size_t size;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
#define STR_NULL ((struct str){NULL, 0})

/* The two arguments of printf's "%.*s". */
#define STR_ARG(s) (int)(s).size, (s).data ? (s).data : ""

static inline struct str str_of(const void *data, size_t size)
{
    return (struct str){data, size};
}

/* NULL gives STR_NULL. */
static inline struct str str_from(const char *text)
{
    return (struct str){text, text ? strlen(text) : 0};
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool str_starts_with(struct str s, struct str prefix)
{
    return s.size >= prefix.size && str_equal(str_of(s.data, prefix.size), prefix);
}

/* The first `count` bytes, or all if there are fewer. */
static inline struct str str_take(struct str s, size_t count)
{
    return (struct str){s.data, MIN(s.size, count)};
}

/* All but the first `count` bytes. */
static inline struct str str_drop(struct str s, size_t count)
{
    count = MIN(s.size, count);
    return count ? (struct str){s.data + count, s.size - count} : s;
}

static inline bool str_ends_with(struct str s, struct str suffix)
{
    return s.size >= suffix.size && str_equal(str_drop(s, s.size - suffix.size), suffix);
}

/* What precedes the first `stop`, or all. */
static inline struct str str_until(struct str s, char stop)
{
    const char *found = s.size ? memchr(s.data, stop, s.size) : NULL;
    return found ? str_of(s.data, (size_t)(found - s.data)) : s;
}

/* Takes the text up to the next `separator` off the front of `rest`, which becomes STR_NULL after the last piece. */
static inline struct str str_split(struct str *rest, char separator)
{
    struct str piece = str_until(*rest, separator);
    *rest = piece.size < rest->size ? str_drop(*rest, piece.size + 1) : STR_NULL;
    return piece;
}

/* Byte order, as strcmp gives it. */
int str_compare(struct str a, struct str b);
bool str_contains(struct str s, struct str part);

/* What follows the last slash. */
struct str str_basename(struct str path);

/* A NUL-terminated copy for the caller to free. */
char *str_dup(struct str s) __attribute__((malloc, returns_nonnull));

/* These accept only a whole, non-empty number that fits: decimal with an optional sign, or hex with an optional 0x. */
bool str_to_int(struct str s, int64_t *value);
bool str_to_hex(struct str s, uint64_t *value);

/* All zeroes is an empty buffer. Set `size` to shorten it. */
struct buffer {
    char *data;
    size_t size, capacity;
};

/* Lengthens the buffer by `size` bytes and returns them, not yet written. Growth moves the data. */
static inline char *buffer_extend(struct buffer *buffer, size_t size)
{
    if (UNLIKELY(size >= buffer->capacity - buffer->size))
        buffer->data = vec_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void buffer_append(struct buffer *buffer, struct str s)
{
    if (s.size)
        memcpy(buffer_extend(buffer, s.size), s.data, s.size);
}

static inline void buffer_append_char(struct buffer *buffer, char c)
{
    *buffer_extend(buffer, 1) = c;
}

/* The contents, never STR_NULL; valid until the buffer next changes. */
static inline struct str buffer_str(const struct buffer *buffer)
{
    return (struct str){buffer->data ? buffer->data : "", buffer->size};
}

/* The same, NUL-terminated. */
const char *buffer_cstr(struct buffer *buffer);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Two lower-case digits for each byte. */
void buffer_append_hex(struct buffer *buffer, struct str bytes);
void buffer_free(struct buffer *buffer);

/* Declares an empty buffer that is freed when its scope ends. */
#define SCOPED_BUFFER(name) struct buffer name __attribute__((cleanup(buffer_free))) = {0}
