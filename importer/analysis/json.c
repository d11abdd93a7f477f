#include "analysis/json.h"

#include "analysis/cell.h"
#include "base/interner.h"
#include "base/utf8.h"

/* U+0080 to U+009F, the C1 controls, are this byte and then their own number. */
#define C1_LEAD 0xc2
#define C1_LAST 0x9f
#define DELETE 0x7f

static void append_valid_string(struct buffer *out, struct str text)
{
    buffer_append_char(out, '"');
    for (const uint8_t *c = (const uint8_t *)text.data, *end = c + text.size; c < end; c++) {
        if (*c == '"' || *c == '\\')
            buffer_printf(out, "\\%c", *c);
        else if (*c < ' ' || *c == DELETE || *c == '<')
            buffer_printf(out, "\\u%04x", *c);
        else if (*c == C1_LEAD && c[1] <= C1_LAST)
            buffer_printf(out, "\\u%04x", *++c);
        else
            buffer_append_char(out, (char)*c);
    }
    buffer_append_char(out, '"');
}

void json_append_string(struct buffer *out, struct str text)
{
    SCOPED_BUFFER(repaired);
    utf8_append_repaired(&repaired, text, UTF8_REPLACEMENT);
    append_valid_string(out, buffer_str(&repaired));
}

static void name_columns(struct interner *keys, sqlite3_stmt *statement)
{
    SCOPED_BUFFER(key);
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        key.size = 0;
        utf8_append_repaired(&key, cell_column_name(statement, column), UTF8_REPLACEMENT);
        size_t plain_size = key.size;
        for (int repeat = 1; interner_find(keys, buffer_str(&key)) != NONE; repeat++) {
            key.size = plain_size;
            buffer_printf(&key, ":%d", repeat);
        }
        interner_add(keys, buffer_str(&key), NULL);
    }
}

static void append_object(struct buffer *out, const struct interner *keys, sqlite3_stmt *statement, struct buffer *text)
{
    buffer_append_char(out, '{');
    for (int column = 0; column < (int)keys->keys.count; column++) {
        if (column)
            buffer_append_char(out, ',');
        append_valid_string(out, interner_key(keys, (size_t)column));
        buffer_append_char(out, ':');
        if (sqlite3_column_type(statement, column) == SQLITE_NULL) {
            buffer_append(out, STR("null"));
        } else if (cell_is_number(statement, column)) {
            cell_append_exact(out, statement, column);
        } else {
            text->size = 0;
            cell_append_exact(text, statement, column);
            append_valid_string(out, buffer_str(text));
        }
    }
    buffer_append_char(out, '}');
}

size_t json_append_rows(struct buffer *out, struct database *database, sqlite3_stmt *statement, FILE *drain)
{
    struct interner keys = {0};
    name_columns(&keys, statement);
    SCOPED_BUFFER(text);
    size_t count = 0;
    buffer_append_char(out, '[');
    while (!(drain && ferror(drain)) && database_next(database, statement)) {
        if (count++)
            buffer_append(out, STR(",\n"));
        append_object(out, &keys, statement, &text);
        if (drain) {
            fwrite(out->data, 1, out->size, drain);
            out->size = 0;
        }
    }
    buffer_append_char(out, ']');
    interner_free(&keys);
    return count;
}
