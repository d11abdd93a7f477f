/*
 * Totals gathered during the import, so that the canned queries need not read every row (schema/80-summaries.sql).
 *
 * The modules that write slices, samples and scheduling report here each row that they store, and no other.
 * A span is reported once, with its final values, when its end has passed or the trace is over. One that never ends
 * is only drawn. Calls come in the order of the events that cause them.
 */
#pragma once

#include "model/strings.h"
#include "model/summaries/strips.h"
#include "model/task_state.h"

struct finished_slice {
    row_id id;
    int64_t ts, dur, self_dur;
    int64_t strip;
    row_id utid; /* Of its track, or NONE. */
    string_id name;
    bool may_overlap_states; /* False if no thread state can overlap it. */
};

struct counter_report {
    row_id track;
    int64_t ts;
    double value;
    row_id arg_set;
    bool has_levels; /* Whether the time at each of the track's values is wanted. */
};

/* `ts`, `callsite` and `utid` may be NONE. */
struct finished_sample {
    row_id id;
    int64_t ts;
    row_id event, callsite, utid;
    int64_t weight;
};

struct finished_sched {
    row_id id;
    int64_t ts, dur;
    row_id utid;
    int64_t cpu;
};

struct finished_state {
    row_id id;
    int64_t ts, dur;
    row_id utid;
    string_id name; /* Of the state. */
    task_state state;
    bool has_waker;
};

struct summaries *summaries_create(struct model *model);

/* After the last report: starts on the summaries that need nothing more. */
void summaries_close(struct summaries *summaries);

/* Writes the rest. Every other module has finished, and frames have their names. */
MUST_CHECK struct error *summaries_finish(struct summaries *summaries);
void summaries_destroy(struct summaries *summaries);

/* For whatever else the timeline draws: what is reported as finished needs no such call. */
void summaries_draw(struct summaries *summaries, const struct strip_item *item);

/* For every slice as it gets its row, instants too, and with the same name and thread as when it finishes. */
void summaries_slice_begun(struct summaries *summaries, int64_t ts, string_id name, row_id utid);

/* Returns a report, for the caller to fill at once. */
struct finished_slice *summaries_slice_finished(struct summaries *summaries);

/*
 * Counters are reported as they begin, and get their rows from here (summaries/counter_rows.h). A value lasts until its
 * track's next, or until it is ended. The first function returns a report, for the caller to fill at once.
 */
struct counter_report *summaries_counter_value(struct summaries *summaries);
void summaries_counter_ended(struct summaries *summaries, row_id track, int64_t ts);

void summaries_sample(struct summaries *summaries, const struct finished_sample *sample);

/* Not for an idle thread. */
void summaries_sched_finished(struct summaries *summaries, const struct finished_sched *sched);
void summaries_state_finished(struct summaries *summaries, const struct finished_state *state);
