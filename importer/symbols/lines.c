#include "symbols/lines.h"

#include "base/utf8.h"

struct str lines_first(struct str text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] != '\n' && text.data[size] != '\r')
        size++;
    return str_take(text, size);
}

/* Without a byte order mark, UTF-16 shows by the zero half of each ASCII character. */
struct error *lines_check_encoding(struct str head)
{
    const char *c = head.data;
    bool is_wide = str_starts_with(head, STR("\xff\xfe")) || str_starts_with(head, STR("\xfe\xff")) ||
                   (head.size >= LINES_HEAD_SIZE && !c[0] != !c[1] && !c[0] == !c[2] && !c[1] == !c[3]);
    return is_wide ? error_new("it is UTF-16 text; save it as UTF-8") : NULL;
}

/* Moves past the next line end, however far that is. */
static struct error *skip_line(struct stream *stream)
{
    for (;;) {
        struct str ahead;
        TRY(stream_peek(stream, 1, &ahead));
        size_t size = lines_first(ahead).size;
        stream_advance(stream, MIN(size + 1, ahead.size));
        if (!ahead.size || size < ahead.size)
            return NULL;
    }
}

struct error *lines_visit(struct stream *stream, line_visitor *visit, void *context)
{
    struct str ahead;
    TRY(stream_peek(stream, LINES_HEAD_SIZE, &ahead));
    TRY(lines_check_encoding(ahead));
    if (str_starts_with(ahead, UTF8_BYTE_ORDER_MARK))
        stream_advance(stream, UTF8_BYTE_ORDER_MARK.size);
    for (;;) {
        TRY(stream_peek(stream, LINES_MAX_SIZE, &ahead));
        if (!ahead.size)
            return NULL;
        struct str line = lines_first(str_take(ahead, LINES_MAX_SIZE));
        if (lines_trim(line).size)
            visit(context, line);
        stream_advance(stream, line.size);
        TRY(skip_line(stream));
    }
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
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
