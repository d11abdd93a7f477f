#include "input/import.h"

#include "base/monotonic.h"
#include "base/pool.h"
#include "input/detect.h"
#include "input/footprint.h"
#include "input/merge.h"
#include "input/sources.h"
#include "model/clocks.h"
#include "model/strings.h"
#include "store/derived.h"
#include "symbols/jit_files.h"
#include "symbols/proguard.h"
#include "symbols/symbols.h"

#include <pthread.h>
#include <unistd.h>

enum { REPORT_INTERVAL_NS = 100000000 };

/* Traces inside other traces, in one import. */
enum { MAX_EMBEDDED = 64 };

struct import {
    const struct import_request *request;
    struct outcome *outcome;
    pthread_t thread;
    enum import_stage stage;
    int64_t stage_start, last_report;

    struct workspace workspace;
    struct sources sources;
    struct store *store;
    struct model *model;
    struct symbols *symbols;
    struct jit_files *jit_files;
    VEC(struct stream *) proguard_maps;

    /* One of each for each of `sources.traces`, and then for each trace inside one. */
    struct format_input *inputs;
    struct input_reader *readers;
    size_t count;
};

/* Progress. */

/* The mean over the readers, of which one that streams has come as far as the files have been read. */
static double events_fraction(const struct import *import, double read)
{
    double sum = 0;
    for (const struct input_reader *each = import->readers; each < import->readers + import->count; each++) {
        if (!each->format->progress && read < 0)
            return -1;
        sum += each->format->progress ? each->format->progress(each->reader) : read;
    }
    return sum / (double)import->count;
}

static void report(struct import *import, bool in_reader)
{
    double read = sources_progress(&import->sources);
    struct import_progress progress = {.stage = import->stage, .fraction = import->stage <= STAGE_READ ? read : -1};
    if (import->stage == STAGE_EVENTS && in_reader)
        return; /* A reader cannot be asked from within its own call. */
    if (import->stage == STAGE_EVENTS)
        progress.fraction = events_fraction(import, read);
    VEC_FOR_EACH (origin, &import->sources.origins)
        progress.bytes_read += (*origin)->bytes_read;
    import->last_report = monotonic_now();
    import->request->report(import->request->report_state, &progress);
}

static bool report_is_due(const struct import *import)
{
    return import->request->report && pthread_equal(pthread_self(), import->thread) &&
           monotonic_now() - import->last_report >= REPORT_INTERVAL_NS;
}

static void on_read(void *import)
{
    if (report_is_due(import))
        report(import, true);
}

static void on_merge_step(void *import)
{
    if (report_is_due(import))
        report(import, false);
}

static void end_stage(struct import *import)
{
    int64_t now = monotonic_now();
    import->outcome->stage_ns[import->stage] += now - import->stage_start;
    import->stage_start = now;
}

static void begin_stage(struct import *import, enum import_stage stage)
{
    end_stage(import);
    import->stage = stage;
    if (import->request->report)
        report(import, true);
}

/* Opening. */

static struct error *open_sources(struct import *import)
{
    const struct import_request *request = import->request;
    import->sources = (struct sources){
        .workspace = &import->workspace,
        .format = request->format,
        .read_ahead = request->workspace.jobs > request->path_count,
        .listener = {on_read, import},
    };
    for (size_t i = 0; i < request->path_count; i++)
        TRY(sources_add(&import->sources, request->paths[i]));
    return request->bytes.data ? sources_add_stream(&import->sources, "trace", stream_over(request->bytes)) : NULL;
}

static struct error *check_window(const struct import *import)
{
    const struct window *window = &import->request->window;
    if (window->from == WINDOW_ALL.from && window->to == WINDOW_ALL.to)
        return NULL;
    VEC_FOR_EACH (source, &import->sources.traces)
        if (!source->format->has_no_times)
            return NULL;
    return error_new("no input records times, so --from and --to cannot apply");
}

static struct error *open_model(struct import *import)
{
    const struct import_request *request = import->request;
    TRY(error_wrap(store_open(request->database, &database_schema, STORE_BULK, &import->workspace, &import->store),
                   "%s", request->database_name));
    import->model = model_create(import->store, &import->workspace, request->window);
    memory_set_explainer(footprint_explain, import->model);
    import->symbols = symbols_create(import->model, &request->symbol_options);
    import->jit_files = jit_files_create(import->model, symbols_locator(import->symbols));
    return NULL;
}

/* Before the traces are read, so that a wrong path is told at once. */
static struct error *open_side_files(struct import *import)
{
    const struct import_request *request = import->request;
    struct stream *stream;
    for (size_t i = 0; i < request->jit_file_count; i++) {
        TRY(sources_open_side_file(&import->sources, request->jit_files[i], &stream));
        TRY(jit_files_give(import->jit_files, request->jit_files[i], stream));
    }
    for (size_t i = 0; i < request->proguard_map_count; i++) {
        TRY(sources_open_side_file(&import->sources, request->proguard_maps[i], &stream));
        VEC_PUSH(&import->proguard_maps, stream);
    }
    return NULL;
}

static struct error *embed(const struct format_input *outer, const char *format_name, int fd, uint64_t size)
{
    struct import *import = outer->importer;
    const struct format *format = detect_format_named(format_name);
    if (!format || import->count == import->sources.traces.count + MAX_EMBEDDED) {
        close(fd);
        return format ? error_new("more than %d traces inside others, which is the limit", MAX_EMBEDDED)
                      : error_new("it holds a trace in the unknown format '%s'", format_name);
    }
    struct format_input *input = &import->inputs[import->count];
    *input = *outer;
    input->outer = outer;
    input->stream = origin_open(NULL, fd);
    input->path = NULL;
    input->size = (int64_t)size;
    input->memory = outer->memory / 2;
    input->clocks = clocks_create();
    import->readers[import->count++] = (struct input_reader){
        outer->name, format, input, .trace_file = import->readers[outer - import->inputs].trace_file};
    return NULL;
}

static void prepare_readers(struct import *import)
{
    import->count = import->sources.traces.count;
    import->inputs = xcalloc(import->count + MAX_EMBEDDED, sizeof *import->inputs);
    import->readers = xcalloc(import->count + MAX_EMBEDDED, sizeof *import->readers);
    for (size_t i = 0; i < import->count; i++) {
        const struct source *source = &import->sources.traces.items[i];
        import->inputs[i] = (struct format_input){
            .model = import->model,
            .symbols = import->symbols,
            .jit_files = import->jit_files,
            .options = &import->request->format_options,
            .stream = source->stream,
            .name = source->name,
            .path = source->path,
            .size = source->size,
            .is_directory = source->is_directory,
            .memory = import->workspace.memory / 2 / import->count,
            .clocks = clocks_create(),
            .tick = on_read,
            .embed = embed,
            .importer = import,
        };
        import->readers[i] = (struct input_reader){
            .name = source->name,
            .format = source->format,
            .input = &import->inputs[i],
            .trace_file =
                model_add_trace_file(import->model, str_from(source->name), source->format->name, source->size),
            .clock_offset = NONE,
        };
        VEC_PUSH(&import->outcome->formats, source->format->name);
    }
}

/* The whole name wins over the last part, which several traces may share. */
static struct error *assign_clock_offset(struct import *import, const struct clock_offset *offset)
{
    struct input_reader *found = NULL;
    size_t matches = 0;
    for (int whole = 1; whole >= 0 && !matches; whole--) {
        for (struct input_reader *each = import->readers; each < import->readers + import->count; each++) {
            struct str name = str_from(each->name);
            if (str_equal(whole ? name : str_basename(name), offset->file)) {
                found = each;
                matches++;
            }
        }
    }
    if (matches != 1)
        return error_new("--clock-offset: %s trace is called '%.*s'", matches ? "more than one" : "no",
                         STR_ARG(offset->file));
    found->clock_offset = offset->ns;
    return NULL;
}

/* Reading. */

static struct error *open_readers(struct import *import)
{
    for (size_t i = 0; i < import->sources.traces.count; i++) {
        struct error *error = readers_open(&import->readers[i]);
        if (error) {
            /* Destroying the stream stops any thread that reads ahead, so that the origin can be examined safely. */
            struct source *source = &import->sources.traces.items[i];
            stream_destroy(source->stream);
            source->stream = NULL;
            return error_wrap(sources_explain(source->origin, error), "%s", source->name);
        }
    }
    /* Traces inside other traces. Opening one may find more, so the count can grow during the loop. */
    for (size_t i = import->sources.traces.count; i < import->count; i++) {
        struct input_reader *each = &import->readers[i];
        TRY(error_wrap(readers_open(each), "%s: the %s trace inside it", each->name, each->format->name));
    }
    return NULL;
}

static struct error *relate_clocks(struct import *import)
{
    TRY(merge_relate_clocks(import->readers, import->sources.traces.count));
    for (size_t i = import->sources.traces.count; i < import->count; i++)
        import->inputs[i].time_map = import->inputs[i].outer->time_map;
    return NULL;
}

/* What a reader left unread still counts towards the size, and has the checksum of a compressed file at its end. */
static struct error *measure_source(struct import *import, const struct source *source, row_id trace_file)
{
    if (source->size != NONE)
        return NULL;
    if (import->request->window.to == INT64_MAX)
        TRY(stream_skip(source->stream, UINT64_MAX));
    struct str rest;
    TRY(stream_peek(source->stream, 1, &rest));
    if (!rest.size)
        model_set_trace_file_size(import->model, trace_file, (int64_t)stream_offset(source->stream));
    return NULL;
}

static struct error *finish_readers(struct import *import)
{
    for (size_t i = 0; i < import->count; i++) {
        struct input_reader *each = &import->readers[i];
        TRY(error_wrap(readers_finish(each), "%s", each->name));
        if (!each->input->outer)
            TRY(error_wrap(measure_source(import, &import->sources.traces.items[i], each->trace_file), "%s",
                           each->name));
    }
    return NULL;
}

static void close_readers(struct import *import)
{
    for (size_t i = 0; i < import->count; i++)
        readers_close(&import->readers[i]);
    sources_close(&import->sources);
}

static void count_damage(struct stats *stats, row_id trace_file, const struct origin *origin)
{
    if (origin->is_cut)
        stats_set_for(stats, trace_file, &stat_truncated, 1);
    if (origin->damage)
        stats_add_for(stats, trace_file,
                      &(struct stat_kind){"container_damaged", STAT_ERROR, origin->damage->message, false}, 1);
}

/* What befell a file's compression or archive is counted against the last trace that came out of it. */
static void count_losses_of_sources(struct import *import)
{
    struct stats *stats = import->model->stats;
    const struct source *traces = import->sources.traces.items;
    size_t count = import->sources.traces.count;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || traces[i + 1].origin != traces[i].origin)
            count_damage(stats, import->readers[i].trace_file, traces[i].origin);
    }
    VEC_FOR_EACH (origin, &import->sources.side_origins)
        count_damage(stats, NONE, *origin);
    VEC_FOR_EACH (member, &import->sources.skipped) {
        AUTO_FREE char *text =
            xasprintf("members of an archive that were skipped, such as %s", member->reason->message);
        stats_count(stats, &(struct stat_kind){member->is_trace ? "archive_trace_skipped" : "archive_file_skipped",
                                               member->is_trace ? STAT_DATA_LOSS : STAT_NOTICE, text, false});
    }
}

static struct error *read_traces(struct import *import)
{
    prepare_readers(import);
    for (size_t i = 0; i < import->request->clock_offset_count; i++)
        TRY(assign_clock_offset(import, &import->request->clock_offsets[i]));
    begin_stage(import, STAGE_READ);
    TRY(open_readers(import));
    TRY(relate_clocks(import));
    begin_stage(import, STAGE_EVENTS);
    TRY(merge_run(import->readers, import->count, import->request->report ? on_merge_step : NULL, import));
    TRY(finish_readers(import));
    TRY(jit_files_finish(import->jit_files));
    close_readers(import);
    return store_check(import->store);
}

/* The import from start to end. */

/* A derived table is filled only if the trace has a name that it depends on, so other traces pay for no SQL. */
static struct error *fill_derived_tables(struct import *import)
{
    row_id count = store_row_count(import->store, TABLE_STRING);
    for (const struct derived_table *table = derived_tables; table->name; table++) {
        string_id id = STRING_NULL + 1;
        while (id < count && !derived_depends_on(table, strings_get(import->model->strings, id).data))
            id++;
        if (id < count)
            TRY(derived_fill(table, import->request->database));
    }
    return NULL;
}

static struct error *run_stages(struct import *import)
{
    const struct import_request *request = import->request;
    TRY(symbol_options_check(&request->symbol_options));
    TRY(open_sources(import));
    TRY(check_window(import));
    TRY(open_model(import));
    TRY(open_side_files(import));
    TRY(read_traces(import));
    TRY(model_end_events(import->model));

    begin_stage(import, STAGE_SYMBOLS);
    for (size_t i = 0; i < request->proguard_map_count; i++)
        TRY(error_wrap(proguard_apply(import->model, import->proguard_maps.items[i]), "%s", request->proguard_maps[i]));
    count_losses_of_sources(import);
    symbols_finish(import->symbols);

    begin_stage(import, STAGE_SUMMARIES);
    TRY(model_finish(import->model));
    outcome_collect(import->outcome, import->model);

    begin_stage(import, STAGE_INDEXES);
    TRY(error_wrap(store_finish(import->store), "%s", request->database_name));
    return error_wrap(fill_derived_tables(import), "%s", request->database_name);
}

static void release(struct import *import)
{
    memory_set_explainer(NULL, NULL);
    close_readers(import);
    for (size_t i = 0; i < import->count; i++) {
        clocks_destroy(import->inputs[i].clocks);
        if (import->inputs[i].outer)
            stream_destroy(import->inputs[i].stream);
        else
            VEC_FREE(&import->inputs[i].time_map.steps);
    }
    free(import->inputs);
    free(import->readers);
    VEC_FOR_EACH (stream, &import->proguard_maps)
        stream_destroy(*stream);
    VEC_FREE(&import->proguard_maps);
    if (import->model) {
        jit_files_destroy(import->jit_files);
        symbols_destroy(import->symbols);
        model_destroy(import->model);
    }
    if (import->store)
        store_destroy(import->store);
    sources_free(&import->sources);
}

struct error *import_run(const struct import_request *request, struct outcome *outcome)
{
    struct import import = {.request = request, .outcome = outcome, .thread = pthread_self()};
    import.stage_start = import.last_report = monotonic_now();
    import.workspace = request->workspace;
    import.workspace.pool = pool_create(request->workspace.jobs - 1);
    struct error *error = run_stages(&import);
    /* A reader that stops because the store has failed would put the blame on its input. */
    if (error && import.store && import.stage < STAGE_INDEXES)
        error = error_first(error_wrap(store_check(import.store), "%s", request->database_name), error);
    release(&import);
    outcome->serial_cpu_ns = thread_cpu_time() - pool_helped_ns(import.workspace.pool);
    pool_destroy(import.workspace.pool);
    outcome->cpu_ns = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    end_stage(&import);
    return error;
}
