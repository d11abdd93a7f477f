#include "formats/perfetto/ftrace/ftrace.h"

#include "formats/format.h"
#include "formats/perfetto/ftrace/binder.h"
#include "formats/perfetto/ftrace/buffer_stats.h"
#include "formats/perfetto/ftrace/bundles.h"
#include "formats/perfetto/ftrace/event.h"
#include "formats/perfetto/translations.h"
#include "model/metadata.h"

static void *create(struct reader *reader)
{
    struct ftrace *ftrace = NEW(struct ftrace);
    ftrace->reader = reader;
    ftrace->model = reader_model(reader);
    ftrace->recording = reader_module(reader, &recording_module);
    ftrace->translations = reader_module(reader, &translations_module);
    ftrace->stores_raw = !reader_input(reader)->options->no_ftrace_raw;
    ftrace->start_ts = ftrace->complete_ts = ftrace->last_clock_reading = ftrace->suspend_cookie = NONE;
    ftrace->binder = binder_create();
    return ftrace;
}

static void end_reading(void *module)
{
    struct ftrace *ftrace = module;
    if (!ftrace->keeps_earlier_events)
        ftrace->start_ts = ftrace->recording->start_ts;
    if (ftrace->complete_ts != NONE)
        metadata_set_int(ftrace->model->metadata, STR("ftrace_latest_data_start_ns"), ftrace->complete_ts);
}

static void destroy(void *module)
{
    struct ftrace *ftrace = module;
    binder_destroy(ftrace->binder);
    VEC_FREE(&ftrace->cpus);
    map_free(&ftrace->described_kinds);
    VEC_FREE(&ftrace->described);
    arena_free(&ftrace->arena);
    interner_free(&ftrace->stats_seen);
    VEC_FREE(&ftrace->stats_at_start);
    VEC_FREE(&ftrace->args);
    buffer_free(&ftrace->text);
    map_free(&ftrace->address_space_owners);
    map_free(&ftrace->syscall_names);
    map_free(&ftrace->writing_threads);
    map_free(&ftrace->async_begin_counts);
    map_free(&ftrace->async_begin_times);
    free(ftrace);
}

const struct module ftrace_module = {
    .create = create,
    .end_reading = end_reading,
    .destroy = destroy,
    .handlers =
        (const struct payload_handler[]){
            {PAYLOAD_FTRACE_EVENTS, .on_read = bundles_read},
            {PAYLOAD_FTRACE_STATS, .on_read = buffer_stats_read},
            {0},
        },
};
