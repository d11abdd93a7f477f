#include "base/str.h"

#include <stdarg.h>
#include <stdio.h>

int str_compare(struct str a, struct str b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

bool str_contains(struct str s, struct str part)
{
    return !part.size || (s.size && memmem(s.data, s.size, part.data, part.size));
}

struct str str_basename(struct str path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? str_drop(path, (size_t)(slash - path.data) + 1) : path;
}

char *str_dup(struct str s)
{
    char *copy = xmalloc(s.size + 1);
    if (s.size)
        memcpy(copy, s.data, s.size);
    copy[s.size] = '\0';
    return copy;
}

static bool parse_digits(struct str s, unsigned base, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < s.size; i++) {
        unsigned c = (unsigned char)s.data[i], letter = (c | 0x20) - 'a';
        unsigned digit = c - '0' < 10 ? c - '0' : letter < 6 ? letter + 10 : base;
        if (digit >= base || __builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    *value = sum;
    return s.size > 0;
}

bool str_to_int(struct str s, int64_t *value)
{
    bool negative = str_starts_with(s, STR("-"));
    uint64_t magnitude;
    if (!parse_digits(str_drop(s, negative || str_starts_with(s, STR("+"))), 10, &magnitude) ||
        magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool str_to_hex(struct str s, uint64_t *value)
{
    bool prefixed = str_starts_with(s, STR("0x")) || str_starts_with(s, STR("0X"));
    return parse_digits(prefixed ? str_drop(s, 2) : s, 16, value);
}

const char *buffer_cstr(struct buffer *buffer)
{
    *buffer_extend(buffer, 0) = '\0';
    return buffer->data;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    char *end = buffer_extend(buffer, 0);
    size_t room = buffer->capacity - buffer->size;
    int length = vsnprintf(end, room, format, arguments);
    if (length < 0)
        out_of_memory();
    end = buffer_extend(buffer, (size_t)length);
    if ((size_t)length >= room)
        vsnprintf(end, (size_t)length + 1, format, again);
    va_end(again);
    va_end(arguments);
}

void buffer_append_hex(struct buffer *buffer, struct str bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_append_char(buffer, digits[(uint8_t)bytes.data[i] >> 4]);
        buffer_append_char(buffer, digits[bytes.data[i] & 15]);
    }
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
