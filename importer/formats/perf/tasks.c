#include "formats/perf/tasks.h"

#include "formats/perf/reader.h"
#include "formats/perf/simpleperf.h"
#include "model/jit.h"
#include "model/threads.h"
#include "symbols/jit_files.h"

enum life { LIFE_UNSEEN, LIFE_ALIVE, LIFE_OVER };

/* The body of FORK and EXIT. */
struct change {
    int64_t pid, parent_pid, tid, parent_tid;
    int64_t ts;
    bool is_made_up; /* By the recorder, for a task that was running before it. */
};

static uint8_t *life_of(struct perf_tasks *tasks, row_id utid)
{
    VEC_EXTEND_TO(&tasks->life_by_utid, (size_t)utid + 1);
    return &tasks->life_by_utid.items[utid];
}

static void count_alive(struct perf_reader *reader, struct perf_task task)
{
    struct perf_tasks *tasks = &reader->tasks;
    *life_of(tasks, task.utid) = LIFE_ALIVE;
    bool is_new_process = (size_t)task.upid >= tasks->living_by_upid.count || !tasks->living_by_upid.items[task.upid];
    VEC_EXTEND_TO(&tasks->living_by_upid, (size_t)task.upid + 1);
    tasks->living_by_upid.items[task.upid]++;
    address_spaces_revive(reader->model->address_spaces, task.upid);
    if (is_new_process && reader->dialect == DIALECT_SIMPLEPERF)
        simpleperf_load_symbol_map(reader, task.upid);
}

static struct perf_task see_thread(struct perf_reader *reader, row_id utid)
{
    struct perf_task task = {utid, threads_upid(reader->model->threads, utid)};
    if (task.upid != NONE && *life_of(&reader->tasks, utid) == LIFE_UNSEEN)
        count_alive(reader, task);
    return task;
}

struct perf_task perf_task(struct perf_reader *reader, int64_t pid, int64_t tid)
{
    struct threads *threads = reader->model->threads;
    if (tid == NONE)
        return (struct perf_task){NONE, NONE};
    if (tid == -1) /* Every task that is too far gone to have an id shares one row. */
        return (struct perf_task){threads_thread(threads, tid), pid < 0 ? NONE : threads_find_process(threads, pid)};
    return see_thread(reader, pid < 0 || !tid ? threads_thread(threads, tid) : threads_bind(threads, tid, pid));
}

static void name_task(struct perf_reader *reader, int64_t ts, struct perf_task task, struct str name)
{
    struct threads *threads = reader->model->threads;
    threads_name_thread(threads, ts == NONE ? 0 : ts, task.utid, name, THREAD_NAME_KERNEL);
    if (task.upid != NONE && threads_tid(threads, task.utid) == threads_pid(threads, task.upid))
        threads_name_process(threads, task.upid, name, PROCESS_NAME_FALLBACK);
}

void perf_on_comm(struct perf_reader *reader, struct side_record *record)
{
    int64_t pid = (int32_t)cursor_u32(&record->body);
    int64_t tid = (int32_t)cursor_u32(&record->body);
    struct str name = perf_trailing_text(&record->body);
    if (record->body.failed)
        return;
    struct perf_task task = perf_task(reader, pid, tid);
    name_task(reader, record->ts, task, name);
    if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC) || task.upid == NONE)
        return;
    /* When another thread execs, the main one exits, and that thread goes on under its id. */
    if (*life_of(&reader->tasks, task.utid) == LIFE_OVER)
        count_alive(reader, task);
    address_spaces_exec(reader->model->address_spaces, task.upid, record->ts);
    jit_exec(reader->model->jit, task.upid);
    perf_switches_see_exec(reader, record, task.utid);
}

static struct change read_change(const struct perf_reader *reader, struct side_record *record)
{
    struct change change;
    change.pid = (int32_t)cursor_u32(&record->body);
    change.parent_pid = (int32_t)cursor_u32(&record->body);
    change.tid = (int32_t)cursor_u32(&record->body);
    change.parent_tid = (int32_t)cursor_u32(&record->body);
    int64_t time = (int64_t)cursor_u64(&record->body);
    bool has_trailer_time = record->origin.time > 0;
    change.is_made_up = (time <= 0 && !has_trailer_time) || record->misc & PERF_RECORD_MISC_FORK_EXEC;
    change.ts = has_trailer_time || time <= 0 ? record->ts : format_time(reader->input, time);
    return change;
}

/* Such a task may have been mentioned already, as another one's parent. */
static struct perf_task adopt(struct perf_reader *reader, const struct change *fork, struct perf_task parent)
{
    struct threads *threads = reader->model->threads;
    struct perf_task child = perf_task(reader, fork->pid, fork->tid);
    if (child.upid != parent.upid && child.upid != NONE && parent.upid != NONE)
        threads_set_parent(threads, child.upid, parent.upid);
    return child;
}

static struct perf_task start(struct perf_reader *reader, const struct change *fork, struct perf_task parent)
{
    struct threads *threads = reader->model->threads;
    row_id earlier = fork->pid == fork->tid ? threads_find_process(threads, fork->pid) : NONE;

    struct perf_task child = see_thread(reader, threads_fork(threads, fork->ts, fork->tid, fork->pid, parent.utid));
    if (earlier != NONE && earlier != child.upid)
        address_spaces_exit(reader->model->address_spaces, earlier, fork->ts);
    return child;
}

static void inherit_memory(struct perf_reader *reader, const struct change *fork, row_id child, row_id parent)
{
    struct jit_files *jit_files = reader->input->jit_files;
    address_spaces_fork(reader->model->address_spaces, child, parent);
    if (fork->is_made_up || reader->dialect != DIALECT_PERF)
        return;
    jit_files_see_process(jit_files, parent, fork->parent_pid);
    /* The child may generate code of its own in a region that it inherits. */
    if (jit_fork(reader->model->jit, child, parent, fork->ts))
        jit_files_see_anonymous_code(jit_files, child, fork->pid);
}

void perf_on_fork(struct perf_reader *reader, struct side_record *record)
{
    struct change fork = read_change(reader, record);
    if (record->body.failed || fork.pid <= 0 || fork.tid <= 0)
        return;
    struct perf_task parent = {NONE, NONE};
    if (fork.parent_tid > 0)
        parent = perf_task(reader, fork.parent_pid, fork.parent_tid);
    struct perf_task child = fork.is_made_up ? adopt(reader, &fork, parent) : start(reader, &fork, parent);
    /* The recorder lists all that a task which was already running has mapped. */
    if (child.upid != parent.upid && child.upid != NONE && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        inherit_memory(reader, &fork, child.upid, parent.upid);
}

void perf_on_exit(struct perf_reader *reader, struct side_record *record)
{
    struct perf_tasks *tasks = &reader->tasks;
    struct threads *threads = reader->model->threads;
    struct change exit = read_change(reader, record);
    if (record->body.failed || exit.pid <= 0 || exit.tid <= 0)
        return;
    struct perf_task task = perf_task(reader, exit.pid, exit.tid);
    if (*life_of(tasks, task.utid) != LIFE_ALIVE)
        return; /* Each event may report it. */
    perf_deferred_release(reader, task.utid);
    perf_switches_see_exit(reader, record, task.utid);
    threads_exit(threads, exit.ts, task.utid);
    *life_of(tasks, task.utid) = LIFE_OVER;
    if (!--tasks->living_by_upid.items[task.upid] && *life_of(tasks, threads_thread(threads, exit.pid)) == LIFE_OVER)
        address_spaces_exit(reader->model->address_spaces, task.upid, exit.ts);
}

void perf_tasks_free(struct perf_tasks *tasks)
{
    VEC_FREE(&tasks->life_by_utid);
    VEC_FREE(&tasks->living_by_upid);
}
