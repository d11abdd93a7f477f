#include "base/stream.h"

#include <sys/stat.h>
#include <unistd.h>

/* Few system calls, yet small enough to be still in the cache when it is parsed. */
#define READ_SIZE (128 * KIB)

struct stream {
    struct stream_source source;
    struct str ahead; /* Read but not passed: a part of `window`, or of the caller's memory. */
    char *window;
    size_t capacity;
    uint64_t offset;
    bool ended; /* The source has no more. */
    int spool;  /* The copy that stream_as_file made, or -1. */
};

struct stream *stream_create(struct stream_source source)
{
    struct stream *stream = NEW(struct stream);
    *stream = (struct stream){.source = source, .ahead = STR(""), .spool = -1};
    return stream;
}

struct stream *stream_over(struct str bytes)
{
    struct stream *stream = stream_create((struct stream_source){.fd = -1});
    if (bytes.size)
        stream->ahead = bytes;
    stream->ended = true;
    return stream;
}

void stream_destroy(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->source.close)
        stream->source.close(stream->source.state);
    if (stream->spool >= 0)
        close(stream->spool);
    free(stream->window);
    free(stream);
}

/* Leaves room after the bytes ahead. They move only when at least as many were passed, so moving costs linear time. */
static size_t make_room(struct stream *stream)
{
    size_t kept = stream->ahead.size;
    size_t passed = stream->window ? (size_t)(stream->ahead.data - stream->window) : 0;
    if (passed && passed >= kept) {
        memmove(stream->window, stream->ahead.data, kept);
        passed = 0;
    }
    if (stream->capacity - passed - kept < READ_SIZE / 2)
        stream->window = vec_grow(stream->window, &stream->capacity, passed + kept + READ_SIZE, 1);
    stream->ahead.data = stream->window + passed;
    return passed + kept;
}

static struct error *fill(struct stream *stream, size_t wanted)
{
    while (stream->ahead.size < wanted && !stream->ended) {
        size_t end = make_room(stream), got = 0;
        size_t size = MIN(stream->capacity - end, MAX(READ_SIZE, wanted - stream->ahead.size));
        TRY(stream->source.read(stream->source.state, stream->window + end, size, &got));
        stream->ahead.size += got;
        stream->ended = !got;
    }
    return NULL;
}

struct error *stream_peek(struct stream *stream, size_t wanted, struct str *bytes)
{
    struct error *error = UNLIKELY(stream->ahead.size < wanted) ? fill(stream, wanted) : NULL;
    *bytes = stream->ahead;
    return error;
}

void stream_advance(struct stream *stream, size_t size)
{
    stream->ahead.data += size;
    stream->ahead.size -= size;
    stream->offset += size;
}

struct error *stream_skip(struct stream *stream, uint64_t size)
{
    while (size) {
        TRY(fill(stream, 1));
        size_t step = MIN(size, stream->ahead.size);
        if (!step)
            break;
        stream_advance(stream, step);
        size -= step;
    }
    return NULL;
}

uint64_t stream_offset(const struct stream *stream)
{
    return stream->offset;
}

static struct error *spool(struct stream *stream, const struct workspace *workspace)
{
    TRY(workspace_temporary_file(workspace, &stream->spool));
    for (;;) {
        TRY(fill(stream, 1));
        if (!stream->ahead.size)
            return NULL;
        TRY(error_wrap(file_write_at(stream->spool, stream->ahead.data, stream->ahead.size, stream->offset),
                       "cannot copy it to a temporary file in %s", workspace->folder));
        stream_advance(stream, stream->ahead.size);
    }
}

struct error *stream_as_file(struct stream *stream, const struct workspace *workspace, int *fd, uint64_t *size)
{
    if (stream->source.fd < 0 && stream->spool < 0)
        TRY(spool(stream, workspace));
    *fd = stream->source.fd < 0 ? stream->spool : stream->source.fd;
    struct stat status;
    if (fstat(*fd, &status) != 0)
        return error_from_errno("cannot find its size");
    *size = (uint64_t)status.st_size;
    return NULL;
}
