/*
 * Reads the records and puts them in time order. perf empties the CPUs' buffers in turn and marks the end of each
 * round, so a record is in place once the round after its own has ended. Without such marks nothing is, until the end.
 *
 * Records come out in batches. Filling one changes nothing outside the queue, so any thread may do it while earlier
 * ones are imported. The queue pauses wherever what it has read may change how the rest is to be read.
 */
#pragma once

#include "formats/perf/backlog.h"
#include "formats/perf/parts.h"
#include "model/timeline.h"

/* A record whose turn has come. */
struct perf_turn {
    union {
        struct str bytes;
        uint64_t task; /* Of a sample that is passed over: the map_pair of its pid and tid. */
    };
    struct perf_event *event; /* Or NULL. */
    int64_t time;             /* On the recording's clock; NONE for a record that takes effect at once. */
    bool is_late;             /* A later record has had its turn already. */
    bool is_passed_over;      /* It is a sample outside the window, which shows only that its task exists. */
};

enum queue_pause {
    PAUSE_NONE,
    PAUSE_AT_TOOL_RECORD, /* The last turn is a record of the recorder's own, which may describe new events. */
    PAUSE_AT_END_OF_PART,
    PAUSE_FOR_GOOD, /* Every record has had its turn, or there is an error. */
};

struct perf_turns {
    struct perf_turn *items;
    size_t count, capacity;
    size_t size;            /* Of their records. */
    enum queue_pause pause; /* What follows them. */
    struct error *error;
    double progress; /* How much of the recording has had its turn, from 0 to 1. */

    /* With PAUSE_AT_TOOL_RECORD, the last turn's record. It lasts while the queue is paused. */
    struct perf_record tool_record;
};

struct perf_queue {
    struct perf_reader *reader;
    struct window wanted; /* On the timeline. The stacks of samples at other times are of no use. */

    /* Previews read what is above, so what changes with every record has other cache lines. */
    _Alignas(CACHE_LINE) struct perf_parts parts;
    struct shelf shelf;
    struct perf_backlog backlog;
    enum queue_pause pause;

    bool is_sorted;   /* Otherwise only samples have times, and the file's order is all there is to go by. */
    bool is_draining; /* The backlog may have more on offer. */
    bool awaits_end;  /* Nothing more leaves the backlog until all has been read. */
    int64_t latest_queued, latest_at_last_round, latest_taken;
    uint64_t queued_count;

    struct perf_record unread; /* What perf_queue_open read too far. */
    bool has_unread;
};

/* Reads the header, and gives the reader its events. Call perf_queue_close even if this fails. */
MUST_CHECK struct error *perf_queue_open(struct perf_queue *queue, struct perf_reader *reader);
void perf_queue_close(struct perf_queue *queue);

/*
 * Replaces the turns with the next ones; with none if the queue is paused. Calls are numbered, and their records last
 * until a call whose `first_in_use` is higher than their `number`.
 */
void perf_queue_fill(struct perf_queue *queue, struct perf_turns *turns, uint64_t number, uint64_t first_in_use);

/* Ends a pause, on the thread that feeds the model, once the turns before it have been imported. */
MUST_CHECK struct error *perf_queue_resume(struct perf_queue *queue);

/* Whether the stack of a sample at this time may be needed. */
bool perf_queue_wants(const struct perf_queue *queue, int64_t time);

static inline struct perf_record perf_turns_record(const struct perf_turns *turns, size_t position, bool big_endian)
{
    bool is_tool_record = turns->pause == PAUSE_AT_TOOL_RECORD && position + 1 == turns->count;
    return is_tool_record ? turns->tool_record : perf_record_at(turns->items[position].bytes, big_endian);
}

/* Asks for the start of the record, which holds a callchain of usual length, to be loaded from memory. */
static inline void perf_turn_prefetch(const struct perf_turn *turn)
{
    size_t size = turn->is_passed_over ? 0 : MIN(turn->bytes.size, 4 * CACHE_LINE);
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch(turn->bytes.data + offset);
}
