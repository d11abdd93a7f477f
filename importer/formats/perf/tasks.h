/* Threads and processes as perf sees them: forks, names, execs and exits. */
#pragma once

#include "store/table.h"

struct perf_reader;
struct side_record;

/* Either may be NONE. */
struct perf_task {
    row_id utid, upid;
};

/* A process's memory can go only when its last thread has, and that need not be its main one. */
struct perf_tasks {
    VEC(uint8_t) life_by_utid;
    VEC(uint32_t) living_by_upid;
};

/* The task that now has these ids, which is created on first mention. An id may be NONE or -1. */
struct perf_task perf_task(struct perf_reader *reader, int64_t pid, int64_t tid);

void perf_on_comm(struct perf_reader *reader, struct side_record *record);
void perf_on_fork(struct perf_reader *reader, struct side_record *record);
void perf_on_exit(struct perf_reader *reader, struct side_record *record);
void perf_tasks_free(struct perf_tasks *tasks);
