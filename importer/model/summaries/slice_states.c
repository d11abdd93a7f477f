#include "model/summaries/slice_states.h"

#include "base/checked.h"
#include "base/tuples.h"
#include "model/summaries/state_kind.h"

#include <assert.h>

/* The columns of three kinds of tuple. A span is a thread state, and an edge is a slice's begin or end. */
enum { SPAN_UTID, SPAN_TS, SPAN_END, SPAN_KIND, SPAN_WIDTH };
enum { EDGE_UTID, EDGE_TS, EDGE_SLICE, EDGE_NAME, EDGE_WIDTH };

/* A reading is a thread's running totals at an edge. */
enum { READING_SLICE, READING_NAME, READING_TIMES, READING_WIDTH = READING_TIMES + STATE_KIND_COUNT };

struct thread_slices {
    int64_t open;     /* How many have begun and not finished. */
    int64_t last_end; /* Of the finished ones. */
};

struct slice_states {
    struct model *model;
    VEC(struct thread_slices) threads; /* By utid. */
    struct tuples *spans, *edges;      /* By thread and time. A thread's states finish in that order. */
};

struct slice_states *slice_states_create(struct model *model)
{
    struct slice_states *states = NEW(struct slice_states);
    states->model = model;
    states->spans = tuples_create(model->workspace, SPAN_WIDTH, 1);
    states->edges = tuples_create(model->workspace, EDGE_WIDTH, 2);
    return states;
}

void slice_states_destroy(struct slice_states *states)
{
    tuples_destroy(states->spans);
    tuples_destroy(states->edges);
    VEC_FREE(&states->threads);
    free(states);
}

void slice_states_begin(struct slice_states *states, row_id utid)
{
    while (states->threads.count <= (size_t)utid)
        VEC_PUSH(&states->threads, (struct thread_slices){.last_end = INT64_MIN});
    states->threads.items[utid].open++;
}

void slice_states_add_slice(struct slice_states *states, const struct finished_slice *slice)
{
    struct thread_slices *thread = &states->threads.items[slice->utid];
    int64_t end = saturating_add(slice->ts, slice->dur);
    thread->open--;
    if (end == slice->ts)
        return;
    thread->last_end = MAX(thread->last_end, end);
    if (!slice->may_overlap_states)
        return;
    tuples_add(states->edges, (const int64_t[]){slice->utid, slice->ts, slice->id, slice->name});
    tuples_add(states->edges, (const int64_t[]){slice->utid, end, slice->id, slice->name});
}

void slice_states_add_state(struct slice_states *states, const struct finished_state *state)
{
    if ((size_t)state->utid >= states->threads.count)
        return;
    const struct thread_slices *thread = &states->threads.items[state->utid];
    if (thread->open || thread->last_end > state->ts)
        tuples_add(states->spans, (const int64_t[]){state->utid, state->ts, saturating_add(state->ts, state->dur),
                                                    state_kind_of(state->state)});
}

static void add_time(int64_t *times, const int64_t *span, int64_t until)
{
    times[span[SPAN_KIND]] = wrapping_add(times[span[SPAN_KIND]], wrapping_sub(until, span[SPAN_TS]));
}

/* Only differences between one thread's readings matter, so the totals run on from thread to thread, and may wrap. */
static void take_readings(struct slice_states *states, struct tuples *readings)
{
    int64_t passed[STATE_KIND_COUNT] = {0};
    const int64_t *span = tuples_next(states->spans);
    for (const int64_t *edge; (edge = tuples_next(states->edges));) {
        row_id utid = edge[EDGE_UTID];
        while (span && (span[SPAN_UTID] < utid || (span[SPAN_UTID] == utid && span[SPAN_END] <= edge[EDGE_TS]))) {
            add_time(passed, span, span[SPAN_END]);
            span = tuples_next(states->spans);
        }
        int64_t reading[READING_WIDTH] = {edge[EDGE_SLICE], edge[EDGE_NAME]};
        memcpy(reading + READING_TIMES, passed, sizeof passed);
        if (span && span[SPAN_UTID] == utid && span[SPAN_TS] < edge[EDGE_TS])
            add_time(reading + READING_TIMES, span, edge[EDGE_TS]);
        tuples_add(readings, reading);
    }
}

struct name_times {
    bool is_used;
    int64_t times[STATE_KIND_COUNT];
};

/* The sort is stable, so each slice's two readings come in time order. */
static void write_differences(struct store *store, struct tuples *readings)
{
    VEC(struct name_times) names = {0};
    for (const int64_t *reading; (reading = tuples_next(readings));) {
        int64_t times[STATE_KIND_COUNT];
        memcpy(times, reading + READING_TIMES, sizeof times);
        reading = tuples_next(readings);
        if (!reading)
            break;
        if (!memcmp(times, reading + READING_TIMES, sizeof times))
            continue;

        VEC_EXTEND_TO(&names, (size_t)reading[READING_NAME] + 1);
        assert(names.items);
        struct name_times *name = &names.items[reading[READING_NAME]];
        name->is_used = true;
        for (size_t kind = 0; kind < STATE_KIND_COUNT; kind++) {
            times[kind] = wrapping_sub(reading[READING_TIMES + kind], times[kind]);
            name->times[kind] = saturating_add(name->times[kind], times[kind]);
        }
        INSERT(store, slice_state, .slice_id = reading[READING_SLICE], STATE_COLUMNS(times));
    }
    VEC_FOR_EACH (name, &names) {
        if (name->is_used)
            INSERT(store, slice_state_summary, .name_id = name - names.items, STATE_COLUMNS(name->times));
    }
    VEC_FREE(&names);
}

struct error *slice_states_finish(struct slice_states *states)
{
    struct tuples *readings = tuples_create(states->model->workspace, READING_WIDTH, 1);
    take_readings(states, readings);
    write_differences(states->model->store, readings);
    struct error *error = tuples_check(readings);
    tuples_destroy(readings);
    return error_first(error_first(tuples_check(states->spans), tuples_check(states->edges)), error);
}
