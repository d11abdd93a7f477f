#include "input/outcome.h"

#include "base/checked.h"
#include "model/stacks.h"
#include "model/threads.h"

const char *const import_stage_names[STAGE_COUNT] = {
    [STAGE_OPEN] = "open",       [STAGE_READ] = "read",           [STAGE_EVENTS] = "events",
    [STAGE_SYMBOLS] = "symbols", [STAGE_SUMMARIES] = "summaries", [STAGE_INDEXES] = "indexes",
};

static int by_falling_value(const void *left, const void *right)
{
    const struct stat_total *a = left, *b = right;
    return COMPARE(b->value, a->value) ?: strcmp(a->kind.name, b->kind.name);
}

static void collect_stats(struct outcome *outcome, const struct stats *stats)
{
    size_t count;
    const struct stat_total *totals = stats_totals(stats, &count);
    for (size_t i = 0; i < count; i++) {
        struct stat_total total = totals[i];
        if (total.value <= 0)
            continue;
        total.kind.name = arena_copy(&outcome->text, str_from(total.kind.name)).data;
        total.kind.description = arena_copy(&outcome->text, str_from(total.kind.description)).data;
        VEC_PUSH(&outcome->stats, total);
    }
    VEC_SORT(&outcome->stats, by_falling_value);
}

static int by_falling_unnamed_count(const void *left, const void *right)
{
    const struct mapped_file *a = left, *b = right;
    return COMPARE(b->unnamed_count, a->unnamed_count) ?: str_compare(a->name, b->name);
}

static void collect_unnamed_files(struct outcome *outcome, const struct mappings *mappings)
{
    for (size_t i = 0; i < mappings_file_count(mappings); i++) {
        const struct mapped_file *file = mappings_file(mappings, i);
        if (file->unnamed_count)
            VEC_PUSH(&outcome->unnamed_files, (struct mapped_file){.name = arena_copy(&outcome->text, file->name),
                                                                   .path = arena_copy(&outcome->text, file->path),
                                                                   .status = file->status,
                                                                   .unnamed_count = file->unnamed_count});
    }
    VEC_SORT(&outcome->unnamed_files, by_falling_unnamed_count);
}

void outcome_collect(struct outcome *outcome, const struct model *model)
{
    const struct timeline *timeline = &model->timeline;
    outcome->duration =
        timeline->start_ts > timeline->end_ts ? NONE : wrapping_sub(timeline->end_ts, timeline->start_ts);
    outcome->samples = store_row_count(model->store, TABLE_SAMPLE);
    outcome->slices = store_row_count(model->store, TABLE_SLICE);
    outcome->counters = store_row_count(model->store, TABLE_COUNTER);
    outcome->sched_slices = store_row_count(model->store, TABLE_SCHED);
    outcome->ftrace_events = store_row_count(model->store, TABLE_FTRACE_EVENT);
    outcome->logs = store_row_count(model->store, TABLE_ANDROID_LOGS);
    outcome->jit_functions = store_row_count(model->store, TABLE_JIT_CODE);
    outcome->threads = threads_thread_count(model->threads) - 1; /* The idle thread is always there. */
    outcome->frames = (int64_t)stacks_frame_count(model->stacks);
    collect_stats(outcome, model->stats);
    collect_unnamed_files(outcome, model->mappings);
}

void outcome_free(struct outcome *outcome)
{
    VEC_FREE(&outcome->formats);
    VEC_FREE(&outcome->stats);
    VEC_FREE(&outcome->unnamed_files);
    arena_free(&outcome->text);
}
