#include "formats/perfetto/ftrace/ftrace.h"

#include "formats/format.h"
#include "formats/perfetto/ftrace/buffer_stats.h"
#include "formats/perfetto/ftrace/bundles.h"
#include "formats/perfetto/ftrace/records.h"
#include "formats/perfetto/ftrace/unbundle.h"
#include "formats/perfetto/ftrace/work_periods.h"
#include "formats/perfetto/translations.h"
#include "model/metadata.h"

static void *create(struct reader *reader)
{
    struct ftrace *ftrace = NEW(struct ftrace);
    ftrace->reader = reader;
    ftrace->model = reader_model(reader);
    ftrace->recording = reader_module(reader, &recording_module);
    const struct translations *translations = reader_module(reader, &translations_module);
    ftrace->tracer = tracer_create(ftrace->model, &(struct tracer_source){
                                                      .facts = &ftrace->recording->kernel,
                                                      .slice_names = &translations->tables[TRANSLATE_SLICE_NAME],
                                                      .stores_events = !reader_input(reader)->options->no_ftrace_raw,
                                                      .find_symbol = records_find_symbol,
                                                      .read_array = records_read_array,
                                                  });
    ftrace->work_period_channel = reader_add_channel(reader, RANK_PACKETS, work_periods_on_record, ftrace);
    ftrace->start_ts = ftrace->complete_ts = ftrace->last_clock_reading = NONE;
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

static void finish(void *module)
{
    struct ftrace *ftrace = module;
    tracer_finish(ftrace->tracer);
}

static void destroy(void *module)
{
    struct ftrace *ftrace = module;
    tracer_destroy(ftrace->tracer);
    VEC_FREE(&ftrace->cpus);
    map_free(&ftrace->described_kinds);
    VEC_FREE(&ftrace->described);
    arena_free(&ftrace->arena);
    interner_free(&ftrace->stats_seen);
    VEC_FREE(&ftrace->stats_at_start);
    buffer_free(&ftrace->text);
    free(ftrace);
}

const struct module ftrace_module = {
    .create = create,
    .end_reading = end_reading,
    .finish = finish,
    .destroy = destroy,
    .handlers =
        (const struct payload_handler[]){
            {PAYLOAD_FTRACE_EVENTS, .on_read = bundles_read},
            {PAYLOAD_FTRACE_STATS, .on_read = buffer_stats_read},
            {0},
        },
    .prepare = unbundle_prepare,
};
