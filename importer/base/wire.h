/*
 * Walks the fields of a protobuf message in place. It serves the messages that are too many for protobuf-c, and those
 * whose layout is known only at run time.
 */
#pragma once

#include "base/cursor.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

/* A field of an unexpected type is harmless: a number has no bytes, and bytes have the value 0. */
struct wire_field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;
    struct str bytes;
};

static inline struct cursor wire_over(struct str message)
{
    return cursor_over(message, false);
}

/* Returns false at the end of the message, or at damage, which sets `cursor->failed`. */
static inline __attribute__((always_inline)) bool wire_next(struct cursor *cursor, struct wire_field *field)
{
    if (cursor->at == cursor->end)
        return false;
    uint64_t tag = cursor_varint(cursor);
    *field = (struct wire_field){.number = (uint32_t)(tag >> 3), .type = (enum wire_type)(tag & 7)};
    if (field->type == WIRE_VARINT)
        field->value = cursor_varint(cursor);
    else if (field->type == WIRE_BYTES)
        field->bytes = cursor_bytes(cursor, cursor_varint(cursor));
    else if (field->type == WIRE_FIXED64)
        field->value = cursor_u64(cursor);
    else if (field->type == WIRE_FIXED32)
        field->value = cursor_u32(cursor);
    else
        cursor_fail(cursor);
    if (UNLIKELY(!field->number))
        cursor_fail(cursor);
    return !cursor->failed;
}

/* Runs the body with `field` set to each field that `cursor` (a pointer) has left. */
#define WIRE_FOR_EACH(field, cursor) for (struct wire_field field; wire_next(cursor, &field);)

static inline double wire_double(const struct wire_field *field)
{
    double value;
    memcpy(&value, &field->value, sizeof value);
    return value;
}

static inline float wire_float(const struct wire_field *field)
{
    uint32_t bits = (uint32_t)field->value;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t wire_zigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}
