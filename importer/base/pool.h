/*
 * The threads of one import, shared by all its parts.
 *
 * Work is given to a worker, which is a queue and not a thread. The tasks of one worker run one after another, in the
 * order in which they were given, so they may share state without locks. Different workers run side by side. Whoever
 * has to wait for a worker runs tasks meanwhile, so no processor is idle while there is work.
 */
#pragma once

#include "base/memory.h"

/*
 * Threads start as they are needed, up to this many. With none, or if none can be had, each task runs at once in the
 * thread that gives it.
 */
struct pool *pool_create(unsigned most_threads);

/* Its workers must have been destroyed. NULL is allowed. */
void pool_destroy(struct pool *pool);

/* The CPU time that the thread which made the pool has spent on tasks, and so could have left to another. */
int64_t pool_helped_ns(const struct pool *pool);

/* Runs a task here and now, which another thread could have run, and counts it as help. */
void pool_help(struct pool *pool, void (*run)(void *argument), void *argument);

/* At most `depth` tasks wait or run; giving one more waits for room. A NULL pool is like one without threads. */
struct worker *worker_create(struct pool *pool, size_t depth);

/* Waits for the tasks first. NULL is allowed. */
void worker_destroy(struct worker *worker);

/* A task may give tasks and wait for workers, so long as no worker comes to wait for itself. */
void worker_give(struct worker *worker, void (*run)(void *argument), void *argument);

/* Returns when no task is left, after which the caller may touch all that the tasks did. */
void worker_wait(struct worker *worker);

/* The same for all but the latest `left` tasks. */
void worker_wait_until(struct worker *worker, size_t left);
