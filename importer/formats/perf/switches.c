#include "formats/perf/switches.h"

#include "formats/perf/reader.h"
#include "model/samples.h"
#include "model/sched.h"
#include "model/stats.h"
#include "model/threads.h"

static const struct stat_kind one_sided_switch = {
    "perf_switches_without_return", STAT_NOTICE,
    "sched_switch samples left out of thread_state: record with -a or --switch-events to see threads come back", false};

/* Whether the event is a tracepoint that was recorded each time it fired, with its fields. */
static bool is_complete_tracepoint(const struct perf_event *event)
{
    return event->tracepoint && event->fields & PERF_SAMPLE_RAW && !perf_event_has(event, ATTR_FREQUENCY) &&
           event->period <= 1;
}

static struct perf_switches *survey(struct perf_reader *reader)
{
    struct perf_switches *switches = &reader->switches;
    for (; switches->surveyed_count < reader->events.list.count; switches->surveyed_count++) {
        perf_declare_events(reader);
        const struct perf_event *event = reader->events.list.items[switches->surveyed_count];
        switches->has_records |= perf_event_has(event, ATTR_CONTEXT_SWITCH);
        switches->has_tracepoint |= is_complete_tracepoint(event) && event->fields & PERF_SAMPLE_CPU &&
                                    str_equal(event->tracepoint->name, STR("sched:sched_switch"));
        switches->launched_a_command |= perf_event_has(event, ATTR_ENABLE_ON_EXEC);
    }
    return switches;
}

static bool sees_all_tasks(struct perf_reader *reader)
{
    enum perf_scope scope = reader->facts.scope;
    return scope == SCOPE_UNKNOWN ? !survey(reader)->launched_a_command : scope == SCOPE_ALL_TASKS;
}

static bool follows_tracepoint(struct perf_reader *reader)
{
    return survey(reader)->has_tracepoint && sees_all_tasks(reader);
}

static bool has_thread_and_time(const struct placed_sample *placed)
{
    return placed->ts != NONE && placed->sample.origin.tid > 0;
}

static void resume(struct perf_reader *reader, int64_t ts, row_id utid)
{
    samples_resume(reader->model->samples, ts, utid);
    perf_deferred_resume(&reader->deferred, ts, utid);
}

static void switch_out(struct perf_reader *reader, int64_t ts, int64_t cpu, row_id utid, task_state state)
{
    struct perf_switches *switches = &reader->switches;
    int64_t exact = map_remove(&switches->leaving_state, (uint64_t)utid);
    sched_switch_out(reader->model->sched, ts, cpu, utid, exact == NONE ? state : (task_state)exact);
    map_remove(&switches->running, (uint64_t)utid);
    map_remove(&switches->thread_on, (uint64_t)cpu);
}

static void switch_in(struct perf_reader *reader, int64_t ts, int64_t cpu, row_id utid)
{
    struct perf_switches *switches = &reader->switches;
    /* Some kernels do not report that the idle thread leaves. */
    if (map_get(&switches->thread_on, (uint64_t)cpu) == IDLE_UTID)
        switch_out(reader, ts, cpu, IDLE_UTID, TASK_RUNNABLE);
    resume(reader, ts, utid);
    sched_switch_in(reader->model->sched, ts, cpu, utid, NONE);
    map_set(&switches->running, (uint64_t)utid, true);
    if (cpu != NONE)
        map_set(&switches->thread_on, (uint64_t)cpu, utid);
}

void perf_on_switch(struct perf_reader *reader, struct side_record *record)
{
    struct perf_switches *switches = survey(reader);
    const struct perf_origin *origin = &record->origin;
    switches->has_records = true;
    if (reader->facts.scope == SCOPE_UNKNOWN)
        reader->facts.scope = record->type == PERF_RECORD_SWITCH_CPU_WIDE ? SCOPE_ALL_TASKS : SCOPE_SOME_TASKS;
    if (follows_tracepoint(reader) || origin->time <= 0)
        return;
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    if (origin->tid < 0) {
        /* A thread has lost its id by the time that it leaves for good. */
        row_id dying = map_get(&switches->thread_on, (uint64_t)origin->cpu);
        if (is_out && dying != NONE)
            switch_out(reader, record->ts, origin->cpu, dying, TASK_EXIT_DEAD);
        return;
    }
    row_id utid = perf_task(reader, origin->pid, origin->tid).utid;
    bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    if (is_out)
        switch_out(reader, record->ts, origin->cpu, utid, is_preempted ? TASK_PREEMPTED : TASK_SLEEPING);
    else
        switch_in(reader, record->ts, origin->cpu, utid);
}

static bool follows_own_threads(struct perf_reader *reader, const struct side_record *record)
{
    return survey(reader)->has_records && !sees_all_tasks(reader) && record->origin.time > 0;
}

void perf_switches_see_exec(struct perf_reader *reader, const struct side_record *record, row_id utid)
{
    if (follows_own_threads(reader, record) && map_get(&reader->switches.running, (uint64_t)utid) == NONE)
        switch_in(reader, record->ts, record->origin.cpu, utid);
}

void perf_switches_see_exit(struct perf_reader *reader, const struct side_record *record, row_id utid)
{
    if (follows_own_threads(reader, record))
        switch_out(reader, record->ts, record->origin.cpu, utid, TASK_EXIT_DEAD);
}

bool perf_switches_can_time(struct perf_reader *reader, const struct placed_sample *placed)
{
    const struct perf_sample *sample = &placed->sample;
    if (!has_thread_and_time(placed))
        return false;
    if (sample->event->role == ROLE_OFF_CPU_TIME || reader->facts.marks_off_cpu)
        return true;
    bool sees_threads_return = survey(reader)->has_records || follows_tracepoint(reader);
    return sample->event->fields & PERF_SAMPLE_CALLCHAIN && sees_threads_return;
}

void perf_switches_before_sample(struct perf_reader *reader, const struct placed_sample *placed)
{
    /* Older simpleperf has no other sign that a thread is back. */
    if (reader->facts.marks_off_cpu && has_thread_and_time(placed))
        resume(reader, placed->ts, placed->task.utid);
}

static int64_t number_in(const struct perf_reader *reader, const struct placed_sample *placed, struct str field)
{
    return perf_tracepoint_number(&reader->tracepoints, placed->sample.event->tracepoint, placed->sample.raw, field);
}

/* The thread that two fields name, or NONE. */
static row_id thread_in(struct perf_reader *reader, const struct placed_sample *placed, struct str tid_field,
                        struct str name_field)
{
    struct threads *threads = reader->model->threads;
    int64_t tid = number_in(reader, placed, tid_field);
    if (tid < 0)
        return NONE;
    row_id utid = threads_thread(threads, tid);
    if (!threads_thread_name(threads, utid).data) {
        const struct perf_sample *sample = &placed->sample;
        struct str name =
            perf_tracepoint_text(&reader->tracepoints, sample->event->tracepoint, sample->raw, name_field);
        threads_name_thread(threads, placed->ts, utid, name, THREAD_NAME_KERNEL);
    }
    return utid;
}

static void on_sched_switch(struct perf_reader *reader, const struct placed_sample *placed)
{
    struct perf_switches *switches = survey(reader);
    struct str release = perf_kernel(reader)->release;
    enum task_state_layout layout = release.size ? task_state_layout_of(release) : TASK_LAYOUT_4_14;
    task_state state = task_state_decode(number_in(reader, placed, STR("prev_state")), layout);
    int64_t cpu = placed->sample.origin.cpu;
    if (follows_tracepoint(reader)) {
        row_id previous = thread_in(reader, placed, STR("prev_pid"), STR("prev_comm"));
        row_id next = thread_in(reader, placed, STR("next_pid"), STR("next_comm"));
        if (previous == NONE || next == NONE)
            return;
        resume(reader, placed->ts, next);
        sched_switch(reader->model->sched, placed->ts, cpu, previous, state, next,
                     number_in(reader, placed, STR("next_prio")));
    } else if (!switches->has_records) {
        stats_count(reader->model->stats, &one_sided_switch);
    } else if (placed->task.utid != NONE) {
        map_set(&switches->leaving_state, (uint64_t)placed->task.utid, state);
    }
}

/* Where only some tasks are recorded, another that they wake would seem runnable for ever. */
static row_id woken_thread(struct perf_reader *reader, const struct placed_sample *placed)
{
    if (sees_all_tasks(reader))
        return survey(reader)->has_records || follows_tracepoint(reader)
                   ? thread_in(reader, placed, STR("pid"), STR("comm"))
                   : NONE;
    int64_t tid = number_in(reader, placed, STR("pid"));
    return survey(reader)->has_records && tid > 0 ? threads_find_thread(reader->model->threads, tid) : NONE;
}

static void on_sched_waking(struct perf_reader *reader, const struct placed_sample *placed)
{
    row_id utid = woken_thread(reader, placed);
    if (utid != NONE)
        sched_wake(reader->model->sched, placed->ts, utid, placed->task.utid, NONE);
}

static void on_sched_wakeup_new(struct perf_reader *reader, const struct placed_sample *placed)
{
    row_id utid = woken_thread(reader, placed);
    if (utid != NONE)
        sched_new_task(reader->model->sched, placed->ts, utid, placed->task.utid);
}

void perf_switches_see_tracepoint(struct perf_reader *reader, const struct placed_sample *placed)
{
    static const struct {
        const char *name;
        void (*handle)(struct perf_reader *reader, const struct placed_sample *placed);
    } handlers[] = {
        {"sched:sched_switch", on_sched_switch},
        {"sched:sched_waking", on_sched_waking},
        {"sched:sched_wakeup", on_sched_waking},
        {"sched:sched_wakeup_new", on_sched_wakeup_new},
    };
    const struct perf_event *event = placed->sample.event;
    if (placed->ts == NONE || !is_complete_tracepoint(event))
        return;
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (str_equal(event->tracepoint->name, str_from(handlers[i].name)))
            handlers[i].handle(reader, placed);
    }
}

void perf_switches_free(struct perf_switches *switches)
{
    map_free(&switches->running);
    map_free(&switches->thread_on);
    map_free(&switches->leaving_state);
}
