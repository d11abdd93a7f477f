/* Clock snapshots, and the packets that come before the snapshot that they need. */
#include "formats/perfetto/core/core.h"

#include "formats/perfetto/fields.h"
#include "model/metadata.h"
#include "model/stats.h"

enum { FIRST_PRIVATE_CLOCK = 64, LAST_PRIVATE_CLOCK = 127 };

/* Of the reader's memory. */
enum { WAITING_SHARE = 4 };

static const struct stat_kind stat_invalid_snapshot = {
    .name = "invalid_clock_snapshots",
    .severity = STAT_ERROR,
    .description = "clock snapshots ignored because they contradict themselves or earlier ones",
};
static const struct stat_kind stat_restarts = {
    .name = "clock_restarts",
    .severity = STAT_INFO,
    .description = "clock snapshots that step back, and so start another trace that was joined to this one",
};
static const struct stat_kind stat_unconverted = {
    .name = "clock_sync_failure_undeferrable_packet_loss",
    .severity = STAT_DATA_LOSS,
    .description = "events dropped because no snapshot relates their clock to the trace's",
};
/* These break stat_unconverted down by cause. */
static const struct stat_kind stat_causes[] = {
    [CLOCK_UNKNOWN_SOURCE] = {"clock_sync_failure_unknown_source_clock", STAT_NOTICE,
                              "packets on a clock that is in no snapshot", false},
    [CLOCK_UNKNOWN_TARGET] = {"clock_sync_failure_unknown_target_clock", STAT_NOTICE,
                              "packets on another clock than the trace's, which is in no snapshot", false},
    [CLOCK_NO_PATH] = {"clock_sync_failure_no_path", STAT_NOTICE,
                       "packets on a clock that no chain of snapshots links to the trace's", false},
};

/* The header of a packet that waits for its clock. In the sorter, the payload follows it. */
struct waiting_packet {
    struct packet packet;
    clock_id clock;
    bool is_in_nanoseconds; /* Not if the clock's unit was still unknown. */
};

static clock_id clock_of(const struct sequence *sequence, uint32_t id)
{
    uint32_t writer = sequence->id ? sequence->id : UINT32_MAX; /* Packets that name no sequence have 0. */
    return id >= FIRST_PRIVATE_CLOCK && id <= LAST_PRIVATE_CLOCK ? clock_private(writer, id) : id;
}

static void retry_waiting(struct reader *reader);

static void add_snapshot(struct reader *reader, const struct clock_reading *readings, size_t count)
{
    if (!clocks_add_snapshot(reader->clocks, readings, count))
        stats_count(reader->model->stats, &stat_invalid_snapshot);
}

/*
 * If this snapshot starts another, appended trace, the waiting packets are retried first: their own trace will give no
 * more snapshots.
 */
static void see_restart(struct reader *reader, const struct clock_reading *readings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (clock_is_private(readings[i].clock))
            return;
    if (clocks_would_restart(reader->clocks, readings, count)) {
        stats_count(reader->model->stats, &stat_restarts);
        retry_waiting(reader);
    }
}

void timing_read_snapshot(struct reader *reader, const struct sequence *sequence, struct str message)
{
    struct fields fields;
    bool is_sound = fields_split(&fields, message);
    uint32_t primary = (uint32_t)fields_uint(&fields, SNAPSHOT_PRIMARY_CLOCK);
    struct clock_reading readings[CLOCKS_MAX_READINGS + 1];
    size_t count = 0;
    BYTES_FOR_EACH (entry, message, SNAPSHOT_CLOCKS) {
        is_sound &= fields_split(&fields, entry);
        uint32_t id = (uint32_t)fields_uint(&fields, READING_CLOCK);
        if (!primary && id == CLOCK_ID_BOOTTIME)
            primary = id;
        if (count < COUNT_OF(readings))
            readings[count++] =
                (struct clock_reading){clock_of(sequence, id), fields_int(&fields, READING_VALUE),
                                       fields_int(&fields, READING_UNIT), fields_uint(&fields, READING_IS_INCREMENTAL)};
    }
    if (!is_sound) {
        reader_count_damage(reader);
        return;
    }
    see_restart(reader, readings, count);
    if (primary && !reader->host)
        clocks_select(reader->clocks, primary);
    if (primary)
        reader->default_clock = primary;
    add_snapshot(reader, readings, count);
}

void reader_link_clocks(struct reader *reader, const struct sequence_state *state, uint32_t clock, int64_t value,
                        uint32_t other_clock, int64_t other_value)
{
    struct clock_reading readings[] = {
        {.clock = clock_of(state->sequence, clock), .value = value},
        {.clock = clock_of(state->sequence, other_clock), .value = other_value},
    };
    add_snapshot(reader, readings, COUNT_OF(readings));
}

/* The trace clock counts in nanoseconds, which spares most packets a lookup. */
static int64_t read_clock(struct clocks *clocks, clock_id clock, int64_t value)
{
    return clock == clocks_trace_clock(clocks) ? value : clocks_read(clocks, clock, value);
}

/* An event may be from before the trace clock's zero. A time that overflowed is negative too, but far more so. */
static void allow_time(struct reader *reader, int64_t ts)
{
    if (UNLIKELY(ts < reader->earliest_ts) && ts > INT64_MIN / 2)
        reader->earliest_ts = ts;
}

static enum clock_result convert(struct reader *reader, clock_id clock, int64_t ns, int64_t *ts)
{
    return UNLIKELY(reader->host) ? guest_clocks_to_trace(reader, clock, ns, ts)
                                  : clocks_to_trace(reader->clocks, clock, ns, ts);
}

/* A packet's time is unsigned, so one that reads as negative has overflowed. */
static enum clock_result to_trace_clock(struct reader *reader, clock_id clock, int64_t ns, int64_t *ts)
{
    enum clock_result result = convert(reader, clock, ns, ts);
    if (result == CLOCK_CONVERTED && ns >= 0)
        allow_time(reader, *ts);
    return result;
}

__attribute__((noinline)) static bool convert_inner_time(struct reader *reader, const struct sequence_state *state,
                                                         uint32_t clock, int64_t value, int64_t *ts)
{
    struct clocks *clocks = reader->clocks;
    clock_id id = state ? clock_of(state->sequence, clock) : clock;
    bool is_converted = convert(reader, id, read_clock(clocks, id, value), ts) == CLOCK_CONVERTED;
    allow_time(reader, is_converted ? *ts : value);
    if (is_converted && !reader->host && id == clock && id == clocks_trace_clock(clocks))
        reader->plain_clock = clock;
    return is_converted;
}

bool reader_convert(struct reader *reader, const struct sequence_state *state, uint32_t clock, int64_t value,
                    int64_t *ts)
{
    if (UNLIKELY(clock != reader->plain_clock || !clock || value < 0))
        return convert_inner_time(reader, state, clock, value, ts);
    *ts = value;
    return true;
}

void reader_count_unconverted(struct reader *reader)
{
    stats_count(reader->model->stats, &stat_unconverted);
}

static void keep(struct reader *reader, const struct waiting_packet *waiting)
{
    if (!reader->waiting)
        reader->waiting = sorter_create(reader->model->workspace, reader->memory / WAITING_SHARE);
    if (!reader->awaited_clock && !clock_is_private(waiting->clock))
        reader->awaited_clock = waiting->clock;
    sequence_hold(waiting->packet.state);
    struct str payload = waiting->packet.payload;
    char *bytes = sorter_push(reader->waiting, 0, 0, sizeof *waiting + payload.size);
    memcpy(bytes, waiting, sizeof *waiting);
    if (payload.size)
        memcpy(bytes + sizeof *waiting, payload.data, payload.size);
}

bool timing_convert_packet(struct reader *reader, uint32_t clock, struct packet *packet)
{
    struct clocks *clocks = reader->clocks;
    clock_id id = clock_of(packet->state->sequence, clock);
    packet->ts = read_clock(clocks, id, packet->ts);
    enum clock_result result = to_trace_clock(reader, id, packet->ts, &packet->ts);
    if (UNLIKELY(result != CLOCK_CONVERTED))
        keep(reader, &(struct waiting_packet){*packet, id, result != CLOCK_UNKNOWN_SOURCE});
    return result == CLOCK_CONVERTED;
}

static void retry(struct reader *reader, struct str bytes)
{
    struct clocks *clocks = reader->clocks;
    struct waiting_packet waiting;
    memcpy(&waiting, bytes.data, sizeof waiting);
    struct packet *packet = &waiting.packet;
    packet->payload = str_drop(bytes, sizeof waiting);
    int64_t ns = waiting.is_in_nanoseconds ? packet->ts : read_clock(clocks, waiting.clock, packet->ts);
    enum clock_result result = to_trace_clock(reader, waiting.clock, ns, &packet->ts);
    if (result == CLOCK_CONVERTED) {
        packets_dispatch(reader, packet);
    } else {
        stats_count(reader->model->stats, &stat_causes[result]);
        reader_count_unconverted(reader);
    }
    sequence_release(packet->state);
}

static void retry_waiting(struct reader *reader)
{
    struct sorter *waiting = reader->waiting;
    if (!waiting)
        return;
    reader->waiting = NULL;
    sorter_finish(waiting);
    for (struct sorter_record record; sorter_next(waiting, &record);)
        retry(reader, record.bytes);
    reader_fail(reader, sorter_check(waiting));
    sorter_destroy(waiting);
}

void timing_finish(struct reader *reader)
{
    if (reader->host) {
        retry_waiting(reader);
        return;
    }
    /* A trace that names no clock as its own, and has no event on the default, takes the one that its events use. */
    if (reader->awaited_clock && !reader->default_clock && !reader->has_placed_event && !reader->guests.count)
        clocks_replace_trace_clock(reader->clocks, reader->awaited_clock);
    reader->plain_clock = 0;
    retry_waiting(reader);
    /* The format's default, for a trace that never says. */
    struct clocks *clocks = reader->clocks;
    if (clocks_trace_clock(clocks) == CLOCK_ID_UNKNOWN)
        clocks_select(clocks, CLOCK_ID_BOOTTIME);
    metadata_set_int(reader->model->metadata, STR("trace_time_clock_id"), (int64_t)clocks_trace_clock(clocks));
}
