/* What a packet does to its sequence, when it happened, and which module gets it. */
#include "formats/perfetto/core/core.h"

#include "model/machines.h"
#include "model/stats.h"

static const struct stat_kind stat_needs_state = {
    .name = "packet_skipped_seq_needs_incremental_state_invalid",
    .severity = STAT_DATA_LOSS,
    .description = "packets skipped because the earlier ones that they depend on were lost or overwritten",
};
static const struct stat_kind stat_interned_without_state = {
    .name = "interned_data_skipped_incremental_state_invalid",
    .severity = STAT_DATA_LOSS,
    .description = "packets whose interned data was ignored because earlier ones were lost or overwritten",
};

static void update_sequence(struct sequence *sequence, const struct label *label)
{
    sequence->losses += label->is_after_loss && sequence->has_packets;
    sequence->has_first_packet |= label->is_first;
    sequence->has_packets = true;
    if (label->flags & FLAG_STATE_CLEARED)
        sequence_clear(sequence);
    else if (label->is_after_loss)
        sequence_lose(sequence);
}

static void add_to_state(struct reader *reader, struct sequence *sequence, const struct envelope *envelope)
{
    if (envelope->defaults.data)
        sequence_set_defaults(sequence, envelope->defaults);
    if (envelope->interned_data.data && !sequence->is_after_loss)
        sequence_intern(sequence, envelope->interned_data);
    else if (envelope->interned_data.data)
        stats_count(reader->model->stats, &stat_interned_without_state);
}

void packets_dispatch(struct reader *reader, const struct packet *packet)
{
    const struct route *route = packet->kind < PAYLOAD_LIMIT ? &reader->routes[packet->kind] : NULL;
    if (!route || !route->handler) {
        if (packet->kind && packet->kind != PAYLOAD_SYNCHRONIZATION_MARKER)
            unread_count(reader, packet->kind);
        return;
    }
    if (route->handler->on_read) {
        route->handler->on_read(route->module, packet);
        reader_reset_scratch(reader);
    }
    if (route->handler->on_row)
        reader_push_payload(reader, route->channel, packet);
}

/* Sets the packet's time, or returns false if it has to wait for its clock. */
static bool place_in_time(struct reader *reader, const struct sequence *sequence, const struct label *label,
                          struct packet *packet)
{
    if (!packet->has_timestamp) {
        reader->has_placed_event |= packet->kind == PAYLOAD_FTRACE_EVENTS;
        packet->ts = reader->latest_ts;
        return true;
    }
    uint32_t clock = label->has_clock ? label->clock : sequence->default_clock;
    bool is_chromes = packet->kind == PAYLOAD_CHROME_EVENTS || packet->kind == PAYLOAD_CHROME_METADATA;
    if (is_chromes && (!clock || clock == CLOCK_ID_MONOTONIC)) {
        /* Chrome writes these before any snapshot, on its own clock. They make no event, so they need not wait. */
        if (!reader_convert(reader, packet->state, CLOCK_ID_MONOTONIC, packet->ts, &packet->ts))
            return true;
    } else if (clock || reader->default_clock) {
        if (!timing_convert_packet(reader, clock ? clock : reader->default_clock, packet))
            return false;
    }
    reader->has_placed_event |= packet->kind != PAYLOAD_TRACK_DESCRIPTOR && packet->ts;
    reader->latest_ts = MAX(reader->latest_ts, packet->ts);
    return true;
}

/* Packets that name no sequence, as those of a hand-written trace, share one. */
static inline struct sequence *enter_sequence(struct reader *reader, const struct label *label)
{
    reader->has_packets |= label->payload_field != PAYLOAD_SYNCHRONIZATION_MARKER;
    struct sequence *sequence = sequences_get(&reader->sequences, label->sequence);
    update_sequence(sequence, label);
    return sequence;
}

static inline void read_payload(struct reader *reader, struct sequence *sequence, const struct label *label,
                                struct str payload, bool is_prepared)
{
    enum payload kind = (enum payload)label->payload_field;
    struct packet packet = {
        .kind = kind,
        .payload = payload,
        .ts = (int64_t)label->timestamp,
        .has_timestamp = label->has_timestamp,
        .is_prepared = is_prepared,
        .trusted_pid = label->trusted_pid,
        .state = sequence->state,
    };
    bool is_outside_time = kind == PAYLOAD_SERVICE_EVENT || kind == PAYLOAD_EXTENSION_DESCRIPTOR;
    if (kind == PAYLOAD_CLOCK_SNAPSHOT)
        timing_read_snapshot(reader, sequence, packet.payload);
    else if (kind == PAYLOAD_REMOTE_CLOCK_SYNC)
        guest_clocks_read_sync(reader, sequence, packet.payload);
    else if (!is_outside_time && label->flags & FLAG_NEEDS_STATE && !sequence->is_valid)
        stats_count(reader->model->stats, &stat_needs_state);
    else if (is_outside_time || place_in_time(reader, sequence, label, &packet))
        packets_dispatch(reader, &packet);
}

void packets_read_opened(struct reader *reader, const struct label *label, struct str payload, bool is_prepared)
{
    read_payload(reader, enter_sequence(reader, label), label, payload, is_prepared);
}

bool packets_read(struct reader *reader, struct str bytes)
{
    struct envelope envelope;
    if (!envelope_open(&envelope, bytes))
        return false;
    enum codec codec = payload_codec(envelope.label.payload_field);
    if (codec != CODEC_NONE) {
        framing_read_compressed(reader, codec, envelope.payload);
        return true;
    }
    struct reader *owner = UNLIKELY(envelope.label.has_machine) ? machines_reader_of(reader, bytes) : reader;
    if (owner) {
        struct sequence *sequence = enter_sequence(owner, &envelope.label);
        add_to_state(owner, sequence, &envelope);
        read_payload(owner, sequence, &envelope.label, envelope.payload, false);
    }
    if (UNLIKELY(owner != reader))
        machines_enter(reader->model->machines, FIRST_MACHINE);
    return true;
}
