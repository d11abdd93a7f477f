#include "formats/perf/batches.h"

#include "base/pool.h"

enum { BATCHES_FOR_EACH_HELPER = 4 };

/* An input may have one more batch for each so much of its memory, since many inputs may be open at once. */
#define MEMORY_FOR_EACH_BATCH (4 * MIB)

void perf_batches_init(struct perf_batches *batches, struct perf_queue *queue)
{
    const struct workspace *workspace = queue->reader->model->workspace;
    batches->queue = queue;
    size_t affordable = MIN(queue->reader->input->memory / MEMORY_FOR_EACH_BATCH, MAX_BATCHES - 1);
    batches->count = 1 + MIN((size_t)(workspace->jobs - 1) * BATCHES_FOR_EACH_HELPER, affordable);
    /* Reading a pipe can block for ever, and an import that fails would have to wait for the thread that did it. */
    batches->filler = worker_create(queue->parts.is_pipe ? NULL : workspace->pool, batches->count);
    for (size_t i = 0; i < batches->count; i++)
        batches->ring[i] = (struct perf_batch){.owner = batches, .previewer = worker_create(workspace->pool, 1)};
}

void perf_batches_free(struct perf_batches *batches)
{
    worker_destroy(batches->filler);
    for (struct perf_batch *batch = batches->ring; batch < batches->ring + batches->count; batch++) {
        worker_destroy(batch->previewer);
        error_free(batch->turns.error);
        VEC_FREE(&batch->turns);
        perf_previews_free(&batch->previews);
    }
}

static struct perf_batch *start_batch(struct perf_batches *batches)
{
    struct perf_batch *batch = &batches->ring[batches->started % batches->count];
    batch->number = batches->started++;
    return batch;
}

static void fill(struct perf_batch *batch)
{
    /* The batch that last had this place in the ring has been imported, and so have all before that. */
    size_t count = batch->owner->count;
    perf_queue_fill(batch->owner->queue, &batch->turns, batch->number, MAX(batch->number + 1, count) - count);
}

static void preview(void *argument)
{
    struct perf_batch *batch = argument;
    perf_previews_make(&batch->previews, &batch->turns, batch->owner->queue);
}

static void fill_and_pass_on(void *argument)
{
    struct perf_batch *batch = argument;
    fill(batch);
    if (batch->turns.count)
        worker_give(batch->previewer, preview, batch);
}

static struct perf_batch *take_ahead(struct perf_batches *batches)
{
    while (batches->started - batches->taken < batches->count)
        worker_give(batches->filler, fill_and_pass_on, start_batch(batches));
    struct perf_batch *batch = &batches->ring[batches->taken++ % batches->count];
    worker_wait_until(batches->filler, batches->started - batches->taken);
    worker_wait(batch->previewer);
    return batch;
}

static struct perf_batch *take_here(struct perf_batches *batches)
{
    struct perf_batch *batch = start_batch(batches);
    batches->taken = batches->started;
    fill(batch);
    preview(batch);
    return batch;
}

struct error *perf_batches_next(struct perf_batches *batches, struct perf_batch **batch)
{
    struct perf_queue *queue = batches->queue;
    struct perf_turns *last = *batch ? &(*batch)->turns : NULL;
    *batch = NULL;
    if (last && last->pause) {
        /* The batches that were started after it stay empty. */
        worker_wait(batches->filler);
        batches->is_filling_ahead = false;
        if (last->pause == PAUSE_FOR_GOOD) {
            struct error *error = last->error;
            last->error = NULL;
            return error;
        }
        TRY(perf_queue_resume(queue));
    }
    /*
     * The pool is used from the first full batch on, so a small recording costs no hand-overs. It also waits until it
     * is known which stacks are wanted, so that what is queued does not depend on how far ahead the pool was.
     */
    if (!batches->is_filling_ahead)
        batches->is_filling_ahead = perf_wanted_stacks(queue->reader, &queue->wanted) && last && !last->pause;
    *batch = batches->is_filling_ahead ? take_ahead(batches) : take_here(batches);
    return NULL;
}
