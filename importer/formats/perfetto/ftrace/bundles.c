#include "formats/perfetto/ftrace/bundles.h"

#include "formats/perfetto/ftrace/generic.h"
#include "formats/perfetto/ftrace/unbundle.h"
#include "formats/perfetto/ftrace/work_periods.h"
#include "model/cpus.h"
#include "model/stats.h"

enum { FTRACE_CLOCK_BOOT = 0, FTRACE_CLOCK_MONOTONIC_RAW = 4 };

static const struct stat_kind bad_bundle = {"ftrace_bundle_tokenizer_errors", STAT_ERROR,
                                            "ftrace bundles with no usable CPU, and events with no time or thread",
                                            false};
static const struct stat_kind empty_event = {"ftrace_missing_event_id", STAT_DATA_LOSS, "ftrace events with no payload",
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
    VEC(string_id) names; /* By the numbers that pieces give. */
};

static bool convert(const struct bundle *bundle, uint64_t time, int64_t *ts)
{
    if (LIKELY(reader_convert(bundle->ftrace->reader, bundle->state, bundle->clock, (int64_t)time, ts)))
        return true;
    reader_count_unconverted(bundle->ftrace->reader);
    return false;
}

/* The order in which channels are made decides that of events at the same time, and this is trace_processor's. */
static char *push(const struct bundle *bundle, enum channel_kind kind, int64_t ts, struct sequence_state *state,
                  size_t size)
{
    static record_handler *const handlers[] = {
        [CHANNEL_EVENTS] = records_on_event,
        [CHANNEL_SWITCHES] = switches_on_compact_switch,
        [CHANNEL_WAKINGS] = switches_on_compact_waking,
    };
    struct ftrace *ftrace = bundle->ftrace;
    while (UNLIKELY(ftrace->channel_counts[kind] <= bundle->cpu->number)) {
        struct ftrace_cpu *cpu = ftrace->cpus.items[ftrace->channel_counts[kind]++];
        cpu->channels[kind] = reader_add_channel(ftrace->reader, RANK_NEW, handlers[kind], cpu);
    }
    return reader_push(ftrace->reader, bundle->cpu->channels[kind], ts, state, size);
}

static void push_event(const struct bundle *bundle, int64_t ts, struct event_header header, struct str payload)
{
    bool has_symbols = header.number < EVENT_LIMIT && event_layouts[header.number].has_symbols;
    char *record = push(bundle, CHANNEL_EVENTS, ts, has_symbols ? bundle->state : NULL, sizeof header + payload.size);
    memcpy(record, &header, sizeof header);
    if (payload.size)
        memcpy(record + sizeof header, payload.data, payload.size);
    if (UNLIKELY(header.number == EVENT_GPU_WORK_PERIOD))
        work_periods_read(bundle->ftrace, payload);
}

static void push_piece(const struct bundle *bundle, const struct piece *piece, int64_t ts, const char *bytes)
{
    if (piece->kind == PIECE_EVENT) {
        push_event(bundle, ts, piece->event, str_of(bytes, piece->size));
    } else if (piece->kind == PIECE_SWITCH) {
        struct compact_switch *record = (void *)push(bundle, CHANNEL_SWITCHES, ts, NULL, sizeof *record);
        *record = piece->change;
        record->next_name = bundle->names.items[piece->change.next_name];
    } else {
        struct compact_waking *record = (void *)push(bundle, CHANNEL_WAKINGS, ts, NULL, sizeof *record);
        *record = piece->waking;
        record->name = bundle->names.items[piece->waking.name];
    }
}

static void read_piece(void *context, const struct piece *piece, const char *bytes)
{
    static const struct stat_kind *const faults[] = {[PIECE_EMPTY_EVENT] = &empty_event,
                                                     [PIECE_INCOMPLETE_EVENT] = &bad_bundle,
                                                     [PIECE_DAMAGED_COMPACT] = &bad_compact};
    struct bundle *bundle = context;
    struct model *model = bundle->ftrace->model;
    int64_t ts;
    if (LIKELY(piece->kind < PIECE_NAME)) {
        if (convert(bundle, piece->time, &ts))
            push_piece(bundle, piece, ts, bytes);
    } else if (piece->kind == PIECE_NAME) {
        VEC_PUSH(&bundle->names, strings_intern(model->strings, str_of(bytes, piece->size)));
    } else if (piece->kind == PIECE_DAMAGED_EVENT) {
        reader_count_damage(bundle->ftrace->reader);
    } else {
        stats_count(model->stats, faults[piece->kind]);
    }
}

static struct ftrace_cpu *cpu_of(struct ftrace *ftrace, uint32_t number)
{
    while (ftrace->cpus.count <= number) {
        struct ftrace_cpu *cpu = ARENA_NEW(&ftrace->arena, struct ftrace_cpu);
        *cpu = (struct ftrace_cpu){.ftrace = ftrace, .number = (uint32_t)ftrace->cpus.count, .running_utid = NONE};
        VEC_PUSH(&ftrace->cpus, cpu);
    }
    return ftrace->cpus.items[number];
}

/* The kernel's own trace clocks have no Perfetto id, so a bundle on one links it to BOOTTIME itself. */
static uint32_t choose_clock(struct ftrace *ftrace, struct sequence_state *state, const struct fields *fields)
{
    uint64_t clock = fields_uint(fields, BUNDLE_CLOCK);
    if (clock == FTRACE_CLOCK_BOOT)
        return CLOCK_ID_BOOTTIME;
    if (clock == FTRACE_CLOCK_MONOTONIC_RAW)
        return CLOCK_ID_MONOTONIC_RAW;
    int64_t reading = fields_int(fields, BUNDLE_FTRACE_TIMESTAMP);
    if (fields_has(fields, BUNDLE_FTRACE_TIMESTAMP) && reading != ftrace->last_clock_reading) {
        ftrace->last_clock_reading = reading;
        reader_link_clocks(ftrace->reader, state, CLOCK_ID_FIRST_CUSTOM, reading, CLOCK_ID_BOOTTIME,
                           fields_int(fields, BUNDLE_BOOT_TIMESTAMP));
    }
    return CLOCK_ID_FIRST_CUSTOM;
}

/* In a ring buffer each CPU's data starts at a time of its own, which its first bundle gives. */
static void note_data_start(const struct bundle *bundle, const struct fields *fields)
{
    struct ftrace *ftrace = bundle->ftrace;
    unsigned start =
        fields_has(fields, BUNDLE_PREVIOUS_END_TIMESTAMP) ? BUNDLE_PREVIOUS_END_TIMESTAMP : BUNDLE_LAST_READ_TIMESTAMP;
    int64_t ts;
    if (!bundle->cpu->has_bundle && fields_has(fields, start) &&
        reader_convert(ftrace->reader, bundle->state, bundle->clock, fields_int(fields, start), &ts))
        ftrace->complete_ts = MAX(ftrace->complete_ts, ts);
    bundle->cpu->has_bundle = true;
}

void bundles_read(void *module, const struct packet *packet)
{
    struct ftrace *ftrace = module;
    struct fields fields;
    if (!fields_split(&fields, unbundle_fields(packet)))
        reader_count_damage(ftrace->reader);
    if (fields_has(&fields, BUNDLE_GENERIC_DESCRIPTOR)) {
        BYTES_FOR_EACH (descriptor, fields.message, BUNDLE_GENERIC_DESCRIPTOR)
            generic_add_layout(ftrace, descriptor);
    }
    uint32_t cpu = (uint32_t)fields_uint(&fields, BUNDLE_CPU);
    if (!fields_has(&fields, BUNDLE_CPU) || !cpus_register(ftrace->model->cpus, cpu)) {
        if (fields.present & (FIELD_BIT(BUNDLE_EVENT) | FIELD_BIT(BUNDLE_COMPACT_SCHED)))
            stats_count(ftrace->model->stats, &bad_bundle);
        return;
    }
    if (fields_uint(&fields, BUNDLE_LOST_EVENTS))
        stats_set_at(ftrace->model->stats, &lost_events, cpu, 1);

    struct bundle bundle = {.ftrace = ftrace,
                            .state = packet->state,
                            .cpu = cpu_of(ftrace, cpu),
                            .clock = choose_clock(ftrace, packet->state, &fields)};
    note_data_start(&bundle, &fields);
    VEC_PUSH(&bundle.names, STRING_NULL);
    unbundle_pieces(packet, &fields, read_piece, &bundle);
    VEC_FREE(&bundle.names);
}
