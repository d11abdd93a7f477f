/* Rows in SQLite's record format: a header that gives each value's serial type, and then the values. */
#pragma once

#include "base/str.h"
#include "store/table.h"

enum { VARINT_MAX_SIZE = 9 };

/* SQLite's varints are big-endian. These two serve values below 2^56. */
static inline size_t record_varint_size(uint64_t value)
{
    return LIKELY(value < 0x80) ? 1 : (size_t)(63 - __builtin_clzll(value)) / 7 + 1;
}

/* Returns the varint's end. */
static inline uint8_t *record_put_varint(uint8_t *at, uint64_t value)
{
    for (size_t shift = 7 * (record_varint_size(value) - 1); shift; shift -= 7)
        *at++ = (uint8_t)(value >> shift | 0x80);
    *at++ = value & 0x7f;
    return at;
}

/* Each makes the record in `scratch`, where it lasts until the next. */
struct str record_of_row(struct buffer *scratch, const struct table *table, const char *row);

/* `key` is the values of the index's columns and then the row's id. */
struct str record_of_key(struct buffer *scratch, const struct table *table, const struct table_index *index,
                         const int64_t *key);
