/* The four ways in which the queries count a thread's time. */
#pragma once

#include "model/task_state.h"

enum state_kind {
    STATE_RUNNING,
    STATE_RUNNABLE, /* R and R+ */
    STATE_BLOCKED,  /* D, alone or before other letters */
    STATE_SLEEPING, /* Every other state. */
    STATE_KIND_COUNT,
};

static inline enum state_kind state_kind_of(task_state state)
{
    if (state == TASK_RUNNING)
        return STATE_RUNNING;
    if (state == TASK_RUNNABLE || state == TASK_PREEMPTED)
        return STATE_RUNNABLE;
    /* S is the only letter that is written before D. */
    return (state & (TASK_SLEEPING | TASK_UNINTERRUPTIBLE)) == TASK_UNINTERRUPTIBLE ? STATE_BLOCKED : STATE_SLEEPING;
}

/* The columns of a row that holds an array of times by kind. */
#define STATE_COLUMNS(times)                                                                                   \
    .running = (times)[STATE_RUNNING], .runnable = (times)[STATE_RUNNABLE], .blocked = (times)[STATE_BLOCKED], \
    .sleeping = (times)[STATE_SLEEPING]
