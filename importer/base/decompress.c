#include "base/decompress.h"

#include "base/cursor.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define GZIP_MAGIC STR("\x1f\x8b\x08")

/* Added to inflate's window bits, this accepts both a gzip and a zlib header. */
enum { ZLIB_EITHER_HEADER = 32 };

#define FIRST_OUTPUT_STEP (16 * KIB)
#define LARGEST_OUTPUT_STEP MIB

struct decompressor {
    enum codec codec;
    bool is_at_end;
    z_stream zlib;
    ZSTD_DCtx *zstd; /* It refuses a frame whose window is above 128 MiB, which bounds its memory. */
};

enum codec codec_of(struct str head)
{
    struct cursor cursor = cursor_over(head, false);
    uint32_t magic = cursor_u32(&cursor);
    /* pzstd starts a file with a skippable frame. */
    if (magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return CODEC_ZSTD;
    return str_starts_with(head, GZIP_MAGIC) ? CODEC_DEFLATE : CODEC_NONE;
}

struct decompressor *decompressor_create(enum codec codec)
{
    struct decompressor *decompressor = NEW(struct decompressor);
    decompressor->codec = codec;
    decompressor->is_at_end = true;
    if (codec == CODEC_ZSTD)
        decompressor->zstd = ZSTD_createDCtx();
    if (codec == CODEC_ZSTD && !decompressor->zstd)
        out_of_memory();
    if (codec == CODEC_DEFLATE && inflateInit2(&decompressor->zlib, MAX_WBITS + ZLIB_EITHER_HEADER) != Z_OK)
        out_of_memory();
    return decompressor;
}

void decompressor_destroy(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    if (decompressor->codec == CODEC_DEFLATE)
        inflateEnd(&decompressor->zlib);
    ZSTD_freeDCtx(decompressor->zstd);
    free(decompressor);
}

/* Each step advances `input` and `out->pos` as far as one call of its library goes. */
static struct error *step_deflate(struct decompressor *decompressor, struct str *input, ZSTD_outBuffer *out)
{
    /* Block devices and tar pad a file with zeroes, with which neither header can start. */
    while (decompressor->is_at_end && input->size && !*input->data)
        *input = str_drop(*input, 1);
    if (decompressor->is_at_end && !input->size)
        return NULL;
    z_stream *zlib = &decompressor->zlib;
    uInt offered = (uInt)MIN(input->size, UINT_MAX), room = (uInt)MIN(out->size - out->pos, UINT_MAX);
    zlib->next_in = (const Bytef *)input->data;
    zlib->avail_in = offered;
    zlib->next_out = (Bytef *)out->dst + out->pos;
    zlib->avail_out = room;
    int status = inflate(zlib, Z_NO_FLUSH);
    *input = str_drop(*input, offered - zlib->avail_in);
    out->pos += room - zlib->avail_out;
    decompressor->is_at_end = status == Z_STREAM_END;
    if (status == Z_MEM_ERROR)
        out_of_memory();
    if (status == Z_STREAM_END)
        inflateReset(zlib);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return error_new("damaged deflate data (%s)", zlib->msg ? zlib->msg : zError(status));
    return NULL;
}

static struct error *step_zstd(struct decompressor *decompressor, struct str *input, ZSTD_outBuffer *out)
{
    if (decompressor->is_at_end && !input->size)
        return NULL;
    ZSTD_inBuffer in = {input->data, input->size, 0};
    size_t status = ZSTD_decompressStream(decompressor->zstd, out, &in);
    *input = str_drop(*input, in.pos);
    decompressor->is_at_end = status == 0;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return NULL;
    case ZSTD_error_memory_allocation:
        out_of_memory();
    case ZSTD_error_frameParameter_windowTooLarge:
        return error_new("zstd data with a window above the limit of 128 MiB");
    default:
        return error_new("damaged zstd data (%s)", ZSTD_getErrorName(status));
    }
}

static struct error *step_copy(struct str *input, ZSTD_outBuffer *out)
{
    size_t size = MIN(input->size, out->size - out->pos);
    if (size)
        memcpy((char *)out->dst + out->pos, input->data, size);
    *input = str_drop(*input, size);
    out->pos += size;
    return NULL;
}

struct error *decompressor_run(struct decompressor *decompressor, struct str *input, char *into, size_t size,
                               size_t *got)
{
    ZSTD_outBuffer out = {into, size, 0};
    struct error *error;
    do {
        error = decompressor->codec == CODEC_ZSTD      ? step_zstd(decompressor, input, &out)
                : decompressor->codec == CODEC_DEFLATE ? step_deflate(decompressor, input, &out)
                                                       : step_copy(input, &out);
    } while (!error && input->size && out.pos < size);
    *got = out.pos;
    return error;
}

bool decompressor_is_at_end(const struct decompressor *decompressor)
{
    return decompressor->is_at_end;
}

static struct error *drain(struct decompressor *decompressor, struct str input, size_t limit, struct buffer *out)
{
    size_t total = 0, got;
    do {
        /* One byte more than the limit allows shows that it is passed. */
        size_t step = MIN(MAX(total, FIRST_OUTPUT_STEP), LARGEST_OUTPUT_STEP);
        step = MIN(step - 1, limit - total) + 1;
        struct error *error = decompressor_run(decompressor, &input, buffer_extend(out, step), step, &got);
        out->size -= step - got;
        total += got;
        if (total > limit) {
            out->size--;
            return error_first(error, error_new("compressed data expands past the limit of %zu bytes", limit));
        }
        TRY(error);
    } while (got || input.size);
    return decompressor->is_at_end ? NULL : error_new("compressed data is cut short");
}

struct error *decompress_all(enum codec codec, struct str input, size_t limit, struct buffer *out)
{
    struct decompressor *decompressor = decompressor_create(codec);
    struct error *error = drain(decompressor, input, limit, out);
    decompressor_destroy(decompressor);
    return error;
}
