#include "formats/perfetto/track_event/outline.h"

#include "formats/perfetto/track_event/event.h"

#define OUTLINED                                                                          \
    (FIELD_BIT(EVENT_CATEGORY_IIDS) | FIELD_BIT(EVENT_TYPE) | FIELD_BIT(EVENT_NAME_IID) | \
     FIELD_BIT(EVENT_TRACK_UUID) | FIELD_BIT(EVENT_EXTRA_VALUES))

/* An event with any of these has no outline: the read stage needs them, or the row stage splits its message twice. */
#define RARE                                                                                               \
    (FIELD_BIT(EVENT_TIME_DELTA) | FIELD_BIT(EVENT_TIME) | FIELD_BIT(EVENT_THREAD_TIME_DELTA) |            \
     FIELD_BIT(EVENT_THREAD_TIME) | FIELD_BIT(EVENT_INSTRUCTIONS_DELTA) | FIELD_BIT(EVENT_INSTRUCTIONS) |  \
     FIELD_BIT(EVENT_COUNTER_VALUE) | FIELD_BIT(EVENT_REAL_COUNTER_VALUE) | FIELD_BIT(EVENT_EXTRA_UUIDS) | \
     FIELD_BIT(EVENT_EXTRA_REAL_UUIDS) | FIELD_BIT(EVENT_EXTRA_REAL_VALUES) | FIELD_BIT(EVENT_LEGACY))

struct __attribute__((packed)) outline {
    uint64_t track_uuid, extra_value;
    struct event_head head;
};

/* Returns where the rest starts, or NULL if the event is of a rarer form. */
static const char *find_outline(struct str message, struct outline *outline)
{
    uint64_t values[EVENT_EXTRA_VALUES + 1], present = 0;
    values[EVENT_CATEGORY_IIDS] = values[EVENT_TYPE] = values[EVENT_NAME_IID] = 0;
    values[EVENT_TRACK_UUID] = values[EVENT_EXTRA_VALUES] = 0;
    struct cursor cursor = wire_over(message);
    const char *rest = cursor.at;
    WIRE_FOR_EACH (field, &cursor) {
        uint64_t bit = field.number < FIELDS_LIMIT ? FIELD_BIT(field.number) : FIELD_BIT_HIGH;
        if (bit & OUTLINED) {
            if (present & bit || field.type != WIRE_VARINT)
                return NULL;
            values[field.number] = field.value;
            rest = present & ~OUTLINED ? rest : cursor.at;
        }
        present |= bit;
    }
    if (cursor.failed || present & RARE || (values[EVENT_NAME_IID] | values[EVENT_CATEGORY_IIDS]) > UINT32_MAX ||
        values[EVENT_TYPE] > UINT8_MAX || !(present & OUTLINED))
        return NULL;
    *outline = (struct outline){
        values[EVENT_TRACK_UUID],
        values[EVENT_EXTRA_VALUES],
        {(uint32_t)values[EVENT_NAME_IID], (uint32_t)values[EVENT_CATEGORY_IIDS], (uint16_t)(present & OUTLINED),
         (uint8_t)values[EVENT_TYPE]},
    };
    return rest;
}

void outline_prepare(struct str message, struct buffer *out)
{
    struct outline *outline = (struct outline *)buffer_extend(out, sizeof *outline);
    const char *rest = find_outline(message, outline);
    if (rest)
        message = str_drop(message, (size_t)(rest - message.data));
    else
        *outline = (struct outline){0};
    buffer_append(out, message);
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
