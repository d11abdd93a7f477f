#include "store/record.h"

#include <math.h>

enum serial_type {
    SERIAL_NULL = 0,
    SERIAL_REAL = 7,
    SERIAL_ZERO = 8,
    SERIAL_EMPTY_TEXT = 13, /* Each byte of text adds 2. */
};

/* How an integer is stored. */
struct form {
    _Alignas(4) uint8_t type;
    uint8_t size, shift;
};

/* By the integer's significant bits, without the sign. 0 and 1 have serial types of their own, and take no room. */
static const struct form forms[64] = {
    [0] = {SERIAL_ZERO, 0, 0}, [1] = {SERIAL_ZERO + 1, 0, 0}, [2 ... 7] = {1, 1, 56},   [8 ... 15] = {2, 2, 48},
    [16 ... 23] = {3, 3, 40},  [24 ... 31] = {4, 4, 32},      [32 ... 47] = {5, 6, 16}, [48 ... 63] = {6, 8, 0},
};

/* Where the next serial type and the next value go. */
struct pen {
    uint8_t *type, *value;
};

/* Writes 8 bytes whatever the size. Only a negative number takes a branch, since sizes are hard to predict. */
static ALWAYS_INLINE void put_integer(struct pen *pen, int64_t value, bool is_nullable)
{
    uint64_t bits = (uint64_t)value, magnitude = bits; /* That of NONE is lost in the doubling, as if it were 0. */
    uint8_t type_mask = (uint8_t) ~(value >> 63);
    if (UNLIKELY(bits > (uint64_t)INT64_MAX + is_nullable)) {
        magnitude = ~bits | 2;
        type_mask = UINT8_MAX;
    }
    const struct form *form = &forms[63 - __builtin_clzll(2 * magnitude + 1)];
    uint8_t type = form->type & type_mask, size = form->size;
    uint64_t bytes = htobe64(bits << form->shift);
    memcpy(pen->value, &bytes, sizeof bytes);
    pen->value += size;
    *pen->type++ = type;
}

static ALWAYS_INLINE void put_real(struct pen *pen, double value)
{
    /* A REAL column turns a stored integer back into a real, and SQLite saves room the same way. */
    if (fabs(value) < 0x1p47 && value == (double)(int64_t)value) {
        put_integer(pen, (int64_t)value, false);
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

static uint64_t text_type(struct str text)
{
    return text.data ? SERIAL_EMPTY_TEXT + 2 * (uint64_t)text.size : SERIAL_NULL;
}

static void put_text(struct pen *pen, struct str text)
{
    uint8_t type[VARINT_MAX_SIZE];
    pen->type = mempcpy(pen->type, type, (size_t)(record_put_varint(type, text_type(text)) - type));
    if (text.data)
        pen->value = mempcpy(pen->value, text.data, text.size);
}

/* A record may stop short of its table's last columns, which then read as NULL. */
static inline const struct column *end_of_stored(const struct table *table, const char *row)
{
    const struct column *end = table->columns + table->column_count;
    while (end > table->columns + 1 && cell_is_null(row, end - 1))
        end--;
    return end;
}

static ALWAYS_INLINE uint8_t *put_row(uint8_t *at, size_t header_size, const struct table *table,
                                      const struct column *end, const char *row, bool has_text)
{
    struct pen pen = {at + 1 + table->has_id_column, at + header_size};
    const struct column *column = table->columns;
    at[0] = (uint8_t)header_size;
    at[1] = SERIAL_NULL; /* The id column, if there is one, is stored as NULL: its value is in the cell. */
    for (; column < end; column++) {
        if (LIKELY(column->type <= CELL_NULLABLE_INTEGER))
            put_integer(&pen, cell_integer(row, column), column->type == CELL_NULLABLE_INTEGER);
        else if (!has_text || column->type == CELL_REAL)
            put_real(&pen, cell_real(row, column));
        else
            put_text(&pen, cell_text(row, column));
    }
    return pen.value;
}

struct str record_of_row(struct buffer *scratch, const struct table *table, const char *row)
{
    const struct column *end = end_of_stored(table, row);
    size_t header_size = 1 + table->has_id_column + (size_t)(end - table->columns), text_size = 0;
    for (const struct column *column = table->columns; column < end; column++) {
        if (column->type == CELL_TEXT) {
            header_size += record_varint_size(text_type(cell_text(row, column))) - 1;
            text_size += cell_text(row, column).size;
        }
    }
    scratch->size = 0;
    uint8_t *start = (uint8_t *)buffer_extend(scratch, header_size + text_size + table->row_size);
    return str_of(start, (size_t)(put_row(start, header_size, table, end, row, true) - start));
}

uint8_t *record_put_numbers(uint8_t *at, const struct table *table, const char *row)
{
    const struct column *end = end_of_stored(table, row);
    return put_row(at, 1 + table->has_id_column + (size_t)(end - table->columns), table, end, row, false);
}

uint8_t *record_put_key(uint8_t *at, const int64_t *key, size_t count, unsigned nullable)
{
    struct pen pen = {at + 1, at + 1 + count};
    *at = (uint8_t)(1 + count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        put_integer(&pen, key[i], nullable >> i & 1);
    return pen.value;
}

void record_get_key(const uint8_t *at, int64_t *key, size_t count)
{
    static const struct {
        uint8_t size;
        int64_t constant;
    } types[] = {
        [SERIAL_NULL] = {0, NONE}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {6, 0}, {8, 0}, [SERIAL_ZERO] = {0, 0}, {0, 1}};
    const uint8_t *value = at + 1 + count;
    for (size_t i = 0; i < count; i++) {
        size_t size = types[at[1 + i]].size;
        uint64_t bytes = 0;
        memcpy(&bytes, value, size);
        key[i] = size ? (int64_t)be64toh(bytes) >> (64 - 8 * size) : types[at[1 + i]].constant;
        value += size;
    }
}
