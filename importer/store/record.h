/* Rows in SQLite's record format: a header that gives each value's serial type, and then the values. */
#pragma once

#include "base/str.h"
#include "store/table.h"

#include <endian.h>

enum { VARINT_MAX_SIZE = 9 };

/* SQLite's varints are big-endian. These two serve values below 2^56. */
static inline size_t record_varint_size(uint64_t value)
{
    return LIKELY(value < 0x80) ? 1 : (size_t)(63 - __builtin_clzll(value)) / 7 + 1;
}

/* Returns the varint's end. Up to 8 bytes are written, whatever its size. */
static inline uint8_t *record_put_varint(uint8_t *at, uint64_t value)
{
    size_t size = record_varint_size(value);
    uint64_t groups = (value & 0xfffffff) | (value & 0xfffffff0000000) << 4;
    groups = (groups & 0x3fff00003fff) | (groups & 0xfffc0000fffc000) << 2;
    groups = (groups & 0x7f007f007f007f) | (groups & 0x3f803f803f803f80) << 1;
    uint64_t bytes = htobe64((groups | 0x8080808080808000) << (64 - 8 * size));
    return (uint8_t *)memcpy(at, &bytes, sizeof bytes) + size;
}

/* Makes the record in `scratch`, where it lasts until the next. */
struct str record_of_row(struct buffer *scratch, const struct table *table, const char *row);

/*
 * Writes a record at `at` and returns its end, after which 8 bytes may be overwritten. `key` is the values of an
 * index's columns and then the row's id. `nullable` has a bit for each that may be NULL.
 */
uint8_t *record_put_key(uint8_t *at, const int64_t *key, size_t count, unsigned nullable);

/* Reads back what record_put_key wrote. */
void record_get_key(const uint8_t *at, int64_t *key, size_t count);
