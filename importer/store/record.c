#include "store/record.h"

#include "store/pen.h"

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

struct str record_of_row(struct buffer *scratch, const struct table *table, const char *row)
{
    const struct column *end = table->columns + stored_count(table->columns, table->column_count, row);
    size_t header_size = 1 + table->has_id_column + (size_t)(end - table->columns), text_size = 0;
    for (const struct column *column = table->columns; column < end; column++) {
        if (column->type == CELL_TEXT) {
            header_size += record_varint_size(text_type(cell_text(row, column))) - 1;
            text_size += cell_text(row, column).size;
        }
    }
    scratch->size = 0;
    uint8_t *start = (uint8_t *)buffer_extend(scratch, header_size + text_size + table->row_size);
    struct pen pen = pen_start(start, header_size, table->has_id_column);
    for (const struct column *column = table->columns; column < end; column++) {
        if (column->type == CELL_TEXT)
            put_text(&pen, cell_text(row, column));
        else if (column->type == CELL_REAL)
            pen_put_real(&pen, cell_real(row, column));
        else
            pen_put_integer(&pen, cell_integer(row, column), column->type == CELL_NULLABLE_INTEGER);
    }
    return str_of(start, (size_t)(pen.value - start));
}

uint8_t *record_put_key(uint8_t *at, const int64_t *key, size_t count, unsigned nullable)
{
    struct pen pen = {at + 1, at + 1 + count};
    *at = (uint8_t)(1 + count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        pen_put_integer(&pen, key[i], nullable >> i & 1);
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
