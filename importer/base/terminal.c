#include "base/terminal.h"

#include "base/utf8.h"

/* Code points that a terminal acts on. */
static const struct {
    uint32_t first, last;
} active[] = {
    {0x0000, 0x001f}, /* C0 controls. */
    {0x007f, 0x009f}, /* Delete and the C1 controls. */
    {0x2028, 0x202e}, /* Line separators, and embeddings and overrides of direction. */
    {0x2066, 0x2069}, /* Isolates of direction. */
};

static bool is_active(uint32_t code_point)
{
    for (size_t i = 0; i < COUNT_OF(active); i++)
        if (code_point >= active[i].first && code_point <= active[i].last)
            return true;
    return false;
}

/* The first character of valid text. Returns its size. */
static size_t decode(struct str text, uint32_t *code_point)
{
    uint8_t lead = (uint8_t)text.data[0];
    size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    *code_point = size == 1 ? lead : lead & (0x7fu >> size);
    for (size_t i = 1; i < size; i++)
        *code_point = *code_point << 6 | ((uint8_t)text.data[i] & 0x3fu);
    return size;
}

void terminal_append_safe(struct buffer *out, struct str text)
{
    SCOPED_BUFFER(repaired);
    if (!utf8_is_valid(text)) {
        utf8_append_repaired(&repaired, text, UTF8_REPLACEMENT);
        text = buffer_str(&repaired);
    }
    while (text.size) {
        uint32_t c;
        size_t size = decode(text, &c);
        if (!is_active(c))
            buffer_append(out, str_take(text, size));
        else if (c == '\n' || c == '\t' || c == '\r')
            buffer_append(out, c == '\n' ? STR("\\n") : c == '\t' ? STR("\\t") : STR("\\r"));
        else if (size == 1)
            buffer_printf(out, "\\x%02x", c);
        else
            buffer_printf(out, "\\u%04x", c);
        text = str_drop(text, size);
    }
}
