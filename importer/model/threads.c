#include "model/threads.h"

#include "base/checked.h"
#include "model/args.h"

/* Two inputs see one fork at slightly different times, while an id takes far longer than this to come round again. */
#define SAME_START_NS 100000000

/* A utid or upid in half the room: a build can leave a million of each. */
typedef int32_t short_id;

#define NO_ID ((short_id)-1)

static inline row_id widen_id(short_id id)
{
    return id == NO_ID ? NONE : id;
}

static inline short_id shorten_id(row_id id)
{
    return id == NONE ? NO_ID : (short_id)id;
}

struct thread {
    int64_t tid, start_ts, end_ts;
    short_id upid;
    short_id older;   /* The thread that had this tid before, if it was still live. */
    short_id sibling; /* While its process is unknown: the next in a ring of threads known to share one. */
    string_id name;
    short_id input; /* The trace_file that first mentioned it. */
    uint8_t name_rank, machine;
    bool is_dead;
    bool is_idle : 1, has_role : 1, is_main : 1; /* The last counts only with `has_role`. */
};

struct process {
    int64_t pid, start_ts, end_ts, uid;
    short_id parent;
    short_id creator; /* A thread, whose process is the parent unless another is known first. */
    string_id name, cmdline;
    uint8_t name_rank, machine;
    bool is_dead;
};

/* What the tids and pids of one machine stand for. */
struct machine_ids {
    struct map newest;     /* Tid to utid. It may have died since. */
    struct map covered;    /* Process and tid to a thread whose tid a newer one has too. */
    struct map by_pid;     /* Pid to the live upid. */
    struct map outer_tids; /* Pid and inner tid to tid. */
    row_id idle_utid, idle_upid;
};

enum { RECENT_LOOKUPS = 256 };

struct threads {
    struct model *model;
    VEC(struct thread) threads;
    VEC(struct process) processes;
    struct machine_ids ids;            /* Of the current machine. */
    VEC(struct machine_ids) set_aside; /* Of the others, by machine. */

    /* Lookups come in runs, so the last for each value of a tid's low bits is kept, until any thread starts or dies. */
    struct recent_lookup {
        int64_t tid;
        short_id utid;
        uint32_t era;
    } recent[RECENT_LOOKUPS];
    uint32_t era; /* Counts those changes. */

    struct map arg_list_of; /* Upid to an index into arg_lists. */
    VEC(struct arg_list) arg_lists;
};

static struct thread *thread_at(const struct threads *threads, row_id utid)
{
    return &threads->threads.items[utid];
}

static struct process *process_at(const struct threads *threads, row_id upid)
{
    return &threads->processes.items[upid];
}

static void add_idle_thread(struct threads *threads)
{
    threads->ids.idle_utid = (row_id)threads->threads.count;
    threads->ids.idle_upid = threads_process(threads, 0);
    thread_at(threads, threads->ids.idle_utid)->is_idle = true;
    threads_name_thread(threads, NONE, threads->ids.idle_utid, STR("swapper"), THREAD_NAME_FIXED);
}

struct threads *threads_create(struct model *model)
{
    struct threads *threads = NEW(struct threads);
    threads->model = model;
    threads->era = 1;
    add_idle_thread(threads);
    return threads;
}

void threads_change_machine(struct threads *threads, row_id left)
{
    row_id entered = threads->model->machine;
    VEC_EXTEND_TO(&threads->set_aside, (size_t)MAX(left, entered) + 1);
    SWAP(threads->ids, threads->set_aside.items[left]);
    SWAP(threads->ids, threads->set_aside.items[entered]);
    threads->era++;
    if (!threads->ids.by_pid.count)
        add_idle_thread(threads);
    threads->model->idle_utid = threads->ids.idle_utid;
}

static void free_ids(struct machine_ids *ids)
{
    map_free(&ids->newest);
    map_free(&ids->covered);
    map_free(&ids->by_pid);
    map_free(&ids->outer_tids);
}

void threads_destroy(struct threads *threads)
{
    if (!threads)
        return;
    VEC_FOR_EACH (list, &threads->arg_lists)
        VEC_FREE(list);
    VEC_FREE(&threads->arg_lists);
    VEC_FREE(&threads->threads);
    VEC_FREE(&threads->processes);
    free_ids(&threads->ids);
    VEC_FOR_EACH (ids, &threads->set_aside)
        free_ids(ids);
    VEC_FREE(&threads->set_aside);
    map_free(&threads->arg_list_of);
    free(threads);
}

bool threads_is_live(const struct threads *threads, row_id utid)
{
    const struct thread *thread = thread_at(threads, utid);
    return !thread->is_dead && (thread->upid == NO_ID || !process_at(threads, thread->upid)->is_dead);
}

/* Makes a tid stand for its newest live thread, and returns that or NONE. Dead threads are thus skipped only once. */
static row_id forget_dead(struct threads *threads, int64_t tid, row_id utid)
{
    while (utid != NONE && !threads_is_live(threads, utid))
        utid = widen_id(thread_at(threads, utid)->older);
    if (utid == NONE)
        map_remove(&threads->ids.newest, (uint64_t)tid);
    else
        map_set(&threads->ids.newest, (uint64_t)tid, utid);
    return utid;
}

row_id threads_find_thread(struct threads *threads, int64_t tid)
{
    struct recent_lookup *recent = &threads->recent[(uint64_t)tid % RECENT_LOOKUPS];
    if (LIKELY(recent->tid == tid && recent->era == threads->era))
        return widen_id(recent->utid);
    row_id utid = map_get(&threads->ids.newest, (uint64_t)tid);
    if (utid != NONE && !threads_is_live(threads, utid))
        utid = forget_dead(threads, tid, utid);
    *recent = (struct recent_lookup){tid, shorten_id(utid), threads->era};
    return utid;
}

row_id threads_find_process(const struct threads *threads, int64_t pid)
{
    return map_get(&threads->ids.by_pid, (uint64_t)pid);
}

/* Tids that differ only above bit 32 belong to different processes, and a match is checked anyway. */
static uint64_t covered_key(short_id upid, int64_t tid)
{
    return map_pair((uint32_t)upid, (uint32_t)tid);
}

static row_id append_thread(struct threads *threads, int64_t ts, int64_t tid, row_id older)
{
    row_id utid = (row_id)threads->threads.count;
    VEC_PUSH(&threads->threads, (struct thread){.tid = tid,
                                                .start_ts = ts,
                                                .end_ts = NONE,
                                                .upid = NO_ID,
                                                .older = shorten_id(older),
                                                .sibling = (short_id)utid,
                                                .input = shorten_id(threads->model->trace_file),
                                                .machine = (uint8_t)threads->model->machine});
    return utid;
}

static row_id add_thread(struct threads *threads, int64_t ts, int64_t tid)
{
    row_id older = threads_find_thread(threads, tid);
    bool is_beside_idle = older == threads->ids.idle_utid;
    if (older != NONE && !is_beside_idle) {
        struct thread *thread = thread_at(threads, older);
        if (thread->end_ts != NONE)
            thread->is_dead = true;
        else
            map_set(&threads->ids.covered, covered_key(thread->upid, tid), older);
    }
    row_id utid = append_thread(threads, ts, tid, older);
    if (!is_beside_idle)
        map_set(&threads->ids.newest, (uint64_t)tid, utid);
    threads->era++;
    return utid;
}

static row_id append_process(struct threads *threads, int64_t ts, int64_t pid)
{
    row_id upid = (row_id)threads->processes.count;
    VEC_PUSH(&threads->processes, (struct process){.pid = pid,
                                                   .start_ts = ts,
                                                   .end_ts = NONE,
                                                   .uid = NONE,
                                                   .parent = NO_ID,
                                                   .creator = NO_ID,
                                                   .machine = (uint8_t)threads->model->machine});
    return upid;
}

static row_id add_process(struct threads *threads, int64_t ts, int64_t pid)
{
    row_id upid = append_process(threads, ts, pid);
    map_set(&threads->ids.by_pid, (uint64_t)pid, upid);
    return upid;
}

row_id threads_add_unlisted_process(struct threads *threads, int64_t pid)
{
    return append_process(threads, NONE, pid);
}

row_id threads_add_unlisted_thread(struct threads *threads, int64_t tid, row_id upid)
{
    row_id utid = append_thread(threads, NONE, tid, NONE);
    thread_at(threads, utid)->upid = (short_id)upid;
    return utid;
}

/* Puts a thread whose process was unknown, and all its siblings, in a process. */
static void join_process(struct threads *threads, row_id utid, row_id upid)
{
    for (struct thread *thread = thread_at(threads, utid); thread->upid == NO_ID;
         thread = thread_at(threads, thread->sibling))
        thread->upid = (short_id)upid;
    if (process_at(threads, upid)->is_dead)
        threads->era++;
}

/* The same, and it is found there from now on, even if its tid alone means another thread. */
static row_id settle_in(struct threads *threads, row_id utid, row_id upid)
{
    int64_t tid = thread_at(threads, utid)->tid;
    if (threads_find_thread(threads, tid) != utid)
        map_set(&threads->ids.covered, covered_key((short_id)upid, tid), utid);
    join_process(threads, utid, upid);
    return utid;
}

row_id threads_thread(struct threads *threads, int64_t tid)
{
    row_id utid = threads_find_thread(threads, tid);
    return LIKELY(utid != NONE) ? utid : add_thread(threads, NONE, tid);
}

static bool can_be(const struct threads *threads, row_id utid, int64_t tid, row_id upid)
{
    if (utid == NONE)
        return false;
    const struct thread *thread = thread_at(threads, utid);
    return thread->tid == tid && (thread->upid == upid || thread->upid == NO_ID) && threads_is_live(threads, utid);
}

static row_id bind_to(struct threads *threads, int64_t tid, row_id upid)
{
    row_id utid = threads_find_thread(threads, tid);
    if (!can_be(threads, utid, tid, upid)) {
        row_id bound = map_get(&threads->ids.covered, covered_key((short_id)upid, tid));
        row_id unbound = map_get(&threads->ids.covered, covered_key(NO_ID, tid));
        bound = can_be(threads, bound, tid, upid) ? bound : NONE;
        unbound = can_be(threads, unbound, tid, upid) ? unbound : NONE;
        utid = MAX(bound, unbound);
        if (utid == NONE)
            utid = add_thread(threads, NONE, tid);
    }
    return settle_in(threads, utid, upid);
}

row_id threads_process(struct threads *threads, int64_t pid)
{
    row_id upid = threads_find_process(threads, pid);
    if (UNLIKELY(upid == NONE)) {
        upid = add_process(threads, NONE, pid);
        bind_to(threads, pid, upid);
    }
    return upid;
}

row_id threads_bare_process(struct threads *threads, int64_t pid)
{
    row_id upid = threads_find_process(threads, pid);
    return upid == NONE ? add_process(threads, NONE, pid) : upid;
}

row_id threads_process_of_id(struct threads *threads, int64_t pid)
{
    row_id upid = threads_find_process(threads, pid);
    if (LIKELY(upid != NONE))
        return upid;
    row_id utid = threads_find_thread(threads, pid);
    return utid == NONE || threads_upid(threads, utid) == NONE ? threads_process(threads, pid)
                                                               : add_process(threads, NONE, pid);
}

void threads_join(struct threads *threads, row_id utid, row_id upid)
{
    join_process(threads, utid, upid);
}

row_id threads_bind(struct threads *threads, int64_t tid, int64_t pid)
{
    row_id utid = threads_find_thread(threads, tid);
    if (LIKELY(utid != NONE)) {
        short_id upid = thread_at(threads, utid)->upid;
        if (LIKELY(upid != NO_ID && process_at(threads, upid)->pid == pid))
            return utid;
    }
    return bind_to(threads, tid, threads_process(threads, pid));
}

/* The thread with this tid, if another input has already reported the start that this one is reporting; else NONE. */
static row_id find_same_start(struct threads *threads, int64_t ts, int64_t tid)
{
    row_id utid = threads_find_thread(threads, tid);
    if (utid == NONE)
        return NONE;
    const struct thread *thread = thread_at(threads, utid);
    if (utid == threads->ids.idle_utid || thread->input == shorten_id(threads->model->trace_file) ||
        thread->end_ts != NONE)
        return NONE;
    bool is_near = thread->start_ts != NONE && (uint64_t)wrapping_sub(ts, thread->start_ts) < SAME_START_NS;
    return ts == NONE || is_near ? utid : NONE;
}

row_id threads_start_thread(struct threads *threads, int64_t ts, int64_t tid, row_id upid)
{
    row_id utid = find_same_start(threads, ts, tid);
    if (utid == NONE || (upid != NONE && !can_be(threads, utid, tid, upid)))
        utid = add_thread(threads, ts, tid);
    return upid == NONE ? utid : settle_in(threads, utid, upid);
}

static void retire_process(struct threads *threads, row_id upid)
{
    if (upid == NONE || upid == threads->ids.idle_upid || process_at(threads, upid)->is_dead)
        return;
    process_at(threads, upid)->is_dead = true;
    threads->era++;
    map_remove(&threads->ids.by_pid, (uint64_t)process_at(threads, upid)->pid);
}

/* A new process shows that its id was free, so whatever still had it is gone, though its end was not seen. */
static void retire_threads(struct threads *threads, int64_t tid)
{
    for (row_id utid; (utid = threads_find_thread(threads, tid)) != NONE; threads->era++)
        thread_at(threads, utid)->is_dead = true;
}

row_id threads_start_process(struct threads *threads, int64_t ts, int64_t pid, row_id parent_upid)
{
    if (pid == 0)
        return threads->ids.idle_upid;
    row_id upid;
    if (find_same_start(threads, ts, pid) != NONE) {
        upid = threads_process(threads, pid);
    } else {
        retire_process(threads, threads_find_process(threads, pid));
        retire_threads(threads, pid);
        upid = add_process(threads, ts, pid);
        join_process(threads, add_thread(threads, ts, pid), upid);
    }
    threads_set_parent(threads, upid, parent_upid);
    return upid;
}

row_id threads_clone(struct threads *threads, int64_t ts, int64_t tid, row_id creator_utid)
{
    row_id utid = threads_start_thread(threads, ts, tid, threads_upid(threads, creator_utid));
    struct thread *thread = thread_at(threads, utid), *creator = thread_at(threads, creator_utid);
    if (thread->upid != NO_ID) {
        join_process(threads, creator_utid, thread->upid);
    } else if (thread->sibling == utid) {
        thread->sibling = creator->sibling;
        creator->sibling = (short_id)utid;
    }
    return utid;
}

row_id threads_spawn(struct threads *threads, int64_t ts, int64_t pid, row_id creator_utid)
{
    row_id upid = threads_start_process(threads, ts, pid, NONE);
    if (upid != threads->ids.idle_upid && threads_parent(threads, upid) == NONE)
        process_at(threads, upid)->creator = shorten_id(creator_utid);
    return upid;
}

row_id threads_fork(struct threads *threads, int64_t ts, int64_t tid, int64_t pid, row_id parent_utid)
{
    row_id upid = tid == pid ? threads_spawn(threads, ts, pid, parent_utid) : threads_process(threads, pid);
    row_id utid = tid == pid ? threads_thread(threads, tid) : threads_start_thread(threads, ts, tid, upid);
    if (parent_utid == NONE)
        return utid;
    if (thread_at(threads, utid)->name == STRING_NULL)
        threads_name_thread_id(threads, ts, utid, thread_at(threads, parent_utid)->name, THREAD_NAME_KERNEL);
    row_id parent_upid = threads_upid(threads, parent_utid);
    if (tid == pid && parent_upid != NONE)
        threads_name_process(threads, upid, threads_process_name(threads, parent_upid), PROCESS_NAME_FALLBACK);
    return utid;
}

/* The process that ends with this thread, or NONE. */
static row_id process_led_by(const struct threads *threads, const struct thread *thread)
{
    return thread->upid != NO_ID && process_at(threads, thread->upid)->pid == thread->tid ? thread->upid : NONE;
}

static void set_end(struct threads *threads, int64_t ts, struct thread *thread)
{
    thread->end_ts = ts;
    row_id upid = process_led_by(threads, thread);
    if (upid != NONE)
        process_at(threads, upid)->end_ts = ts;
}

void threads_exit(struct threads *threads, int64_t ts, row_id utid)
{
    if (utid != threads->ids.idle_utid && thread_at(threads, utid)->end_ts == NONE)
        set_end(threads, ts, thread_at(threads, utid));
}

void threads_end(struct threads *threads, int64_t ts, int64_t tid)
{
    row_id utid = threads_find_thread(threads, tid);
    if (utid == NONE || utid == threads->ids.idle_utid)
        return;
    struct thread *thread = thread_at(threads, utid);
    set_end(threads, ts, thread);
    thread->is_dead = true;
    threads->era++;
    retire_process(threads, process_led_by(threads, thread));
    forget_dead(threads, tid, utid);
}

/* What is known of each thread and process, and their rows. */

static struct str text_of(const struct threads *threads, string_id id)
{
    return strings_get(threads->model->strings, id);
}

void threads_name_thread_id(struct threads *threads, int64_t ts, row_id utid, string_id name,
                            enum thread_name_rank rank)
{
    struct thread *thread = &threads->threads.items[utid];
    if (name == STRING_NULL || rank < thread->name_rank)
        return;
    thread->name_rank = (uint8_t)rank;
    if (name == thread->name)
        return;
    thread->name = name;
    INSERT(threads->model->store, thread_name, .utid = utid, .ts = ts, .name = text_of(threads, name));
}

void threads_name_thread(struct threads *threads, int64_t ts, row_id utid, struct str name, enum thread_name_rank rank)
{
    if (rank >= threads->threads.items[utid].name_rank)
        threads_name_thread_id(threads, ts, utid, strings_intern(threads->model->strings, name), rank);
}

void threads_name_process(struct threads *threads, row_id upid, struct str name, enum process_name_rank rank)
{
    struct process *process = &threads->processes.items[upid];
    if (!name.data || rank < process->name_rank)
        return;
    process->name = strings_intern(threads->model->strings, name);
    process->name_rank = (uint8_t)rank;
}

void threads_set_parent(struct threads *threads, row_id upid, row_id parent_upid)
{
    if (threads_parent(threads, upid) == NONE)
        threads->processes.items[upid].parent = shorten_id(parent_upid);
}

void threads_set_process_start(struct threads *threads, row_id upid, int64_t ts)
{
    if (threads->processes.items[upid].start_ts == NONE)
        threads->processes.items[upid].start_ts = ts;
}

void threads_set_cmdline(struct threads *threads, row_id upid, struct str cmdline)
{
    threads->processes.items[upid].cmdline = strings_intern(threads->model->strings, cmdline);
}

void threads_set_uid(struct threads *threads, row_id upid, int64_t uid)
{
    threads->processes.items[upid].uid = uid;
}

void threads_set_role(struct threads *threads, row_id utid, bool is_main, bool is_idle)
{
    struct thread *thread = &threads->threads.items[utid];
    thread->has_role = true;
    thread->is_main = is_main;
    thread->is_idle = is_idle || utid == threads->ids.idle_utid;
}

static void set_process_arg(struct threads *threads, row_id upid, struct str key, enum arg_type type, int64_t value)
{
    /* A process is described over and over, and each time its few args are the same. */
    enum { RECENT_ARGS = 64 };
    int64_t at = map_get(&threads->arg_list_of, (uint64_t)upid);
    if (at == NONE) {
        at = (int64_t)threads->arg_lists.count;
        VEC_PUSH(&threads->arg_lists, (struct arg_list){0});
        map_set(&threads->arg_list_of, (uint64_t)upid, at);
    }
    struct arg_list *list = &threads->arg_lists.items[at];
    struct arg arg = {args_key(threads->model->args, key), type, value};
    for (size_t back = 1; back <= MIN(list->count, RECENT_ARGS); back++) {
        if (list->items[list->count - back].key == arg.key) {
            list->items[list->count - back] = arg;
            return;
        }
    }
    VEC_PUSH(list, arg);
}

void threads_set_process_text(struct threads *threads, row_id upid, struct str key, struct str value)
{
    set_process_arg(threads, upid, key, ARG_STRING, args_text(threads->model->args, value));
}

void threads_set_process_int(struct threads *threads, row_id upid, struct str key, int64_t value)
{
    set_process_arg(threads, upid, key, ARG_INT, value);
}

void threads_set_process_bool(struct threads *threads, row_id upid, struct str key, bool value)
{
    set_process_arg(threads, upid, key, ARG_BOOL, value);
}

int64_t threads_tid(const struct threads *threads, row_id utid)
{
    return threads->threads.items[utid].tid;
}

row_id threads_upid(const struct threads *threads, row_id utid)
{
    return widen_id(threads->threads.items[utid].upid);
}

string_id threads_thread_name_id(const struct threads *threads, row_id utid)
{
    return threads->threads.items[utid].name;
}

bool threads_is_idle(const struct threads *threads, row_id utid)
{
    return threads->threads.items[utid].is_idle;
}

row_id threads_machine(const struct threads *threads, row_id utid)
{
    return threads->threads.items[utid].machine;
}

int64_t threads_pid(const struct threads *threads, row_id upid)
{
    return threads->processes.items[upid].pid;
}

row_id threads_parent(const struct threads *threads, row_id upid)
{
    const struct process *process = &threads->processes.items[upid];
    if (process->parent == NO_ID && process->creator != NO_ID)
        return threads_upid(threads, process->creator);
    return widen_id(process->parent);
}

int64_t threads_uid(const struct threads *threads, row_id upid)
{
    return threads->processes.items[upid].uid;
}

struct str threads_process_name(const struct threads *threads, row_id upid)
{
    return text_of(threads, threads->processes.items[upid].name);
}

int64_t threads_thread_count(const struct threads *threads)
{
    return (int64_t)threads->threads.count;
}

void threads_set_inner_tid(struct threads *threads, int64_t pid, int64_t tid, int64_t inner_tid)
{
    map_set(&threads->ids.outer_tids, map_pair((uint32_t)pid, (uint32_t)inner_tid), tid);
}

int64_t threads_outer_tid(const struct threads *threads, int64_t pid, int64_t inner_tid)
{
    return map_get(&threads->ids.outer_tids, map_pair((uint32_t)pid, (uint32_t)inner_tid));
}

static void write_process(struct threads *threads, row_id upid)
{
    const struct process *process = &threads->processes.items[upid];
    int64_t list = map_get(&threads->arg_list_of, (uint64_t)upid);
    row_id arg_set = list == NONE ? NONE : args_commit(threads->model->args, &threads->arg_lists.items[list]);
    INSERT(threads->model->store, process, .pid = process->pid, .name = text_of(threads, process->name),
           .start_ts = process->start_ts, .end_ts = process->end_ts, .parent_upid = threads_parent(threads, upid),
           .uid = process->uid, .cmdline = text_of(threads, process->cmdline), .arg_set_id = arg_set,
           .machine_id = process->machine);
}

static int64_t is_main_thread(const struct threads *threads, const struct thread *thread)
{
    if (thread->has_role)
        return thread->is_main;
    return thread->upid == NO_ID ? NONE : threads_pid(threads, thread->upid) == thread->tid;
}

void threads_finish(struct threads *threads)
{
    for (row_id upid = 0; upid < (row_id)threads->processes.count; upid++)
        write_process(threads, upid);
    VEC_FOR_EACH (thread, &threads->threads) {
        INSERT(threads->model->store, thread, .tid = thread->tid, .name = text_of(threads, thread->name),
               .start_ts = thread->start_ts, .end_ts = thread->end_ts, .upid = widen_id(thread->upid),
               .is_main_thread = is_main_thread(threads, thread), .is_idle = thread->is_idle,
               .machine_id = thread->machine);
    }
}
