#include "formats/perf/previews.h"

enum { PREFETCH_AHEAD = 8 };

/* Whether all that the sample says is in its preview and its callchain. */
static bool is_plain(const struct perf_reader *reader, const struct perf_sample *sample)
{
    return !sample->counters.size && !sample->raw.size && !sample->branches.size && !sample->registers.size &&
           !sample->address && !sample->physical_address && !sample->latency && !sample->stack_reference &&
           !perf_deferred_is_incomplete(reader, sample->chain);
}

static void preview_sample(struct perf_previews *previews, struct sample_preview *preview, const struct perf_turn *turn,
                           const struct perf_queue *queue)
{
    const struct perf_reader *reader = queue->reader;
    struct perf_record record = perf_record_at(turn->bytes, reader->big_endian);
    struct perf_sample sample;
    if (record.type != PERF_RECORD_SAMPLE || !perf_sample_parse(&sample, turn->event, &record, reader->dialect))
        return;
    preview->origin = sample.origin;
    preview->period = sample.period;
    preview->cpu_mode = sample.cpu_mode;
    preview->is_plain = is_plain(reader, &sample);
    if (perf_queue_wants(queue, turn->time))
        perf_preview_stack(reader, &sample, &preview->stack, &previews->guesses);
}

void perf_previews_make(struct perf_previews *previews, const struct perf_turns *turns, const struct perf_queue *queue)
{
    previews->count = 0;
    VEC_EXTEND_TO(previews, turns->size ? turns->count : 0);
    arena_reset(&previews->guesses);
    for (size_t i = 0; i < previews->count; i++) {
        perf_turn_prefetch(&turns->items[MIN(i + PREFETCH_AHEAD, turns->count - 1)]);
        if (turns->items[i].event)
            preview_sample(previews, &previews->items[i], &turns->items[i], queue);
    }
}

void perf_previews_free(struct perf_previews *previews)
{
    VEC_FREE(previews);
    arena_free(&previews->guesses);
}
