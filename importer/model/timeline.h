/*
 * The bounds of the trace, and the window of it that is imported.
 *
 * The window counts from the first event, so it is placed when that arrives. Before the window, the modules follow
 * what is open but write no rows. When time first reaches it, each writes what is still open then: its `open_window`
 * hook. After it, they only finish the rows that they have written.
 */
#pragma once

#include "base/map.h"

/* Nanoseconds since the first event: from <= t < to. */
struct window {
    int64_t from, to;
};

#define WINDOW_ALL ((struct window){0, INT64_MAX})

enum timeline_phase {
    TIMELINE_EMPTY,
    TIMELINE_BEFORE_WINDOW,
    TIMELINE_WINDOW_OPENED,
};

struct timeline {
    struct window asked;
    enum timeline_phase phase;
    int64_t first_ts;
    int64_t from, to;         /* The window as timestamps. Until it has opened, `to` is INT64_MIN. */
    int64_t start_ts, end_ts; /* Of the rows so far; start_ts > end_ts while there are none. */
    int64_t latest_unwanted;  /* The latest time of an event outside the window. */
    VEC(struct timeline_hook) hooks;
};

struct timeline_hook {
    void (*open_window)(void *state, int64_t from);
    void *state;
};

void timeline_init(struct timeline *timeline, struct window window);
void timeline_free(struct timeline *timeline);

/* Hooks run in the order in which they were added. */
void timeline_add_hook(struct timeline *timeline, struct timeline_hook hook);

bool timeline_wants_slowly(struct timeline *timeline, int64_t ts);

/*
 * Whether an event at this time is in the window. Every event that would make a row asks this first, even one that
 * ends a row, since asking is what moves time on. A format may ask too, to spare itself work.
 */
static inline bool timeline_wants(struct timeline *timeline, int64_t ts)
{
    return LIKELY(ts >= timeline->from && ts < timeline->to) || timeline_wants_slowly(timeline, ts);
}

/* Whether the window is over at this time, so that nothing that begins now can overlap it. */
static inline bool timeline_is_past(const struct timeline *timeline, int64_t ts)
{
    return timeline->phase == TIMELINE_WINDOW_OPENED && ts >= timeline->to && timeline->to != INT64_MAX;
}

/*
 * Whether a span overlaps the window, for rows that are written when they end. Either time may be NONE, for no limit.
 * It does not move time on, so it serves records that are no events, and is right before the window has opened too.
 */
bool timeline_overlaps(const struct timeline *timeline, int64_t start, int64_t end);

/* Widens the bounds to hold the start or the end of a row that was written. */
static inline void timeline_cover(struct timeline *timeline, int64_t ts)
{
    timeline->start_ts = MIN(timeline->start_ts, ts);
    timeline->end_ts = MAX(timeline->end_ts, ts);
}

/* For a row at one instant: timeline_wants, and timeline_cover if it is wanted. */
static inline bool timeline_admit(struct timeline *timeline, int64_t ts)
{
    if (!timeline_wants(timeline, ts))
        return false;
    timeline_cover(timeline, ts);
    return true;
}

/* trace_bounds.end_ts, once every event is in: one past the start if all are at one instant. */
int64_t timeline_end(const struct timeline *timeline);

/* The same for the whole trace, whatever the window. */
int64_t timeline_uncut_end(const struct timeline *timeline);
