/* Valid UTF-8, which is the only text that a database holds. */
#pragma once

#include "base/str.h"

/* How many bytes at the start of `s` are valid. */
size_t utf8_valid_prefix(struct str s);

static inline bool utf8_is_valid(struct str s)
{
    return utf8_valid_prefix(s) == s.size;
}

#define UTF8_BYTE_ORDER_MARK STR("\xef\xbb\xbf")
#define UTF8_REPLACEMENT STR("\xef\xbf\xbd")

/* Appends `s` with `replacement` in place of each maximal invalid sequence, as Unicode defines those. */
void utf8_append_repaired(struct buffer *out, struct str s, struct str replacement);

/* Appends one code point, or U+FFFD for a surrogate or a number past the last. */
void utf8_append_code_point(struct buffer *out, uint32_t code_point);
