/*
 * What the files of the core share. A byte passes through them in this order:
 *
 *     scanner.c   takes sound packets off the stream, on another thread, and opens them (envelope.c)
 *     framing.c   takes over where the scanner stops, as at damage
 *     packets.c   applies each to its sequence (sequences.c), finds its time (timing.c), gives it to a module
 *     queue.c     sorts what the modules make of it, and gives that back to them
 *
 * machines.c gives the packets of each other machine to a reader of its own, a guest, and guest_clocks.c relates its
 * clocks to those of the first reader, the host.
 */
#pragma once

#include "base/decompress.h"
#include "base/wire.h"
#include "formats/format.h"
#include "formats/perfetto/core/envelope.h"
#include "formats/perfetto/core/queue.h"

/* A trace is a run of packets, each a field with this tag. */
enum { PACKET_TAG = 1 << 3 | WIRE_BYTES };

/* The fields of TracePacket that are no payload. */
enum {
    PACKET_TRUSTED_UID = 3,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_STATE_CLEARED = 41,
    PACKET_PREVIOUS_DROPPED = 42,
    PACKET_CLOCK_ID = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRUSTED_PID = 79,
    PACKET_FIRST_ON_SEQUENCE = 87,
    PACKET_MACHINE_ID = 98,
};

/* The fields of ClockSnapshot, and of each of its clocks. */
enum { SNAPSHOT_CLOCKS = 1, SNAPSHOT_PRIMARY_CLOCK = 2 };
enum { READING_CLOCK = 1, READING_VALUE = 2, READING_IS_INCREMENTAL = 3, READING_UNIT = 4 };

struct module_instance {
    const struct module *module;
    void *state;
};

/* Where the packets of one kind go. */
struct route {
    const struct payload_handler *handler; /* NULL if they are not read. */
    void *module;
    channel_id channel;        /* Of `on_row`. */
    payload_preparer *prepare; /* Or NULL. */
};

struct reader {
    const struct format_input *input;
    struct model *model;
    VEC(struct module_instance) modules;
    struct route routes[PAYLOAD_LIMIT];
    struct sequences sequences;
    struct queue queue;
    struct arena scratch;
    bool has_used_scratch;

    struct error *error;    /* From a module or a compressed packet, for reader_check. */
    bool is_inflating;      /* Packets are coming out of a compressed one. */
    int64_t latest_ts;      /* Of all packets and records so far. */
    int64_t earliest_ts;    /* 0, or the earliest time before it that a sound conversion has given. */
    bool has_placed_event;  /* Some event has its time on the trace clock, which therefore cannot change. */
    clock_id awaited_clock; /* The first that a packet waited for, and that is no sequence's own; or 0. */
    uint32_t default_clock; /* Of packets whose sequence names none; or 0. */
    uint32_t plain_clock;   /* One that has proved to be the trace clock, and so needs no converting; or 0. */
    struct sorter *waiting; /* Packets whose clock has no way to the trace clock yet; or NULL. */
    VEC(struct unread) unread;
    struct map unread_numbers; /* By field number. */

    row_id machine;
    size_t memory;               /* What it may use to keep packets and interned data. */
    struct clocks *clocks;       /* Of its machine. */
    bool has_packets;            /* Other than markers. */
    struct reader *host;         /* NULL in the host. */
    VEC(struct reader *) guests; /* In the host, by machine. Some are NULL. */
    struct map clock_leads;      /* In a guest, by clock: how far it is ahead of the host's. */
};

/* How many packets there are of a kind that no module reads. */
struct unread {
    uint32_t field;
    int64_t count;
};

/* reader.c */

/* A reader for the model's current machine. The host frees it. */
struct reader *reader_create_guest(struct reader *host);

/* The first failure of the output or of a temporary file. */
MUST_CHECK struct error *reader_check(struct reader *reader);

static inline void reader_reset_scratch(struct reader *reader)
{
    if (reader->has_used_scratch)
        arena_reset(&reader->scratch);
    reader->has_used_scratch = false;
}

/* scanner.c */

struct scanner *scanner_create(struct reader *reader, struct stream *stream);
void scanner_destroy(struct scanner *scanner);

/* Reads packets for as long as each is sound, is not huge, and has another after it. */
MUST_CHECK struct error *scanner_read(struct scanner *scanner);

/* framing.c */

bool framing_sniff(struct str head);

/* Gives each packet of the stream to packets_read. */
MUST_CHECK struct error *framing_read(struct reader *reader, struct stream *stream);

/* The same for the packets inside a compressed one. */
void framing_read_compressed(struct reader *reader, enum codec codec, struct str bytes);

/* CODEC_NONE unless the payload is compressed packets. */
static inline enum codec payload_codec(uint32_t field)
{
    return field == PAYLOAD_ZSTD_PACKETS ? CODEC_ZSTD : field == PAYLOAD_DEFLATE_PACKETS ? CODEC_DEFLATE : CODEC_NONE;
}

/* packets.c */

/* Returns false, having done nothing, if the packet is damaged. */
bool packets_read(struct reader *reader, struct str bytes);

/* The same for a packet that the scanner has opened: one with no interned data, defaults or machine id. */
void packets_read_opened(struct reader *reader, const struct label *label, struct str payload, bool is_prepared);

/* Gives a packet whose time is known to its module. */
void packets_dispatch(struct reader *reader, const struct packet *packet);

/* timing.c */

void timing_read_snapshot(struct reader *reader, const struct sequence *sequence, struct str message);

/* Takes `packet->ts` from a clock to the trace clock. If it cannot yet, it keeps the packet and returns false. */
bool timing_convert_packet(struct reader *reader, uint32_t clock, struct packet *packet);

/* After the last packet: dispatches or counts those that were kept. */
void timing_finish(struct reader *reader);

/* machines.c */

/* The reader for a packet that names a machine, which becomes the model's current one; or NULL, which is counted. */
struct reader *machines_reader_of(struct reader *host, struct str packet);

/* Calls a function on the host and on each guest, with its machine as the current one. */
void machines_visit(struct reader *host, void (*visit)(struct reader *reader));

/* guest_clocks.c */

/* Takes a RemoteClockSync message. */
void guest_clocks_read_sync(struct reader *reader, const struct sequence *sequence, struct str message);

/* As clocks_to_trace, to the host's trace clock. */
enum clock_result guest_clocks_to_trace(struct reader *guest, clock_id from, int64_t ns, int64_t *ts);

/* Writes its rows of `clock_snapshot`, after the host's. */
void guest_clocks_write(struct reader *guest);

/* unread.c */

/* The name of a payload field of TracePacket, or NULL. */
const char *payload_name(uint32_t field);
void unread_count(struct reader *reader, uint32_t field);

/* Puts the counts in the stats. */
void unread_finish(struct reader *reader);
