/*
 * The places that hold a recording's records, read one after the other: simpleperf's initial maps, the data section or
 * the pipe, and the files data.N that `perf record --threads` writes beside it.
 */
#pragma once

#include "formats/perf/header.h"

struct perf_parts {
    struct perf_reader *reader;
    enum perf_part { PART_INITIAL_MAPS, PART_MAIN, PART_THREAD, PART_END } current;
    struct perf_source source;
    struct stream *own_stream; /* The source's, unless that is the input's. */

    bool is_pipe;
    int main_fd; /* The input's. */
    struct perf_section data;

    char *folder; /* NULL unless the recording is one. */
    unsigned next_thread;
    int thread_fd;
};

/* Reads the header. Call perf_parts_close even if this fails. */
MUST_CHECK struct error *perf_parts_open(struct perf_parts *parts, struct perf_reader *reader);

/* Once `source` is no longer open: counts how it ended, and goes on to the next part, which may be PART_END. */
MUST_CHECK struct error *perf_parts_start_next(struct perf_parts *parts);

/* How much of the data section has been read, from 0 to 1. */
double perf_parts_progress(const struct perf_parts *parts);
void perf_parts_close(struct perf_parts *parts);
