#include "model/model.h"

#include "model/address_spaces.h"
#include "model/counters.h"
#include "model/cpus.h"
#include "model/flows.h"
#include "model/gpus.h"
#include "model/java_heap/names.h"
#include "model/jit.h"
#include "model/lanes.h"
#include "model/machines.h"
#include "model/mappings.h"
#include "model/metadata.h"
#include "model/samples.h"
#include "model/sched.h"
#include "model/slice_details.h"
#include "model/stacks.h"
#include "model/stats.h"
#include "model/summaries.h"
#include "model/threads.h"

static const struct stat_kind stat_window_missed = {"window_after_end", STAT_DATA_LOSS,
                                                    "the trace ends before --from, so no event was imported", false};

struct model *model_create(struct store *store, const struct workspace *workspace, struct window window)
{
    struct model *model = NEW(struct model);
    *model = (struct model){.store = store, .workspace = workspace, .trace_file = NONE};
    timeline_init(&model->timeline, window);
    model->strings = strings_create(model);
    model->stats = stats_create(model);
    model->metadata = metadata_create(model);
    model->args = args_create(model);
    model->machines = machines_create(model);
    model->cpus = cpus_create(model);
    model->gpus = gpus_create(model);
    model->threads = threads_create(model);
    model->tracks = tracks_create(model);
    model->lanes = lanes_create(model);
    model->slices = slices_create(model);
    model->slice_details = slice_details_create(model);
    model->flows = flows_create(model);
    model->counters = counters_create(model);
    model->sched = sched_create(model);
    model->mappings = mappings_create(model);
    model->address_spaces = address_spaces_create(model);
    model->stacks = stacks_create(model);
    model->jit = jit_create(model);
    model->java_names = java_names_create(model);
    model->samples = samples_create(model);
    model->summaries = summaries_create(model);
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    summaries_destroy(model->summaries);
    samples_destroy(model->samples);
    java_names_destroy(model->java_names);
    jit_destroy(model->jit);
    stacks_destroy(model->stacks);
    address_spaces_destroy(model->address_spaces);
    mappings_destroy(model->mappings);
    sched_destroy(model->sched);
    counters_destroy(model->counters);
    flows_destroy(model->flows);
    slice_details_destroy(model->slice_details);
    slices_destroy(model->slices);
    lanes_destroy(model->lanes);
    tracks_destroy(model->tracks);
    threads_destroy(model->threads);
    gpus_destroy(model->gpus);
    cpus_destroy(model->cpus);
    machines_destroy(model->machines);
    args_destroy(model->args);
    metadata_destroy(model->metadata);
    stats_destroy(model->stats);
    strings_destroy(model->strings);
    timeline_free(&model->timeline);
    VEC_FREE(&model->trace_files);
    arena_free(&model->arena);
    free(model);
}

row_id model_add_trace_file(struct model *model, struct str name, const char *format, int64_t size)
{
    struct trace_file_row row = {arena_copy(&model->arena, name), arena_copy(&model->arena, str_from(format)), size};
    VEC_PUSH(&model->trace_files, row);
    return (row_id)model->trace_files.count - 1;
}

void model_set_trace_file_size(struct model *model, row_id trace_file, int64_t size)
{
    model->trace_files.items[trace_file].size = size;
}

static void write_bounds(struct model *model)
{
    const struct timeline *timeline = &model->timeline;
    if (timeline->phase == TIMELINE_BEFORE_WINDOW)
        stats_count(model->stats, &stat_window_missed);
    if (timeline->start_ts <= timeline->end_ts) {
        INSERT(model->store, trace_bounds, .start_ts = timeline->start_ts, .end_ts = timeline_end(timeline));
    } else {
        /* No event had a time. The bounds are NULL for a profile of untimed samples, and 0 for an empty trace. */
        int64_t bound = store_row_count(model->store, TABLE_SAMPLE) ? NONE : 0;
        INSERT(model->store, trace_bounds, .start_ts = bound, .end_ts = bound);
    }
}

struct error *model_end_events(struct model *model)
{
    slices_finish(model->slices);
    sched_finish(model->sched);
    TRY(counters_finish(model->counters));
    samples_finish(model->samples);
    summaries_close(model->summaries);
    static const size_t large_tables[] = {TABLE_COUNTER, TABLE_SLICE, TABLE_THREAD_STATE, TABLE_SCHED, TABLE_SAMPLE};
    for (size_t i = 0; i < COUNT_OF(large_tables); i++)
        store_close_table(model->store, large_tables[i]);
    /* Those tables' indexes are built meanwhile. */
    TRY(flows_finish(model->flows));
    store_close_table(model->store, TABLE_FLOW);
    return NULL;
}

struct error *model_finish(struct model *model)
{
    jit_finish(model->jit);
    java_names_finish(model->java_names);
    address_spaces_finish(model->address_spaces);
    stacks_finish(model->stacks);
    mappings_finish(model->mappings);
    tracks_finish(model->tracks);
    threads_finish(model->threads);
    gpus_finish(model->gpus);
    cpus_finish(model->cpus);
    machines_finish(model->machines);
    TRY(summaries_finish(model->summaries));
    write_bounds(model);
    INSERT(model->store, database_writer, .version = STR(TR2SQL_VERSION), .format_version = DATABASE_FORMAT_VERSION,
           .command = STR("import"));
    metadata_finish(model->metadata);
    stats_finish(model->stats);
    VEC_FOR_EACH (row, &model->trace_files)
        STORE_ROW(model->store, TABLE_TRACE_FILE, *row);
    return NULL;
}
