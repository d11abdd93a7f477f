#include "model/samples.h"

#include "base/checked.h"
#include "base/interner.h"
#include "model/cpus.h"
#include "model/stats.h"
#include "model/summaries.h"

/* `_sample.execution_context_id` is (cpu + 1) * this + mode. */
enum { MODES_PER_CPU = 8 };

static const struct stat_kind stat_unfinished_stack = {
    "stacks_unfinished", STAT_NOTICE, "stacks end early because unwinding failed; sample.unwind_error says why", false};
static const struct stat_kind stat_other_cores = {
    "samples_of_other_cores", STAT_NOTICE,
    "samples are from another kind of core than the default event's; queries weigh them if given event=", false};

static const char *const mode_names[MODES_PER_CPU] = {
    [CPU_MODE_UNKNOWN] = "unknown",
    [CPU_MODE_USER] = "user",
    [CPU_MODE_KERNEL] = "kernel",
    [CPU_MODE_HYPERVISOR] = "hypervisor",
    [CPU_MODE_GUEST_KERNEL] = "guest_kernel",
    [CPU_MODE_GUEST_USER] = "guest_user",
};

struct sampled_event {
    string_id name, unit, source;
    int64_t sample_count;
};

struct departure {
    int64_t ts;
    row_id callsite;
    bool is_away;
};

struct samples {
    struct model *model;
    VEC(struct sampled_event) events;
    struct interner event_keys;
    VEC(row_id) keyed_events; /* By number in `event_keys`. */
    row_id default_event;
    VEC(struct departure) departures; /* By utid. */
    VEC(bool) contexts;               /* Whether each execution context has been used. */
};

struct samples *samples_create(struct model *model)
{
    struct samples *samples = NEW(struct samples);
    samples->model = model;
    samples->default_event = NONE;
    return samples;
}

void samples_destroy(struct samples *samples)
{
    VEC_FREE(&samples->events);
    interner_free(&samples->event_keys);
    VEC_FREE(&samples->keyed_events);
    VEC_FREE(&samples->departures);
    VEC_FREE(&samples->contexts);
    free(samples);
}

static struct sampled_event event_of(struct samples *samples, struct str name, struct str unit, struct str source)
{
    struct strings *strings = samples->model->strings;
    struct sampled_event event = {.name = strings_intern(strings, name.data ? name : STR(""))};
    event.unit = strings_intern(strings, unit);
    event.source = strings_intern(strings, source.data ? source : STR(""));
    return event;
}

static row_id declare(struct samples *samples, struct sampled_event event, bool may_repeat)
{
    bool is_new;
    uint32_t number = interner_add(&samples->event_keys, INT_KEY(event.name, event.unit, event.source), &is_new);
    if (!is_new && !may_repeat)
        return samples->keyed_events.items[number];
    row_id id = (row_id)samples->events.count;
    VEC_PUSH(&samples->events, event);
    if (is_new)
        VEC_PUSH(&samples->keyed_events, id);
    return id;
}

row_id samples_event(struct samples *samples, struct str name, struct str unit, struct str source)
{
    return declare(samples, event_of(samples, name, unit, source), false);
}

row_id samples_new_event(struct samples *samples, struct str name, struct str unit, struct str source)
{
    return declare(samples, event_of(samples, name, unit, source), true);
}

void samples_rename_event(struct samples *samples, row_id event, struct str name)
{
    if (name.data)
        samples->events.items[event].name = strings_intern(samples->model->strings, name);
}

void samples_set_default_event(struct samples *samples, row_id event)
{
    if (samples->default_event == NONE)
        samples->default_event = event;
}

row_id samples_new_session(struct samples *samples, struct str source, struct str timebase_unit, struct str cmdline)
{
    return INSERT(samples->model->store, stack_sample_session, .source = source, .timebase_unit = timebase_unit,
                  .cmdline = cmdline);
}

static void use_context(struct samples *samples, int64_t cpu, enum cpu_mode mode)
{
    if (cpu == NONE ? mode == CPU_MODE_NOT_RECORDED : !cpus_register(samples->model->cpus, cpu))
        return;
    size_t context = (cpu == NONE ? 0 : (size_t)cpu + 1) * MODES_PER_CPU + (size_t)MAX(mode, CPU_MODE_UNKNOWN);
    VEC_EXTEND_TO(&samples->contexts, context + 1);
    samples->contexts.items[context] = true;
}

row_id samples_add(struct samples *samples, const struct sample *sample)
{
    struct model *model = samples->model;
    if (sample->ts != NONE && !timeline_admit(&model->timeline, sample->ts))
        return NONE;
    samples->events.items[sample->event].sample_count++;
    if (UNLIKELY(sample->unwind_error))
        stats_count(model->stats, &stat_unfinished_stack);
    use_context(samples, sample->cpu, sample->mode);
    row_id id = store_row_count(model->store, TABLE_SAMPLE);
    summaries_sample(model->summaries, &(struct finished_sample){id, sample->ts, sample->event, sample->callsite,
                                                                 sample->utid, sample->weight});
    return INSERT(model->store, sample, .ts = sample->ts, .utid = sample->utid, .event_id = sample->event,
                  .weight = sample->weight, .callsite_id = sample->callsite,
                  .mode = sample->mode == CPU_MODE_NOT_RECORDED ? NONE : sample->mode, .cpu = sample->cpu,
                  .session_id = sample->session, .unwind_error_id = sample->unwind_error ? sample->unwind_error : NONE,
                  .arg_set_id = sample->arg_set,
                  .thread_status_id = sample->thread_status ? sample->thread_status : NONE,
                  .priority = sample->process_priority);
}

void samples_add_branch(struct samples *samples, row_id sample, const struct sample_branch *branch)
{
    INSERT(samples->model->store, sample_branch, .sample_id = sample, .position = branch->position,
           .from_frame_id = branch->from_frame, .to_frame_id = branch->to_frame, .cycles = branch->cycles,
           .is_mispredicted = branch->is_mispredicted);
}

void samples_add_access(struct samples *samples, row_id sample, const struct sample_access *access)
{
    INSERT(samples->model->store, sample_memory, .sample_id = sample, .address = access->address,
           .mapping_id = access->mapping, .file_offset = access->file_offset, .frame_id = access->variable_frame,
           .physical_address = access->physical_address, .latency = access->latency,
           .data_source = access->data_source);
}

void samples_add_off_cpu(struct samples *samples, int64_t ts, int64_t dur, row_id utid, row_id callsite)
{
    struct timeline *timeline = &samples->model->timeline;
    if (timeline_wants(timeline, ts) || timeline_overlaps(timeline, ts, saturating_add(ts, dur)))
        INSERT(samples->model->store, off_cpu_sample, .ts = ts, .dur = dur, .utid = utid, .callsite_id = callsite);
}

void samples_leave_cpu(struct samples *samples, int64_t ts, row_id utid, row_id callsite)
{
    VEC_EXTEND_TO(&samples->departures, (size_t)utid + 1);
    samples->departures.items[utid] = (struct departure){ts, callsite, true};
}

void samples_resume(struct samples *samples, int64_t ts, row_id utid)
{
    if (LIKELY((size_t)utid >= samples->departures.count))
        return;
    struct departure *departure = &samples->departures.items[utid];
    if (departure->is_away && ts >= departure->ts)
        samples_add_off_cpu(samples, departure->ts, saturating_add(ts, -departure->ts), utid, departure->callsite);
    departure->is_away = false;
}

/* "cycles/P" for "cpu_core/cycles/P"; empty for a name with no PMU. */
static struct str after_pmu(const struct samples *samples, const struct sampled_event *event)
{
    struct str name = strings_get(samples->model->strings, event->name);
    str_split(&name, '/');
    return name;
}

/* The first event that has samples. A hybrid CPU has it once for each kind of core, and then the busiest is meant. */
static row_id usual_default(const struct samples *samples)
{
    const struct sampled_event *chosen = NULL;
    VEC_FOR_EACH (event, &samples->events) {
        struct str kind = after_pmu(samples, event);
        bool is_rival = !chosen || (kind.size && str_equal(kind, after_pmu(samples, chosen)));
        if (is_rival && event->sample_count > (chosen ? chosen->sample_count : 0))
            chosen = event;
    }
    return chosen ? chosen - samples->events.items : 0;
}

static void count_other_cores(struct samples *samples)
{
    const struct sampled_event *chosen = &samples->events.items[samples->default_event];
    struct str kind = after_pmu(samples, chosen);
    VEC_FOR_EACH (event, &samples->events)
        if (event != chosen && event->sample_count && kind.size && str_equal(kind, after_pmu(samples, event)))
            stats_add(samples->model->stats, &stat_other_cores, event->sample_count);
}

static void write_events(struct samples *samples)
{
    struct model *model = samples->model;
    samples_set_default_event(samples, usual_default(samples));
    if (samples->events.count)
        count_other_cores(samples);
    VEC_FOR_EACH (event, &samples->events)
        INSERT(model->store, sample_event, .name = strings_get(model->strings, event->name),
               .unit = strings_get(model->strings, event->unit), .source = strings_get(model->strings, event->source),
               .is_default = event - samples->events.items == samples->default_event);
}

void samples_finish(struct samples *samples)
{
    write_events(samples);
    for (int64_t id = 0; id < (int64_t)samples->contexts.count; id++)
        if (samples->contexts.items[id])
            INSERT(samples->model->store, stack_sample_execution_context, .id = id,
                   .ucpu = id < MODES_PER_CPU ? NONE : id / MODES_PER_CPU - 1,
                   .cpu_mode = str_from(mode_names[id % MODES_PER_CPU]));
}
