#include "formats/perf/records.h"

#include "base/checked.h"
#include "formats/perf/maps.h"
#include "formats/perf/simpleperf.h"
#include "model/cpus.h"
#include "model/stats.h"

enum { EVENT_UPDATE_NAME = 2, MISC_LOST_TO_FILTER = 1 << 15, MAX_TYPE_COUNTED = 256 };

static const struct stat_kind unknown_record = {"perf_unknown_record_type", STAT_DATA_LOSS,
                                                "records of an unknown kind, by type", false};
static const struct stat_kind skipped_record = {"perf_record_skipped", STAT_ERROR,
                                                "records that were too short or of no known event, by type", false};
static const struct stat_kind lost_records = {"perf_cpu_lost_records", STAT_DATA_LOSS,
                                              "records that the kernel dropped from a full buffer: raise -m", true};
static const struct stat_kind lost_samples = {"perf_samples_lost", STAT_DATA_LOSS,
                                              "samples that the recorder reports as lost", true};
static const struct stat_kind filtered_samples = {"perf_samples_filtered", STAT_INFO,
                                                  "samples that a BPF filter dropped", true};
static const struct stat_kind throttled = {
    "perf_throttled", STAT_DATA_LOSS, "times that the kernel paused an event for firing too often: lower -F", true};
static const struct stat_kind aux_errors = {"perf_aux_errors", STAT_DATA_LOSS,
                                            "gaps that `perf inject` found in the hardware trace", true};

static void add_amount(struct perf_reader *reader, const struct stat_kind *kind, int64_t index, uint64_t amount)
{
    if (amount)
        stats_add_at(reader->model->stats, kind, index, (int64_t)MIN(amount, UINT32_MAX));
}

static void on_lost(struct perf_reader *reader, struct side_record *record)
{
    cursor_u64(&record->body); /* The event's id. */
    add_amount(reader, &lost_records, MIN(record->origin.cpu, CPUS_MAX), cursor_u64(&record->body));
}

static void on_lost_samples(struct perf_reader *reader, struct side_record *record)
{
    const struct stat_kind *kind = record->misc & MISC_LOST_TO_FILTER ? &filtered_samples : &lost_samples;
    add_amount(reader, kind, NONE, cursor_u64(&record->body));
}

static void on_throttle(struct perf_reader *reader, struct side_record *record UNUSED)
{
    stats_count(reader->model->stats, &throttled);
}

static void on_aux_error(struct perf_reader *reader, struct side_record *record UNUSED)
{
    stats_count(reader->model->stats, &aux_errors);
}

static void on_attr(struct perf_reader *reader, struct side_record *record)
{
    struct cursor start = record->body;
    cursor_u32(&start); /* The type. */
    uint32_t size = cursor_u32(&start);
    struct cursor attr = cursor_part(&record->body, size ? size : PERF_ATTR_SIZE_VER0);
    struct perf_event *event = attr.failed ? NULL : perf_events_add(&reader->events, attr);
    if (event)
        perf_events_add_ids(&reader->events, event, record->body);
    else
        cursor_fail(&record->body);
}

static void on_event_update(struct perf_reader *reader, struct side_record *record)
{
    uint64_t kind = cursor_u64(&record->body);
    struct perf_event *event = perf_events_by_id(&reader->events, cursor_u64(&record->body));
    if (event && kind == EVENT_UPDATE_NAME)
        perf_events_name(&reader->events, event, perf_trailing_text(&record->body));
}

static void on_tracing_data(struct perf_reader *reader, struct side_record *record)
{
    perf_read_tracing_data(reader, &record->body);
}

static void on_inline_tracing_data(struct perf_reader *reader, struct side_record *record)
{
    cursor_u32(&record->body); /* The size. */
    perf_read_tracing_data(reader, &record->body);
}

typedef void handler(struct perf_reader *reader, struct side_record *record);

/* For kinds that are known, and say nothing that the database holds. */
static void ignore(struct perf_reader *reader UNUSED, struct side_record *record UNUSED)
{
}

static handler *const handlers[] = {
    [PERF_RECORD_MMAP] = perf_on_mmap,
    [PERF_RECORD_LOST] = on_lost,
    [PERF_RECORD_COMM] = perf_on_comm,
    [PERF_RECORD_EXIT] = perf_on_exit,
    [PERF_RECORD_THROTTLE] = on_throttle,
    [PERF_RECORD_UNTHROTTLE] = ignore,
    [PERF_RECORD_FORK] = perf_on_fork,
    [PERF_RECORD_READ] = ignore,
    [PERF_RECORD_MMAP2] = perf_on_mmap,
    [PERF_RECORD_AUX] = ignore,
    [PERF_RECORD_ITRACE_START] = ignore,
    [PERF_RECORD_LOST_SAMPLES] = on_lost_samples,
    [PERF_RECORD_SWITCH] = perf_on_switch,
    [PERF_RECORD_SWITCH_CPU_WIDE] = perf_on_switch,
    [PERF_RECORD_NAMESPACES] = ignore,
    [PERF_RECORD_KSYMBOL] = perf_on_kernel_symbol,
    [PERF_RECORD_BPF_EVENT] = ignore,
    [PERF_RECORD_CGROUP] = ignore,
    [PERF_RECORD_TEXT_POKE] = ignore,
    [PERF_RECORD_AUX_OUTPUT_HW_ID] = ignore,
    [RECORD_DEFERRED_CHAIN] = perf_on_deferred_chain,
    [RECORD_ATTR] = on_attr,
    [RECORD_EVENT_TYPE] = ignore,
    [RECORD_TRACING_DATA] = on_tracing_data,
    [RECORD_BUILD_ID] = perf_on_build_id,
    [RECORD_ID_INDEX] = ignore,
    [RECORD_AUXTRACE_INFO] = ignore,
    [RECORD_AUXTRACE] = ignore,
    [RECORD_AUXTRACE_ERROR] = on_aux_error,
    [RECORD_THREAD_MAP] = perf_on_thread_map,
    [RECORD_CPU_MAP] = ignore,
    [RECORD_EVENT_UPDATE] = on_event_update,
    [RECORD_TIME_CONV] = perf_on_time_conversion,
    [RECORD_FEATURE] = perf_on_feature,
    [RECORD_FINISHED_INIT] = ignore,
    [RECORD_BPF_METADATA] = ignore,
};

#define OWN(type) ((type)-RECORD_FIRST_OF_SIMPLEPERF)

static handler *const simpleperf_handlers[] = {
    [OWN(RECORD_KERNEL_SYMBOLS)] = simpleperf_on_kernel_symbols,
    [OWN(RECORD_DSO)] = simpleperf_on_dso,
    [OWN(RECORD_SYMBOL)] = simpleperf_on_symbol,
    [OWN(RECORD_EVENT_IDS)] = simpleperf_on_event_ids,
    [OWN(RECORD_DEBUG_CALLCHAIN)] = ignore,
    [OWN(RECORD_UNWINDING_RESULT)] = simpleperf_on_unwinding_result,
    [OWN(RECORD_INLINE_TRACING_DATA)] = on_inline_tracing_data,
    [OWN(RECORD_DEBUG_TEXT)] = ignore,
};

static handler *handler_of(uint32_t type)
{
    if (type < COUNT_OF(handlers))
        return handlers[type];
    return OWN(type) < COUNT_OF(simpleperf_handlers) ? simpleperf_handlers[OWN(type)] : NULL;
}

/* Returns false if the record is damaged. */
static bool apply_side_record(struct perf_reader *reader, const struct perf_event *event, struct perf_record record)
{
    handler *handle = handler_of(record.type);
    if (!handle) {
        stats_add_at(reader->model->stats, &unknown_record, MIN(record.type, MAX_TYPE_COUNTED), 1);
        return true;
    }
    struct side_record side = {.type = record.type, .misc = record.misc, .origin = {NONE, NONE, NONE, NONE}};
    if (event)
        side.origin = perf_record_take_trailer(&record, event);
    side.body = record.body;
    if (side.origin.time > 0)
        side.ts = format_time(reader->input, side.origin.time);
    else
        side.ts = !side.origin.time || reader->now == NONE ? NONE : saturating_add(reader->now, 1);
    handle(reader, &side);
    return !side.body.failed;
}

void perf_apply_record(struct perf_reader *reader, struct perf_event *event, const struct perf_record *record,
                       const struct stack_preview *preview)
{
    bool is_used = !record->body.failed &&
                   (record->type == PERF_RECORD_SAMPLE ? event && perf_on_sample(reader, event, record, preview)
                                                       : apply_side_record(reader, event, *record));
    if (UNLIKELY(!is_used))
        stats_add_at(reader->model->stats, &skipped_record, MIN(record->type, MAX_TYPE_COUNTED), 1);
}
