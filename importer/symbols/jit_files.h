/*
 * Finds the perf maps and jitdump files of a recording's processes, and reads them into model/jit.h.
 *
 * One of these serves a whole import. A format tells it of processes and mappings as it meets them; every call is
 * cheap when there is nothing to do, and may be repeated. A file that is missing or damaged is counted, not fatal.
 */
#pragma once

#include "base/error.h"
#include "store/table.h"

struct jit_files;
struct model;

/* How the times in a jitdump file become timestamps. */
struct jit_clock {
    /* `time` is CLOCK_MONOTONIC nanoseconds, or CPU cycles. Returns false if the recording has no such clock. */
    bool (*to_ts)(void *state, uint64_t time, bool is_cycles, int64_t *ts);
    void *state;
};

/*
 * `paths` are the files given with --jit, and `symfs` (or NULL) is tried as a prefix of every path that is not.
 * Fails if a given file cannot be opened or is neither kind.
 */
MUST_CHECK struct error *jit_files_open(struct model *model, const char *const *paths, size_t path_count,
                                        const char *symfs, struct jit_files **files);

/* Reads the given files that no process claimed. Call it after the last input, before the model finishes. */
void jit_files_finish(struct jit_files *files);
void jit_files_destroy(struct jit_files *files);

/* Set by a format before its first call below, and back to all zeroes before `clock.state` is freed. */
void jit_files_set_clock(struct jit_files *files, struct jit_clock clock);

/* A process is about to have a stack resolved: reads the given files that carry its pid. */
void jit_files_see_process(struct jit_files *files, row_id upid, int64_t pid);

/* A process mapped executable memory that no file backs: reads its /tmp/perf-PID.map. */
void jit_files_see_anonymous_code(struct jit_files *files, row_id upid, int64_t pid);

/* A process mapped a file as executable at `ts`: reads it if it is named jit-PID.dump. */
void jit_files_see_mapping(struct jit_files *files, row_id upid, int64_t ts, struct str path);
