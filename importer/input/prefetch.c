#include "input/prefetch.h"

#include <pthread.h>

#define START_AFTER (2 * MIB)
#define BLOCK_SIZE (256 * KIB)
enum { BLOCK_COUNT = 8 };

struct block {
    size_t size; /* Less than BLOCK_SIZE in the last one. */
    struct error *error;
    char data[BLOCK_SIZE];
};

struct prefetch {
    struct stream *slow;
    const struct origin *origin;
    bool tried, running;
    pthread_t thread;
    struct block *blocks; /* A ring: those from `taken` up to `filled` are the consumer's, the others the thread's. */
    size_t position;      /* In the consumer's first block. */

    pthread_mutex_t lock; /* Guards what follows. */
    pthread_cond_t changed;
    uint64_t taken, filled;
    bool stopping;
};

static struct error *read_some(struct stream *stream, char *into, size_t size, size_t *got)
{
    struct str bytes;
    *got = 0;
    TRY(stream_peek(stream, 1, &bytes));
    *got = MIN(size, bytes.size);
    memcpy(into, bytes.data, *got);
    stream_advance(stream, *got);
    return NULL;
}

static void fill_block(struct stream *stream, struct block *block)
{
    size_t got;
    block->size = 0;
    do {
        block->error = read_some(stream, block->data + block->size, BLOCK_SIZE - block->size, &got);
        block->size += got;
    } while (got && block->size < BLOCK_SIZE);
}

static void *read_ahead(void *state)
{
    struct prefetch *prefetch = state;
    pthread_mutex_lock(&prefetch->lock);
    while (!prefetch->stopping) {
        if (prefetch->filled - prefetch->taken == BLOCK_COUNT) {
            pthread_cond_wait(&prefetch->changed, &prefetch->lock);
            continue;
        }
        struct block *block = &prefetch->blocks[prefetch->filled % BLOCK_COUNT];
        pthread_mutex_unlock(&prefetch->lock);
        fill_block(prefetch->slow, block);
        pthread_mutex_lock(&prefetch->lock);
        prefetch->filled++;
        prefetch->stopping |= block->size < BLOCK_SIZE;
        pthread_cond_signal(&prefetch->changed);
    }
    pthread_mutex_unlock(&prefetch->lock);
    return NULL;
}

/* The block to read from, once the one before has been given back. */
static struct block *current_block(struct prefetch *prefetch)
{
    pthread_mutex_lock(&prefetch->lock);
    if (prefetch->position == BLOCK_SIZE) {
        prefetch->position = 0;
        prefetch->taken++;
        pthread_cond_signal(&prefetch->changed);
    }
    while (prefetch->taken == prefetch->filled)
        pthread_cond_wait(&prefetch->changed, &prefetch->lock);
    struct block *block = &prefetch->blocks[prefetch->taken % BLOCK_COUNT];
    pthread_mutex_unlock(&prefetch->lock);
    return block;
}

static struct error *prefetch_read(void *state, char *into, size_t size, size_t *got)
{
    struct prefetch *prefetch = state;
    if (!prefetch->tried && stream_offset(prefetch->slow) >= START_AFTER) {
        prefetch->tried = true;
        prefetch->blocks = xcalloc(BLOCK_COUNT, sizeof *prefetch->blocks);
        prefetch->running = pthread_create(&prefetch->thread, NULL, read_ahead, prefetch) == 0;
    }
    if (!prefetch->running)
        return read_some(prefetch->slow, into, size, got);
    origin_tick(prefetch->origin);
    struct block *block = current_block(prefetch);
    *got = MIN(size, block->size - prefetch->position);
    memcpy(into, block->data + prefetch->position, *got);
    prefetch->position += *got;
    return !*got && block->error ? error_new("%s", block->error->message) : NULL;
}

static void prefetch_close(void *state)
{
    struct prefetch *prefetch = state;
    if (prefetch->running) {
        pthread_mutex_lock(&prefetch->lock);
        prefetch->stopping = true;
        pthread_cond_signal(&prefetch->changed);
        pthread_mutex_unlock(&prefetch->lock);
        pthread_join(prefetch->thread, NULL);
        for (size_t i = 0; i < BLOCK_COUNT; i++)
            error_free(prefetch->blocks[i].error);
    }
    pthread_cond_destroy(&prefetch->changed);
    pthread_mutex_destroy(&prefetch->lock);
    stream_destroy(prefetch->slow);
    free(prefetch->blocks);
    free(prefetch);
}

struct stream *prefetch_open(struct stream *slow, const struct origin *origin)
{
    struct prefetch *prefetch = NEW(struct prefetch);
    prefetch->slow = slow;
    prefetch->origin = origin;
    pthread_mutex_init(&prefetch->lock, NULL);
    pthread_cond_init(&prefetch->changed, NULL);
    return stream_create((struct stream_source){prefetch_read, prefetch_close, prefetch, -1});
}
