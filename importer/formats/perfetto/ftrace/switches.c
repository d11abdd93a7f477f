#include "formats/perfetto/ftrace/switches.h"

#include "events/kernel/scheduling.h"
#include "formats/perfetto/ftrace/records.h"
#include "model/kernel_events.h"
#include "model/sched.h"
#include "model/stats.h"
#include "model/threads.h"

static const struct stat_kind first_switch = {"compact_sched_switch_skipped", STAT_INFO,
                                              "each CPU's first compact switch, whose previous thread is unknown",
                                              false};
static const struct stat_kind early_waking = {"compact_sched_waking_skipped", STAT_INFO,
                                              "compact wake-ups before their CPU's first switch", false};

static void add_name(struct ftrace *ftrace, arg_key key, string_id name)
{
    if (name == STRING_NULL)
        args_add(&ftrace->tracer->args, key, ARG_NULL, 0);
    else
        args_add_string(ftrace->model->args, &ftrace->tracer->args, key, name);
}

static void add_switch_args(struct ftrace *ftrace, const arg_key *keys, const struct switched_thread *prev,
                            int64_t prev_state, const struct switched_thread *next)
{
    add_name(ftrace, keys[SCHED_SWITCH__PREV_COMM], prev->name);
    args_add_int(&ftrace->tracer->args, keys[SCHED_SWITCH__PREV_PID], prev->tid);
    args_add_int(&ftrace->tracer->args, keys[SCHED_SWITCH__PREV_PRIO], prev->priority);
    args_add_int(&ftrace->tracer->args, keys[SCHED_SWITCH__PREV_STATE], prev_state);
    add_name(ftrace, keys[SCHED_SWITCH__NEXT_COMM], next->name);
    args_add_int(&ftrace->tracer->args, keys[SCHED_SWITCH__NEXT_PID], next->tid);
    args_add_int(&ftrace->tracer->args, keys[SCHED_SWITCH__NEXT_PRIO], next->priority);
}

static void store_switch(struct ftrace_cpu *cpu, int64_t ts, const struct switched_thread *prev, int64_t prev_state,
                         const struct switched_thread *next)
{
    struct ftrace *ftrace = cpu->ftrace;
    const struct event_kind *kind = records_kind(ftrace, EVENT_SCHED_SWITCH);
    struct recent_key key = {{map_pair(prev->tid, prev->name), map_pair(next->tid, next->name),
                              map_pair((uint32_t)prev->priority, (uint32_t)next->priority), (uint64_t)prev_state}};
    row_id *set = recent_sets_place(&ftrace->recent_switches, key);
    if (*set == NONE) {
        add_switch_args(ftrace, kind->keys, prev, prev_state, next);
        *set = args_commit(ftrace->model->args, &ftrace->tracer->args);
    }
    kernel_events_add(ftrace->model, &(struct recorded_event){ts, kind->name, cpu->number, prev->utid, *set, 0});
}

static void set_running(struct ftrace_cpu *cpu, const struct switched_thread *thread)
{
    cpu->running_utid = thread->utid;
    cpu->running_tid = thread->tid;
    cpu->running_priority = thread->priority;
}

static void switch_threads(struct ftrace_cpu *cpu, int64_t ts, const struct switched_thread *prev, int64_t prev_state,
                           const struct switched_thread *next, bool is_complete)
{
    struct ftrace *ftrace = cpu->ftrace;
    if (tracer_stores(ftrace->tracer, ts))
        store_switch(cpu, ts, prev, prev_state, next);
    if (is_complete)
        sched_switch(ftrace->model->sched, ts, cpu->number, prev->utid,
                     task_state_decode(prev_state, ftrace->recording->kernel.task_states), next->utid, next->priority);
    set_running(cpu, next);
}

void switches_on_event(struct ftrace_cpu *cpu, const struct kernel_event *event)
{
    struct context_switch change = scheduling_read_switch(cpu->ftrace->tracer, event);
    switch_threads(cpu, event->ts, &change.prev, change.prev_state, &change.next, true);
}

void switches_on_compact_switch(void *context, const struct record *record)
{
    struct ftrace_cpu *cpu = context;
    struct ftrace *ftrace = cpu->ftrace;
    if (!records_is_after_start(ftrace, record))
        return;
    struct compact_switch event;
    memcpy(&event, record->bytes.data, sizeof event);
    struct switched_thread next =
        scheduling_thread(ftrace->tracer, record->ts, event.next_tid, event.next_priority, event.next_name);
    if (UNLIKELY(cpu->running_utid == NONE)) {
        stats_count(ftrace->model->stats, &first_switch);
        set_running(cpu, &next);
        return;
    }
    /* The name is looked up afresh, since the thread may have been renamed while it ran. */
    struct switched_thread prev = {cpu->running_utid, cpu->running_tid, cpu->running_priority,
                                   threads_thread_name_id(ftrace->model->threads, cpu->running_utid)};
    switch_threads(cpu, record->ts, &prev, event.prev_state, &next, record->trace_ts >= ftrace->complete_ts);
}

static void store_waking(struct ftrace_cpu *cpu, int64_t ts, const struct compact_waking *event)
{
    struct ftrace *ftrace = cpu->ftrace;
    const struct event_kind *kind = records_kind(ftrace, EVENT_SCHED_WAKING);
    struct recent_key key = {
        {map_pair(event->tid, event->name), map_pair((uint16_t)event->priority, event->target_cpu)}};
    row_id *set = recent_sets_place(&ftrace->recent_wakings, key);
    if (*set == NONE) {
        add_name(ftrace, kind->keys[SCHED_WAKING__COMM], event->name);
        args_add_int(&ftrace->tracer->args, kind->keys[SCHED_WAKING__PID], event->tid);
        args_add_int(&ftrace->tracer->args, kind->keys[SCHED_WAKING__PRIO], event->priority);
        args_add_int(&ftrace->tracer->args, kind->keys[SCHED_WAKING__TARGET_CPU], event->target_cpu);
        *set = args_commit(ftrace->model->args, &ftrace->tracer->args);
    }
    kernel_events_add(ftrace->model, &(struct recorded_event){ts, kind->name, cpu->number, cpu->running_utid, *set,
                                                              event->common_flags});
}

void switches_on_compact_waking(void *context, const struct record *record)
{
    struct ftrace_cpu *cpu = context;
    struct ftrace *ftrace = cpu->ftrace;
    if (!records_is_after_start(ftrace, record))
        return;
    if (UNLIKELY(cpu->running_utid == NONE)) {
        stats_count(ftrace->model->stats, &early_waking);
        return;
    }
    struct compact_waking event;
    memcpy(&event, record->bytes.data, sizeof event);
    if (tracer_stores(ftrace->tracer, record->ts))
        store_waking(cpu, record->ts, &event);
    if (record->trace_ts >= ftrace->complete_ts)
        sched_wake(ftrace->model->sched, record->ts, threads_thread(ftrace->model->threads, event.tid),
                   cpu->running_utid, (event.common_flags & (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ)) != 0);
}
