/*
 * Finds the perf maps and jitdump files of a recording's processes, and reads them into model/jit.h.
 *
 * One of these serves a whole import. A format tells it of processes and mappings as it meets them; every call is
 * cheap when there is nothing to do, and may be repeated. A file that the recording names and that is missing or
 * damaged is counted, not fatal.
 */
#pragma once

#include "symbols/jitdump.h"

struct locator;

/* With no locator, only given files are read. */
struct jit_files *jit_files_create(struct model *model, struct locator *locator);
void jit_files_destroy(struct jit_files *files);

/*
 * A file given with --jit, which is read in place of any that the recording leads to. A jitdump belongs to the pid in
 * its header, and a perf map to the pid in its name, perf-PID.map, or else to every process.
 * Takes over the stream. Fails if it is neither kind. Errors name the file.
 */
MUST_CHECK struct error *jit_files_give(struct jit_files *files, const char *name, struct stream *stream);

/* The same for a stream that stays the caller's. It must last until jit_files_finish. */
MUST_CHECK struct error *jit_files_lend(struct jit_files *files, const char *name, struct stream *stream);

/*
 * Reads the given files that no process claimed, and returns the first failure to read a given file.
 * Call it after the last input, before the model finishes.
 */
MUST_CHECK struct error *jit_files_finish(struct jit_files *files);

/* The clock for the calls that follow. Set it back to all zeroes before `clock.state` is freed. */
void jit_files_set_clock(struct jit_files *files, struct jit_clock clock);

/* A process is about to have a stack resolved: reads the given files that carry its pid. */
void jit_files_see_process(struct jit_files *files, row_id upid, int64_t pid);

/* A process mapped executable memory that no file backs: reads its /tmp/perf-PID.map. */
void jit_files_see_anonymous_code(struct jit_files *files, row_id upid, int64_t pid);

/*
 * A process mapped a file as executable: reads it if it is named jit-PID.dump.
 * `ts` is NONE or 0 if the mapping is older than the recording.
 */
void jit_files_see_mapping(struct jit_files *files, row_id upid, int64_t ts, struct str path);
