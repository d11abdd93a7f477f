/*
 * The thread that feeds the model only notes each report. A worker adds them up and writes the rows of `counter`, so
 * the parts in summaries/ may look at nothing but the reports until the end. Then those that need no more finish side
 * by side.
 */
#include "model/summaries.h"

#include "base/relay.h"
#include "model/summaries/call_tree.h"
#include "model/summaries/counter_totals.h"
#include "model/summaries/sched_totals.h"
#include "model/summaries/slice_states.h"
#include "model/summaries/slice_totals.h"
#include "model/summaries/state_kind.h"
#include "model/summaries/thread_weights.h"

enum report_kind {
    REPORT_DRAW,
    REPORT_BEGIN,
    REPORT_SLICE,
    REPORT_COUNTER,
    REPORT_COUNTER_END,
    REPORT_SAMPLE,
    REPORT_SCHED,
    REPORT_STATE
};

struct report {
    enum report_kind kind;
    union {
        struct strip_item item;
        struct finished_slice slice;   /* Of one that begins, only the time, the name and the thread. */
        struct counter_report counter; /* Of an end, only the track and the time. */
        struct finished_sample sample;
        struct finished_sched sched;
        struct finished_state state;
    };
};

struct parts {
    struct strips *strips;
    struct slice_totals *slices;
    struct slice_states *slice_states;
    struct counter_rows *counter_rows;
    struct counter_totals *counters;
    struct sched_totals *sched;
    struct call_tree *call_tree;
    struct thread_weights *thread_weights;
    int64_t end_ts; /* Of the trace, once that is known. */
};

/* The last work on some parts, which a worker of its own does. */
struct closing {
    struct error *(*finish)(const struct parts *parts);
    const struct parts *parts;
    struct worker *worker;
    struct error *error;
};

enum { CLOSING_COUNT = 3 };

struct summaries {
    struct model *model;
    struct relay reports;
    _Alignas(CACHE_LINE) struct parts parts;
    struct closing closings[CLOSING_COUNT];
};

static void add_slice(const struct parts *parts, const struct finished_slice *slice)
{
    strips_add(parts->strips,
               &(struct strip_item){slice->strip, slice->id, slice->ts, slice->dur, .label = slice->name});
    slice_totals_add(parts->slices, slice);
    if (slice->utid != NONE)
        slice_states_add_slice(parts->slice_states, slice);
}

static void end_counter(const struct parts *parts, const struct counter_report *next)
{
    const struct finished_counter *counter = counter_rows_end(parts->counter_rows, next->track, next->ts);
    if (!counter)
        return;
    int64_t strip = strip_id(STRIP_COUNTER, counter->track, 0);
    strips_add(parts->strips,
               &(struct strip_item){strip, counter->id, counter->ts, counter->dur, .value = counter->value});
    counter_totals_add(parts->counters, counter);
}

static void add_run(const struct parts *parts, const struct finished_sched *run)
{
    int64_t strip = strip_id(STRIP_CPU, run->cpu, 0);
    strips_add(parts->strips, &(struct strip_item){strip, run->id, run->ts, run->dur, .label = run->utid});
    sched_totals_add_run(parts->sched, run);
}

static void add_state(const struct parts *parts, const struct finished_state *state)
{
    int64_t strip = strip_id(STRIP_THREAD_STATES, state->utid, 0);
    if (state_kind_of(state->state) != STATE_SLEEPING)
        strips_add(parts->strips, &(struct strip_item){strip, state->id, state->ts, state->dur, .label = state->name});
    sched_totals_add_state(parts->sched, state);
    slice_states_add_state(parts->slice_states, state);
}

static void add_sample(const struct parts *parts, const struct finished_sample *sample)
{
    call_tree_add(parts->call_tree, sample->event, sample->callsite, sample->weight, 1);
    thread_weights_add(parts->thread_weights, sample->event, sample->utid, sample->weight);
    if (sample->ts != NONE)
        strips_add(parts->strips, &(struct strip_item){strip_id(STRIP_SAMPLES, MAX(sample->utid, 0), 0), sample->id,
                                                       sample->ts, .label = MAX(sample->callsite, -1)});
}

static void add_report(const struct parts *parts, const struct report *report)
{
    switch (report->kind) {
    case REPORT_DRAW:
        strips_add(parts->strips, &report->item);
        break;
    case REPORT_BEGIN:
        slice_totals_begin(parts->slices, report->slice.name, report->slice.ts);
        if (report->slice.utid != NONE)
            slice_states_begin(parts->slice_states, report->slice.utid);
        break;
    case REPORT_SLICE:
        add_slice(parts, &report->slice);
        break;
    case REPORT_COUNTER:
        end_counter(parts, &report->counter);
        counter_rows_add(parts->counter_rows, &report->counter);
        break;
    case REPORT_COUNTER_END:
        end_counter(parts, &report->counter);
        break;
    case REPORT_SAMPLE:
        add_sample(parts, &report->sample);
        break;
    case REPORT_SCHED:
        add_run(parts, &report->sched);
        break;
    case REPORT_STATE:
        add_state(parts, &report->state);
        break;
    }
}

static void add_reports(void *parts, const void *records, size_t count)
{
    enum { PREFETCH_AHEAD = 24 };
    const struct report *reports = records;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&reports[MIN(i + PREFETCH_AHEAD, count - 1)]);
        add_report(parts, &reports[i]);
    }
}

static void store_row(void *store, size_t table, const void *row)
{
    memcpy(store_place(store, table), row, database_schema.tables[table].row_size);
    store_keep(store, table);
}

struct summaries *summaries_create(struct model *model)
{
    struct summaries *summaries = xcalloc_aligned(sizeof *summaries);
    summaries->model = model;
    summaries->parts = (struct parts){
        .strips = strips_create(model->workspace, (struct strip_sink){store_row, model->store}),
        .slices = slice_totals_create(model),
        .slice_states = slice_states_create(model),
        .counter_rows = counter_rows_create(model->store),
        .counters = counter_totals_create(model),
        .sched = sched_totals_create(model),
        .call_tree = call_tree_create(model),
        .thread_weights = thread_weights_create(model),
    };
    relay_init(&summaries->reports, model->workspace->pool, sizeof(struct report), add_reports, &summaries->parts);
    return summaries;
}

static struct error *finish_strips(const struct parts *parts)
{
    return strips_finish(parts->strips, parts->end_ts);
}

static struct error *finish_slice_states(const struct parts *parts)
{
    return slice_states_finish(parts->slice_states);
}

static struct error *finish_totals(const struct parts *parts)
{
    TRY(slice_totals_finish(parts->slices));
    TRY(counter_totals_finish(parts->counters));
    return thread_weights_finish(parts->thread_weights);
}

static void run_closing(void *argument)
{
    struct closing *closing = argument;
    closing->error = closing->finish(closing->parts);
}

void summaries_close(struct summaries *summaries)
{
    static struct error *(*const finishers[CLOSING_COUNT])(const struct parts *) = {finish_strips, finish_slice_states,
                                                                                    finish_totals};
    relay_drain(&summaries->reports);
    slice_totals_fold(summaries->parts.slices, summaries->model);
    summaries->parts.end_ts = summaries->model->timeline.end_ts;
    for (size_t i = 0; i < CLOSING_COUNT; i++) {
        struct closing *closing = &summaries->closings[i];
        *closing = (struct closing){finishers[i], &summaries->parts,
                                    worker_create(summaries->model->workspace->pool, 1), NULL};
        worker_give(closing->worker, run_closing, closing);
    }
}

/* Waits for the closings that were begun, and returns the first error of any. */
static struct error *end_closings(struct summaries *summaries)
{
    struct error *error = NULL;
    for (struct closing *closing = summaries->closings; closing < summaries->closings + CLOSING_COUNT; closing++) {
        worker_destroy(closing->worker);
        error = error_first(error, closing->error);
        *closing = (struct closing){0};
    }
    return error;
}

struct error *summaries_finish(struct summaries *summaries)
{
    TRY(sched_totals_finish(summaries->parts.sched));
    TRY(call_tree_finish(summaries->parts.call_tree));
    return end_closings(summaries);
}

void summaries_destroy(struct summaries *summaries)
{
    if (!summaries)
        return;
    relay_free(&summaries->reports);
    error_free(end_closings(summaries));
    strips_destroy(summaries->parts.strips);
    slice_totals_destroy(summaries->parts.slices);
    slice_states_destroy(summaries->parts.slice_states);
    counter_rows_destroy(summaries->parts.counter_rows);
    counter_totals_destroy(summaries->parts.counters);
    sched_totals_destroy(summaries->parts.sched);
    call_tree_destroy(summaries->parts.call_tree);
    thread_weights_destroy(summaries->parts.thread_weights);
    free(summaries);
}

static inline struct report *new_report(struct summaries *summaries, enum report_kind kind)
{
    struct report *report = relay_place(&summaries->reports);
    report->kind = kind;
    return report;
}

void summaries_draw(struct summaries *summaries, const struct strip_item *item)
{
    new_report(summaries, REPORT_DRAW)->item = *item;
}

void summaries_slice_begun(struct summaries *summaries, int64_t ts, string_id name, row_id utid)
{
    struct report *report = new_report(summaries, REPORT_BEGIN);
    report->slice.ts = ts;
    report->slice.name = name;
    report->slice.utid = utid;
}

struct finished_slice *summaries_slice_finished(struct summaries *summaries)
{
    return &new_report(summaries, REPORT_SLICE)->slice;
}

struct counter_report *summaries_counter_value(struct summaries *summaries)
{
    return &new_report(summaries, REPORT_COUNTER)->counter;
}

void summaries_counter_ended(struct summaries *summaries, row_id track, int64_t ts)
{
    new_report(summaries, REPORT_COUNTER_END)->counter = (struct counter_report){.track = track, .ts = ts};
}

void summaries_sample(struct summaries *summaries, const struct finished_sample *sample)
{
    new_report(summaries, REPORT_SAMPLE)->sample = *sample;
}

void summaries_sched_finished(struct summaries *summaries, const struct finished_sched *sched)
{
    new_report(summaries, REPORT_SCHED)->sched = *sched;
}

void summaries_state_finished(struct summaries *summaries, const struct finished_state *state)
{
    new_report(summaries, REPORT_STATE)->state = *state;
}
