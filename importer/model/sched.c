#include "model/sched.h"

#include "base/checked.h"
#include "model/cpus.h"
#include "model/machines.h"
#include "model/samples.h"
#include "model/stats.h"
#include "model/summaries.h"
#include "model/summaries/state_kind.h"
#include "model/threads.h"

/* After so long without an event from the input that is followed, another may take its place. */
#define SOURCE_SILENCE_NS 1000000000

static const struct stat_kind mismatched_switch = {"mismatched_sched_switch_tids", STAT_ERROR,
                                                   "switches away from a thread that the CPU was not running", false};
static const struct stat_kind invalid_state = {"task_state_invalid", STAT_ERROR,
                                               "switches with a thread state that the kernel's version lacks", false};
static const struct stat_kind invalid_cpu = {"sched_cpu_invalid", STAT_ERROR, "switches on a CPU number out of range",
                                             false};
static const struct stat_kind duplicate_event = {
    "sched_duplicate_events", STAT_INFO, "scheduling events left out, as another input covers that time", false};

/* What a CPU is running. */
struct run {
    bool is_open;
    int64_t ts, priority;
    row_id utid;
    row_id row; /* NONE outside the window. */
};

enum { UNKNOWN = -1, NAMELESS = -2 /* The waker of a wake-up for which the trace names none. */ };

/* What a thread is doing. It holds a whole row, in small types, since that is not written until the window opens. */
struct activity {
    int64_t ts;
    row_id row;
    row_id blocked_row; /* Of its latest sleep, if it has not run since. */
    string_id name;     /* Of the state, once it has a row. */
    string_id blocked_function;
    int32_t waker; /* This and the next three may be UNKNOWN. */
    int16_t cpu;
    int8_t irq_context, io_wait;
    task_state state;
    uint8_t machine; /* Of the CPU. */
    bool is_open;
};

/* The input that is followed. */
struct source {
    row_id input;
    int64_t ts; /* Of its latest event. */
    bool has_events, sees_all;
};

struct sched {
    struct model *model;
    VEC(struct run) runs;            /* By ucpu. */
    VEC(struct activity) activities; /* By utid. */
    struct map state_names;          /* task_state to string_id. */
    struct map displaced;            /* From a utid to the row of the run that it last lost to another thread. */
    int64_t latest_run_ts;           /* Of those that have a row. */
    struct source sources[MACHINES_MAX];
};

static string_id name_of(struct sched *sched, task_state state)
{
    int64_t name = map_get(&sched->state_names, state);
    if (UNLIKELY(name == NONE)) {
        char text[TASK_STATE_MAX_TEXT];
        name = strings_intern(sched->model->strings, task_state_name(state, text));
        map_set(&sched->state_names, state, name);
    }
    return (string_id)name;
}

static int64_t or_null(int64_t value)
{
    return value == UNKNOWN || value == NAMELESS ? NONE : value;
}

static int32_t or_unknown(int64_t value)
{
    return value == NONE ? UNKNOWN : (int32_t)value;
}

static bool is_blocked(task_state state)
{
    return state != TASK_RUNNABLE && state != TASK_RUNNING;
}

static void write_run(struct sched *sched, struct run *run)
{
    timeline_cover(&sched->model->timeline, run->ts);
    run->row = INSERT(sched->model->store, sched, .ts = run->ts, .dur = -1, .cpu = run - sched->runs.items,
                      .utid = run->utid, .priority = run->priority);
    if (UNLIKELY(run->ts < sched->latest_run_ts))
        INSERT(sched->model->store, late_sched, .sched_id = run->row, .ts = run->ts);
    sched->latest_run_ts = MAX(sched->latest_run_ts, run->ts);
}

static void write_activity(struct sched *sched, struct activity *activity, row_id waker_row)
{
    timeline_cover(&sched->model->timeline, activity->ts);
    activity->name = name_of(sched, activity->state);
    activity->row = INSERT(sched->model->store, thread_state, .ts = activity->ts, .dur = -1,
                           .utid = activity - sched->activities.items, .state_id = activity->name,
                           .cpu = activity->cpu == UNKNOWN ? NONE : cpus_ucpu(activity->machine, activity->cpu),
                           .waker_utid = or_null(activity->waker), .irq_context = or_null(activity->irq_context),
                           .waker_id = waker_row, .io_wait = or_null(activity->io_wait),
                           .blocked_function_id = activity->blocked_function ? activity->blocked_function : NONE);
    if (is_blocked(activity->state))
        activity->blocked_row = activity->row;
    if (UNLIKELY(activity->waker == NAMELESS))
        INSERT(sched->model->store, nameless_wakeup, .thread_state_id = activity->row);
}

static void draw_unfinished_run(struct sched *sched, const struct run *run)
{
    int64_t strip = strip_id(STRIP_CPU, run - sched->runs.items, 0);
    if (!threads_is_idle(sched->model->threads, run->utid))
        summaries_draw(sched->model->summaries, &(struct strip_item){strip, run->row, run->ts, -1, .label = run->utid});
}

static void draw_unfinished_activity(struct sched *sched, const struct activity *activity)
{
    int64_t strip = strip_id(STRIP_THREAD_STATES, activity - sched->activities.items, 0);
    if (state_kind_of(activity->state) != STATE_SLEEPING)
        summaries_draw(sched->model->summaries,
                       &(struct strip_item){strip, activity->row, activity->ts, -1, .label = activity->name});
}

struct open_span {
    int64_t ts;
    bool is_run;
    size_t index;
};

static int compare_spans(const void *first, const void *second)
{
    const struct open_span *a = first, *b = second;
    if (a->ts != b->ts)
        return COMPARE(a->ts, b->ts);
    return a->is_run != b->is_run ? COMPARE(a->is_run, b->is_run) : COMPARE(a->index, b->index);
}

/* Writes what began before the window and is still going on, in time order. */
static void open_window(void *state, int64_t from UNUSED)
{
    struct sched *sched = state;
    VEC(struct open_span) spans = {0};
    for (size_t cpu = 0; cpu < sched->runs.count; cpu++) {
        if (sched->runs.items[cpu].is_open)
            VEC_PUSH(&spans, (struct open_span){sched->runs.items[cpu].ts, true, cpu});
    }
    for (size_t utid = 0; utid < sched->activities.count; utid++) {
        if (sched->activities.items[utid].is_open)
            VEC_PUSH(&spans, (struct open_span){sched->activities.items[utid].ts, false, utid});
    }
    VEC_SORT(&spans, compare_spans);
    VEC_FOR_EACH (span, &spans) {
        if (span->is_run)
            write_run(sched, &sched->runs.items[span->index]);
        else
            write_activity(sched, &sched->activities.items[span->index], NONE);
    }
    VEC_FREE(&spans);
}

struct sched *sched_create(struct model *model)
{
    struct sched *sched = NEW(struct sched);
    sched->model = model;
    sched->latest_run_ts = INT64_MIN;
    store_expect_updates(model->store, TABLE_SCHED);
    store_expect_updates(model->store, TABLE_THREAD_STATE);
    timeline_add_hook(&model->timeline, (struct timeline_hook){open_window, sched});
    return sched;
}

/* What is still open has its row already, with a dur of -1. */
void sched_finish(struct sched *sched)
{
    VEC_FOR_EACH (run, &sched->runs)
        if (run->is_open && run->row != NONE)
            draw_unfinished_run(sched, run);
    VEC_FOR_EACH (activity, &sched->activities)
        if (activity->is_open && activity->row != NONE)
            draw_unfinished_activity(sched, activity);
    VEC_FREE(&sched->runs);
    VEC_FREE(&sched->activities);
}

void sched_destroy(struct sched *sched)
{
    if (!sched)
        return;
    VEC_FREE(&sched->runs);
    VEC_FREE(&sched->activities);
    map_free(&sched->state_names);
    map_free(&sched->displaced);
    free(sched);
}

/* Whether to heed the current input. One that `sees_all` threads displaces one that has seen only its own. */
static bool follow_input(struct sched *sched, int64_t ts, bool sees_all)
{
    struct source *source = &sched->sources[sched->model->machine];
    if (UNLIKELY(source->input != sched->model->trace_file)) {
        bool is_silent = !source->has_events || wrapping_sub(ts, source->ts) > SOURCE_SILENCE_NS;
        if (!is_silent && (source->sees_all || !sees_all)) {
            stats_count(sched->model->stats, &duplicate_event);
            return false;
        }
        source->input = sched->model->trace_file;
        source->sees_all = false;
    }
    source->ts = ts;
    source->has_events = true;
    source->sees_all |= sees_all;
    return true;
}

/* Late events, which some formats let through, must not give a negative length. */
static int64_t length_until(struct sched *sched, int64_t start, int64_t end)
{
    int64_t dur = MAX(wrapping_sub(end, start), 0);
    timeline_cover(&sched->model->timeline, end);
    return dur;
}

/* NULL for a CPU that is unknown or out of range. */
static struct run *run_on(struct sched *sched, int64_t cpu)
{
    size_t ucpu = (size_t)cpus_ucpu(sched->model->machine, cpu);
    if (LIKELY((uint64_t)cpu < CPUS_MAX && ucpu < sched->runs.count && sched->runs.items[ucpu].is_open))
        return &sched->runs.items[ucpu];
    if (!cpus_register(sched->model->cpus, cpu)) {
        if (cpu != NONE)
            stats_count(sched->model->stats, &invalid_cpu);
        return NULL;
    }
    VEC_EXTEND_TO(&sched->runs, ucpu + 1);
    return &sched->runs.items[ucpu];
}

static void end_run(struct sched *sched, struct run *run, int64_t ts, row_id utid, task_state state)
{
    struct model *model = sched->model;
    if (!run->is_open)
        return;
    run->is_open = false;
    if (UNLIKELY(run->utid != utid) && threads_tid(model->threads, run->utid) != threads_tid(model->threads, utid)) {
        stats_count(model->stats, &mismatched_switch);
    } else if (run->row != NONE) {
        int64_t dur = length_until(sched, run->ts, ts);
        UPDATE(model->store, sched, run->row, dur, dur);
        UPDATE(model->store, sched, run->row, end_state_id, name_of(sched, state));
        if (!threads_is_idle(model->threads, run->utid))
            summaries_sched_finished(
                model->summaries, &(struct finished_sched){run->row, run->ts, dur, run->utid, run - sched->runs.items});
    }
}

static struct activity *activity_of(struct sched *sched, row_id utid)
{
    VEC_EXTEND_TO(&sched->activities, (size_t)utid + 1);
    return &sched->activities.items[utid];
}

static void end_activity(struct sched *sched, const struct activity *activity, int64_t ts)
{
    if (!activity->is_open || activity->row == NONE)
        return;
    struct model *model = sched->model;
    int64_t dur = length_until(sched, activity->ts, ts);
    UPDATE(model->store, thread_state, activity->row, dur, dur);
    summaries_state_finished(
        model->summaries, &(struct finished_state){activity->row, activity->ts, dur, activity - sched->activities.items,
                                                   activity->name, activity->state, activity->waker != UNKNOWN});
}

/* Replaces what a thread was doing, whose row is left as it is. The new one has no row yet. */
static void begin_activity(struct activity *activity, int64_t ts, task_state state)
{
    row_id blocked_row = activity->is_open && state == TASK_RUNNABLE ? activity->blocked_row : NONE;
    *activity = (struct activity){.ts = ts,
                                  .row = NONE,
                                  .blocked_row = blocked_row,
                                  .waker = UNKNOWN,
                                  .cpu = UNKNOWN,
                                  .irq_context = UNKNOWN,
                                  .io_wait = UNKNOWN,
                                  .state = state,
                                  .is_open = true};
}

static void leave_cpu(struct sched *sched, int64_t ts, struct run *run, row_id utid, task_state state, bool is_wanted)
{
    if (UNLIKELY(state == TASK_UNKNOWN))
        stats_count(sched->model->stats, &invalid_state);
    if (run)
        end_run(sched, run, ts, utid, state);
    if (utid == sched->model->idle_utid)
        return;
    struct activity *activity = activity_of(sched, utid);
    /* If the thread was not known to be running, events were lost, and its previous state is given no end. */
    if (activity->state == TASK_RUNNING)
        end_activity(sched, activity, ts);
    begin_activity(activity, ts, state);
    if (is_wanted)
        write_activity(sched, activity, NONE);
}

static void take_cpu(struct sched *sched, int64_t ts, struct run *run, row_id utid, int64_t priority, bool is_wanted)
{
    if (run) {
        *run = (struct run){.is_open = true, .ts = ts, .priority = priority, .utid = utid, .row = NONE};
        if (is_wanted)
            write_run(sched, run);
    }
    if (utid == sched->model->idle_utid)
        return;
    struct activity *activity = activity_of(sched, utid);
    end_activity(sched, activity, ts);
    begin_activity(activity, ts, TASK_RUNNING);
    if (run) {
        activity->cpu = (int16_t)((size_t)(run - sched->runs.items) % CPUS_MAX);
        activity->machine = (uint8_t)sched->model->machine;
    }
    if (is_wanted)
        write_activity(sched, activity, NONE);
}

void sched_switch(struct sched *sched, int64_t ts, int64_t cpu, row_id prev_utid, task_state prev_state,
                  row_id next_utid, int64_t next_priority)
{
    bool is_wanted = timeline_wants(&sched->model->timeline, ts);
    samples_resume(sched->model->samples, ts, next_utid);
    if (!follow_input(sched, ts, true))
        return;
    struct run *run = run_on(sched, cpu);
    leave_cpu(sched, ts, run, prev_utid, prev_state, is_wanted);
    take_cpu(sched, ts, run, next_utid, next_priority, is_wanted);
}

void sched_switch_out(struct sched *sched, int64_t ts, int64_t cpu, row_id utid, task_state state)
{
    bool is_wanted = timeline_wants(&sched->model->timeline, ts);
    if (follow_input(sched, ts, false))
        leave_cpu(sched, ts, run_on(sched, cpu), utid, state, is_wanted);
}

void sched_switch_in(struct sched *sched, int64_t ts, int64_t cpu, row_id utid, int64_t priority)
{
    bool is_wanted = timeline_wants(&sched->model->timeline, ts);
    samples_resume(sched->model->samples, ts, utid);
    if (follow_input(sched, ts, false))
        take_cpu(sched, ts, run_on(sched, cpu), utid, priority, is_wanted);
}

static void set_activity(struct sched *sched, int64_t ts, row_id utid, task_state state, bool is_wanted)
{
    if (utid == sched->model->idle_utid)
        return;
    struct activity *activity = activity_of(sched, utid);
    bool was_asleep = activity->is_open && activity->state & (TASK_SLEEPING | TASK_UNINTERRUPTIBLE | TASK_STOPPED);
    end_activity(sched, activity, ts);
    begin_activity(activity, ts, state);
    if (was_asleep && state == TASK_RUNNABLE)
        activity->waker = NAMELESS;
    if (is_wanted)
        write_activity(sched, activity, NONE);
}

static void displace(struct sched *sched, int64_t ts, struct run *run, bool is_wanted)
{
    end_run(sched, run, ts, run->utid, TASK_UNKNOWN);
    map_set(&sched->displaced, (uint64_t)run->utid, run->row);
    set_activity(sched, ts, run->utid, TASK_UNKNOWN, is_wanted);
}

/* Says what became of a thread, if it was displaced at this very time. */
static bool explain_displacement(struct sched *sched, int64_t ts, row_id utid, task_state state)
{
    struct activity *activity = activity_of(sched, utid);
    if (!activity->is_open || activity->state != TASK_UNKNOWN || activity->ts != ts)
        return false;
    activity->state = state;
    if (activity->row != NONE) {
        activity->name = name_of(sched, state);
        UPDATE(sched->model->store, thread_state, activity->row, state_id, activity->name);
    }
    row_id run = map_remove(&sched->displaced, (uint64_t)utid);
    if (run != NONE)
        UPDATE(sched->model->store, sched, run, end_state_id, name_of(sched, state));
    return true;
}

void sched_change_state(struct sched *sched, int64_t ts, int64_t cpu, row_id utid, task_state state, int64_t priority)
{
    bool is_wanted = timeline_wants(&sched->model->timeline, ts);
    if (!follow_input(sched, ts, true))
        return;
    struct run *run = run_on(sched, cpu);
    if (state == TASK_RUNNING) {
        if (run && run->is_open)
            displace(sched, ts, run, is_wanted);
        take_cpu(sched, ts, run, utid, priority, is_wanted);
    } else if (run && run->is_open && run->utid == utid) {
        end_run(sched, run, ts, utid, state);
        set_activity(sched, ts, utid, state, is_wanted);
    } else if (!explain_displacement(sched, ts, utid, state)) {
        set_activity(sched, ts, utid, state, is_wanted);
    }
}

task_state sched_latest_state(const struct sched *sched, row_id utid)
{
    bool is_known = (uint64_t)utid < sched->activities.count && sched->activities.items[utid].is_open;
    return is_known ? sched->activities.items[utid].state : TASK_UNKNOWN;
}

static row_id running_row(const struct sched *sched, row_id utid)
{
    if ((uint64_t)utid >= sched->activities.count)
        return NONE;
    const struct activity *activity = &sched->activities.items[utid];
    return activity->state == TASK_RUNNING ? activity->row : NONE;
}

void sched_wake(struct sched *sched, int64_t ts, row_id utid, row_id waker_utid, int64_t irq_context)
{
    bool is_wanted = timeline_wants(&sched->model->timeline, ts);
    if (!follow_input(sched, ts, false) || utid == sched->model->idle_utid)
        return;
    struct activity *activity = activity_of(sched, utid);
    if (activity->is_open && !is_blocked(activity->state))
        return;
    end_activity(sched, activity, ts);
    begin_activity(activity, ts, TASK_RUNNABLE);
    activity->waker = or_unknown(waker_utid);
    activity->irq_context = (int8_t)or_unknown(irq_context);
    if (is_wanted)
        write_activity(sched, activity, running_row(sched, waker_utid));
}

void sched_new_task(struct sched *sched, int64_t ts, row_id utid, row_id creator_utid)
{
    sched_wake(sched, ts, utid, creator_utid, 0);
}

void sched_blocked_reason(struct sched *sched, row_id utid, int64_t io_wait, struct str function)
{
    struct activity *activity = activity_of(sched, utid);
    if (!activity->is_open)
        return;
    struct store *store = sched->model->store;
    string_id name = strings_intern(sched->model->strings, function);
    if (activity->blocked_row != NONE) {
        if (io_wait != NONE)
            UPDATE(store, thread_state, activity->blocked_row, io_wait, io_wait != 0);
        if (name != STRING_NULL)
            UPDATE(store, thread_state, activity->blocked_row, blocked_function_id, name);
    } else if (is_blocked(activity->state)) {
        if (io_wait != NONE)
            activity->io_wait = (int8_t)(io_wait != 0);
        if (name != STRING_NULL)
            activity->blocked_function = name;
    }
}
