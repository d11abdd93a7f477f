/*
 * Threads and processes. The system reuses tids and pids, so rows are named by utid and upid, which it does not.
 *
 * A thread is live until it ends, its process ends, or its process's pid goes to a new process. Lookups by tid or pid
 * see only what is live. Rows stay in memory, since anything about them may be learnt late, and are written at the end.
 * A `ts` may be NONE where the input has no time.
 */
#pragma once

#include "model/strings.h"

/*
 * Each machine has a thread and a process with tid and pid 0, and all its CPUs share that idle thread. These are the
 * first machine's; `model->idle_utid` is the current one's. Other threads may have tid 0 too, but only threads_bind
 * finds them.
 */
enum { IDLE_UTID = 0, IDLE_UPID = 0 };

/* A name replaces one of equal or lower rank. */
enum thread_name_rank {
    THREAD_NAME_KERNEL = 1,   /* The comm in an ftrace event or a perf record. */
    THREAD_NAME_PROCESS_TREE, /* Read from /proc. */
    THREAD_NAME_TYPE,         /* From Chrome's kind of thread, or from a legacy metadata event. */
    THREAD_NAME_DESCRIPTOR,   /* Given by the program itself. */
    THREAD_NAME_FIXED,
};

enum process_name_rank {
    PROCESS_NAME_FALLBACK,   /* A guess, such as the name of the main thread. */
    PROCESS_NAME_TYPE,       /* From Chrome's kind of process. */
    PROCESS_NAME_DESCRIPTOR, /* Given by the program itself. */
    PROCESS_NAME_RENDERER,   /* From Chrome's kind of renderer, which says more than the name that it gives itself. */
    PROCESS_NAME_SYSTEM,     /* From /proc or the kernel. */
};

struct threads *threads_create(struct model *model);

/* Writes the rows. Until threads_destroy, everything can still be read. */
void threads_finish(struct threads *threads);
void threads_destroy(struct threads *threads);

/* For model/machines.h: the current machine is no longer `left`. */
void threads_change_machine(struct threads *threads, row_id left);

/* Lookups, among the threads and processes of the current machine. */

/* The newest live thread with this tid, else a new one whose process is unknown. */
row_id threads_thread(struct threads *threads, int64_t tid);

/* The live process with this pid, else a new one, which gets a main thread. */
row_id threads_process(struct threads *threads, int64_t pid);

/* The same without making a main thread, for a kernel in which a main thread's tid is not its process's pid. */
row_id threads_bare_process(struct threads *threads, int64_t pid);

/* The newest live thread with this tid whose process is this or unknown, else a new one; now in this process. */
row_id threads_bind(struct threads *threads, int64_t tid, int64_t pid);

/* For ids that are not the system's, such as a GPU's. They are always new, and no lookup finds them. */
row_id threads_add_unlisted_process(struct threads *threads, int64_t pid);
row_id threads_add_unlisted_thread(struct threads *threads, int64_t tid, row_id upid);

/* For ids that may be wrong, and so must never make a second thread with a live one's tid. */
row_id threads_process_of_id(struct threads *threads, int64_t pid);   /* Its main thread may be missing. */
void threads_join(struct threads *threads, row_id utid, row_id upid); /* Unless the thread has a process. */

/* These create nothing, and may give NONE. */
row_id threads_find_thread(struct threads *threads, int64_t tid);
row_id threads_find_process(const struct threads *threads, int64_t pid);

/* Lifetimes. When two inputs both report a start, the second finds the row of the first. */

/* A new thread, whether or not the tid is live, in process `upid` (NONE if unknown). */
row_id threads_start_thread(struct threads *threads, int64_t ts, int64_t tid, row_id upid);

/* A new process with a new main thread, whose utid threads_thread(pid) gives. `parent_upid` may be NONE. */
row_id threads_start_process(struct threads *threads, int64_t ts, int64_t pid, row_id parent_upid);

/*
 * For a creator whose process may not be known yet. threads_clone starts a thread in the creator's process, and
 * threads_spawn starts a child of that process.
 */
row_id threads_clone(struct threads *threads, int64_t ts, int64_t tid, row_id creator_utid);
row_id threads_spawn(struct threads *threads, int64_t ts, int64_t pid, row_id creator_utid);

/*
 * A new thread or process, as tid and pid say, made by `parent_utid` (or NONE). The child starts with its parent's
 * name, and a new process with that of its parent's process. Returns the child's utid.
 */
row_id threads_fork(struct threads *threads, int64_t ts, int64_t tid, int64_t pid, row_id parent_utid);

/* Sets end_ts, and for a main thread its process's too, but leaves them live: samples follow an exit. */
void threads_exit(struct threads *threads, int64_t ts, row_id utid);

/* The same for the live thread with this tid, if there is one, and the id is free again. */
void threads_end(struct threads *threads, int64_t ts, int64_t tid);

/* Properties. */

/* STR_NULL is ignored. A change also gives a row in thread_name. */
void threads_name_thread(struct threads *threads, int64_t ts, row_id utid, struct str name, enum thread_name_rank rank);
void threads_name_thread_id(struct threads *threads, int64_t ts, row_id utid, string_id name,
                            enum thread_name_rank rank);
void threads_name_process(struct threads *threads, row_id upid, struct str name, enum process_name_rank rank);

/* The first parent and the first start stay; a later command line or uid replaces an earlier one. */
void threads_set_parent(struct threads *threads, row_id upid, row_id parent_upid);
void threads_set_process_start(struct threads *threads, row_id upid, int64_t ts);
void threads_set_cmdline(struct threads *threads, row_id upid, struct str cmdline);
void threads_set_uid(struct threads *threads, row_id upid, int64_t uid);

/* Says whether a thread is a main or an idle thread, for a kernel in which its tid and pid do not show that. */
void threads_set_role(struct threads *threads, row_id utid, bool is_main, bool is_idle);

/* An arg of a process. A later value replaces one with the same key. The flat key is the key less any "[i]". */
void threads_set_process_text(struct threads *threads, row_id upid, struct str key, struct str value);
void threads_set_process_int(struct threads *threads, row_id upid, struct str key, int64_t value);
void threads_set_process_bool(struct threads *threads, row_id upid, struct str key, bool value);

/* What is known so far: NONE, STRING_NULL or STR_NULL if nothing. Text lasts as long as the model. */
int64_t threads_tid(const struct threads *threads, row_id utid);
row_id threads_upid(const struct threads *threads, row_id utid);
string_id threads_thread_name_id(const struct threads *threads, row_id utid);
bool threads_is_live(const struct threads *threads, row_id utid);
bool threads_is_idle(const struct threads *threads, row_id utid);
row_id threads_machine(const struct threads *threads, row_id utid);
int64_t threads_pid(const struct threads *threads, row_id upid);
row_id threads_parent(const struct threads *threads, row_id upid);
int64_t threads_uid(const struct threads *threads, row_id upid);
struct str threads_process_name(const struct threads *threads, row_id upid);

/* Utids run from 0 to one less than this. */
int64_t threads_thread_count(const struct threads *threads);

/* PID namespaces. A process in one knows itself and its threads by other ids than the kernel's events use. */

/* Says that the thread `tid` of process `pid` is `inner_tid` in its innermost namespace. For a process, tid is pid. */
void threads_set_inner_tid(struct threads *threads, int64_t pid, int64_t tid, int64_t inner_tid);

/* The root namespace's id for what process `pid` calls `inner_tid`, or NONE if that is not known. */
int64_t threads_outer_tid(const struct threads *threads, int64_t pid, int64_t inner_tid);
