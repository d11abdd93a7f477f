/* The lives of threads: creation, names, wake-ups, sleeps and the end. */
#include "formats/perfetto/ftrace/event.h"
#include "model/sched.h"
#include "model/threads.h"

/* In clone_flags: the new task is a thread of its creator's process. */
enum { CLONE_SAME_PROCESS = 0x10000 };

static void on_new_task(struct ftrace *ftrace, const struct event *event)
{
    struct threads *threads = ftrace->model->threads;
    uint32_t tid = event_id(event, TASK_NEWTASK__PID);
    struct str name = event_text(event, TASK_NEWTASK__COMM);
    /* A trace of a boot shows each CPU's idle task being made. */
    if (tid == 0)
        return;
    row_id utid;
    if (event_uint(event, TASK_NEWTASK__CLONE_FLAGS) & CLONE_SAME_PROCESS) {
        utid = threads_clone(threads, event->ts, tid, event->utid);
    } else {
        threads_name_process(threads, threads_spawn(threads, event->ts, tid, event->utid), name, PROCESS_NAME_SYSTEM);
        utid = threads_thread(threads, tid);
    }
    threads_name_thread(threads, event->ts, utid, name, THREAD_NAME_KERNEL);
    sched_new_task(ftrace->model->sched, event->ts, utid, event->utid);
}

static void on_rename(struct ftrace *ftrace, const struct event *event)
{
    struct threads *threads = ftrace->model->threads;
    /* Some kernels leave the tid out. */
    uint32_t tid = event_has(event, TASK_RENAME__PID) ? event_id(event, TASK_RENAME__PID) : event->tid;
    struct str name = event_text(event, TASK_RENAME__NEWCOMM);
    row_id utid = threads_thread(threads, tid), upid = threads_upid(threads, utid);
    threads_name_thread(threads, event->ts, utid, name, THREAD_NAME_KERNEL);
    if (upid != NONE && threads_pid(threads, upid) == tid)
        threads_name_process(threads, upid, name, PROCESS_NAME_SYSTEM);
}

/* A task still runs after sched_process_exit, and keeps its id until this. */
static void on_free(struct ftrace *ftrace, const struct event *event)
{
    threads_end(ftrace->model->threads, event->ts, event_id(event, SCHED_PROCESS_FREE__PID));
}

static void on_waking(struct ftrace *ftrace, const struct event *event)
{
    struct threads *threads = ftrace->model->threads;
    row_id utid = threads_thread(threads, event_id(event, SCHED_WAKING__PID));
    threads_name_thread(threads, event->ts, utid, event_text(event, SCHED_WAKING__COMM), THREAD_NAME_KERNEL);
    sched_wake(ftrace->model->sched, event->ts, utid, event->utid, NONE);
}

static void on_blocked_reason(struct ftrace *ftrace, const struct event *event)
{
    row_id utid = threads_thread(ftrace->model->threads, event_id(event, SCHED_BLOCKED_REASON__PID));
    sched_blocked_reason(ftrace->model->sched, utid, event_uint(event, SCHED_BLOCKED_REASON__IO_WAIT) != 0,
                         event_symbol(event, SCHED_BLOCKED_REASON__CALLER));
}

const struct event_rule task_rules[] = {
    {EVENT_TASK_NEWTASK, .handle = on_new_task},
    {EVENT_TASK_RENAME, .handle = on_rename},
    {EVENT_SCHED_PROCESS_FREE, .handle = on_free},
    {EVENT_SCHED_WAKING, .handle = on_waking},
    {EVENT_SCHED_BLOCKED_REASON, .handle = on_blocked_reason},
    {0},
};
