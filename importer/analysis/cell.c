#include "analysis/cell.h"

#include "base/utf8.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static void append_real(struct buffer *out, double value)
{
    if (isinf(value)) {
        /* JSON has no name for infinity, and every reader overflows to it. SQLite has no NaN. */
        buffer_append(out, value < 0 ? STR("-1e999") : STR("1e999"));
        return;
    }
    char text[sizeof "-1.2345678901234567e-308"];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_append(out, str_from(text));
    if (!strpbrk(text, ".e"))
        buffer_append(out, STR(".0"));
}

void cell_append_exact(struct buffer *out, sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        break;
    case SQLITE_FLOAT:
        append_real(out, sqlite3_column_double(statement, column));
        break;
    case SQLITE_BLOB: {
        const void *bytes = sqlite3_column_blob(statement, column);
        buffer_append_hex(out, str_of(bytes, (size_t)sqlite3_column_bytes(statement, column)));
        break;
    }
    default:
        utf8_append_repaired(out, column_str(statement, column), UTF8_REPLACEMENT);
    }
}
