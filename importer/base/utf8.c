#include "base/utf8.h"

#define TOP_BITS 0x8080808080808080

/* The well-formed sequences of more than one byte. Bytes after the second are always 0x80 to 0xbf. */
static const struct sequence {
    uint8_t first_from, first_to, second_from, second_to, size;
} sequences[] = {
    {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3}, {0xe1, 0xec, 0x80, 0xbf, 3}, {0xed, 0xed, 0x80, 0x9f, 3},
    {0xee, 0xef, 0x80, 0xbf, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4}, {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
};

/* The size of the character, or of the maximal invalid sequence, at the start of `s`, whose first byte is not ASCII. */
static size_t measure(struct str s, bool *is_valid)
{
    const uint8_t *bytes = (const uint8_t *)s.data;
    *is_valid = false;
    for (const struct sequence *form = sequences; form < sequences + COUNT_OF(sequences); form++) {
        if (bytes[0] < form->first_from || bytes[0] > form->first_to)
            continue;
        if (s.size < 2 || bytes[1] < form->second_from || bytes[1] > form->second_to)
            return 1;
        size_t size = 2;
        while (size < form->size && size < s.size && (bytes[size] & 0xc0) == 0x80)
            size++;
        *is_valid = size == form->size;
        return size;
    }
    return 1;
}

size_t utf8_valid_prefix(struct str s)
{
    size_t at = 0;
    while (at < s.size) {
        uint64_t eight = TOP_BITS;
        if (s.size - at >= sizeof eight)
            memcpy(&eight, s.data + at, sizeof eight);
        if (!(eight & TOP_BITS)) {
            at += sizeof eight;
        } else if (!(s.data[at] & 0x80)) {
            at++;
        } else {
            bool is_valid;
            size_t size = measure(str_drop(s, at), &is_valid);
            if (!is_valid)
                break;
            at += size;
        }
    }
    return at;
}

void utf8_append_repaired(struct buffer *out, struct str s, struct str replacement)
{
    for (;;) {
        size_t valid = utf8_valid_prefix(s);
        buffer_append(out, str_take(s, valid));
        if (valid >= s.size)
            return;
        bool is_valid;
        s = str_drop(s, valid + measure(str_drop(s, valid), &is_valid));
        buffer_append(out, replacement);
    }
}

void utf8_append_code_point(struct buffer *out, uint32_t code_point)
{
    static const uint8_t first_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff))
        code_point = 0xfffd;
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_append_char(out, (char)(first_bits[following] | code_point >> (6 * following)));
    while (following--)
        buffer_append_char(out, (char)(0x80 | (code_point >> (6 * following) & 0x3f)));
}
