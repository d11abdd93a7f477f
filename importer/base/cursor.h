/*
 * Reads binary input, in either byte order and at any alignment.
 *
 * A read past the end gives zero or an empty run, moves to the end and sets `failed`, which stays set. So a parser
 * reads a whole record and checks once.
 */
#pragma once

#include "base/str.h"

#include <endian.h>

struct cursor {
    const char *start, *at, *end;
    bool big_endian;
    bool failed;
};

static inline struct cursor cursor_over(struct str bytes, bool big_endian)
{
    const char *start = bytes.data ? bytes.data : "";
    return (struct cursor){start, start, start + bytes.size, big_endian, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline size_t cursor_offset(const struct cursor *cursor)
{
    return (size_t)(cursor->at - cursor->start);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

static inline struct str cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return STR("");
    }
    cursor->at += size;
    return str_of(cursor->at - size, size);
}

/* `count` items of `item_size` bytes, safe from overflow. */
static inline struct str cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_bytes(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

/* Moves to an offset from the start. */
static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    cursor->at = cursor->start;
    cursor_skip(cursor, offset);
}

/* A cursor of the same byte order over the next `size` bytes, which this one passes. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
    struct cursor part = cursor_over(cursor_bytes(cursor, size), cursor->big_endian);
    part.failed = cursor->failed;
    return part;
}

static inline struct str cursor_rest(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_left(cursor));
}

/* Text up to a NUL, which is passed but not included. */
static inline struct str cursor_cstr(struct cursor *cursor)
{
    struct str text = str_until(str_of(cursor->at, cursor_left(cursor)), '\0');
    return str_take(cursor_bytes(cursor, text.size + 1), text.size);
}

#define CURSOR_DEFINE_READ(bits)                                             \
    static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)       \
    {                                                                        \
        uint##bits##_t raw;                                                  \
        if (UNLIKELY(cursor_left(cursor) < sizeof raw)) {                    \
            cursor_fail(cursor);                                             \
            return 0;                                                        \
        }                                                                    \
        memcpy(&raw, cursor->at, sizeof raw);                                \
        cursor->at += sizeof raw;                                            \
        return cursor->big_endian ? be##bits##toh(raw) : le##bits##toh(raw); \
    }

/* cursor_u16, cursor_u32 and cursor_u64. */
CURSOR_DEFINE_READ(16)
CURSOR_DEFINE_READ(32)
CURSOR_DEFINE_READ(64)

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    if (UNLIKELY(cursor->at == cursor->end)) {
        cursor_fail(cursor);
        return 0;
    }
    return (uint8_t)*cursor->at++;
}

/* Unsigned LEB128, which is protobuf's varint: at most ten bytes, over-long forms included. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    const char *at = cursor->at;
    if (LIKELY(at < cursor->end && !(*at & 0x80))) {
        cursor->at = at + 1;
        return (uint8_t)*at;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; at < cursor->end && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80)) {
            cursor->at = at;
            return value;
        }
    }
    cursor_fail(cursor);
    return 0;
}
