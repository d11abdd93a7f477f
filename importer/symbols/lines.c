#include "symbols/lines.h"

#include "base/utf8.h"

/* Moves past the next newline, however far that is. */
static struct error *skip_line(struct stream *stream)
{
    for (;;) {
        struct str ahead;
        TRY(stream_peek(stream, 1, &ahead));
        size_t size = str_until(ahead, '\n').size;
        stream_advance(stream, MIN(size + 1, ahead.size));
        if (!ahead.size || size < ahead.size)
            return NULL;
    }
}

struct error *lines_visit(struct stream *stream, line_visitor *visit, void *context)
{
    struct str ahead;
    TRY(stream_peek(stream, UTF8_BYTE_ORDER_MARK.size, &ahead));
    if (str_starts_with(ahead, UTF8_BYTE_ORDER_MARK))
        stream_advance(stream, UTF8_BYTE_ORDER_MARK.size);
    for (;;) {
        TRY(stream_peek(stream, LINES_MAX_SIZE, &ahead));
        if (!ahead.size)
            return NULL;
        struct str line = str_until(str_take(ahead, LINES_MAX_SIZE), '\n');
        if (lines_trim(line).size)
            visit(context, str_take(line, line.size - str_ends_with(line, STR("\r"))));
        stream_advance(stream, line.size);
        TRY(skip_line(stream));
    }
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

struct str lines_trim(struct str text)
{
    while (text.size && is_blank(text.data[0]))
        text = str_drop(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct str lines_take_word(struct str *rest)
{
    struct str text = lines_trim(*rest);
    size_t size = 0;
    while (size < text.size && !is_blank(text.data[size]))
        size++;
    *rest = lines_trim(str_drop(text, size));
    return str_take(text, size);
}
