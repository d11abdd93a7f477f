#include "formats/perf/features.h"

#include "formats/perf/reader.h"
#include "formats/perf/simpleperf.h"
#include "model/clocks.h"
#include "model/cpus.h"
#include "model/metadata.h"
#include "model/stats.h"

#include <time.h>

static const struct stat_kind unknown_feature = {"perf_features_skipped", STAT_INFO,
                                                 "header features of an unknown kind, by number", false};
static const struct stat_kind damaged_feature = {"perf_features_damaged", STAT_ERROR,
                                                 "header features that could not be read, by number", false};

static struct str keep_text(struct perf_reader *reader, struct str name, struct str text)
{
    metadata_set_text(reader->model->metadata, name, text);
    return mappings_keep(reader->model->mappings, text);
}

static void read_kernel_release(struct perf_reader *reader, struct cursor *body)
{
    perf_kernel(reader)->release = keep_text(reader, STR("system_release"), perf_sized_text(body));
}

static void read_architecture(struct perf_reader *reader, struct cursor *body)
{
    reader->facts.architecture = keep_text(reader, STR("system_machine"), perf_sized_text(body));
}

static void read_cpu_model(struct perf_reader *reader, struct cursor *body)
{
    reader->facts.cpu_model = keep_text(reader, STR("cpu_model"), perf_sized_text(body));
}

static void read_cpu_count(struct perf_reader *reader, struct cursor *body)
{
    reader->facts.cpu_count = cursor_u32(body);
    metadata_set_int(reader->model->metadata, STR("cpus_available"), reader->facts.cpu_count);
    metadata_set_int(reader->model->metadata, STR("cpus_online"), cursor_u32(body));
}

static void read_memory_size(struct perf_reader *reader, struct cursor *body)
{
    metadata_set_int(reader->model->metadata, STR("system_ram_bytes"), (int64_t)(cursor_u64(body) * KIB));
}

static void read_command_line(struct perf_reader *reader, struct cursor *body)
{
    SCOPED_BUFFER(line);
    uint32_t count = reader->dialect == DIALECT_HIPERF ? 1 : cursor_u32(body);
    for (uint32_t i = 0; i < count && !body->failed; i++) {
        struct str word = perf_sized_text(body);
        /* The oldest simpleperf has no features of its own. */
        if (i == 0 && reader->dialect == DIALECT_PERF && str_starts_with(str_basename(word), STR("simpleperf")))
            reader->dialect = DIALECT_SIMPLEPERF;
        if (i > 0)
            buffer_append_char(&line, ' ');
        buffer_append(&line, word);
    }
    reader->facts.command_line = keep_text(reader, STR("perf_cmdline"), buffer_str(&line));
}

static void read_event_names(struct perf_reader *reader, struct cursor *body)
{
    struct perf_events *events = &reader->events;
    if (!events->list.count) {
        buffer_append(&reader->facts.early_event_names, cursor_rest(body));
        return;
    }
    uint32_t count = cursor_u32(body);
    uint32_t attr_size = cursor_u32(body);
    for (uint32_t i = 0; i < count && !body->failed; i++) {
        cursor_skip(body, attr_size);
        uint32_t id_count = cursor_u32(body);
        struct str name = perf_sized_text(body);
        struct cursor ids = perf_cursor(reader, cursor_array(body, id_count, sizeof(uint64_t)));
        struct perf_event *event = id_count ? perf_events_by_id(events, cursor_u64(&ids)) : NULL;
        if (!event && i < events->list.count)
            event = events->list.items[i];
        if (event)
            perf_events_name(events, event, name);
    }
}

static void read_build_ids(struct perf_reader *reader, struct cursor *body)
{
    while (cursor_left(body) >= RECORD_HEADER_SIZE) {
        struct perf_record record = perf_record_at(str_of(body->at, cursor_left(body)), reader->big_endian);
        if (record.body.failed)
            return; /* Padding. */
        perf_on_build_id(reader, &(struct side_record){.misc = record.misc, .body = record.body});
        cursor_skip(body, record.bytes.size);
    }
}

static clock_id clock_of(int32_t posix_clock)
{
    static const clock_id clocks[] = {
        [CLOCK_REALTIME] = CLOCK_ID_REALTIME,
        [CLOCK_MONOTONIC] = CLOCK_ID_MONOTONIC,
        [CLOCK_MONOTONIC_RAW] = CLOCK_ID_MONOTONIC_RAW,
        [CLOCK_REALTIME_COARSE] = CLOCK_ID_REALTIME_COARSE,
        [CLOCK_MONOTONIC_COARSE] = CLOCK_ID_MONOTONIC_COARSE,
        [CLOCK_BOOTTIME] = CLOCK_ID_BOOTTIME,
    };
    bool is_known = (uint32_t)posix_clock < COUNT_OF(clocks) && clocks[posix_clock];
    return is_known ? clocks[posix_clock] : CLOCK_ID_FIRST_CUSTOM;
}

static void read_clock_data(struct perf_reader *reader, struct cursor *body)
{
    cursor_u32(body); /* The version. */
    struct clock_reading readings[] = {{.clock = CLOCK_ID_REALTIME}, {.clock = clock_of((int32_t)cursor_u32(body))}};
    readings[0].value = (int64_t)cursor_u64(body);
    readings[1].value = (int64_t)cursor_u64(body);
    if (!body->failed)
        clocks_add_snapshot(reader->input->clocks, readings, readings[1].clock == CLOCK_ID_REALTIME ? 1 : 2);
}

static void keep_hybrid_cpus(struct perf_reader *reader, struct cursor *body)
{
    reader->facts.hybrid_cpus.size = 0;
    buffer_append(&reader->facts.hybrid_cpus, cursor_rest(body));
}

static void keep_initial_maps(struct perf_reader *reader, struct cursor *body)
{
    buffer_append(&reader->facts.initial_maps, cursor_rest(body));
}

static void note_off_cpu(struct perf_reader *reader, struct cursor *body UNUSED)
{
    reader->facts.marks_off_cpu = true;
}

/* A feature is read by a function, or is one text for the table `metadata`. */
static const struct feature {
    void (*read)(struct perf_reader *reader, struct cursor *body);
    const char *metadata;
} features[FEATURE_LIMIT] = {
    [FEATURE_TRACING_DATA] = {.read = perf_read_tracing_data},
    [FEATURE_BUILD_IDS] = {.read = read_build_ids},
    [FEATURE_HOST_NAME] = {.metadata = "host_name"},
    [FEATURE_KERNEL_RELEASE] = {.read = read_kernel_release},
    [FEATURE_PERF_VERSION] = {.metadata = "perf_version"},
    [FEATURE_ARCHITECTURE] = {.read = read_architecture},
    [FEATURE_CPU_COUNT] = {.read = read_cpu_count},
    [FEATURE_CPU_MODEL] = {.read = read_cpu_model},
    [FEATURE_CPU_ID] = {.metadata = "cpu_id"},
    [FEATURE_MEMORY_SIZE] = {.read = read_memory_size},
    [FEATURE_COMMAND_LINE] = {.read = read_command_line},
    [FEATURE_EVENT_NAMES] = {.read = read_event_names},
    [FEATURE_CLOCK_DATA] = {.read = read_clock_data},
    [FEATURE_HYBRID_CPUS] = {.read = keep_hybrid_cpus},
    [FEATURE_FILES] = {.read = simpleperf_read_files},
    [FEATURE_META_INFO] = {.read = simpleperf_read_meta_info},
    [FEATURE_FILES2] = {.read = simpleperf_read_files2},
    [FEATURE_INITIAL_MAPS] = {.read = keep_initial_maps},
    [FEATURE_HIPERF_FILES] = {.read = hiperf_read_files},
    [FEATURE_HIPERF_WORKLOAD] = {.metadata = "hiperf_workload"},
    [FEATURE_HIPERF_RECORD_TIME] = {.metadata = "hiperf_record_time"},
    [FEATURE_HIPERF_OFF_CPU] = {.read = note_off_cpu},
    [FEATURE_HIPERF_HOST_OR_STACKS] = {.read = hiperf_read_host_or_stacks},
    [FEATURE_HIPERF_STACKS] = {.read = hiperf_read_stacks},
};

bool perf_wants_feature(struct perf_reader *reader, uint64_t number)
{
    bool is_known = number <= FEATURE_LAST_OF_PERF ||
                    (number >= FEATURE_FIRST_OF_SIMPLEPERF && number <= FEATURE_LAST_OF_SIMPLEPERF) ||
                    (number >= FEATURE_FIRST_OF_HIPERF && number <= FEATURE_LAST_OF_HIPERF);
    if (!is_known)
        stats_add_at(reader->model->stats, &unknown_feature, (int64_t)MIN(number, FEATURE_LIMIT), 1);
    return is_known && (features[number].read || features[number].metadata);
}

void perf_read_feature(struct perf_reader *reader, uint64_t number, struct cursor body)
{
    const struct feature *feature = &features[number];
    /* perf leaves a feature empty when it could not learn the fact. */
    if (!body.failed && !cursor_left(&body) && number != FEATURE_HIPERF_OFF_CPU)
        return;
    if (feature->read)
        feature->read(reader, &body);
    else
        metadata_set_text(reader->model->metadata, str_from(feature->metadata), perf_sized_text(&body));
    if (body.failed)
        stats_add_at(reader->model->stats, &damaged_feature, (int64_t)number, 1);
}

void perf_on_feature(struct perf_reader *reader, struct side_record *record)
{
    uint64_t number = cursor_u64(&record->body);
    /* An empty one ends the list. Only perf writes pipes. */
    if (cursor_left(&record->body) && perf_wants_feature(reader, number) && number <= FEATURE_LAST_OF_PERF)
        perf_read_feature(reader, number, record->body);
}

void perf_on_thread_map(struct perf_reader *reader, struct side_record *record)
{
    uint64_t count = cursor_u64(&record->body);
    bool is_any_thread = count && (int32_t)cursor_u64(&record->body) == -1;
    reader->facts.scope = is_any_thread ? SCOPE_ALL_TASKS : SCOPE_SOME_TASKS;
}

void perf_on_time_conversion(struct perf_reader *reader, struct side_record *record)
{
    struct cycle_scale *scale = &reader->facts.cycles;
    scale->shift = cursor_u64(&record->body) % 64;
    scale->multiplier = cursor_u64(&record->body);
    scale->zero = cursor_u64(&record->body);

    /* A newer record goes on, for counters that are narrower than 64 bits. */
    struct cursor rest = record->body;
    uint64_t base = cursor_u64(&rest);
    uint64_t mask = cursor_u64(&rest);
    cursor_u8(&rest);
    bool is_narrow = cursor_u8(&rest);
    scale->base = is_narrow ? base : 0;
    scale->mask = is_narrow ? mask : UINT64_MAX;
}

bool perf_jit_time(void *state, uint64_t time, bool is_cycles, int64_t *ts)
{
    const struct perf_reader *reader = state;
    const struct cycle_scale *scale = &reader->facts.cycles;
    if (is_cycles ? !scale->multiplier : clocks_trace_clock(reader->input->clocks) != CLOCK_ID_MONOTONIC)
        return false;
    if (is_cycles) {
        uint64_t cycles = scale->base + ((time - scale->base) & scale->mask);
        uint64_t whole = cycles >> scale->shift, fraction = cycles - (whole << scale->shift);
        time = scale->zero + whole * scale->multiplier + (fraction * scale->multiplier >> scale->shift);
    }
    *ts = format_time(reader->input, (int64_t)(time & INT64_MAX));
    return true;
}

void perf_facts_start(struct perf_reader *reader)
{
    perf_read_feature(reader, FEATURE_EVENT_NAMES, perf_cursor(reader, buffer_str(&reader->facts.early_event_names)));
    const struct perf_event *event = reader->events.list.items[0];
    clock_id clock = perf_event_has(event, ATTR_USE_CLOCKID) ? clock_of(event->clock) : CLOCK_ID_PERF;
    clocks_select(reader->input->clocks, clock);
    metadata_set_int(reader->model->metadata, STR("trace_time_clock_id"), (int64_t)clock);
}

static void describe_cpus(struct perf_reader *reader, int64_t first, int64_t last, row_id arg_set)
{
    struct cpu_description description = {reader->facts.cpu_model, NONE, NONE, arg_set};
    for (int64_t cpu = MAX(first, 0); cpu <= MIN(last, CPUS_MAX - 1); cpu++)
        cpus_describe(reader->model->cpus, cpu, &description);
}

/* Each kind of core has a PMU, and a list of CPUs such as "0-7,16". */
static void describe_hybrid_cpus(struct perf_reader *reader)
{
    struct args *args = reader->model->args;
    struct arg_list list = {0};
    struct cursor body = perf_cursor(reader, buffer_str(&reader->facts.hybrid_cpus));
    size_t runs_left = CPUS_MAX;
    for (uint32_t count = cursor_u32(&body); count && runs_left && !body.failed; count--) {
        args_add_text(args, &list, args_constant_key(args, "pmu"), perf_sized_text(&body));
        row_id arg_set = args_commit(args, &list);
        for (struct str runs = str_until(perf_sized_text(&body), '\n'); runs.data && runs_left; runs_left--) {
            struct str run = str_split(&runs, ',');
            struct str start = str_split(&run, '-');
            int64_t first, last;
            if (str_to_int(start, &first) && str_to_int(run.data ? run : start, &last))
                describe_cpus(reader, first, last, arg_set);
        }
    }
    VEC_FREE(&list);
}

void perf_facts_finish(struct perf_reader *reader)
{
    static const char *const recorders[] = {
        [DIALECT_PERF] = "perf", [DIALECT_SIMPLEPERF] = "simpleperf", [DIALECT_HIPERF] = "hiperf"};
    metadata_set_text(reader->model->metadata, STR("perf_recorder"), str_from(recorders[reader->dialect]));
    describe_cpus(reader, 0, (int64_t)reader->facts.cpu_count - 1, NONE);
    describe_hybrid_cpus(reader);
    if (reader->facts.is_cut_short)
        stats_count(reader->model->stats, &stat_truncated);
}

void perf_facts_free(struct perf_facts *facts)
{
    buffer_free(&facts->early_event_names);
    buffer_free(&facts->hybrid_cpus);
    buffer_free(&facts->initial_maps);
}
