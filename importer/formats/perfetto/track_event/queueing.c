#include "formats/perfetto/track_event/queueing.h"

#include "formats/perfetto/track_event/event.h"
#include "model/stats.h"

#define CLOCK_FIELDS                                                                                           \
    (FIELD_BIT(EVENT_THREAD_TIME_DELTA) | FIELD_BIT(EVENT_THREAD_TIME) | FIELD_BIT(EVENT_INSTRUCTIONS_DELTA) | \
     FIELD_BIT(EVENT_INSTRUCTIONS))

/* Why an event is dropped. */
enum fault {
    NO_FAULT,
    NO_TIME,
    TIME_OVERFLOWS,
    NO_REFERENCE_TIME,
    NO_REFERENCE_THREAD_TIME,
    NO_REFERENCE_INSTRUCTIONS,
    COUNTER_WITHOUT_TRACK,
    COUNTER_WITHOUT_VALUE,
    COUNTER_ON_WRONG_TRACK,
    STATE_WITHOUT_TRACK,
    EXTRA_WITHOUT_TRACKS,
    EXTRA_WITH_TOO_FEW_TRACKS,
    EXTRA_TOO_MANY,
    EXTRA_ON_WRONG_TRACK,
};

#define FAULT(name, severity, cause)                                 \
    {                                                                \
        name, severity, "track events dropped because " cause, false \
    }

static const struct stat_kind faults[] = {
    [TIME_OVERFLOWS] = FAULT("track_event_invalid_timestamp", STAT_DATA_LOSS, "their time does not fit in 64 bits"),
    [NO_TIME] = FAULT("track_event_missing_timestamp", STAT_ERROR, "they have no time"),
    [NO_REFERENCE_TIME] = FAULT("track_event_skipped_timestamp_delta_without_valid_state", STAT_DATA_LOSS,
                                "the time that they count from was lost"),
    [NO_REFERENCE_THREAD_TIME] = FAULT("track_event_skipped_thread_time_delta_without_valid_state", STAT_DATA_LOSS,
                                       "the thread time that they count from was lost"),
    [NO_REFERENCE_INSTRUCTIONS] = FAULT("track_event_skipped_thread_instruction_delta_without_valid_state",
                                        STAT_DATA_LOSS, "the instruction count that they count from was lost"),
    [COUNTER_WITHOUT_TRACK] = FAULT("track_event_counter_missing_track_uuid", STAT_ERROR, "a counter names no track"),
    [COUNTER_WITHOUT_VALUE] = FAULT("track_event_counter_missing_value", STAT_ERROR, "a counter has no value"),
    [COUNTER_ON_WRONG_TRACK] =
        FAULT("track_event_counter_invalid_track_uuid", STAT_ERROR, "no packet describes their track as a counter"),
    [STATE_WITHOUT_TRACK] = FAULT("track_event_state_missing_track_uuid", STAT_ERROR, "a state names no track"),
    [EXTRA_WITHOUT_TRACKS] =
        FAULT("track_event_extra_counter_missing_track_uuids", STAT_ERROR, "their extra counters name no tracks"),
    [EXTRA_WITH_TOO_FEW_TRACKS] =
        FAULT("track_event_extra_counter_track_uuid_mismatch", STAT_ERROR, "they have more extra counters than tracks"),
    [EXTRA_TOO_MANY] =
        FAULT("track_event_extra_counter_exceeds_max", STAT_ERROR, "they have more than 8 extra counters"),
    [EXTRA_ON_WRONG_TRACK] =
        FAULT("track_event_extra_counter_invalid_track", STAT_ERROR, "no packet describes an extra counter's track"),
};

/* A record is this header, then the clocks if it has them, then the counter values, then the rest of the message. */
struct __attribute__((packed)) record_header {
    descriptor_id track;
    struct event_head head;
    uint8_t value_count;
    bool has_clocks;
};

/* TrackEventDefaults, with its uuids looked up. */
struct event_defaults {
    bool has_track;
    descriptor_id track;
    struct extra_tracks {
        size_t count;
        descriptor_id tracks[MAX_EXTRA_COUNTERS];
    } extra, extra_real;
};

/* What is worked out for one event. */
struct reading {
    struct descriptors *descriptors;
    struct sequence_state *state;
    struct fields fields;
    int64_t ts;
    struct record_header header;
    struct thread_clocks clocks;
    struct counter_value values[MAX_EXTRA_COUNTERS + 1];
};

static void read_extra_tracks(struct descriptors *descriptors, const struct fields *fields, unsigned number,
                              struct extra_tracks *extra)
{
    struct values uuids = fields_values(fields, number, WIRE_VARINT);
    extra->count = 0;
    for (uint64_t uuid; extra->count < MAX_EXTRA_COUNTERS && values_next(&uuids, &uuid);)
        extra->tracks[extra->count++] = descriptors_intern(descriptors, uuid);
}

static const struct event_defaults *defaults_of(struct event_queue *queue, const struct sequence_state *state)
{
    struct str message = sequence_defaults(state, DEFAULTS_TRACK_EVENT);
    if (LIKELY(queue->latest_defaults && message.data == queue->latest_message))
        return queue->latest_defaults;
    int64_t place = map_get(&queue->defaults_places, (uintptr_t)message.data);
    if (UNLIKELY(place == NONE)) {
        struct fields fields;
        fields_split(&fields, message);
        struct event_defaults defaults = {
            .has_track = fields_has(&fields, EVENT_TRACK_UUID),
            .track = descriptors_intern(queue->descriptors, fields_uint(&fields, EVENT_TRACK_UUID)),
        };
        read_extra_tracks(queue->descriptors, &fields, EVENT_EXTRA_UUIDS, &defaults.extra);
        read_extra_tracks(queue->descriptors, &fields, EVENT_EXTRA_REAL_UUIDS, &defaults.extra_real);
        place = (int64_t)queue->defaults.count;
        map_set(&queue->defaults_places, (uintptr_t)message.data, place);
        VEC_PUSH(&queue->defaults, defaults);
    }
    queue->latest_message = message.data;
    return queue->latest_defaults = &queue->defaults.items[place];
}

static enum fault read_time(struct reader *reader, const struct packet *packet, struct reading *reading)
{
    const struct fields *fields = &reading->fields;
    if (fields_has(fields, EVENT_TIME_DELTA)) {
        int64_t delta = nanoseconds_of(fields_int(fields, EVENT_TIME_DELTA));
        if (!sequence_advance(reading->state, REFERENCE_TIME, delta, &reading->ts))
            return NO_REFERENCE_TIME;
    } else if (fields_int(fields, EVENT_TIME)) {
        reading->ts = nanoseconds_of(fields_int(fields, EVENT_TIME));
    } else {
        reading->ts = packet->ts;
        return packet->has_timestamp ? NO_FAULT : NO_TIME;
    }
    if (reading->ts == NONE)
        return TIME_OVERFLOWS;
    /* A time inside the event is on MONOTONIC. Such traces often have no snapshot, and then it is left unconverted. */
    reader_convert(reader, reading->state, CLOCK_ID_MONOTONIC, reading->ts, &reading->ts);
    return NO_FAULT;
}

static enum fault read_clocks(struct reading *reading)
{
    const struct fields *fields = &reading->fields;
    struct thread_clocks *clocks = &reading->clocks;
    reading->header.has_clocks = true;
    clocks->time = fields_has(fields, EVENT_THREAD_TIME) ? nanoseconds_of(fields_int(fields, EVENT_THREAD_TIME)) : NONE;
    clocks->instructions = fields_has(fields, EVENT_INSTRUCTIONS) ? fields_int(fields, EVENT_INSTRUCTIONS) : NONE;
    if (fields_has(fields, EVENT_THREAD_TIME_DELTA) &&
        !sequence_advance(reading->state, REFERENCE_THREAD_TIME,
                          nanoseconds_of(fields_int(fields, EVENT_THREAD_TIME_DELTA)), &clocks->time))
        return NO_REFERENCE_THREAD_TIME;
    if (fields_has(fields, EVENT_INSTRUCTIONS_DELTA) &&
        !sequence_advance(reading->state, REFERENCE_INSTRUCTIONS, fields_int(fields, EVENT_INSTRUCTIONS_DELTA),
                          &clocks->instructions))
        return NO_REFERENCE_INSTRUCTIONS;
    return NO_FAULT;
}

static double scaled(const struct descriptor *counter, double value)
{
    return counter->details->multiplier > 0 ? value * (double)counter->details->multiplier : value;
}

/* Returns false if the track has been described as no counter. */
static bool add_value(struct reading *reading, descriptor_id track, double value)
{
    const struct descriptor *descriptor = descriptors_get(reading->descriptors, track);
    if (UNLIKELY(!descriptor->is_described))
        sequence_add_to_counter(reading->state, track, value); /* It may turn out to be incremental. */
    else if (descriptor->holds != TRACK_COUNTERS)
        return false;
    else
        value =
            scaled(descriptor,
                   descriptor->details->is_incremental ? sequence_add_to_counter(reading->state, track, value) : value);
    reading->values[reading->header.value_count++] = (struct counter_value){track, value, !descriptor->is_described};
    return true;
}

static enum fault read_extra(struct reading *reading, bool is_real, const struct extra_tracks *tracks)
{
    struct extra_tracks own;
    unsigned uuids = is_real ? EVENT_EXTRA_REAL_UUIDS : EVENT_EXTRA_UUIDS;
    if (fields_has(&reading->fields, uuids)) {
        read_extra_tracks(reading->descriptors, &reading->fields, uuids, &own);
        tracks = &own;
    }
    struct values values = is_real ? fields_values(&reading->fields, EVENT_EXTRA_REAL_VALUES, WIRE_FIXED64)
                                   : fields_values(&reading->fields, EVENT_EXTRA_VALUES, WIRE_VARINT);
    uint64_t bits;
    for (size_t i = 0; values_next(&values, &bits); i++) {
        if (reading->header.value_count == MAX_EXTRA_COUNTERS)
            return EXTRA_TOO_MANY;
        if (i == tracks->count)
            return i ? EXTRA_WITH_TOO_FEW_TRACKS : EXTRA_WITHOUT_TRACKS;
        if (!add_value(reading, tracks->tracks[i], is_real ? double_of_bits(bits) : (double)(int64_t)bits))
            return EXTRA_ON_WRONG_TRACK;
    }
    return NO_FAULT;
}

static enum fault read_counter(struct reading *reading)
{
    const struct fields *fields = &reading->fields;
    double value = (double)fields_int(fields, EVENT_COUNTER_VALUE);
    if (!fields_has(fields, EVENT_COUNTER_VALUE)) {
        if (!fields_has(fields, EVENT_REAL_COUNTER_VALUE))
            return COUNTER_WITHOUT_VALUE;
        value = double_of_bits(fields_uint(fields, EVENT_REAL_COUNTER_VALUE));
    }
    return add_value(reading, reading->header.track, value) ? NO_FAULT : COUNTER_ON_WRONG_TRACK;
}

static enum fault read_event(struct event_queue *queue, const struct packet *packet, struct reading *reading)
{
    const struct fields *fields = &reading->fields;
    enum fault fault = read_time(queue->descriptors->reader, packet, reading);
    if (!fault && fields->present & CLOCK_FIELDS)
        fault = read_clocks(reading);

    const struct event_defaults *defaults = defaults_of(queue, packet->state);
    bool has_own_track = fields_has(fields, EVENT_TRACK_UUID);
    reading->header.track =
        has_own_track ? descriptors_intern(queue->descriptors, fields_uint(fields, EVENT_TRACK_UUID)) : defaults->track;
    if (!fault && fields_has(fields, EVENT_EXTRA_VALUES))
        fault = read_extra(reading, false, &defaults->extra);
    if (!fault && fields_has(fields, EVENT_EXTRA_REAL_VALUES))
        fault = read_extra(reading, true, &defaults->extra_real);

    uint64_t type = fields_uint(fields, EVENT_TYPE);
    if (fault || (type != TYPE_COUNTER && type != TYPE_STATE))
        return fault;
    if (!has_own_track && !defaults->has_track)
        return type == TYPE_COUNTER ? COUNTER_WITHOUT_TRACK : STATE_WITHOUT_TRACK;
    return type == TYPE_COUNTER ? read_counter(reading) : NO_FAULT;
}

void event_queue_push(struct event_queue *queue, const struct packet *packet)
{
    struct reader *reader = queue->descriptors->reader;
    struct reading reading;
    reading.descriptors = queue->descriptors;
    reading.state = packet->state;
    reading.header = (struct record_header){0};
    struct str rest = packet->payload;
    bool is_outlined = packet->is_prepared && outline_take(&rest, &reading.header.head, &reading.fields);
    if (!is_outlined && !fields_split(&reading.fields, rest)) {
        reader_count_damage(reader);
        return;
    }
    enum fault fault = read_event(queue, packet, &reading);
    if (fault) {
        stats_count(queue->descriptors->model->stats, &faults[fault]);
        return;
    }
    size_t clocks_size = reading.header.has_clocks ? sizeof reading.clocks : 0;
    size_t values_size = reading.header.value_count * sizeof *reading.values;
    char *at = reader_push(reader, queue->channel, reading.ts, packet->state,
                           sizeof reading.header + clocks_size + values_size + rest.size);
    at = mempcpy(at, &reading.header, sizeof reading.header);
    if (reading.header.has_clocks)
        at = mempcpy(at, &reading.clocks, sizeof reading.clocks);
    for (size_t i = 0; i < reading.header.value_count; i++)
        at = mempcpy(at, &reading.values[i], sizeof *reading.values);
    if (rest.size)
        memcpy(at, rest.data, rest.size);
}

/* Applies a descriptor that came after the value. Returns false if none has, or if it is no counter's. */
static bool settle(struct event_queue *queue, struct counter_value *value)
{
    const struct descriptor *descriptor = descriptors_get(queue->descriptors, value->track);
    if (descriptor->holds != TRACK_COUNTERS)
        return false;
    if (descriptor->details->is_incremental) {
        VEC_EXTEND_TO(&queue->early_sums, (size_t)value->track + 1);
        value->value = queue->early_sums.items[value->track] += value->value;
    }
    value->value = scaled(descriptor, value->value);
    return true;
}

bool event_queue_unpack(struct event_queue *queue, struct str record, struct queued_event *event)
{
    struct record_header header;
    struct cursor cursor = wire_over(record);
    memcpy(&header, cursor_bytes(&cursor, sizeof header).data, sizeof header);
    event->track = header.track;
    event->head = header.head;
    event->clocks = (struct thread_clocks){NONE, NONE};
    event->value_count = header.value_count;
    if (header.has_clocks)
        memcpy(&event->clocks, cursor_bytes(&cursor, sizeof event->clocks).data, sizeof event->clocks);
    for (struct counter_value *value = event->values; value < event->values + header.value_count; value++) {
        memcpy(value, cursor_bytes(&cursor, sizeof *value).data, sizeof *value);
        if (UNLIKELY(value->is_early) && !settle(queue, value)) {
            enum fault fault = value->track == header.track ? COUNTER_ON_WRONG_TRACK : EXTRA_ON_WRONG_TRACK;
            stats_count(queue->descriptors->model->stats, &faults[fault]);
            return false;
        }
    }
    event->message = cursor_rest(&cursor);
    return true;
}

void event_queue_free(struct event_queue *queue)
{
    VEC_FREE(&queue->defaults);
    VEC_FREE(&queue->early_sums);
    map_free(&queue->defaults_places);
}
