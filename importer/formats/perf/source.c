#include "formats/perf/source.h"

#include "base/decompress.h"

#include <errno.h>
#include <unistd.h>

#define UNPACK_STEP (256 * KIB)

/* Old simpleperf puts tracing data inside the record; perf's record is at most this long, and the data follows it. */
enum { TRACING_DATA_MAX_BARE_SIZE = 16 };

static bool is_possible_size(size_t size)
{
    return size >= RECORD_HEADER_SIZE && size <= PERF_MAX_PART;
}

static void pass_taken(struct perf_source *source)
{
    stream_advance(source->stream, source->taken);
    source->taken = 0;
    source->window = STR_NULL;
}

/* Makes the window at least `size` long, or ends the source. */
static struct error *widen(struct perf_source *source, size_t size)
{
    if (LIKELY(source->window.size >= size))
        return NULL;
    pass_taken(source);
    TRY(stream_peek(source->stream, size, &source->window));
    if (source->window.size < size) {
        bool has_leftover = source->window.size || source->unpacked_taken < source->unpacked.size;
        source->state = has_leftover ? SOURCE_CUT_SHORT : SOURCE_ENDED;
    }
    return NULL;
}

/* Points `record` at the next `size` bytes without taking them. */
static struct error *look(struct perf_source *source, size_t size, struct perf_record *record)
{
    if (is_possible_size(size))
        TRY(widen(source, size));
    else
        source->state = SOURCE_DAMAGED;
    *record = perf_record_at(source->window, source->big_endian);
    return NULL;
}

static struct error *skip_aux_data(struct perf_source *source, struct perf_record *record)
{
    uint64_t size = cursor_u64(&record->body);
    pass_taken(source);
    uint64_t start = stream_offset(source->stream);
    TRY(stream_skip(source->stream, size));
    uint64_t skipped = stream_offset(source->stream) - start;
    source->aux_bytes += skipped;
    if (skipped < size)
        source->state = SOURCE_CUT_SHORT;
    *record = (struct perf_record){.type = RECORD_AUXTRACE};
    return NULL;
}

static struct error *next_plain(struct perf_source *source, struct perf_record *record)
{
    TRY(widen(source, RECORD_HEADER_SIZE));
    if (source->state != SOURCE_OPEN)
        return NULL;
    struct cursor header = cursor_over(source->window, source->big_endian);
    struct str magic = cursor_bytes(&header, RECORD_HEADER_SIZE);
    if (UNLIKELY(str_equal(magic, STR("PERFILE2")) || str_equal(magic, STR("2ELIFREP")))) {
        source->state = SOURCE_JOINED;
        return NULL;
    }
    size_t size = perf_claimed_size(source->window, source->big_endian);
    TRY(look(source, size, record));
    if (UNLIKELY(record->type == RECORD_TRACING_DATA && source->state == SOURCE_OPEN)) {
        size_t data_size = cursor_u32(&record->body);
        if (size <= TRACING_DATA_MAX_BARE_SIZE) {
            TRY(look(source, size + data_size, record));
            record->body = cursor_over(str_take(str_drop(source->window, size), data_size), source->big_endian);
            size += data_size;
        }
    }
    if (source->state != SOURCE_OPEN)
        return NULL;
    source->window = str_drop(source->window, size);
    source->taken += size;
    return record->type == RECORD_AUXTRACE ? skip_aux_data(source, record) : NULL;
}

static void start_unpacking(struct perf_source *source, struct perf_record *record)
{
    if (!source->decompressor)
        source->decompressor = decompressor_create(CODEC_ZSTD);
    uint64_t size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&record->body) : cursor_left(&record->body);
    source->packed = cursor_bytes(&record->body, size);
    source->is_unpacking = true;
    if (record->body.failed)
        source->state = SOURCE_DAMAGED;
}

static void unpack_more(struct perf_source *source)
{
    struct buffer *unpacked = &source->unpacked;
    if (source->unpacked_taken) {
        unpacked->size -= source->unpacked_taken;
        memmove(unpacked->data, unpacked->data + source->unpacked_taken, unpacked->size);
        source->unpacked_taken = 0;
    }
    size_t got;
    char *room = buffer_extend(unpacked, UNPACK_STEP);
    struct error *error = decompressor_run(source->decompressor, &source->packed, room, UNPACK_STEP, &got);
    unpacked->size -= UNPACK_STEP - got;
    if (error)
        source->state = SOURCE_DAMAGED;
    error_free(error);
    source->is_unpacking = got || source->packed.size;
}

/* Returns false when the next compressed record is needed. */
static bool next_unpacked(struct perf_source *source, struct perf_record *record)
{
    while (source->is_unpacking && source->state == SOURCE_OPEN) {
        struct str ready = str_drop(buffer_str(&source->unpacked), source->unpacked_taken);
        size_t size = perf_claimed_size(ready, source->big_endian);
        if (!is_possible_size(size)) {
            source->state = SOURCE_DAMAGED;
        } else if (size > ready.size) {
            unpack_more(source);
        } else {
            *record = perf_record_at(ready, source->big_endian);
            source->unpacked_taken += size;
            return true;
        }
    }
    return false;
}

static void add_piece(struct perf_source *source, struct perf_record *record)
{
    if (source->pieces.size > PERF_MAX_PART)
        source->state = SOURCE_DAMAGED;
    else
        buffer_append(&source->pieces, cursor_rest(&record->body));
}

static struct error *next_of_any_kind(struct perf_source *source, struct perf_record *record)
{
    while (source->state == SOURCE_OPEN) {
        bool was_packed = next_unpacked(source, record);
        if (!was_packed && source->state == SOURCE_OPEN)
            TRY(next_plain(source, record));
        if (source->state != SOURCE_OPEN)
            break;
        if (!was_packed && (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)) {
            start_unpacking(source, record);
        } else if (record->type == RECORD_SPLIT) {
            add_piece(source, record);
        } else {
            if (record->type == RECORD_SPLIT_END) {
                *record = perf_record_at(buffer_str(&source->pieces), source->big_endian);
                source->pieces.size = 0;
            }
            break;
        }
    }
    return NULL;
}

struct error *perf_source_next(struct perf_source *source, struct perf_record *record)
{
    /* Nearly every record is the kernel's, and lies whole in the window. */
    *record = perf_record_at(source->window, source->big_endian);
    if (UNLIKELY(record->body.failed || record->type >= RECORD_FIRST_OF_TOOL || source->is_unpacking ||
                 source->state != SOURCE_OPEN))
        return next_of_any_kind(source, record);
    source->window = str_drop(source->window, record->bytes.size);
    source->taken += record->bytes.size;
    return NULL;
}

void perf_source_free(struct perf_source *source)
{
    if (source->decompressor)
        decompressor_destroy(source->decompressor);
    buffer_free(&source->unpacked);
    buffer_free(&source->pieces);
    *source = (struct perf_source){0};
}

struct file_part {
    int fd;
    uint64_t offset, left;
};

static struct error *read_file_part(void *state, char *into, size_t size, size_t *got)
{
    struct file_part *part = state;
    ssize_t count = TEMP_FAILURE_RETRY(pread(part->fd, into, MIN(size, part->left), (off_t)part->offset));
    if (count < 0)
        return error_from_errno("cannot read");
    *got = (size_t)count;
    part->offset += *got;
    part->left -= *got;
    return NULL;
}

struct stream *perf_stream_over_file(int fd, uint64_t offset, uint64_t size)
{
    struct file_part *part = NEW(struct file_part);
    *part = (struct file_part){fd, offset, size};
    return stream_create((struct stream_source){read_file_part, free, part, -1});
}
