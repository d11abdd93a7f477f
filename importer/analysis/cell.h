/* One value of a result row, as text for programs. */
#pragma once

#include "store/database.h"

/*
 * Appends nothing for NULL, a real with the digits that give it back exactly and a point or an exponent, a blob in hex,
 * and text as valid UTF-8.
 */
void cell_append_exact(struct buffer *out, sqlite3_stmt *statement, int column);

static inline bool cell_is_number(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static inline struct str cell_column_name(sqlite3_stmt *statement, int column)
{
    return str_from(sqlite3_column_name(statement, column));
}
