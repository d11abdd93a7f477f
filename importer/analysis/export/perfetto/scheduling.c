/*
 * Scheduling, as the kernel events from which Perfetto derives it: a switch between each two runs of a CPU, a wake-up
 * for each state that has a waker, and the reason for each sleep that has one.
 */
#include "analysis/export/perfetto/tracks.h"
#include "base/checked.h"
#include "base/interner.h"
#include "model/cpus.h"

/* A switch has these three fields for the thread that leaves, then its state, then the three for the next. */
enum { TASK_NAME, TASK_TID, TASK_PRIORITY };
enum { SWITCH_PREVIOUS = 1, SWITCH_STATE = 4, SWITCH_NEXT = 5, WAKING_TASK = 1 };
enum { REASON_TID = 1, REASON_FUNCTION, REASON_IO_WAIT };
enum { INTERNED_KERNEL_SYMBOL = 26 };

#define RUNS "SELECT ts, dur, utid, cpu, end_state, priority FROM sched "
enum { TS, DUR, UTID, CPU, END_STATE, PRIORITY };

/* All CPUs share an idle thread, so its runs are looked for among its latest. Missing one draws nothing wrong. */
static const char seek_earlier_sql[] =
    RUNS "WHERE id IN ("
         "  SELECT (SELECT id FROM _sched WHERE utid = t.utid AND ts < :since ORDER BY ts DESC, id DESC LIMIT 1)"
         "  FROM thread t"
         "  UNION ALL SELECT id FROM (SELECT id FROM _sched WHERE utid IN (SELECT utid FROM thread WHERE is_idle"
         "    AND machine_id = ifnull(:machine, 0) LIMIT 1) AND ts < :since ORDER BY ts DESC LIMIT 50000)"
         ") AND " TRACE_REACHES_WINDOW " ORDER BY id";
static const char scan_earlier_sql[] = RUNS "WHERE id < :id AND " TRACE_REACHES_WINDOW " ORDER BY id";
static const char later_sql[] = RUNS "WHERE id >= :id AND " TRACE_NOT_OVER " ORDER BY id";

static const char states_sql[] =
    "SELECT ts, dur, utid, (SELECT cpu FROM _thread_state w WHERE w.id = s.waker_id), waker_utid, irq_context, "
    "  io_wait, blocked_function FROM thread_state s WHERE id >= :id AND +ts >= :since ORDER BY id";
enum { WAKER = CPU + 1, IRQ_CONTEXT, IO_WAIT, FUNCTION };

/* The next states, among which is that of a thread that left a CPU with no run to show for it. */
static const char leavers_sql[] = "SELECT ts, utid, state FROM (SELECT * FROM thread_state WHERE id >= :id LIMIT 64) "
                                  "WHERE cpu IS NULL AND waker_utid IS NULL";

static const char lacks_cpus_sql[] =
    "SELECT 1 FROM thread_state WHERE NOT EXISTS (SELECT * FROM _sched) AND state = 'Running'";

struct run {
    const struct exported_thread *thread; /* NULL for the idle thread. */
    int64_t end;                          /* NONE if it is not known. */
    int64_t priority, end_state;
    bool is_known; /* False before a CPU's first run. */
};

struct scheduler {
    struct trace *trace;
    VEC(struct run) runs; /* The latest of each CPU. */
    sqlite3_stmt *states; /* At the first that is not yet written; NULL after the last. */
    struct interner functions;
};

static const struct run idle = {.end = NONE, .priority = NONE, .is_known = true};

/* Writes a thread's descriptor only if its process is known. The events themselves already give its name. */
static void tie_to_process(struct trace *trace, const struct exported_thread *thread)
{
    if (thread && thread->upid != NONE)
        trace_describe_thread(trace, thread);
}

static void encode_task(struct buffer *out, unsigned first_field, const struct exported_thread *thread,
                        int64_t priority)
{
    encode_bytes(out, first_field + TASK_NAME, thread ? thread->name : STR("swapper"));
    encode_int(out, first_field + TASK_TID, thread ? (int32_t)thread->tid : 0);
    encode_optional(out, first_field + TASK_PRIORITY, priority);
}

static void write_switch(struct trace *trace, int64_t ts, int64_t cpu, const struct run *from, const struct run *to)
{
    tie_to_process(trace, from->thread);
    tie_to_process(trace, to->thread);
    const struct ftrace_header header = {.ts = ts, .cpu = cpu, .tid = from->thread ? from->thread->tid : 0};
    struct buffer *out = trace_ftrace_begin(trace, &header, FTRACE_SWITCH);
    encode_task(out, SWITCH_PREVIOUS, from->thread, from->priority);
    encode_int(out, SWITCH_STATE, from->end_state);
    encode_task(out, SWITCH_NEXT, to->thread, to->priority);
    trace_ftrace_end(trace);
}

static bool is_leaving(const struct scheduler *scheduler, const struct exported_thread *thread, int64_t ts)
{
    VEC_FOR_EACH (run, &scheduler->runs)
        if (run->thread == thread && run->end == ts)
            return true;
    return false;
}

/* Who gave up a CPU at `ts`, where that is its first switch or the one before was lost. */
static struct run find_leaver(const struct scheduler *scheduler, int64_t ts)
{
    struct trace *trace = scheduler->trace;
    int64_t first_id = trace_first_id(trace, TRACE_TIMES_SQL("_thread_state"), ts);
    sqlite3_stmt *rows = exporter_query(trace->exporter, leavers_sql, first_id);
    while (exporter_next(trace->exporter, rows) && column_int(rows, 0) == ts) {
        const struct exported_thread *thread = exporter_thread(trace->exporter, column_int(rows, 1));
        if (trace_holds(trace, thread) && !is_leaving(scheduler, thread, ts))
            return (struct run){thread, NONE, NONE, trace_ftrace_state(trace, column_str(rows, 2)), true};
    }
    return idle;
}

/* Where the next run is left out or was not recorded, only a switch to the idle thread can end one. */
static void write_run(struct scheduler *scheduler, sqlite3_stmt *row)
{
    struct trace *trace = scheduler->trace;
    const struct exported_thread *thread = exporter_thread(trace->exporter, column_int(row, UTID));
    if (!thread || !trace_holds(trace, thread))
        return;
    int64_t ts = sqlite3_column_int64(row, TS), dur = column_int(row, DUR);
    size_t cpu = (size_t)column_int(row, CPU) % CPUS_MAX;
    const struct run run = {thread, dur < 0 ? NONE : saturating_add(ts, dur), column_int(row, PRIORITY),
                            trace_ftrace_state(trace, column_str(row, END_STATE)), true};
    while (scheduler->runs.count <= cpu)
        VEC_PUSH(&scheduler->runs, (struct run){0});
    struct run last = scheduler->runs.items[cpu];
    if (!last.is_known || last.end == NONE) {
        last = find_leaver(scheduler, ts);
    } else if (last.end < ts) {
        write_switch(trace, last.end, (int64_t)cpu, &last, &idle);
        last = idle;
    }
    write_switch(trace, ts, (int64_t)cpu, &last, &run);
    scheduler->runs.items[cpu] = run;
}

static void write_waking(struct trace *trace, sqlite3_stmt *row, const struct exported_thread *thread)
{
    const struct exported_thread *waker = exporter_thread(trace->exporter, column_int(row, WAKER));
    tie_to_process(trace, waker);
    const struct ftrace_header header = {sqlite3_column_int64(row, TS), sqlite3_column_int64(row, CPU),
                                         waker ? waker->tid : 0, sqlite3_column_int(row, IRQ_CONTEXT)};
    encode_task(trace_ftrace_begin(trace, &header, FTRACE_WAKING), WAKING_TASK, thread, NONE);
    trace_ftrace_end(trace);
}

static int64_t intern_function(struct scheduler *scheduler, struct str name)
{
    bool is_new;
    int64_t iid = 1 + interner_add(&scheduler->functions, name, &is_new);
    if (is_new) {
        trace_begin_packet(scheduler->trace, NONE, PACKET_INTERNED);
        trace_encode_interned_text(scheduler->trace, INTERNED_KERNEL_SYMBOL, iid, name);
        trace_end_packet(scheduler->trace);
    }
    return iid;
}

/* It comes a nanosecond into the sleep, so as to follow the switch whichever CPU that was on. */
static void write_reason(struct scheduler *scheduler, sqlite3_stmt *row, const struct exported_thread *thread)
{
    struct str function = column_str(row, FUNCTION);
    int64_t iid = function.data ? intern_function(scheduler, function) : NONE;
    const struct ftrace_header header = {.ts = saturating_add(column_int(row, TS), column_int(row, DUR) != 0)};
    struct buffer *out = trace_ftrace_begin(scheduler->trace, &header, FTRACE_BLOCKED_REASON);
    encode_int(out, REASON_TID, (int32_t)thread->tid);
    encode_optional(out, REASON_FUNCTION, iid);
    encode_optional(out, REASON_IO_WAIT, column_int(row, IO_WAIT));
    trace_ftrace_end(scheduler->trace);
}

static void write_state(struct scheduler *scheduler, sqlite3_stmt *row)
{
    bool is_woken = column_int(row, WAKER) != NONE;
    if (!is_woken && column_int(row, IO_WAIT) == NONE && !column_str(row, FUNCTION).data)
        return;
    struct trace *trace = scheduler->trace;
    const struct exported_thread *thread = exporter_thread(trace->exporter, column_int(row, UTID));
    if (!thread || !trace_holds(trace, thread))
        return;
    tie_to_process(trace, thread);
    if (is_woken)
        write_waking(trace, row, thread);
    else
        write_reason(scheduler, row, thread);
}

/* Writes what precedes a switch at `ts`. A state of no length that begins then was ended by the switch. */
static void write_states_before(struct scheduler *scheduler, int64_t ts)
{
    for (sqlite3_stmt *row; (row = scheduler->states);) {
        int64_t start = sqlite3_column_int64(row, TS);
        if (start > ts || (start == ts && column_int(row, DUR) != 0))
            return;
        write_state(scheduler, row);
        scheduler->states = trace_next_in_window(scheduler->trace, row, TS) ? row : NULL;
    }
}

static void write_runs(struct scheduler *scheduler, const char *sql, int64_t first_id)
{
    sqlite3_stmt *rows = exporter_query(scheduler->trace->exporter, sql, first_id);
    while (trace_next_in_window(scheduler->trace, rows, TS)) {
        write_states_before(scheduler, sqlite3_column_int64(rows, TS));
        write_run(scheduler, rows);
    }
}

void trace_write_scheduling(struct trace *trace)
{
    struct exporter *exporter = trace->exporter;
    if (exporter_row(exporter, lacks_cpus_sql, 0))
        buffer_append(exporter->notes, STR("thread states are left out, as no run has a CPU; for perf, record with "
                                           "--sample-cpu\n"));
    sqlite3_stmt *states =
        exporter_query(exporter, states_sql, trace_window_id(trace, TRACE_TIMES_SQL("_thread_state")));
    struct scheduler scheduler = {.trace = trace, .states = trace_next_in_window(trace, states, TS) ? states : NULL};
    int64_t first_id = trace_window_id(trace, TRACE_TIMES_SQL("_sched"));
    write_runs(&scheduler, exporter->seeks ? seek_earlier_sql : scan_earlier_sql, first_id);
    write_runs(&scheduler, later_sql, first_id);
    write_states_before(&scheduler, INT64_MAX);
    VEC_FOR_EACH (run, &scheduler.runs)
        if (run->is_known && run->end != NONE)
            write_switch(trace, run->end, run - scheduler.runs.items, run, &idle);
    VEC_FREE(&scheduler.runs);
    interner_free(&scheduler.functions);
}
