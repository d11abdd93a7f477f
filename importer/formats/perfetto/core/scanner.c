/*
 * A worker reads the stream a few blocks ahead of the read stage, and does for each packet all that needs no state: it
 * finds the packet's end, inflates it, opens its envelope and has its module prepare the payload.
 */
#include "formats/perfetto/core/core.h"

#include "base/pool.h"

#include <stdatomic.h>

/* A block is handed on once it has this many bytes of records, which stay in the processor's cache. */
#define BLOCK_SIZE (256 * KIB)

/* Larger packets are left to framing.c, or unprepared, so that a block's size has a bound. */
#define LARGEST_SCANNED MIB
#define LARGEST_PREPARED (256 * KIB)

enum { BLOCK_COUNT = 4, HEADER_MAX_SIZE = 11, INFLATED_SHARE = 8 };

/* A record in a block is this, and then `size` bytes, padded to a multiple of its alignment. */
struct scanned {
    struct label label;
    uint32_t size;
    bool is_opened; /* The bytes are only the payload. Otherwise they are the whole packet, for packets_read. */
    bool is_prepared;
};

struct block {
    struct scanner *scanner;
    struct buffer records;
    bool is_last;
};

struct scanner {
    struct reader *reader;
    struct worker *worker;
    struct block blocks[BLOCK_COUNT];
    atomic_bool is_abandoned; /* The import has failed, so a slow pipe is not to be waited for again. */

    /* The worker's, while it has a task. */
    _Alignas(CACHE_LINE) struct stream *stream;
    const struct route *routes;
    size_t most_inflated; /* 0 once it inflates nothing, as inside a compressed packet. */
    struct buffer inflated;
    bool has_stopped;
    struct error *error;
};

struct scanner *scanner_create(struct reader *reader, struct stream *stream)
{
    struct scanner *scanner = xcalloc_aligned(sizeof *scanner);
    scanner->reader = reader;
    scanner->worker = worker_create(reader->model->workspace->pool, BLOCK_COUNT);
    scanner->stream = stream;
    scanner->routes = reader->routes;
    scanner->most_inflated = reader->is_inflating ? 0 : reader->memory / INFLATED_SHARE;
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        scanner->blocks[i].scanner = scanner;
    return scanner;
}

void scanner_destroy(struct scanner *scanner)
{
    worker_destroy(scanner->worker);
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        buffer_free(&scanner->blocks[i].records);
    buffer_free(&scanner->inflated);
    error_free(scanner->error);
    free(scanner);
}

static size_t padded(size_t size)
{
    return (size + _Alignof(struct scanned) - 1) & -_Alignof(struct scanned);
}

static void add_record(const struct scanner *scanner, struct buffer *records, const struct envelope *envelope,
                       struct str packet)
{
    const struct label *label = &envelope->label;
    payload_preparer *prepare =
        label->payload_field < PAYLOAD_LIMIT ? scanner->routes[label->payload_field].prepare : NULL;
    bool is_opened = !envelope->interned_data.data && !envelope->defaults.data && !label->has_machine &&
                     payload_codec(label->payload_field) == CODEC_NONE;
    bool is_prepared = is_opened && prepare && packet.size <= LARGEST_PREPARED;
    size_t start = records->size;
    buffer_extend(records, sizeof(struct scanned));
    if (is_prepared)
        prepare(envelope->payload, records);
    else
        buffer_append(records, is_opened ? envelope->payload : packet);
    size_t size = records->size - start - sizeof(struct scanned);
    buffer_extend(records, padded(size) - size);
    *(struct scanned *)(records->data + start) = (struct scanned){*label, (uint32_t)size, is_opened, is_prepared};
}

/* Adds the packets inside a compressed one. If they are too many, or not all sound, it adds none and returns false. */
static bool add_inflated(struct scanner *scanner, struct buffer *records, enum codec codec, struct str bytes)
{
    scanner->inflated.size = 0;
    struct error *error = decompress_all(codec, bytes, scanner->most_inflated, &scanner->inflated);
    bool is_sound = !error;
    error_free(error);
    size_t start = records->size;
    for (struct cursor cursor = wire_over(buffer_str(&scanner->inflated)); is_sound && cursor_left(&cursor);) {
        bool has_tag = cursor_u8(&cursor) == PACKET_TAG;
        struct str packet = cursor_bytes(&cursor, cursor_varint(&cursor));
        struct envelope envelope;
        is_sound = has_tag && !cursor.failed && envelope_open(&envelope, packet) &&
                   payload_codec(envelope.label.payload_field) == CODEC_NONE &&
                   records->size - start <= scanner->most_inflated;
        if (is_sound)
            add_record(scanner, records, &envelope, packet);
    }
    if (!is_sound) {
        records->size = start;
        scanner->most_inflated = 0; /* The next are likely the same, and would each be inflated twice. */
    }
    return is_sound;
}

static bool add_packet(struct scanner *scanner, struct buffer *records, struct str packet)
{
    struct envelope envelope;
    if (!envelope_open(&envelope, packet))
        return false;
    enum codec codec = payload_codec(envelope.label.payload_field);
    if (LIKELY(codec == CODEC_NONE) || !scanner->most_inflated ||
        !add_inflated(scanner, records, codec, envelope.payload))
        add_record(scanner, records, &envelope, packet);
    return true;
}

/* Shows at least the next packet and the byte after it, if that is possible. */
static struct error *peek_packet(struct stream *stream, struct str *bytes)
{
    TRY(stream_peek(stream, HEADER_MAX_SIZE, bytes));
    struct cursor cursor = wire_over(*bytes);
    bool has_tag = cursor_u8(&cursor) == PACKET_TAG;
    uint64_t size = cursor_varint(&cursor);
    return has_tag && size <= LARGEST_SCANNED ? stream_peek(stream, cursor_offset(&cursor) + size + 1, bytes) : NULL;
}

/* Returns how many bytes it has taken. */
static size_t scan(struct scanner *scanner, struct buffer *records, struct str bytes)
{
    struct cursor cursor = wire_over(bytes);
    size_t taken = 0;
    for (bool has_tag = cursor_u8(&cursor) == PACKET_TAG; has_tag && records->size < BLOCK_SIZE;) {
        struct str packet = cursor_bytes(&cursor, cursor_varint(&cursor));
        if (cursor_u8(&cursor) != PACKET_TAG || packet.size > LARGEST_SCANNED || !add_packet(scanner, records, packet))
            break;
        taken = cursor_offset(&cursor) - 1;
    }
    return taken;
}

static void fill_block(void *argument)
{
    struct block *block = argument;
    struct scanner *scanner = block->scanner;
    struct buffer records = block->records; /* A copy, so that the two threads do not write to one cache line. */
    for (records.size = 0; !scanner->has_stopped && records.size < BLOCK_SIZE;) {
        struct str bytes;
        scanner->error = peek_packet(scanner->stream, &bytes);
        size_t taken = scanner->error ? 0 : scan(scanner, &records, bytes);
        stream_advance(scanner->stream, taken);
        scanner->has_stopped = !taken || scanner->is_abandoned;
    }
    block->records = records;
    block->is_last = scanner->has_stopped;
}

static void read_block(struct reader *reader, struct str records)
{
    for (const char *at = records.data, *end = at + records.size; at < end;) {
        prefetch_to_read(at);
        prefetch_to_read(at + CACHE_LINE);
        const struct scanned *scanned = (const struct scanned *)at;
        struct str bytes = str_of(scanned + 1, scanned->size);
        if (scanned->is_opened)
            packets_read_opened(reader, &scanned->label, bytes, scanned->is_prepared);
        else
            packets_read(reader, bytes);
        at = bytes.data + padded(bytes.size);
    }
}

struct error *scanner_read(struct scanner *scanner)
{
    struct reader *reader = scanner->reader;
    scanner->has_stopped = false;
    /* A small or badly damaged trace stops within one block, which is not worth waking a thread for. */
    fill_block(scanner->blocks);
    for (size_t i = 1; i < BLOCK_COUNT && !scanner->blocks->is_last; i++)
        worker_give(scanner->worker, fill_block, &scanner->blocks[i]);
    struct error *error = NULL;
    for (size_t turn = 0;; turn++) {
        struct block *block = &scanner->blocks[turn % BLOCK_COUNT];
        read_block(reader, buffer_str(&block->records));
        if (block->is_last || (error = reader_check(reader)))
            break;
        reader->input->tick(reader->input->importer);
        worker_give(scanner->worker, fill_block, block);
        worker_wait_until(scanner->worker, BLOCK_COUNT - 1);
    }
    scanner->is_abandoned = error != NULL;
    worker_wait(scanner->worker);
    error = error_first(error, scanner->error);
    scanner->error = NULL;
    return error;
}
