#include "symbols/lines.h"

#include "base/scan.h"
#include "base/utf8.h"

#include <endian.h>
#include <limits.h>

#define IN_EVERY_BYTE(byte) (UINT64_MAX / 0xff * (uint8_t)(byte))

/* The lowest byte of the result that is not zero is the lowest that is `wanted` in the word. */
static inline uint64_t find_byte(uint64_t word, char wanted)
{
    word ^= IN_EVERY_BYTE(wanted);
    return (word - IN_EVERY_BYTE(1)) & ~word & IN_EVERY_BYTE(0x80);
}

/* The text before the first of two characters. It looks at eight at a time, since a kernel's list is megabytes long. */
static inline struct str until_either(struct str text, char one, char other)
{
    size_t size = 0;
    for (uint64_t word; size + sizeof word <= text.size; size += sizeof word) {
        memcpy(&word, text.data + size, sizeof word);
        uint64_t found = find_byte(le64toh(word), one) | find_byte(le64toh(word), other);
        if (found)
            return str_take(text, size + (size_t)__builtin_ctzll(found) / CHAR_BIT);
    }
    while (size < text.size && text.data[size] != one && text.data[size] != other)
        size++;
    return str_take(text, size);
}

struct str lines_first(struct str text)
{
    return until_either(text, '\n', '\r');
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

struct str lines_trim(struct str text)
{
    return without_blanks(text);
}

struct str lines_take_word(struct str *rest)
{
    struct str text = without_blanks(*rest), word = until_either(text, ' ', '\t');
    *rest = str_drop(text, word.size);
    scan_while(rest, is_blank);
    return word;
}
