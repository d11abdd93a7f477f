/* What the store knows of a table. tools/generate_schema.py writes one of these for each table in schema/. */
#pragma once

#include "base/map.h"

/* The id of a row, counted from 0 in each table, or NONE. */
typedef int64_t row_id;

/* Pages of the file count from 1. */
typedef uint32_t page_number;

enum cell_type {
    CELL_INTEGER,          /* int64_t, any value. */
    CELL_NULLABLE_INTEGER, /* int64_t; NONE is NULL. */
    CELL_REAL,             /* double; NaN is NULL. */
    CELL_TEXT,             /* struct str; STR_NULL is NULL. */
};

/* A column that is stored: neither generated nor the INTEGER PRIMARY KEY. */
struct column {
    const char *name;
    enum cell_type type;
    size_t offset; /* In the row's struct. */
};

enum { INDEX_MAX_COLUMNS = 3 };

/* Indexes are on integer columns that never change. A partial one leaves out rows whose first column is NULL. */
struct table_index {
    const char *name;
    size_t column_count;
    size_t columns[INDEX_MAX_COLUMNS]; /* Positions in the table's `columns`. */
    bool is_partial;
    page_number root;
};

/*
 * Ends the rows of sqlite_stat1 for a table with row ids and for its indexes. If an index seemed narrower than its
 * table, SQLite would scan that instead when it can, and `SELECT ts FROM counter` would not come in time order.
 */
#define STATISTICS_ROW_SIZE " sz=32"

struct table {
    const char *name;
    size_t row_size;
    const struct column *columns;
    size_t column_count;
    bool has_id_column; /* The first column is an INTEGER PRIMARY KEY. */
    size_t key_count; /* Not 0 for a WITHOUT ROWID table: its first columns are the key, and rows come in its order. */
    const struct table_index *indexes;
    size_t index_count;
    bool has_text;
    page_number root;

    /* For a table whose records are always short (store/btree.h); else NULL. Returns the record's end. */
    uint8_t *(*put_short_record)(uint8_t *at, const char *row);
};

struct schema {
    struct str image;            /* The file of a database with no rows. */
    page_number statistics_root; /* Of sqlite_stat1. */
    const struct table *tables;
    size_t table_count;
};

/* The cells of a row, which is the table's struct. */

static inline int64_t cell_integer(const char *row, const struct column *column)
{
    return *(const int64_t *)(row + column->offset);
}

static inline double cell_real(const char *row, const struct column *column)
{
    return *(const double *)(row + column->offset);
}

static inline struct str cell_text(const char *row, const struct column *column)
{
    return *(const struct str *)(row + column->offset);
}

static inline bool integer_is_null(int64_t value, const struct column *column)
{
    return (value == NONE) & (column->type == CELL_NULLABLE_INTEGER);
}

static inline bool cell_is_null(const char *row, const struct column *column)
{
    if (column->type == CELL_TEXT)
        return !cell_text(row, column).data;
    if (column->type == CELL_REAL)
        return __builtin_isnan(cell_real(row, column));
    return integer_is_null(cell_integer(row, column), column);
}
