/*
 * Rows are written in time order, and a value lasts until its track's next. Some values of a process's counters name
 * only a thread, whose process may be known only at the end. From the first such value on, all wait until then, in a
 * queue that spills.
 */
#include "model/counters.h"

#include "base/tuples.h"
#include "model/machines.h"
#include "model/summaries.h"
#include "model/threads.h"

struct value {
    int64_t ts;
    double value;
    row_id arg_set;
};

enum counter_state {
    COUNTER_UNSEEN,
    COUNTER_IDLE,    /* The track's latest value, if any, needs nothing more. */
    COUNTER_HELD,    /* The latest value is before the window. It gets a row if it still holds when that opens. */
    COUNTER_WRITTEN, /* The latest value has a row, which still lacks its duration. */
};

struct counter {
    enum counter_state state;
    bool has_levels;
    struct value latest; /* The latest that was outside the window. */
};

/* A tuple in the queue. */
struct queued {
    int64_t kind;  /* A position in `kinds`, or NONE if the owner is a track. */
    int64_t owner; /* A utid or a track. */
    int64_t dimension;
    struct value value;
};

enum { QUEUED_WIDTH = sizeof(struct queued) / sizeof(int64_t) };

struct counters {
    struct model *model;
    VEC(struct counter) tracks;
    struct tuples *queue;
    bool is_queueing;
    bool holds_values; /* Some track is COUNTER_HELD. */
    VEC(const struct process_counter *) kinds;
};

struct counters *counters_create(struct model *model)
{
    struct counters *counters = NEW(struct counters);
    counters->model = model;
    counters->queue = tuples_create(model->workspace, QUEUED_WIDTH, 0);
    return counters;
}

void counters_destroy(struct counters *counters)
{
    VEC_FREE(&counters->tracks);
    tuples_destroy(counters->queue);
    VEC_FREE(&counters->kinds);
    free(counters);
}

static inline struct counter *counter_of(struct counters *counters, track_id track)
{
    VEC_EXTEND_TO(&counters->tracks, (size_t)track + 1);
    struct counter *counter = &counters->tracks.items[track];
    if (UNLIKELY(counter->state == COUNTER_UNSEEN)) {
        counter->state = COUNTER_IDLE;
        counter->latest.ts = INT64_MIN;
        const char *type = tracks_blueprint(counters->model->tracks, track)->type;
        counter->has_levels = !strcmp(type, "cpu_frequency") || !strcmp(type, "cpu_idle");
    }
    return counter;
}

static inline void write_value(struct counters *counters, struct counter *counter, struct value value)
{
    *summaries_counter_value(counters->model->summaries) = (struct counter_report){
        counter - counters->tracks.items, value.ts, value.value, value.arg_set, counter->has_levels};
    counter->state = COUNTER_WRITTEN;
    timeline_cover(&counters->model->timeline, value.ts);
}

static int compare_latest(const void *a, const void *b)
{
    const struct counter *first = *(struct counter *const *)a, *second = *(struct counter *const *)b;
    return first->latest.ts != second->latest.ts ? COMPARE(first->latest.ts, second->latest.ts)
                                                 : COMPARE(first, second);
}

/* Writes the values that are in force when the window opens. */
static void write_held(struct counters *counters)
{
    VEC(struct counter *) held = {0};
    VEC_FOR_EACH (counter, &counters->tracks)
        if (counter->state == COUNTER_HELD)
            VEC_PUSH(&held, counter);
    VEC_SORT(&held, compare_latest);
    VEC_FOR_EACH (counter, &held)
        write_value(counters, *counter, (*counter)->latest);
    VEC_FREE(&held);
    counters->holds_values = false;
}

static void end_latest(struct counters *counters, struct counter *counter, int64_t ts)
{
    if (counters->holds_values)
        write_held(counters);
    if (counter->state != COUNTER_WRITTEN)
        return;
    summaries_counter_ended(counters->model->summaries, counter - counters->tracks.items, ts);
    counter->state = COUNTER_IDLE;
}

static void set_outside_window(struct counters *counters, struct counter *counter, struct value value)
{
    if (value.ts >= counters->model->timeline.from) {
        end_latest(counters, counter, value.ts);
    } else if (value.ts >= counter->latest.ts && counter->state != COUNTER_WRITTEN) {
        counter->state = COUNTER_HELD;
        counters->holds_values = true;
    } else {
        return; /* It is late, and must not displace a value that followed it or that has its row. */
    }
    counter->latest = value;
}

static ALWAYS_INLINE void set_value(struct counters *counters, struct counter *counter, struct value value)
{
    if (UNLIKELY(!timeline_wants(&counters->model->timeline, value.ts))) {
        set_outside_window(counters, counter, value);
        return;
    }
    if (UNLIKELY(counters->holds_values))
        write_held(counters);
    write_value(counters, counter, value);
}

static void enqueue(struct counters *counters, struct queued queued)
{
    int64_t tuple[QUEUED_WIDTH];
    counters->is_queueing = true;
    timeline_wants(&counters->model->timeline, queued.value.ts);
    tuples_add(counters->queue, memcpy(tuple, &queued, sizeof queued));
}

void counters_add_with_args(struct counters *counters, track_id track, int64_t ts, double number, struct arg_list *args)
{
    struct value value = {ts, number, args ? args_commit(counters->model->args, args) : NONE};
    if (counters->is_queueing)
        enqueue(counters, (struct queued){NONE, track, 0, value});
    else
        set_value(counters, counter_of(counters, track), value);
}

static track_id track_of_owner(struct model *model, const struct process_counter *kind, row_id utid, int64_t dimension)
{
    row_id upid = threads_upid(model->threads, utid);
    return tracks_intern(
        model->tracks, upid == NONE ? kind->of_thread : kind->of_process,
        DIMENSIONS(upid == NONE ? utid : upid, dimension, strings_constant(model->strings, kind->last_dimension)));
}

void counters_add_for_process_of(struct counters *counters, const struct process_counter *kind, row_id utid,
                                 int64_t dimension, int64_t ts, double value)
{
    if (threads_upid(counters->model->threads, utid) != NONE) {
        counters_add(counters, track_of_owner(counters->model, kind, utid, dimension), ts, value);
        return;
    }
    size_t position = 0;
    while (position < counters->kinds.count && counters->kinds.items[position] != kind)
        position++;
    if (position == counters->kinds.count)
        VEC_PUSH(&counters->kinds, kind);
    enqueue(counters, (struct queued){(int64_t)position, utid, dimension, {ts, value, NONE}});
}

static track_id track_of(struct counters *counters, const struct queued *queued)
{
    if (queued->kind == NONE)
        return queued->owner;
    machines_enter(counters->model->machines, threads_machine(counters->model->threads, queued->owner));
    return track_of_owner(counters->model, counters->kinds.items[queued->kind], queued->owner, queued->dimension);
}

struct error *counters_finish(struct counters *counters)
{
    for (const int64_t *tuple; (tuple = tuples_next(counters->queue));) {
        struct queued queued;
        memcpy(&queued, tuple, sizeof queued);
        set_value(counters, counter_of(counters, track_of(counters, &queued)), queued.value);
    }
    machines_enter(counters->model->machines, FIRST_MACHINE);
    const struct timeline *timeline = &counters->model->timeline;
    if (timeline->phase == TIMELINE_WINDOW_OPENED)
        VEC_FOR_EACH (counter, &counters->tracks)
            end_latest(counters, counter, timeline_uncut_end(timeline));
    return tuples_check(counters->queue);
}
