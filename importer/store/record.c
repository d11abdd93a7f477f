#include "store/record.h"

#include <endian.h>
#include <math.h>

enum serial_type {
    SERIAL_NULL = 0,
    SERIAL_REAL = 7,
    SERIAL_ZERO = 8,
    SERIAL_EMPTY_TEXT = 13, /* Each byte of text adds 2. */
};

/* The serial type and the size of an integer, by the bytes that it needs. */
static const uint8_t integer_types[] = {0, 1, 2, 3, 4, 5, 5, 6, 6};
static const uint8_t integer_sizes[] = {0, 1, 2, 3, 4, 6, 6, 8, 8};

/* Where the next serial type and the next value go. */
struct pen {
    uint8_t *type, *value;
};

/* Writes 8 bytes whatever the size, and has no branch, since sizes are hard to predict. */
static inline void put_integer(struct pen *pen, int64_t value, bool is_null)
{
    uint64_t magnitude = (uint64_t)(value ^ value >> 63);
    unsigned needed = (72 - (unsigned)__builtin_clzll(magnitude | 1)) / 8;
    bool is_constant = (uint64_t)value <= 1;
    unsigned size = integer_sizes[needed];
    uint64_t bytes = htobe64((uint64_t)value << (64 - 8 * size));
    unsigned type = is_constant ? SERIAL_ZERO + (unsigned)value : integer_types[needed];
    memcpy(pen->value, &bytes, sizeof bytes);
    pen->value += size & ((unsigned)(is_constant | is_null) - 1);
    *pen->type++ = (uint8_t)(type & ((unsigned)is_null - 1));
}

static void put_real(struct pen *pen, double value)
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
    pen->type = record_put_varint(pen->type, text_type(text));
    if (text.data)
        pen->value = mempcpy(pen->value, text.data, text.size);
}

struct str record_of_row(struct buffer *scratch, const struct table *table, const char *row)
{
    /* A record may stop short of its table's last columns, which then read as NULL. */
    const struct column *columns = table->columns, *end = columns + table->column_count;
    while (end > columns + 1 && cell_is_null(row, end - 1))
        end--;

    size_t header_size = 1 + table->has_id_column + (size_t)(end - columns), text_size = 0;
    for (const struct column *column = columns; table->has_text && column < end; column++) {
        if (column->type == CELL_TEXT) {
            header_size += record_varint_size(text_type(cell_text(row, column))) - 1;
            text_size += cell_text(row, column).size;
        }
    }

    scratch->size = 0;
    uint8_t *start = (uint8_t *)buffer_extend(scratch, header_size + text_size + table->row_size);
    struct pen pen = {start, start + header_size};
    *pen.type++ = (uint8_t)header_size;
    if (table->has_id_column)
        *pen.type++ = SERIAL_NULL; /* The id is in the cell, outside the record. */
    for (const struct column *column = columns; column < end; column++) {
        if (LIKELY(column->type <= CELL_NULLABLE_INTEGER))
            put_integer(&pen, cell_integer(row, column), integer_is_null(cell_integer(row, column), column));
        else if (column->type == CELL_REAL)
            put_real(&pen, cell_real(row, column));
        else
            put_text(&pen, cell_text(row, column));
    }
    return str_of(start, (size_t)(pen.value - start));
}

struct str record_of_key(struct buffer *scratch, const struct table *table, const struct table_index *index,
                         const int64_t *key)
{
    size_t count = index->column_count, header_size = 1 + count + 1;
    scratch->size = 0;
    uint8_t *start = (uint8_t *)buffer_extend(scratch, header_size + (count + 1) * sizeof *key);
    struct pen pen = {start, start + header_size};
    *pen.type++ = (uint8_t)header_size;
    for (size_t i = 0; i < count; i++)
        put_integer(&pen, key[i], integer_is_null(key[i], &table->columns[index->columns[i]]));
    put_integer(&pen, key[count], false);
    return str_of(start, (size_t)(pen.value - start));
}
