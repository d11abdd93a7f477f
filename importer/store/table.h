/* What the store knows of a table. tools/generate_schema.py writes one of these for each table in schema/. */
#pragma once

#include "base/map.h"

/* The id of a row, counted from 0 in each table, or NONE. */
typedef int64_t row_id;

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
};

struct table {
    const char *name;
    size_t row_size;
    const struct column *columns;
    size_t column_count;
    bool has_id_column; /* The first column is an INTEGER PRIMARY KEY. */
    size_t key_count;   /* Not 0 for a WITHOUT ROWID table: its first columns are the key, and rows come in its order. */
    const struct table_index *indexes;
    size_t index_count;
};

struct schema {
    const char *sql;
    const struct table *tables;
    size_t table_count;
};
