#include "formats/perfetto/ftrace/unbundle.h"

/* Fields of FtraceEvent; any other is its payload. */
enum { EVENT_TIMESTAMP = 1, EVENT_TID = 2, EVENT_COMMON_FLAGS = 5 };

/* Fields of CompactSched. But for the names, each is a column of numbers. */
enum {
    SWITCH_TIMESTAMP = 1,
    SWITCH_PREV_STATE,
    SWITCH_NEXT_TID,
    SWITCH_NEXT_PRIORITY,
    COMPACT_NAME,
    SWITCH_NEXT_NAME,
    WAKING_TIMESTAMP,
    WAKING_TID,
    WAKING_TARGET_CPU,
    WAKING_PRIORITY,
    WAKING_NAME,
    WAKING_COMMON_FLAGS,
    COMPACT_FIELD_LIMIT,
};

struct sink {
    piece_handler *handle;
    void *context;
};

/* The hypervisor runs outside any thread, so its events name none. */
static bool is_hypervisor_event(uint32_t number)
{
    return (number >= EVENT_HYP_ENTER && number <= EVENT_HOST_MEM_ABORT) || number == EVENT_HOST_FFA_CALL ||
           (number >= EVENT_IOMMU_IDMAP && number <= EVENT_HYPERVISOR_VCPU_ILLEGAL_TRAP);
}

static void split_event(struct sink sink, struct str bytes)
{
    struct piece piece = {.kind = PIECE_EVENT};
    struct str payload = STR_NULL;
    bool has_time = false, has_tid = false;
    struct cursor cursor = wire_over(bytes);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == EVENT_TIMESTAMP) {
            piece.time = field.value;
            has_time = true;
        } else if (field.number == EVENT_TID) {
            piece.event.tid = (uint32_t)field.value;
            has_tid = true;
        } else if (field.number != EVENT_COMMON_FLAGS) {
            piece.event.number = field.number;
            payload = field.bytes;
        }
    }
    if (UNLIKELY(cursor.failed))
        piece.kind = PIECE_DAMAGED_EVENT;
    else if (UNLIKELY(!piece.event.number))
        piece.kind = PIECE_EMPTY_EVENT;
    else if (UNLIKELY(!has_time || (!has_tid && !is_hypervisor_event(piece.event.number))))
        piece.kind = PIECE_INCOMPLETE_EVENT;
    piece.size = (uint32_t)payload.size;
    sink.handle(sink.context, &piece, payload.data);
}

struct compact {
    struct values columns[COMPACT_FIELD_LIMIT];
    size_t name_count;
    bool is_damaged;
};

static inline bool take_optional(struct compact *compact, unsigned column, uint64_t *value)
{
    struct cursor *packed = &compact->columns[column].packed;
    if (UNLIKELY(packed->at == packed->end))
        return values_next(&compact->columns[column], value);
    *value = cursor_varint(packed);
    return !packed->failed;
}

/* Takes the next value of a column that must have one. */
static inline bool take(struct compact *compact, unsigned column, uint64_t *value)
{
    bool has_value = take_optional(compact, column, value);
    compact->is_damaged |= !has_value;
    return has_value;
}

static uint32_t name_at(struct compact *compact, uint64_t index)
{
    compact->is_damaged |= index >= compact->name_count;
    return index < compact->name_count ? (uint32_t)index + 1 : 0;
}

/* In both kinds, each time after the first is the change since the one before. */
static void split_switches(struct sink sink, struct compact *compact)
{
    struct piece piece = {.kind = PIECE_SWITCH};
    uint64_t delta, state, tid, priority, name;
    while (take_optional(compact, SWITCH_TIMESTAMP, &delta) && take(compact, SWITCH_PREV_STATE, &state) &&
           take(compact, SWITCH_NEXT_TID, &tid) && take(compact, SWITCH_NEXT_PRIORITY, &priority) &&
           take(compact, SWITCH_NEXT_NAME, &name)) {
        piece.time += delta;
        piece.change =
            (struct compact_switch){(int64_t)state, (uint32_t)tid, (int32_t)priority, name_at(compact, name)};
        sink.handle(sink.context, &piece, NULL);
    }
}

static void split_wakings(struct sink sink, struct compact *compact)
{
    struct piece piece = {.kind = PIECE_WAKING};
    uint64_t delta, tid, cpu, priority, name, flags;
    while (take_optional(compact, WAKING_TIMESTAMP, &delta) && take(compact, WAKING_TID, &tid) &&
           take(compact, WAKING_TARGET_CPU, &cpu) && take(compact, WAKING_PRIORITY, &priority) &&
           take(compact, WAKING_NAME, &name)) {
        /* Old recorders leave this column out. */
        if (!take_optional(compact, WAKING_COMMON_FLAGS, &flags))
            flags = 0;
        piece.time += delta;
        piece.waking = (struct compact_waking){(uint32_t)tid, name_at(compact, name), (int16_t)priority, (uint16_t)cpu,
                                               (uint16_t)flags};
        sink.handle(sink.context, &piece, NULL);
    }
}

static void split_compact(struct sink sink, struct str message)
{
    struct fields fields;
    struct compact compact = {.is_damaged = !fields_split(&fields, message)};
    BYTES_FOR_EACH (name, message, COMPACT_NAME) {
        sink.handle(sink.context, &(struct piece){.size = (uint32_t)name.size, .kind = PIECE_NAME}, name.data);
        compact.name_count++;
    }
    for (unsigned column = SWITCH_TIMESTAMP; column < COMPACT_FIELD_LIMIT; column++) {
        if (column != COMPACT_NAME)
            compact.columns[column] = fields_values(&fields, column, WIRE_VARINT);
    }
    split_switches(sink, &compact);
    split_wakings(sink, &compact);
    uint64_t surplus;
    for (unsigned column = SWITCH_TIMESTAMP; column < COMPACT_FIELD_LIMIT; column++)
        compact.is_damaged |= values_next(&compact.columns[column], &surplus) || compact.columns[column].packed.failed;
    if (compact.is_damaged)
        sink.handle(sink.context, &(struct piece){.kind = PIECE_DAMAGED_COMPACT}, NULL);
}

static void split_bundle(struct sink sink, struct str bundle, struct str compact)
{
    if (compact.size)
        split_compact(sink, compact);
    BYTES_FOR_EACH (event, bundle, BUNDLE_EVENT)
        split_event(sink, event);
}

/* What is prepared is the size of a message, the message, and then each piece with its bytes. */

static void append_piece(void *out, const struct piece *piece, const char *bytes)
{
    *(struct piece *)buffer_extend(out, sizeof *piece) = *piece;
    buffer_append(out, str_of(bytes, piece->size));
}

/* Copies the bundle with its events emptied, and with any damage at its end. Returns its CompactSched. */
static struct str append_fields(struct buffer *out, struct str bundle)
{
    struct str compact = STR_NULL;
    struct cursor cursor = wire_over(bundle);
    const char *start = cursor.at;
    uint32_t before = 0;
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number != BUNDLE_EVENT && field.number != BUNDLE_COMPACT_SCHED)
            buffer_append(out, str_of(start, (size_t)(cursor.at - start)));
        else if (field.number != before)
            buffer_append(out, str_of((const char[]){(char)(field.number << 3 | WIRE_BYTES), 0}, 2));
        if (field.number == BUNDLE_COMPACT_SCHED)
            compact = field.bytes;
        before = field.number;
        start = cursor.at;
    }
    buffer_append(out, str_of(start, (size_t)(cursor.end - start)));
    return compact;
}

void unbundle_prepare(struct str bundle, struct buffer *out)
{
    size_t start = out->size, size;
    buffer_extend(out, sizeof size);
    struct str compact = append_fields(out, bundle);
    size = out->size - start - sizeof size;
    memcpy(out->data + start, &size, sizeof size);
    split_bundle((struct sink){append_piece, out}, bundle, compact);
}

struct str unbundle_fields(const struct packet *packet)
{
    if (!packet->is_prepared)
        return packet->payload;
    size_t size;
    memcpy(&size, packet->payload.data, sizeof size);
    return str_of(packet->payload.data + sizeof size, size);
}

void unbundle_pieces(const struct packet *packet, const struct fields *fields, piece_handler *handle, void *context)
{
    if (!packet->is_prepared) {
        split_bundle((struct sink){handle, context}, packet->payload, fields_bytes(fields, BUNDLE_COMPACT_SCHED));
        return;
    }
    const char *at = fields->message.data + fields->message.size, *end = packet->payload.data + packet->payload.size;
    while (at < end) {
        prefetch_to_read(at);
        const struct piece *piece = (const struct piece *)at;
        handle(context, piece, at + sizeof *piece);
        at += sizeof *piece + piece->size;
    }
}
