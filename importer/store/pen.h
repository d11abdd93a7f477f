/*
 * Writes the numbers of a record. It is all inline, so that the generated code of each table can have its own copy,
 * with the loop over the columns unrolled.
 */
#pragma once

#include "store/table.h"

#include <endian.h>
#include <math.h>

enum serial_type {
    SERIAL_NULL = 0,
    SERIAL_REAL = 7,
    SERIAL_ZERO = 8,
    SERIAL_EMPTY_TEXT = 13, /* Each byte of text adds 2. */
};

/* How an integer is stored. */
struct integer_form {
    _Alignas(4) uint8_t type;
    uint8_t size, shift;
};

/* By the integer's significant bits, without the sign. 0 and 1 have serial types of their own, and take no room. */
static const struct integer_form integer_forms[64] = {
    [0] = {SERIAL_ZERO, 0, 0}, [1] = {SERIAL_ZERO + 1, 0, 0}, [2 ... 7] = {1, 1, 56},   [8 ... 15] = {2, 2, 48},
    [16 ... 23] = {3, 3, 40},  [24 ... 31] = {4, 4, 32},      [32 ... 47] = {5, 6, 16}, [48 ... 63] = {6, 8, 0},
};

/* Where the next serial type and the next value go. */
struct pen {
    uint8_t *type, *value;
};

/* Writes 8 bytes whatever the size. Only a negative number takes a branch, since sizes are hard to predict. */
static ALWAYS_INLINE void pen_put_integer(struct pen *pen, int64_t value, bool is_nullable)
{
    uint64_t bits = (uint64_t)value, magnitude = bits; /* That of NONE is lost in the doubling, as if it were 0. */
    uint8_t type_mask = is_nullable ? (uint8_t) ~(value >> 63) : UINT8_MAX;
    if (UNLIKELY(bits > (uint64_t)INT64_MAX + is_nullable)) {
        magnitude = ~bits | 2;
        type_mask = UINT8_MAX;
    }
    const struct integer_form *form = &integer_forms[63 ^ (size_t)__builtin_clzll(2 * magnitude + 1)];
    uint8_t type = form->type & type_mask, size = form->size;
    uint64_t bytes = htobe64(bits << form->shift);
    memcpy(pen->value, &bytes, sizeof bytes);
    pen->value += size;
    *pen->type++ = type;
}

static ALWAYS_INLINE void pen_put_real(struct pen *pen, double value)
{
    /* A REAL column turns a stored integer back into a real, and SQLite saves room the same way. */
    if (fabs(value) < 0x1p47 && value == (double)(int64_t)value) {
        pen_put_integer(pen, (int64_t)value, false);
    } else if (isnan(value)) {
        *pen->type++ = SERIAL_NULL;
    } else {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        bits = htobe64(bits);
        pen->value = mempcpy(pen->value, &bits, sizeof bits);
        *pen->type++ = SERIAL_REAL;
    }
}

/* A record may stop short of its table's last columns, which then read as NULL. Returns how many it has. */
static ALWAYS_INLINE size_t stored_count(const struct column *columns, size_t count, const char *row)
{
#pragma GCC unroll 16
    for (size_t i = count; i > 1; i--)
        if (!cell_is_null(row, &columns[i - 1]))
            return i;
    return 1;
}

/* The id column, if there is one, is stored as NULL: its value is in the cell. */
static ALWAYS_INLINE struct pen pen_start(uint8_t *at, size_t header_size, bool has_id_column)
{
    at[0] = (uint8_t)header_size;
    at[1] = SERIAL_NULL;
    return (struct pen){at + 1 + has_id_column, at + header_size};
}

/* The body of a table's `put_short_record`. */
static ALWAYS_INLINE uint8_t *put_numbers(uint8_t *at, const char *row, const struct column *columns, size_t count,
                                          bool has_id_column)
{
    size_t stored = stored_count(columns, count, row);
    struct pen pen = pen_start(at, 1 + has_id_column + stored, has_id_column);
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        if (i == stored)
            break;
        if (columns[i].type == CELL_REAL)
            pen_put_real(&pen, cell_real(row, &columns[i]));
        else
            pen_put_integer(&pen, cell_integer(row, &columns[i]), columns[i].type == CELL_NULLABLE_INTEGER);
    }
    return pen.value;
}
