#include "model/timeline.h"

#include "base/checked.h"
#include "base/map.h"

void timeline_init(struct timeline *timeline, struct window window)
{
    *timeline = (struct timeline){
        .asked = window,
        .to = INT64_MIN,
        .start_ts = INT64_MAX,
        .end_ts = INT64_MIN,
        .latest_unwanted = INT64_MIN,
    };
}

void timeline_free(struct timeline *timeline)
{
    VEC_FREE(&timeline->hooks);
}

void timeline_add_hook(struct timeline *timeline, struct timeline_hook hook)
{
    VEC_PUSH(&timeline->hooks, hook);
}

/* Once the first event has placed it. */
static int64_t window_end(const struct timeline *timeline)
{
    return timeline->asked.to == INT64_MAX ? INT64_MAX : saturating_add(timeline->first_ts, timeline->asked.to);
}

bool timeline_overlaps(const struct timeline *timeline, int64_t start, int64_t end)
{
    if (timeline->phase == TIMELINE_EMPTY)
        return end == NONE || !timeline->asked.from;
    int64_t to = window_end(timeline);
    return (end == NONE || end > timeline->from || start >= timeline->from) && (start < to || to == INT64_MAX);
}

bool timeline_wants_slowly(struct timeline *timeline, int64_t ts)
{
    if (timeline->phase == TIMELINE_EMPTY) {
        timeline->phase = TIMELINE_BEFORE_WINDOW;
        timeline->first_ts = ts;
        timeline->from = timeline->asked.from ? saturating_add(ts, timeline->asked.from) : INT64_MIN;
    }
    if (timeline->phase == TIMELINE_BEFORE_WINDOW && ts >= timeline->from) {
        timeline->phase = TIMELINE_WINDOW_OPENED;
        timeline->to = window_end(timeline);
        VEC_FOR_EACH (hook, &timeline->hooks)
            hook->open_window(hook->state, timeline->from);
    }
    if (ts >= timeline->from && !timeline_is_past(timeline, ts))
        return true;
    timeline->latest_unwanted = MAX(timeline->latest_unwanted, ts);
    return false;
}

int64_t timeline_end(const struct timeline *timeline)
{
    return timeline->end_ts == timeline->start_ts ? saturating_add(timeline->end_ts, 1) : timeline->end_ts;
}

int64_t timeline_uncut_end(const struct timeline *timeline)
{
    return MAX(timeline_end(timeline), timeline->latest_unwanted);
}
