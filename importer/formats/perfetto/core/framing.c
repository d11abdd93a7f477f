/*
 * A trace is a run of length-delimited fields numbered 1, with no header. A damaged packet is skipped by its length.
 * Where the lengths themselves are damaged, reading goes on from the next place that looks like several packets.
 */
#include "formats/perfetto/core/core.h"

#include "model/stats.h"

/* Writers leave four bytes for a length. */
#define PACKET_MAX_SIZE (256 * MIB - 1)

/* How far ahead a search for the framing looks, and so the largest packet that it can start from. */
#define SEARCH_WINDOW MIB

enum {
    HEADER_MAX_SIZE = 20,  /* A tag and a length. */
    PLAUSIBLE_FIELDS = 16, /* No packet has more. */
    PLAUSIBLE_RUN = 3,     /* This many plausible packets in a row are taken for real ones. */
    SNIFFED_PACKETS = 8,
};

static const struct stat_kind stat_damaged_bytes = {
    .name = "damaged_bytes",
    .severity = STAT_DATA_LOSS,
    .description = "bytes skipped because they are not packets",
};

static const struct stat_kind stat_other_fields = {
    .name = "unread_trace_fields",
    .severity = STAT_DATA_LOSS,
    .description = "fields between the packets that are not packets themselves",
};

static bool is_stamp(const struct wire_field *field)
{
    return field->type == WIRE_VARINT && (field->number == PACKET_TIMESTAMP || field->number == PACKET_SEQUENCE_ID);
}

/* Whether a packet is well formed, and has a time or a sequence: which few messages inside one do. */
static bool is_plausible(struct str packet)
{
    bool has_stamp = false;
    size_t count = 0;
    struct cursor cursor = wire_over(packet);
    WIRE_FOR_EACH (field, &cursor) {
        if (++count > PLAUSIBLE_FIELDS)
            return false;
        has_stamp |= is_stamp(&field);
    }
    return has_stamp && !cursor.failed;
}

static bool starts_packets(struct str bytes)
{
    struct cursor cursor = wire_over(bytes);
    for (int i = 0; i < PLAUSIBLE_RUN && cursor_left(&cursor); i++) {
        if (cursor_u8(&cursor) != PACKET_TAG)
            return false;
        struct str packet = cursor_bytes(&cursor, cursor_varint(&cursor));
        if (cursor.failed)
            return i > 0;
        if (!is_plausible(packet))
            return false;
    }
    return true;
}

/* The size of the whole and plausible packet that starts here, with its header; else 0. */
static size_t plausible_size(struct str bytes)
{
    struct cursor cursor = wire_over(bytes);
    if (cursor_u8(&cursor) != PACKET_TAG)
        return 0;
    struct str packet = cursor_bytes(&cursor, cursor_varint(&cursor));
    return !cursor.failed && is_plausible(packet) ? cursor_offset(&cursor) : 0;
}

/*
 * Where a trace was cut and another appended, the length of the cut packet takes in the other's start. So this looks in
 * the first `size` bytes for a run of packets that crosses their end, and returns where it starts; else 0.
 */
static size_t find_appended(struct str bytes, size_t size)
{
    for (size_t start = 1, at; start < size; start = at + 1) {
        at = start;
        for (size_t step; at < size && (step = plausible_size(str_drop(bytes, at)));)
            at += step;
        if (at > size && starts_packets(str_drop(bytes, at)))
            return start;
    }
    return 0;
}

/* Passes at least a byte, and stops where packets start again or at the end, which `*found` tells apart. */
static struct error *find_framing(struct stream *stream, bool *found)
{
    stream_advance(stream, 1);
    for (*found = false; !*found;) {
        struct str bytes;
        TRY(stream_peek(stream, 2 * SEARCH_WINDOW, &bytes));
        if (!bytes.size)
            break;
        size_t at = 0, end = bytes.size < 2 * SEARCH_WINDOW ? bytes.size : bytes.size - SEARCH_WINDOW;
        while (at < end && !(*found = bytes.data[at] == PACKET_TAG && starts_packets(str_drop(bytes, at))))
            at++;
        stream_advance(stream, at);
    }
    return NULL;
}

/* `is_cut` says that the field here runs past the end, which is either a cut or a damaged length. */
static struct error *recover(struct reader *reader, struct stream *stream, bool is_cut)
{
    uint64_t start = stream_offset(stream);
    bool found;
    TRY(find_framing(stream, &found));
    if (is_cut && !found)
        stats_count(reader->model->stats, &stat_truncated);
    else
        stats_add(reader->model->stats, &stat_damaged_bytes, (int64_t)(stream_offset(stream) - start));
    return NULL;
}

/* The size of the field that starts here, or 0 if it cannot be one. It may be more than there is. */
static size_t field_size(struct str bytes)
{
    struct cursor cursor = wire_over(bytes);
    uint64_t tag = cursor_varint(&cursor);
    if ((tag & 7) == WIRE_BYTES && tag >> 3) {
        uint64_t size = cursor_varint(&cursor);
        if (cursor.failed)
            return bytes.size < HEADER_MAX_SIZE ? bytes.size + 1 : 0;
        return size <= (tag == PACKET_TAG ? PACKET_MAX_SIZE : SEARCH_WINDOW) ? cursor_offset(&cursor) + size : 0;
    }
    struct wire_field field;
    cursor = wire_over(bytes);
    return wire_next(&cursor, &field) ? cursor_offset(&cursor) : 0;
}

/* Whether a packet or the end comes here, or after a few other fields: a sign that the length before was right. */
static bool leads_to_packet(struct str bytes)
{
    struct cursor cursor = wire_over(bytes);
    struct wire_field field;
    for (int i = 0; cursor_left(&cursor) && *cursor.at != PACKET_TAG; i++)
        if (i == PLAUSIBLE_FIELDS || !wire_next(&cursor, &field))
            return false;
    return true;
}

/* Whether the field is a packet, and was sound enough to be read. */
static bool read_packet(struct reader *reader, struct str bytes)
{
    struct cursor cursor = wire_over(bytes);
    struct wire_field field;
    return bytes.data[0] == PACKET_TAG && wire_next(&cursor, &field) && packets_read(reader, field.bytes);
}

/* A field of `size` bytes that is no sound packet, or that no packet follows: its length may be wrong. */
static struct error *read_doubtful(struct reader *reader, struct stream *stream, size_t size)
{
    struct str bytes;
    TRY(stream_peek(stream, size + SEARCH_WINDOW, &bytes));
    size_t appended = find_appended(bytes, size);
    if (appended) {
        stats_add(reader->model->stats, &stat_damaged_bytes, (int64_t)appended);
    } else if (!read_packet(reader, bytes)) {
        if (!leads_to_packet(str_take(str_drop(bytes, size), SEARCH_WINDOW)))
            return recover(reader, stream, false);
        if (bytes.data[0] == PACKET_TAG)
            reader_count_damage(reader);
        else
            stats_count(reader->model->stats, &stat_other_fields);
    }
    stream_advance(stream, appended ? appended : size);
    return NULL;
}

/* Reads one field with care, wherever the stream's window ends. */
static struct error *read_field(struct reader *reader, struct stream *stream, bool *is_done)
{
    struct str bytes;
    TRY(stream_peek(stream, HEADER_MAX_SIZE, &bytes));
    if ((*is_done = !bytes.size))
        return NULL;
    size_t size = field_size(bytes);
    if (size)
        TRY(stream_peek(stream, size + 1, &bytes));
    if (!size || size > bytes.size)
        return recover(reader, stream, size && bytes.data[0] == PACKET_TAG);
    if ((size < bytes.size && bytes.data[size] != PACKET_TAG) || !read_packet(reader, bytes))
        return read_doubtful(reader, stream, size);
    stream_advance(stream, size);
    return NULL;
}

static struct error *read_fields(struct reader *reader, struct stream *stream, struct scanner *scanner)
{
    for (bool is_done = false; !is_done;) {
        TRY(scanner_read(scanner));
        TRY(read_field(reader, stream, &is_done));
        TRY(reader_check(reader));
    }
    return NULL;
}

struct error *framing_read(struct reader *reader, struct stream *stream)
{
    struct scanner *scanner = scanner_create(reader, stream);
    struct error *error = read_fields(reader, stream, scanner);
    scanner_destroy(scanner);
    return error;
}

struct inflation {
    struct decompressor *decompressor;
    struct str input;
    bool is_damaged;
};

/* Damage ends the stream, so that the packets before it are kept. */
static struct error *inflate_some(void *state, char *into, size_t size, size_t *got)
{
    struct inflation *inflation = state;
    for (*got = 0; !*got && !inflation->is_damaged;) {
        size_t left = inflation->input.size;
        struct error *error = decompressor_run(inflation->decompressor, &inflation->input, into, size, got);
        inflation->is_damaged = error;
        error_free(error);
        if (left == inflation->input.size)
            break;
    }
    return NULL;
}

void framing_read_compressed(struct reader *reader, enum codec codec, struct str bytes)
{
    if (reader->is_inflating) {
        reader_count_damage(reader);
        return;
    }
    struct inflation inflation = {
        .decompressor = decompressor_create(codec),
        .input = bytes,
    };
    struct stream *stream = stream_create((struct stream_source){.read = inflate_some, .state = &inflation, .fd = -1});
    reader->is_inflating = true;
    reader->error = error_first(reader->error, framing_read(reader, stream));
    reader->is_inflating = false;
    if (inflation.is_damaged || (bytes.size && !decompressor_is_at_end(inflation.decompressor)))
        reader_count_damage(reader);
    stream_destroy(stream);
    decompressor_destroy(inflation.decompressor);
}

/* Whether what there is of a packet is well formed. `*is_known` is set if it has a field that a packet would. */
static bool sniff_packet(struct str start, uint64_t size, bool *is_known)
{
    struct cursor cursor = wire_over(start);
    while (cursor_left(&cursor)) {
        uint64_t tag = cursor_varint(&cursor);
        struct wire_field field = {.number = (uint32_t)(tag >> 3), .type = (enum wire_type)(tag & 7)};
        uint64_t value = cursor_varint(&cursor);
        if (cursor.failed)
            return start.size < size;
        if (!field.number || (field.type != WIRE_VARINT && field.type != WIRE_BYTES))
            return false;
        if (field.type == WIRE_BYTES) {
            if (value > size - cursor_offset(&cursor))
                return false;
            cursor_skip(&cursor, value);
        }
        *is_known |= is_stamp(&field) || (field.type == WIRE_BYTES && payload_name(field.number));
    }
    return true;
}

bool framing_sniff(struct str head)
{
    struct cursor cursor = wire_over(head);
    int known = 0;
    for (int i = 0; i < SNIFFED_PACKETS && cursor_left(&cursor); i++) {
        bool is_packet = cursor_u8(&cursor) == PACKET_TAG, is_known = false;
        uint64_t size = cursor_varint(&cursor);
        struct str start = str_take(str_drop(head, cursor_offset(&cursor)), size);
        cursor_skip(&cursor, start.size);
        /* Text can pass for one packet, but hardly for two. */
        if (!is_packet || size > PACKET_MAX_SIZE || !sniff_packet(start, size, &is_known))
            return known >= 2;
        known += is_known;
    }
    return known > 0;
}
