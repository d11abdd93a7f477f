#include "formats/perfetto/ftrace/bundles.h"

#include "base/wire.h"
#include "formats/perfetto/ftrace/generic.h"
#include "formats/perfetto/ftrace/switches.h"
#include "model/cpus.h"
#include "model/stats.h"

/* Fields of FtraceEventBundle. */
enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT_SCHED = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_FTRACE_TIMESTAMP = 6,
    BUNDLE_BOOT_TIMESTAMP = 7,
    BUNDLE_LAST_READ_TIMESTAMP = 9,
    BUNDLE_PREVIOUS_END_TIMESTAMP = 10,
    BUNDLE_GENERIC_DESCRIPTOR = 11,
    BUNDLE_FIELD_LIMIT,
};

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

enum { FTRACE_CLOCK_BOOT = 0, FTRACE_CLOCK_MONOTONIC_RAW = 4 };

static const struct stat_kind bad_bundle = {"ftrace_bundle_tokenizer_errors", STAT_ERROR,
                                            "ftrace bundles with no usable CPU, and events with no time or thread",
                                            false};
static const struct stat_kind empty_event = {"ftrace_missing_event_id", STAT_INFO, "ftrace events with no payload",
                                             false};
static const struct stat_kind bad_compact = {"compact_sched_has_parse_errors", STAT_ERROR,
                                             "compact scheduling data that is damaged or has uneven columns", true};
static const struct stat_kind lost_events = {"ftrace_cpu_has_data_loss", STAT_DATA_LOSS,
                                             "1 if the kernel overwrote events of this CPU before they were read",
                                             true};

struct bundle {
    struct ftrace *ftrace;
    struct sequence_state *state;
    struct ftrace_cpu *cpu;
    uint32_t clock;
};

static bool convert(const struct bundle *bundle, uint64_t time, int64_t *ts)
{
    if (LIKELY(reader_convert(bundle->ftrace->reader, bundle->state, bundle->clock, (int64_t)time, ts)))
        return true;
    reader_count_unconverted(bundle->ftrace->reader);
    return false;
}

/* Queues are made on first use, which decides the order of events that have the same time. */
static channel_id channel_of(const struct bundle *bundle, struct cpu_channel *channel, record_handler *handler)
{
    if (UNLIKELY(!channel->exists))
        *channel = (struct cpu_channel){true, reader_add_channel(bundle->ftrace->reader, RANK_NEW, handler, bundle->cpu)};
    return channel->id;
}

/* The hypervisor runs outside any thread, so its events name none. */
static bool is_hypervisor_event(uint32_t number)
{
    return (number >= EVENT_HYP_ENTER && number <= EVENT_HOST_MEM_ABORT) || number == EVENT_HOST_FFA_CALL ||
           (number >= EVENT_IOMMU_IDMAP && number <= EVENT_HYPERVISOR_VCPU_ILLEGAL_TRAP);
}

static void read_event(const struct bundle *bundle, struct str bytes)
{
    struct ftrace *ftrace = bundle->ftrace;
    struct event_header header = {0};
    struct str payload = STR_NULL;
    uint64_t time = 0;
    bool has_time = false, has_tid = false;
    struct cursor cursor = wire_over(bytes);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == EVENT_TIMESTAMP) {
            time = field.value;
            has_time = true;
        } else if (field.number == EVENT_TID) {
            header.tid = (uint32_t)field.value;
            has_tid = true;
        } else if (field.number != EVENT_COMMON_FLAGS) {
            header.number = field.number;
            payload = field.bytes;
        }
    }
    int64_t ts;
    if (UNLIKELY(cursor.failed)) {
        reader_count_damage(ftrace->reader);
    } else if (UNLIKELY(!header.number)) {
        stats_count(ftrace->model->stats, &empty_event);
    } else if (UNLIKELY(!has_time || (!has_tid && !is_hypervisor_event(header.number)))) {
        stats_count(ftrace->model->stats, &bad_bundle);
    } else if (convert(bundle, time, &ts)) {
        bool has_symbols = header.number < EVENT_LIMIT && event_layouts[header.number].has_symbols;
        char *record = reader_push(ftrace->reader, channel_of(bundle, &bundle->cpu->events, event_on_record), ts,
                                   has_symbols ? bundle->state : NULL, sizeof header + payload.size);
        memcpy(record, &header, sizeof header);
        if (payload.size)
            memcpy(record + sizeof header, payload.data, payload.size);
    }
}

struct compact {
    struct cursor columns[COMPACT_FIELD_LIMIT];
    VEC(string_id) names;
    bool is_damaged;
};

static string_id take_name(struct compact *compact, int column)
{
    uint64_t index = cursor_varint(&compact->columns[column]);
    if (LIKELY(index < compact->names.count))
        return compact->names.items[index];
    compact->is_damaged = true;
    return STRING_NULL;
}

/* Whether the row just taken was whole. A cursor that has run out stays failed. */
static bool row_is_whole(const struct compact *compact, int first, int last)
{
    bool failed = false;
    for (int column = first; column <= last; column++)
        failed |= compact->columns[column].failed;
    return !failed;
}

static void read_compact_switches(const struct bundle *bundle, struct compact *compact)
{
    struct cursor *columns = compact->columns;
    int64_t ts;
    for (uint64_t time = 0; cursor_left(&columns[SWITCH_TIMESTAMP]);) {
        time += cursor_varint(&columns[SWITCH_TIMESTAMP]);
        struct compact_switch event;
        event.prev_state = (int64_t)cursor_varint(&columns[SWITCH_PREV_STATE]);
        event.next_tid = (uint32_t)cursor_varint(&columns[SWITCH_NEXT_TID]);
        event.next_priority = (int32_t)cursor_varint(&columns[SWITCH_NEXT_PRIORITY]);
        event.next_name = take_name(compact, SWITCH_NEXT_NAME);
        if (!row_is_whole(compact, SWITCH_TIMESTAMP, SWITCH_NEXT_NAME))
            return;
        if (!convert(bundle, time, &ts))
            continue;
        channel_id channel = channel_of(bundle, &bundle->cpu->switches, switches_on_compact_switch);
        memcpy(reader_push(bundle->ftrace->reader, channel, ts, NULL, sizeof event), &event, sizeof event);
    }
}

static void read_compact_wakings(const struct bundle *bundle, struct compact *compact)
{
    struct cursor *columns = compact->columns;
    int64_t ts;
    for (uint64_t time = 0; cursor_left(&columns[WAKING_TIMESTAMP]);) {
        time += cursor_varint(&columns[WAKING_TIMESTAMP]);
        struct compact_waking event = {0};
        event.tid = (uint32_t)cursor_varint(&columns[WAKING_TID]);
        event.target_cpu = (uint16_t)cursor_varint(&columns[WAKING_TARGET_CPU]);
        event.priority = (int16_t)cursor_varint(&columns[WAKING_PRIORITY]);
        event.name = take_name(compact, WAKING_NAME);
        /* Old recorders leave this column out. */
        if (cursor_left(&columns[WAKING_COMMON_FLAGS]))
            event.common_flags = (uint16_t)cursor_varint(&columns[WAKING_COMMON_FLAGS]);
        if (!row_is_whole(compact, WAKING_TIMESTAMP, WAKING_COMMON_FLAGS))
            return;
        if (!convert(bundle, time, &ts))
            continue;
        channel_id channel = channel_of(bundle, &bundle->cpu->wakings, switches_on_compact_waking);
        memcpy(reader_push(bundle->ftrace->reader, channel, ts, NULL, sizeof event), &event, sizeof event);
    }
}

/* A column's varints end to end. Recorders write one packed run, but protobuf allows several, and single values. */
static struct str gather_column(struct arena *scratch, struct str message, uint32_t number)
{
    char *column = arena_alloc(scratch, message.size);
    size_t size = 0;
    struct cursor cursor = wire_over(message);
    for (struct cursor start = cursor; cursor_left(&cursor); start = cursor) {
        struct wire_field field;
        if (!wire_next(&cursor, &field) || field.number != number)
            continue;
        cursor_varint(&start);
        struct str run = field.type == WIRE_BYTES ? field.bytes : str_of(start.at, (size_t)(cursor.at - start.at));
        memcpy(column + size, run.data, run.size);
        size += run.size;
    }
    return str_of(column, size);
}

static void read_compact(const struct bundle *bundle, struct str message)
{
    struct ftrace *ftrace = bundle->ftrace;
    struct compact compact = {0};
    bool is_scattered[COMPACT_FIELD_LIMIT] = {0};
    struct cursor cursor = wire_over(message);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == COMPACT_NAME) {
            VEC_PUSH(&compact.names, strings_intern(ftrace->model->strings, field.bytes));
        } else if (field.number < COMPACT_FIELD_LIMIT) {
            is_scattered[field.number] |= field.type != WIRE_BYTES || compact.columns[field.number].start;
            compact.columns[field.number] = wire_over(field.bytes);
        }
    }
    for (uint32_t column = 0; column < COMPACT_FIELD_LIMIT; column++) {
        if (is_scattered[column])
            compact.columns[column] = wire_over(gather_column(reader_scratch(ftrace->reader), message, column));
    }
    read_compact_switches(bundle, &compact);
    read_compact_wakings(bundle, &compact);
    for (size_t column = 0; column < COMPACT_FIELD_LIMIT; column++)
        compact.is_damaged |= compact.columns[column].failed || compact.columns[column].at != compact.columns[column].end;
    if (cursor.failed || compact.is_damaged)
        stats_count(ftrace->model->stats, &bad_compact);
    VEC_FREE(&compact.names);
}

static struct ftrace_cpu *cpu_of(struct ftrace *ftrace, uint32_t number)
{
    VEC_EXTEND_TO(&ftrace->cpus, number + 1);
    struct ftrace_cpu **cpu = &ftrace->cpus.items[number];
    if (!*cpu) {
        *cpu = ARENA_NEW(&ftrace->arena, struct ftrace_cpu);
        **cpu = (struct ftrace_cpu){.ftrace = ftrace, .number = number, .running_utid = NONE};
    }
    return *cpu;
}

/* The kernel's own trace clocks have no Perfetto id, so a bundle on one links it to BOOTTIME itself. */
static uint32_t choose_clock(struct ftrace *ftrace, struct sequence_state *state, const struct wire_field *fields)
{
    uint64_t clock = fields[BUNDLE_CLOCK].value;
    if (clock == FTRACE_CLOCK_BOOT)
        return CLOCK_ID_BOOTTIME;
    if (clock == FTRACE_CLOCK_MONOTONIC_RAW)
        return CLOCK_ID_MONOTONIC_RAW;
    int64_t reading = (int64_t)fields[BUNDLE_FTRACE_TIMESTAMP].value;
    if (fields[BUNDLE_FTRACE_TIMESTAMP].number && reading != ftrace->last_clock_reading) {
        ftrace->last_clock_reading = reading;
        reader_link_clocks(ftrace->reader, state, CLOCK_ID_FIRST_CUSTOM, reading, CLOCK_ID_BOOTTIME,
                           (int64_t)fields[BUNDLE_BOOT_TIMESTAMP].value);
    }
    return CLOCK_ID_FIRST_CUSTOM;
}

/* In a ring buffer each CPU's data starts at a time of its own, which its first bundle gives. */
static void note_data_start(const struct bundle *bundle, const struct wire_field *fields)
{
    struct ftrace *ftrace = bundle->ftrace;
    const struct wire_field *start = &fields[BUNDLE_PREVIOUS_END_TIMESTAMP];
    if (!start->number)
        start = &fields[BUNDLE_LAST_READ_TIMESTAMP];
    int64_t ts;
    if (!bundle->cpu->has_bundle && start->number &&
        reader_convert(ftrace->reader, bundle->state, bundle->clock, (int64_t)start->value, &ts))
        ftrace->complete_ts = MAX(ftrace->complete_ts, ts);
    bundle->cpu->has_bundle = true;
}

void bundles_read(void *module, const struct packet *packet)
{
    struct ftrace *ftrace = module;
    struct wire_field fields[BUNDLE_FIELD_LIMIT] = {0};
    struct cursor cursor = wire_over(packet->payload);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == BUNDLE_GENERIC_DESCRIPTOR)
            generic_add_layout(ftrace, field.bytes);
        else if (field.number != BUNDLE_EVENT && field.number < BUNDLE_FIELD_LIMIT)
            fields[field.number] = field;
    }
    if (cursor.failed)
        reader_count_damage(ftrace->reader);
    uint32_t cpu = (uint32_t)fields[BUNDLE_CPU].value;
    if (!fields[BUNDLE_CPU].number || !cpus_register(ftrace->model->cpus, cpu)) {
        stats_count(ftrace->model->stats, &bad_bundle);
        return;
    }
    if (fields[BUNDLE_LOST_EVENTS].value)
        stats_set_at(ftrace->model->stats, &lost_events, cpu, 1);

    struct bundle bundle = {ftrace, packet->state, cpu_of(ftrace, cpu), choose_clock(ftrace, packet->state, fields)};
    note_data_start(&bundle, fields);
    if (fields[BUNDLE_COMPACT_SCHED].bytes.size)
        read_compact(&bundle, fields[BUNDLE_COMPACT_SCHED].bytes);
    cursor = wire_over(packet->payload);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == BUNDLE_EVENT)
            read_event(&bundle, field.bytes);
    }
}
