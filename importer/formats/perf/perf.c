/* The format: gives the model each record of each batch in turn. */
#include "formats/perf/perf.h"

#include "formats/perf/batches.h"
#include "formats/perf/records.h"
#include "formats/perf/warm_up.h"
#include "model/stats.h"
#include "symbols/jit_files.h"

static const struct stat_kind late_record = {"perf_records_out_of_order", STAT_NOTICE,
                                             "records that came after later ones had been imported", false};

struct import {
    struct perf_reader reader;
    struct perf_batch *batch; /* Being imported, or NULL. */
    size_t position;          /* Of its next turn. */
    bool has_ended;
    double progress;
    struct perf_queue queue;
    struct perf_batches batches;
};

static void apply_turn(struct import *import, const struct perf_turn *turn)
{
    struct perf_reader *reader = &import->reader;
    const struct perf_batch *batch = import->batch;
    const struct sample_preview *preview = batch->previews.count ? &batch->previews.items[import->position] : NULL;
    if (preview && import->position % WARM_UP_MAX == 0)
        perf_warm_up(reader, turn, preview, MIN(batch->turns.count - import->position, WARM_UP_MAX));
    if (UNLIKELY(turn->is_late))
        stats_count(reader->model->stats, &late_record);
    if (turn->is_passed_over) {
        perf_pass_over_sample(reader, (int32_t)(turn->task >> 32), (int32_t)turn->task);
    } else if (!preview || !preview->is_plain || !perf_on_plain_sample(reader, turn->event, turn->bytes, preview)) {
        struct perf_record record = perf_turns_record(&batch->turns, import->position, reader->big_endian);
        perf_apply_record(reader, turn->event, &record, preview ? &preview->stack : NULL);
    }
}

/* Returns false if it stops at a turn that is after `until`, whose time is then in `*next_ts`. */
static bool run_batch(struct import *import, int64_t until, int64_t *next_ts)
{
    for (const struct perf_turns *turns = &import->batch->turns; import->position < turns->count; import->position++) {
        const struct perf_turn *turn = &turns->items[import->position];
        if (turn->time != NONE && turn->time != INT64_MAX) {
            *next_ts = format_time(import->reader.input, turn->time);
            if (*next_ts > until)
                return false;
            import->reader.now = *next_ts;
        }
        apply_turn(import, turn);
    }
    import->progress = import->batch->turns.progress;
    return true;
}

static struct error *run_until(struct import *import, int64_t until, int64_t *next_ts)
{
    while (!import->has_ended) {
        if (import->batch && !run_batch(import, until, next_ts))
            return NULL;
        TRY(perf_batches_next(&import->batches, &import->batch));
        import->position = 0;
        import->has_ended = !import->batch;
    }
    perf_deferred_release_all(&import->reader);
    *next_ts = NONE;
    return NULL;
}

static struct error *perf_run(void *state, int64_t until, int64_t *next_ts)
{
    struct import *import = state;
    struct jit_files *jit_files = import->reader.input->jit_files;
    jit_files_set_clock(jit_files, (struct jit_clock){perf_jit_time, &import->reader});
    struct error *error = run_until(import, until, next_ts);
    jit_files_set_clock(jit_files, (struct jit_clock){0});
    return error;
}

static struct error *perf_open(const struct format_input *input, void **state)
{
    struct import *import = *state = xcalloc_aligned(sizeof *import);
    struct perf_reader *reader = &import->reader;
    reader->input = input;
    reader->model = input->model;
    reader->now = NONE;
    perf_tracepoints_init(reader);
    TRY(perf_queue_open(&import->queue, reader));
    perf_batches_init(&import->batches, &import->queue);
    perf_facts_start(reader);
    return NULL;
}

static struct error *perf_finish(void *state)
{
    struct import *import = state;
    perf_deferred_release_all(&import->reader);
    tracer_finish(import->reader.tracepoints.tracefs.tracer);
    perf_samples_finish(&import->reader);
    perf_facts_finish(&import->reader);
    return NULL;
}

static void perf_close(void *state)
{
    struct import *import = state;
    struct perf_reader *reader = &import->reader;
    perf_batches_free(&import->batches);
    perf_queue_close(&import->queue);
    perf_events_free(&reader->events);
    perf_facts_free(&reader->facts);
    perf_files_free(&reader->files);
    perf_tasks_free(&reader->tasks);
    perf_frames_free(&reader->frames);
    perf_callchains_free(&reader->callchains);
    perf_samples_free(&reader->samples);
    perf_deferred_free(&reader->deferred);
    perf_switches_free(&reader->switches);
    perf_tracepoints_free(&reader->tracepoints);
    hiperf_stacks_free(&reader->hiperf_stacks);
    free(import);
}

static double perf_progress(const void *state)
{
    const struct import *import = state;
    return import->progress;
}

static bool perf_sniff(struct str head)
{
    return perf_magic_of(head).is_perf;
}

const struct format perf_format = {
    .name = "perf",
    .sniff = perf_sniff,
    .open = perf_open,
    .run = perf_run,
    .finish = perf_finish,
    .close = perf_close,
    .progress = perf_progress,
};
