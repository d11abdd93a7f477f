/*
 * Most track events start with a type, a name, a category and a track or one extra counter, and many have no more.
 * Those fields are decoded once, ahead of the read stage, and travel as numbers beside the rest of the message.
 */
#pragma once

#include "formats/perfetto/fields.h"

/* What the row stage needs of them. If none is present, the event has no outline. */
struct __attribute__((packed)) event_head {
    uint32_t name_iid, category_iid;
    uint16_t present; /* The FIELD_BIT of each. */
    uint8_t type;
};

/* A payload_preparer. */
void outline_prepare(struct str message, struct buffer *out);

/*
 * Takes the outline off the front of what that made, and sets every field that the read stage looks at. Returns false
 * if the event is of a rarer form, in which case `rest` is its whole message.
 */
bool outline_take(struct str *rest, struct event_head *head, struct fields *fields);

/* Adds the head's fields to those of the rest. */
void outline_restore(const struct event_head *head, struct fields *fields);
