#include "formats/perfetto/track_event/outline.h"

#include "formats/perfetto/track_event/event.h"

#define OUTLINED                                                                          \
    (FIELD_BIT(EVENT_CATEGORY_IIDS) | FIELD_BIT(EVENT_TYPE) | FIELD_BIT(EVENT_NAME_IID) | \
     FIELD_BIT(EVENT_TRACK_UUID) | FIELD_BIT(EVENT_EXTRA_VALUES))

/* An event with any of these fields gets no outline, since the stages that read them need its whole message. */
#define RARE                                                                                               \
    (FIELD_BIT(EVENT_TIME_DELTA) | FIELD_BIT(EVENT_TIME) | FIELD_BIT(EVENT_THREAD_TIME_DELTA) |            \
     FIELD_BIT(EVENT_THREAD_TIME) | FIELD_BIT(EVENT_INSTRUCTIONS_DELTA) | FIELD_BIT(EVENT_INSTRUCTIONS) |  \
     FIELD_BIT(EVENT_COUNTER_VALUE) | FIELD_BIT(EVENT_REAL_COUNTER_VALUE) | FIELD_BIT(EVENT_EXTRA_UUIDS) | \
     FIELD_BIT(EVENT_EXTRA_REAL_UUIDS) | FIELD_BIT(EVENT_EXTRA_REAL_VALUES) | FIELD_BIT(EVENT_LEGACY))

struct __attribute__((packed)) outline {
    uint64_t track_uuid, extra_value;
    struct event_head head;
};

/* Returns false if the value is too large. */
static bool keep(struct outline *outline, uint32_t number, uint64_t value)
{
    switch (number) {
    case EVENT_TYPE:
        outline->head.type = (uint8_t)value;
        return value <= UINT8_MAX;
    case EVENT_NAME_IID:
        outline->head.name_iid = (uint32_t)value;
        return value <= UINT32_MAX;
    case EVENT_CATEGORY_IIDS:
        outline->head.category_iid = (uint32_t)value;
        return value <= UINT32_MAX;
    case EVENT_TRACK_UUID:
        outline->track_uuid = value;
        return true;
    default:
        outline->extra_value = value;
        return true;
    }
}

/* Returns what follows the outlined fields at the start, or STR_NULL if the event is of a rarer form. */
static struct str find_outline(struct str message, struct outline *outline)
{
    uint64_t present = 0;
    struct cursor cursor = wire_over(message);
    size_t start_size = 0;
    WIRE_FOR_EACH (field, &cursor) {
        uint64_t bit = field.number < FIELDS_LIMIT ? FIELD_BIT(field.number) : FIELD_BIT_HIGH;
        if (bit & OUTLINED && (present & bit || field.type != WIRE_VARINT || !keep(outline, field.number, field.value)))
            return STR_NULL;
        present |= bit;
        start_size = present & ~OUTLINED ? start_size : cursor_offset(&cursor);
    }
    if (cursor.failed || present & RARE || !(present & OUTLINED))
        return STR_NULL;
    outline->head.present = (uint16_t)(present & OUTLINED);
    return str_drop(message, start_size);
}

void outline_prepare(struct str message, struct buffer *out)
{
    struct outline *outline = (struct outline *)buffer_extend(out, sizeof *outline);
    *outline = (struct outline){0};
    struct str rest = find_outline(message, outline);
    buffer_append(out, rest.data ? rest : message);
}

bool outline_take(struct str *rest, struct event_head *head, struct fields *fields)
{
    const struct outline *outline = (const struct outline *)rest->data;
    *rest = str_drop(*rest, sizeof *outline);
    *head = outline->head;
    fields->present = outline->head.present;
    fields->repeated = 0;
    fields->slots[EVENT_TYPE] = (struct field_value){NULL, outline->head.type};
    fields->slots[EVENT_TRACK_UUID] = (struct field_value){NULL, outline->track_uuid};
    fields->slots[EVENT_EXTRA_VALUES] = (struct field_value){NULL, outline->extra_value};
    return outline->head.present;
}

void outline_restore(const struct event_head *head, struct fields *fields)
{
    if (!head->present)
        return;
    /* Of a track's uuid, the row stage asks only whether there was one. */
    fields->present |= head->present & ~FIELD_BIT(EVENT_EXTRA_VALUES);
    fields->slots[EVENT_TRACK_UUID] = (struct field_value){NULL, 0};
    fields->slots[EVENT_TYPE] = (struct field_value){NULL, head->type};
    fields->slots[EVENT_NAME_IID] = (struct field_value){NULL, head->name_iid};
    fields->slots[EVENT_CATEGORY_IIDS] = (struct field_value){NULL, head->category_iid};
}
