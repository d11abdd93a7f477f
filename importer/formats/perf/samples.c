#include "formats/perf/samples.h"

#include "base/checked.h"
#include "formats/perf/hardware.h"
#include "formats/perf/reader.h"
#include "model/samples.h"
#include "model/stats.h"
#include "model/threads.h"

static const struct stat_kind unknown_counter = {"perf_counters_skipped", STAT_ERROR,
                                                 "counter values of an event that the file does not describe", false};

static const struct stat_kind no_layout = {"perf_tracepoint_layouts_missing", STAT_NOTICE,
                                           "tracepoints whose fields are unknown: the file has no layout for them",
                                           false};

static const enum cpu_mode cpu_modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
    [PERF_RECORD_MISC_KERNEL] = CPU_MODE_KERNEL,         [PERF_RECORD_MISC_USER] = CPU_MODE_USER,
    [PERF_RECORD_MISC_HYPERVISOR] = CPU_MODE_HYPERVISOR, [PERF_RECORD_MISC_GUEST_KERNEL] = CPU_MODE_GUEST_KERNEL,
    [PERF_RECORD_MISC_GUEST_USER] = CPU_MODE_GUEST_USER,
};

static struct str name_of(const struct perf_event *event, struct buffer *scratch)
{
    if (event->name.data)
        return event->name;
    if (event->tracepoint)
        return event->tracepoint->name;
    perf_event_append_generic_name(event, scratch);
    return buffer_str(scratch);
}

static enum event_role role_of(const struct perf_event *event, struct str name)
{
    if (str_starts_with(name, STR("offcpu-time")))
        return ROLE_OFF_CPU_TIME;
    bool is_switch = str_starts_with(name, STR("sched:sched_switch")) ||
                     perf_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    return is_switch ? ROLE_LEAVES_CPU : ROLE_PLAIN;
}

static void add_event_row(struct perf_reader *reader, struct perf_event *event)
{
    SCOPED_BUFFER(scratch);
    struct str name = name_of(event, &scratch);
    bool is_time = event->role == ROLE_OFF_CPU_TIME ||
                   perf_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
                   perf_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    /* Events of different inputs share a row if their names are equal. Two events of one input never do. */
    bool is_new_name;
    interner_add(&reader->samples.names, name, &is_new_name);
    event->row = (is_new_name ? samples_event : samples_new_event)(
        reader->model->samples, name, is_time ? STR("ns") : STR_NULL, STR(SAMPLE_SOURCE_PERF));
}

void perf_declare_events(struct perf_reader *reader)
{
    struct perf_samples *samples = &reader->samples;
    if (!samples->declared_count)
        samples->session =
            samples_new_session(reader->model->samples, STR(SAMPLE_SOURCE_PERF), STR_NULL, reader->facts.command_line);
    bool has_new_tracepoint = false;
    for (; samples->declared_count < reader->events.list.count; samples->declared_count++) {
        struct perf_event *event = reader->events.list.items[samples->declared_count];
        SCOPED_BUFFER(scratch);
        if (event->type == PERF_TYPE_TRACEPOINT)
            event->tracepoint = tracefs_find(&reader->tracepoints.tracefs, event->config);
        if (event->type == PERF_TYPE_TRACEPOINT && event->fields & PERF_SAMPLE_RAW && !event->tracepoint)
            stats_count(reader->model->stats, &no_layout);
        event->role = role_of(event, name_of(event, &scratch));
        samples->has_off_cpu_event |= event->role != ROLE_PLAIN;
        event->is_futex_call = event->tracepoint && str_equal(event->tracepoint->name, STR("syscalls:sys_enter_futex"));
        /* The dummy event only carries the other kinds of record. */
        if (!perf_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY))
            add_event_row(reader, event);
        if (event->tracepoint)
            has_new_tracepoint = true;
    }
    if (has_new_tracepoint)
        perf_tracepoints_declared(reader);
}

static row_id add_row(struct perf_reader *reader, struct perf_event *event, uint64_t weight, struct sample *row)
{
    if (UNLIKELY(event->row == NONE))
        add_event_row(reader, event);
    row->event = event->row;
    row->weight = (int64_t)weight;
    return samples_add(reader->model->samples, row);
}

/* How much a counter has grown since it was last read. */
static uint64_t counter_growth(struct perf_samples *samples, const struct perf_sample *sample,
                               struct perf_counter counter)
{
    int64_t tid = perf_event_has(sample->event, ATTR_INHERIT) ? sample->origin.tid : NONE;
    uint32_t number = interner_add(&samples->counters, INT_KEY((int64_t)counter.id, tid), NULL);
    VEC_EXTEND_TO(&samples->last_values, (size_t)number + 1);
    uint64_t last = samples->last_values.items[number];
    samples->last_values.items[number] = counter.value;
    /* A thread that got the tid of an earlier one counts from zero again. */
    return counter.value < last ? counter.value : counter.value - last;
}

/* Adds a row for each counter that has grown, unless `row` is NULL. Returns the first one, or NONE. */
static row_id add_counter_rows(struct perf_reader *reader, const struct perf_sample *sample, struct sample *row)
{
    row_id first = NONE;
    struct cursor counters = perf_cursor(reader, sample->counters);
    for (struct perf_counter counter; perf_counters_next(&counters, sample->event, &counter);) {
        struct perf_event *event = perf_events_by_id(&reader->events, counter.id);
        if (!event) {
            stats_count(reader->model->stats, &unknown_counter);
            continue;
        }
        uint64_t growth = counter_growth(&reader->samples, sample, counter);
        row_id id = growth && row ? add_row(reader, event, growth, row) : NONE;
        if (first == NONE)
            first = id;
    }
    return first;
}

static bool has_counters(const struct perf_sample *sample)
{
    return sample->counters.size && sample->event->read_format & PERF_FORMAT_ID;
}

static void add_rows(struct perf_reader *reader, const struct placed_sample *placed, const struct perf_context *context,
                     struct perf_stack stack)
{
    const struct perf_sample *sample = &placed->sample;
    struct sample row =
        SAMPLE(.ts = placed->ts, .utid = placed->task.utid, .callsite = stack.callsite,
               .session = reader->samples.session, .cpu = sample->origin.cpu, .mode = cpu_modes[sample->cpu_mode]);
    const char *unwind_error = stack.unwind_error ? stack.unwind_error : reader->samples.unwind_error;
    if (unwind_error)
        row.unwind_error = strings_constant(reader->model->strings, unwind_error);
    if (sample->event->tracepoint && sample->raw.size)
        row.arg_set = tracefs_args(&reader->tracepoints.tracefs, sample->event->tracepoint, sample->raw);

    row_id id = has_counters(sample) ? add_counter_rows(reader, sample, &row)
                                     : add_row(reader, sample->event, sample->period, &row);
    if (id != NONE && sample->branches.size)
        perf_write_branches(reader, context, sample, id);
    if (id != NONE && sample->event->is_futex_call)
        perf_write_futex_access(reader, context, sample, id);
    else if (id != NONE && (sample->address || sample->physical_address || sample->latency))
        perf_write_memory_access(reader, context, sample, id);
}

/* Records the time off the CPU that a sample starts or ends, if any. */
static void add_off_cpu(struct perf_reader *reader, const struct placed_sample *placed, row_id callsite)
{
    struct samples *samples = reader->model->samples;
    int64_t ts = placed->ts, utid = placed->task.utid;
    if (placed->sample.event->role == ROLE_OFF_CPU_TIME) {
        if (ts > 0 && placed->sample.period <= (uint64_t)ts)
            samples_add_off_cpu(samples, ts - (int64_t)placed->sample.period, (int64_t)placed->sample.period, utid,
                                callsite);
    } else if (placed->resume_ts != NONE) {
        samples_add_off_cpu(samples, ts, MAX(wrapping_sub(placed->resume_ts, ts), 1), utid, callsite);
    } else {
        samples_leave_cpu(samples, ts, utid, callsite);
    }
}

void perf_write_sample(struct perf_reader *reader, const struct placed_sample *placed)
{
    const struct perf_sample *sample = &placed->sample;
    struct timeline *timeline = &reader->model->timeline;
    bool is_wanted = placed->ts == NONE || timeline_wants(timeline, placed->ts);
    bool is_off_cpu = sample->event->role != ROLE_PLAIN && perf_switches_can_time(reader, placed) &&
                      (sample->event->role == ROLE_OFF_CPU_TIME || !timeline_is_past(timeline, placed->ts));
    if (is_wanted || is_off_cpu) {
        struct perf_context context = perf_context_at(reader, placed->task.upid, reader->now);
        struct perf_stack stack = perf_stack_of(reader, &context, sample, placed->preview);
        if (is_wanted)
            add_rows(reader, placed, &context, stack);
        if (is_off_cpu)
            add_off_cpu(reader, placed, stack.callsite);
    }
    if (!is_wanted && has_counters(sample))
        add_counter_rows(reader, sample, NULL);
    reader->samples.unwind_error = NULL;
}

static bool is_thread_of(struct threads *threads, int64_t tid, int64_t pid)
{
    row_id utid = threads_find_thread(threads, tid), upid = threads_find_process(threads, pid);
    return utid != NONE && upid != NONE && threads_upid(threads, utid) == upid;
}

/* Some versions of perf write the tid first, and some the pid. Only the tasks that are known can tell. */
static bool are_swapped(struct threads *threads, int64_t pid, int64_t tid)
{
    if (is_thread_of(threads, tid, pid))
        return false;
    return is_thread_of(threads, pid, tid) ||
           (threads_find_process(threads, pid) == NONE && threads_find_process(threads, tid) != NONE);
}

/* A newer `perf record --off-cpu` has BPF write the real task, period and callchain as the raw data. */
static bool unwrap_off_cpu_time(const struct perf_reader *reader, struct perf_sample *sample)
{
    struct cursor raw = perf_cursor(reader, sample->raw);
    int64_t first = (int32_t)cursor_u32(&raw), second = (int32_t)cursor_u32(&raw);
    bool is_tid_first = are_swapped(reader->model->threads, first, second);
    sample->origin.pid = is_tid_first ? second : first;
    sample->origin.tid = is_tid_first ? first : second;
    sample->period = cursor_u64(&raw);
    sample->chain = cursor_array(&raw, cursor_u64(&raw), sizeof(uint64_t));
    return !raw.failed;
}

bool perf_on_sample(struct perf_reader *reader, struct perf_event *event, const struct perf_record *record,
                    const struct stack_preview *preview)
{
    if (UNLIKELY(reader->samples.declared_count < reader->events.list.count))
        perf_declare_events(reader);
    struct placed_sample placed;
    struct perf_sample *sample = &placed.sample;
    if (!perf_sample_parse(sample, event, record, reader->dialect))
        return false;
    bool is_wrapped = event->role == ROLE_OFF_CPU_TIME && sample->raw.size;
    if (is_wrapped && !unwrap_off_cpu_time(reader, sample))
        return false;
    if (sample->stack_reference)
        sample->chain = hiperf_chain(reader, sample->origin.pid, sample->stack_reference);
    placed.task = perf_task(reader, sample->origin.pid, sample->origin.tid);
    placed.ts = sample->origin.time == NONE ? NONE : format_time(reader->input, sample->origin.time);
    placed.resume_ts = NONE;
    placed.preview = is_wrapped || sample->stack_reference ? NULL : preview;

    perf_switches_before_sample(reader, &placed);
    if (!perf_deferred_hold(reader, &placed, record))
        perf_write_sample(reader, &placed);
    if (event->tracepoint)
        perf_on_tracepoint(reader, &placed);
    return true;
}

static row_id plain_callsite(struct perf_reader *reader, struct perf_event *event, struct str bytes,
                             const struct sample_preview *preview, row_id upid)
{
    struct perf_context context = perf_context_at(reader, upid, reader->now);
    row_id callsite = perf_known_stack(&reader->callchains, &context, &preview->stack);
    if (callsite != NONE)
        return callsite;
    struct perf_record record = perf_record_at(bytes, reader->big_endian);
    struct perf_sample sample;
    perf_sample_parse(&sample, event, &record, reader->dialect);
    return perf_stack_of(reader, &context, &sample, &preview->stack).callsite;
}

bool perf_on_plain_sample(struct perf_reader *reader, struct perf_event *event, struct str record,
                          const struct sample_preview *preview)
{
    if (reader->samples.declared_count < reader->events.list.count || event->role != ROLE_PLAIN || event->tracepoint ||
        reader->facts.marks_off_cpu || reader->samples.unwind_error)
        return false;
    const struct perf_origin *origin = &preview->origin;
    struct perf_task task = perf_task(reader, origin->pid, origin->tid);
    int64_t ts = origin->time == NONE ? NONE : format_time(reader->input, origin->time);
    if (ts != NONE && !timeline_wants(&reader->model->timeline, ts))
        return true;
    row_id callsite = plain_callsite(reader, event, record, preview, task.upid);
    add_row(reader, event, preview->period,
            &SAMPLE(.ts = ts, .utid = task.utid, .callsite = callsite, .session = reader->samples.session,
                    .cpu = origin->cpu, .mode = cpu_modes[preview->cpu_mode]));
    return true;
}

bool perf_wanted_stacks(const struct perf_reader *reader, struct window *wanted)
{
    const struct timeline *timeline = &reader->model->timeline;
    *wanted = (struct window){INT64_MIN, INT64_MAX};
    if (timeline->asked.from == WINDOW_ALL.from && timeline->asked.to == WINDOW_ALL.to)
        return true;
    if (timeline->phase == TIMELINE_EMPTY || reader->samples.declared_count < reader->events.list.count)
        return false;
    /* A stretch off the CPU can reach into the window from a sample outside it. */
    if (reader->samples.has_off_cpu_event || reader->facts.marks_off_cpu)
        return true;
    wanted->from = timeline->from;
    if (timeline->asked.to != INT64_MAX)
        wanted->to = saturating_add(timeline->first_ts, timeline->asked.to);
    return true;
}

bool perf_sample_can_be_passed_over(const struct perf_reader *reader, const struct perf_sample *sample)
{
    return sample->origin.tid != NONE && sample->event->type != PERF_TYPE_TRACEPOINT && !sample->counters.size &&
           !sample->stack_reference && !perf_deferred_is_incomplete(reader, sample->chain);
}

void perf_pass_over_sample(struct perf_reader *reader, int64_t pid, int64_t tid)
{
    perf_task(reader, pid, tid);
    timeline_wants(&reader->model->timeline, reader->now);
    reader->samples.unwind_error = NULL;
}

void perf_samples_finish(struct perf_reader *reader)
{
    perf_declare_events(reader);
    VEC_FOR_EACH (event, &reader->events.list) {
        if ((*event)->row != NONE && (*event)->name.data)
            samples_rename_event(reader->model->samples, (*event)->row, (*event)->name);
    }
}

void perf_samples_free(struct perf_samples *samples)
{
    interner_free(&samples->names);
    interner_free(&samples->counters);
    VEC_FREE(&samples->last_values);
}
