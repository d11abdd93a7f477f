/*
 * The state of one perf.data import, which the files of this folder share.
 *
 * header.c and features.c learn what was recorded. source.c cuts the data into records, queue.c puts them in time
 * order, and previews.c does what it can on samples beforehand; batches.c runs those in the pool. perf.c then gives
 * each record its turn, and records.c hands it to the module that knows it: tasks, maps, samples or switches.
 */
#pragma once

#include "formats/format.h"
#include "formats/perf/callchains.h"
#include "formats/perf/deferred.h"
#include "formats/perf/features.h"
#include "formats/perf/files.h"
#include "formats/perf/frames.h"
#include "formats/perf/hiperf.h"
#include "formats/perf/layout.h"
#include "formats/perf/samples.h"
#include "formats/perf/switches.h"
#include "formats/perf/tasks.h"
#include "formats/perf/tracepoints.h"

struct perf_reader {
    const struct format_input *input;
    struct model *model;
    enum perf_dialect dialect;
    bool big_endian;
    struct perf_events events;
    struct perf_facts facts;

    /* What is above is read by the pool too, so what changes with every record has other cache lines. */
    _Alignas(CACHE_LINE) int64_t now; /* The timestamp of the latest record that had one, or NONE. */
    struct perf_files files;
    struct perf_tasks tasks;
    struct perf_frames frames;
    struct perf_callchains callchains;
    struct perf_samples samples;
    struct perf_deferred deferred;
    struct perf_switches switches;
    struct perf_tracepoints tracepoints;
    struct hiperf_stacks hiperf_stacks;
};

/* A record other than a sample, when its turn has come. A handler that finds it too short leaves `body` failed. */
struct side_record {
    uint32_t type;
    uint16_t misc;
    struct cursor body; /* Without the trailer. */
    struct perf_origin origin;
    int64_t ts; /* Its own timestamp, or else just after `now`; NONE if it tells how things were at the start. */
};

static inline struct cursor perf_cursor(const struct perf_reader *reader, struct str bytes)
{
    return cursor_over(bytes, reader->big_endian);
}

/* Text that fills the rest of a record, up to its padding. */
static inline struct str perf_trailing_text(struct cursor *cursor)
{
    return str_until(cursor_rest(cursor), '\0');
}

/* Text in a feature: a length, then that many bytes of text and padding. */
static inline struct str perf_sized_text(struct cursor *cursor)
{
    return str_until(cursor_bytes(cursor, cursor_u32(cursor)), '\0');
}
