/* A second thread that runs tasks in the order in which they are given. One thread gives them. */
#pragma once

#include "base/workspace.h"

/*
 * At most `depth` tasks wait or run; giving one more waits for room. The thread starts with the first task. If the
 * workspace allows one job, or no thread can be had, each task runs at once in the caller's.
 */
struct worker *worker_create(const struct workspace *workspace, size_t depth);

/* Waits for the tasks first. */
void worker_destroy(struct worker *worker);

void worker_give(struct worker *worker, void (*run)(void *argument), void *argument);

/* Returns when no task is left, after which the caller may touch all that the tasks did. */
void worker_wait(struct worker *worker);
