#include "base/spill.h"

#include <unistd.h>

#define WRITE_SIZE (128 * KIB)
#define SMALLEST_READ (2 * KIB)
#define LARGEST_READ (64 * KIB)

void spill_free(struct spill *spill)
{
    if (spill->has_file)
        close(spill->fd);
    VEC_FOR_EACH (run, &spill->runs)
        buffer_free(&run->window);
    VEC_FREE(&spill->runs);
    buffer_free(&spill->waiting);
    error_free(spill->error);
    *spill = (struct spill){.workspace = spill->workspace};
}

static void fail(struct spill *spill, struct error *error)
{
    spill->error = error_wrap(error, "temporary file in %s", spill->workspace->folder);
}

static void write_now(struct spill *spill, struct str bytes)
{
    if (!spill->has_file && !spill->error) {
        spill->error = workspace_temporary_file(spill->workspace, &spill->fd);
        spill->has_file = !spill->error;
    }
    if (!spill->error)
        fail(spill, file_write_at(spill->fd, bytes.data, bytes.size, spill->size));
    spill->size += bytes.size;
}

static void flush(struct spill *spill)
{
    write_now(spill, buffer_str(&spill->waiting));
    spill->waiting.size = 0;
}

void spill_write(struct spill *spill, const void *data, size_t size)
{
    if (UNLIKELY(spill->waiting.size + size >= WRITE_SIZE))
        flush(spill);
    if (UNLIKELY(size >= WRITE_SIZE))
        write_now(spill, str_of(data, size));
    else
        buffer_append(&spill->waiting, str_of(data, size));
}

void spill_end_run(struct spill *spill)
{
    flush(spill);
    struct spill_run run = {.offset = spill->runs.count ? VEC_LAST(&spill->runs).end : 0, .end = spill->size};
    VEC_PUSH(&spill->runs, run);
}

void spill_start_reading(struct spill *spill, size_t memory)
{
    size_t share = memory / MAX(spill->runs.count, 1);
    spill->read_size = MIN(MAX(share, SMALLEST_READ), LARGEST_READ);
    buffer_free(&spill->waiting);
}

bool spill_refill(struct spill *spill, struct spill_run *run, size_t size)
{
    size_t kept = run->window.size - run->at;
    size_t more = MIN(MAX(size, spill->read_size) - kept, run->end - run->offset);
    struct buffer window = {0};
    bool has_enough = !spill->error && kept + more >= size;
    if (has_enough) {
        /* A new window each time, so that one large record does not leave a large one behind. */
        window = (struct buffer){xmalloc(kept + more), kept + more, kept + more};
        if (kept)
            memcpy(window.data, run->window.data + run->at, kept);
        fail(spill, file_read_at(spill->fd, window.data + kept, more, run->offset));
        run->offset += more;
    }
    buffer_free(&run->window);
    run->window = window;
    run->at = spill->error ? window.size : 0;
    return has_enough && !spill->error;
}

bool spill_copy(struct spill *spill, struct spill_run *run, char *into, size_t size)
{
    size_t ready = run->window.size - run->at;
    if (LIKELY(size <= MAX(ready, spill->read_size))) {
        const char *bytes = spill_take(spill, run, size);
        return bytes && memcpy(into, bytes, size);
    }
    size_t rest = size - ready;
    if (spill->error || rest > run->end - run->offset)
        return false;
    memcpy(into, run->window.data + run->at, ready);
    run->at = run->window.size;
    fail(spill, file_read_at(spill->fd, into + ready, rest, run->offset));
    run->offset += rest;
    return !spill->error;
}

struct error *spill_check(const struct spill *spill)
{
    return spill->error ? error_new("%s", spill->error->message) : NULL;
}
