/*
 * What the core of the Perfetto reader offers to the modules that read its payloads.
 *
 * A trace can be out of order from end to end, so it is read in two stages. The read stage takes the packets in file
 * order: it keeps each sequence's state, puts times on the trace clock and queues records in a sorter. When the whole
 * file is read, the row stage takes the records in time order and calls the model.
 *
 * A module is a constant in the list in core/reader.c. Each kind of payload
 * belongs to one module; a kind that belongs to none is counted by name. A trace of several machines has a reader,
 * with all its modules, for each.
 */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/sequence.h"
#include "model/clocks.h"

struct format_input;
struct model;
struct reader;

/* The payload fields of TracePacket that are read. */
enum payload {
    PAYLOAD_FTRACE_EVENTS = 1,
    PAYLOAD_PROCESS_TREE = 2,
    PAYLOAD_CHROME_EVENTS = 5,
    PAYLOAD_CLOCK_SNAPSHOT = 6,
    PAYLOAD_SYS_STATS = 7,
    PAYLOAD_PROCESS_STATS = 9,
    PAYLOAD_TRACK_EVENT = 11,
    PAYLOAD_TRACE_CONFIG = 33,
    PAYLOAD_FTRACE_STATS = 34,
    PAYLOAD_TRACE_STATS = 35,
    PAYLOAD_SYNCHRONIZATION_MARKER = 36,
    PAYLOAD_PROFILE_PACKET = 37,
    PAYLOAD_BATTERY = 38,
    PAYLOAD_ANDROID_LOG = 39,
    PAYLOAD_POWER_RAILS = 40,
    PAYLOAD_PROCESS_DESCRIPTOR = 43,
    PAYLOAD_THREAD_DESCRIPTOR = 44,
    PAYLOAD_SYSTEM_INFO = 45,
    PAYLOAD_TRIGGER = 46,
    PAYLOAD_PACKAGES_LIST = 47,
    PAYLOAD_DEFLATE_PACKETS = 50,
    PAYLOAD_CHROME_METADATA = 51,
    PAYLOAD_GPU_COUNTERS = 52,
    PAYLOAD_GPU_RENDER_STAGE = 53,
    PAYLOAD_STREAMING_PROFILE = 54,
    PAYLOAD_HEAP_GRAPH = 56,
    PAYLOAD_GRAPHICS_FRAME_EVENT = 57,
    PAYLOAD_TRACK_DESCRIPTOR = 60,
    PAYLOAD_MODULE_SYMBOLS = 61,
    PAYLOAD_GPU_LOG = 63,
    PAYLOAD_DEOBFUSCATION_MAPPING = 64,
    PAYLOAD_PERF_SAMPLE = 66,
    PAYLOAD_CPU_INFO = 67,
    PAYLOAD_SMAPS = 68,
    PAYLOAD_SERVICE_EVENT = 69,
    PAYLOAD_DISPLAY_STATE = 70,
    PAYLOAD_GPU_MEMORY = 71,
    PAYLOAD_EXTENSION_DESCRIPTOR = 72,
    PAYLOAD_FRAME_TIMELINE_EVENT = 76,
    PAYLOAD_ENERGY_BREAKDOWN = 77,
    PAYLOAD_TRANSLATION_TABLE = 82,
    PAYLOAD_SYSTEM_PROPERTY = 86,
    PAYLOAD_NETWORK_PACKET = 88,
    PAYLOAD_TRACE_UUID = 89,
    PAYLOAD_RANGE_OF_INTEREST = 90,
    PAYLOAD_STATE_RESIDENCY = 91,
    PAYLOAD_NETWORK_BUNDLE = 92,
    PAYLOAD_V8_JS_CODE = 99,
    PAYLOAD_V8_INTERNAL_CODE = 100,
    PAYLOAD_V8_WASM_CODE = 101,
    PAYLOAD_V8_REG_EXP_CODE = 102,
    PAYLOAD_V8_CODE_MOVE = 103,
    PAYLOAD_REMOTE_CLOCK_SYNC = 107,
    PAYLOAD_CHROME_TRIGGER = 109,
    PAYLOAD_CLONE_SNAPSHOT_TRIGGER = 113,
    PAYLOAD_KERNEL_WAKELOCKS = 115,
    PAYLOAD_KERNEL_TASK_STATE = 117,
    PAYLOAD_KERNEL_CPU_FREQUENCY = 118,
    PAYLOAD_KERNEL_TASK_RENAME = 120,
    PAYLOAD_KERNEL_PROCESS_TREE = 122,
    PAYLOAD_USER_LIST = 123,
    PAYLOAD_TRACE_ATTRIBUTES = 126,
    PAYLOAD_GPU_INFO = 128,
    PAYLOAD_GPU_FREQUENCY = 129,
    PAYLOAD_ZSTD_PACKETS = 133,
    PAYLOAD_STACK_SAMPLE = 135,
    PAYLOAD_LIMIT,
};

/* A packet at the read stage. Its bytes are valid until the handler returns. */
struct packet {
    enum payload kind;
    struct str payload;
    int64_t ts;          /* On the trace clock; for a service event, as written. With none, the latest time so far. */
    bool has_timestamp;  /* Whether the packet has a time of its own. */
    bool is_prepared;    /* Whether `payload` is what the module's `prepare` made of it. */
    int32_t trusted_pid; /* Of the writer, or 0. */
    struct sequence_state *state; /* Never NULL. */
};

/* A record at the row stage. Its bytes are not aligned, and are valid until the handler returns. */
struct record {
    int64_t ts;       /* On the database's timeline: the time to give to the model. */
    int64_t trace_ts; /* As it was queued, for comparing with other times of the read stage. */
    struct str bytes;
    struct sequence_state *state; /* NULL if it was queued with none. */
};

typedef void packet_handler(void *module, const struct packet *packet);
typedef void record_handler(void *module, const struct record *record);

/*
 * Does the part of `on_read` that needs no state, ahead of time and on another thread: it appends to `out` what the
 * handler is to get in place of the payload, at most twenty times as large. Not every packet goes through it.
 */
typedef void payload_preparer(struct str payload, struct buffer *out);

/* Either function may be NULL. With `on_row`, the payload is queued at the packet's time, after `on_read`. */
struct payload_handler {
    enum payload kind;
    packet_handler *on_read;
    record_handler *on_row;
};

struct module {
    /* Returns what the other functions get. If it is NULL they get the reader. Modules are created in list order. */
    void *(*create)(struct reader *reader);
    void (*end_reading)(void *module);      /* After the last packet; records may still be queued. May be NULL. */
    void (*finish)(void *module);           /* After the last record, in list order. May be NULL. */
    void (*destroy)(void *module);          /* May be NULL. */
    const struct payload_handler *handlers; /* Up to one that is all zeroes. */
    payload_preparer *prepare;              /* For the first of them, which has no `on_row`. May be NULL. */
};

struct model *reader_model(const struct reader *reader);
const struct format_input *reader_input(const struct reader *reader);

/* What another module's `create` returned. During `create`, only for a module earlier in the list. */
void *reader_module(const struct reader *reader, const struct module *module);

/*
 * Unpacks a message with protobuf-c, to last until the handler returns. A damaged one gives NULL and is counted.
 * For `UNPACK(reader, process_tree, bytes)` the generated code must have `process_tree__descriptor`.
 */
struct ProtobufCMessageDescriptor;
void *reader_unpack(struct reader *reader, const struct ProtobufCMessageDescriptor *type, struct str bytes);
#define UNPACK(reader, type, bytes) reader_unpack(reader, &type##__descriptor, bytes)

/* Memory that lasts until the handler returns. */
struct arena *reader_scratch(struct reader *reader);

/* Counts a payload that could not be decoded, in `damaged_packets`. */
void reader_count_damage(struct reader *reader);

/* Takes the failure of a module's own temporary file, or NULL. It ends the import soon. */
struct error;
void reader_fail(struct reader *reader, struct error *error);

/*
 * Records of equal time are taken queue by queue: first from the queue that gave the record before them, and then by
 * rank. Channels of one rank share a queue, in which they keep file order.
 */
enum queue_rank {
    RANK_PACKETS, /* Also that of every `on_row`. */
    RANK_TRACK_EVENTS,
    RANK_SAMPLES,
    RANK_NEW, /* A queue of its own, after all those so far. */
};

/* A way from the read stage to a handler, for records of a module's own making, such as single ftrace events. */
typedef uint16_t channel_id;

/* A module that adds channels as the trace asks for them must keep to this many. */
enum { READER_MAX_CHANNELS = 60000 };

channel_id reader_add_channel(struct reader *reader, enum queue_rank rank, record_handler *handler, void *context);

/* For a handler: has `run` called once, after the last record of the present time. */
void reader_at_end_of_time(struct reader *reader, void (*run)(void *context), void *context);

/*
 * At the read stage: queues a record at a time on the trace clock, and returns its `size` bytes for the caller to fill
 * before the next call. `state` may be NULL. A record whose time has overflowed is dropped and counted.
 */
char *reader_push(struct reader *reader, channel_id channel, int64_t ts, struct sequence_state *state, size_t size);

/* The same for a copy of a variable. */
#define READER_PUSH_VALUE(reader, channel, ts, state, value) \
    memcpy(reader_push(reader, channel, ts, state, sizeof(value)), &(value), sizeof(value))

/* The same for a packet's whole payload, with its time and state. */
void reader_push_payload(struct reader *reader, channel_id channel, const struct packet *packet);

/*
 * At the read stage: puts a time from inside a payload on the trace clock. Ids 64 to 127 are those of the state's
 * sequence. With no way from that clock it returns false, leaves `*ts` alone and counts nothing.
 */
bool reader_convert(struct reader *reader, const struct sequence_state *state, uint32_t clock, int64_t value,
                    int64_t *ts);

/* Counts an event that is lost because reader_convert failed. */
void reader_count_unconverted(struct reader *reader);

/* At the read stage: a snapshot of two clocks that a payload gives, with ids as for reader_convert. */
void reader_link_clocks(struct reader *reader, const struct sequence_state *state, uint32_t clock, int64_t value,
                        uint32_t other_clock, int64_t other_value);

/* From the row stage on: takes a time on the trace clock to the database's timeline. */
int64_t reader_timeline_ts(const struct reader *reader, int64_t trace_ts);

/*
 * How often, since the last call, a sequence has said that packets before this one were lost, not counting its first
 * packet. The caller puts that in the stats; losses that nobody asks for are counted by the core.
 */
uint64_t reader_sequence_losses(struct reader *reader, uint32_t sequence);
