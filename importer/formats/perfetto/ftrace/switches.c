#include "formats/perfetto/ftrace/switches.h"

#include "model/kernel_events.h"
#include "model/sched.h"
#include "model/stats.h"
#include "model/threads.h"

/* In common_flags. */
enum { FLAG_HARDIRQ = 0x08, FLAG_SOFTIRQ = 0x10 };

static const struct stat_kind first_switch = {"compact_sched_switch_skipped", STAT_INFO,
                                              "each CPU's first compact switch, whose previous thread is unknown",
                                              false};
static const struct stat_kind early_waking = {"compact_sched_waking_skipped", STAT_INFO,
                                              "compact wake-ups before their CPU's first switch", false};

struct switched_thread {
    row_id utid;
    uint32_t tid;
    int32_t priority;
    string_id name;
};

static void add_name(struct ftrace *ftrace, arg_key key, string_id name)
{
    if (name == STRING_NULL)
        args_add(&ftrace->args, key, ARG_NULL, 0);
    else
        args_add_string(ftrace->model->args, &ftrace->args, key, name);
}

static void add_switch_args(struct ftrace *ftrace, const arg_key *keys, const struct switched_thread *prev,
                            int64_t prev_state, const struct switched_thread *next)
{
    add_name(ftrace, keys[SCHED_SWITCH__PREV_COMM], prev->name);
    args_add_int(&ftrace->args, keys[SCHED_SWITCH__PREV_PID], prev->tid);
    args_add_int(&ftrace->args, keys[SCHED_SWITCH__PREV_PRIO], prev->priority);
    args_add_int(&ftrace->args, keys[SCHED_SWITCH__PREV_STATE], prev_state);
    add_name(ftrace, keys[SCHED_SWITCH__NEXT_COMM], next->name);
    args_add_int(&ftrace->args, keys[SCHED_SWITCH__NEXT_PID], next->tid);
    args_add_int(&ftrace->args, keys[SCHED_SWITCH__NEXT_PRIO], next->priority);
}

static void store_switch(struct ftrace_cpu *cpu, int64_t ts, const struct switched_thread *prev, int64_t prev_state,
                         const struct switched_thread *next)
{
    struct ftrace *ftrace = cpu->ftrace;
    const struct event_kind *kind = event_kind_of(ftrace, EVENT_SCHED_SWITCH);
    uint64_t key[] = {map_pair(prev->tid, prev->name), map_pair(next->tid, next->name),
                      map_pair((uint32_t)prev->priority, (uint32_t)next->priority), (uint64_t)prev_state};
    row_id *set = recent_sets_place(&ftrace->recent_switches, str_of(key, sizeof key));
    if (*set == NONE) {
        add_switch_args(ftrace, kind->keys, prev, prev_state, next);
        *set = args_commit(ftrace->model->args, &ftrace->args);
    }
    kernel_events_add(ftrace->model, &(struct kernel_event){ts, kind->name, cpu->number, prev->utid, *set, 0});
}

static struct switched_thread name_thread(struct ftrace *ftrace, int64_t ts, uint32_t tid, int32_t priority,
                                          string_id name)
{
    row_id utid = threads_thread(ftrace->model->threads, tid);
    threads_name_thread_id(ftrace->model->threads, ts, utid, name, THREAD_NAME_KERNEL);
    return (struct switched_thread){utid, tid, priority, name};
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
    if (event_is_stored(ftrace, ts))
        store_switch(cpu, ts, prev, prev_state, next);
    if (is_complete)
        sched_switch(ftrace->model->sched, ts, cpu->number, prev->utid,
                     task_state_decode(prev_state, ftrace->recording->task_states), next->utid, next->priority);
    set_running(cpu, next);
}

void switches_on_event(struct ftrace_cpu *cpu, const struct event *event)
{
    struct ftrace *ftrace = cpu->ftrace;
    struct switched_thread next = name_thread(ftrace, event->ts, event_id(event, SCHED_SWITCH__NEXT_PID),
                                              (int32_t)event_int(event, SCHED_SWITCH__NEXT_PRIO),
                                              event_name(ftrace, event, SCHED_SWITCH__NEXT_COMM));
    struct switched_thread prev = name_thread(ftrace, event->ts, event_id(event, SCHED_SWITCH__PREV_PID),
                                              (int32_t)event_int(event, SCHED_SWITCH__PREV_PRIO),
                                              event_name(ftrace, event, SCHED_SWITCH__PREV_COMM));
    switch_threads(cpu, event->ts, &prev, event_int(event, SCHED_SWITCH__PREV_STATE), &next, true);
}

void switches_on_compact_switch(void *context, const struct record *record)
{
    struct ftrace_cpu *cpu = context;
    struct ftrace *ftrace = cpu->ftrace;
    if (!event_is_after_start(ftrace, record))
        return;
    struct compact_switch event;
    memcpy(&event, record->bytes.data, sizeof event);
    struct switched_thread next = name_thread(ftrace, record->ts, event.next_tid, event.next_priority, event.next_name);
    if (UNLIKELY(cpu->running_utid == NONE)) {
        stats_count(ftrace->model->stats, &first_switch);
        set_running(cpu, &next);
        return;
    }
    /* It may have been renamed while it ran. */
    struct switched_thread prev = {cpu->running_utid, cpu->running_tid, cpu->running_priority,
                                   threads_thread_name_id(ftrace->model->threads, cpu->running_utid)};
    switch_threads(cpu, record->ts, &prev, event.prev_state, &next, record->trace_ts >= ftrace->complete_ts);
}

static void store_waking(struct ftrace_cpu *cpu, int64_t ts, const struct compact_waking *event)
{
    struct ftrace *ftrace = cpu->ftrace;
    const struct event_kind *kind = event_kind_of(ftrace, EVENT_SCHED_WAKING);
    /* Its key is shorter than that of any switch. */
    row_id *set =
        recent_sets_place(&ftrace->recent_switches, str_of(event, offsetof(struct compact_waking, common_flags)));
    if (*set == NONE) {
        add_name(ftrace, kind->keys[SCHED_WAKING__COMM], event->name);
        args_add_int(&ftrace->args, kind->keys[SCHED_WAKING__PID], event->tid);
        args_add_int(&ftrace->args, kind->keys[SCHED_WAKING__PRIO], event->priority);
        args_add_int(&ftrace->args, kind->keys[SCHED_WAKING__TARGET_CPU], event->target_cpu);
        *set = args_commit(ftrace->model->args, &ftrace->args);
    }
    kernel_events_add(ftrace->model, &(struct kernel_event){ts, kind->name, cpu->number, cpu->running_utid, *set,
                                                            event->common_flags});
}

void switches_on_compact_waking(void *context, const struct record *record)
{
    struct ftrace_cpu *cpu = context;
    struct ftrace *ftrace = cpu->ftrace;
    if (!event_is_after_start(ftrace, record))
        return;
    if (UNLIKELY(cpu->running_utid == NONE)) {
        stats_count(ftrace->model->stats, &early_waking);
        return;
    }
    struct compact_waking event;
    memcpy(&event, record->bytes.data, sizeof event);
    if (event_is_stored(ftrace, record->ts))
        store_waking(cpu, record->ts, &event);
    if (record->trace_ts >= ftrace->complete_ts)
        sched_wake(ftrace->model->sched, record->ts, threads_thread(ftrace->model->threads, event.tid),
                   cpu->running_utid, (event.common_flags & (FLAG_HARDIRQ | FLAG_SOFTIRQ)) != 0);
}
