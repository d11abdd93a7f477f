#include "model/flows.h"

#include "base/tuples.h"
#include "model/stats.h"

static const struct stat_kind stat_duplicate = {"flow_duplicate_id", STAT_ERROR,
                                                "flows begun with an id that is in use", true};
static const struct stat_kind stat_step_alone = {"flow_step_without_start", STAT_DATA_LOSS,
                                                 "steps of flows whose start is not in the trace", true};
static const struct stat_kind stat_end_alone = {"flow_end_without_start", STAT_DATA_LOSS,
                                                "ends of flows whose start is not in the trace", true};
static const struct stat_kind stat_no_slice = {"flow_end_without_slice", STAT_DATA_LOSS,
                                               "ends of flows after which their track has no slice", true};
const struct stat_kind stat_partial_flow = {"flow_partly_recorded", STAT_NOTICE,
                                            "flow events whose start or whose slice was not recorded", true};

/*
 * The columns of a tuple. A turn is a running number, times ACTION_LIMIT, plus the action and perhaps
 * PARTIAL_BIT. Its top bits are the machine, since each has its own ids.
 */
enum { USE_ID, USE_TURN, USE_SERIAL, USE_TS, USE_ARG_SET, USE_WIDTH };
enum { PARTIAL_BIT = 8, ACTION_LIMIT = 16, MACHINE_SHIFT = 54 };

/* A flow that waits for its track's next slice. */
struct waiting {
    struct flow flow;
    int64_t turn;
};

struct waiting_list {
    VEC(struct waiting) flows;
};

struct flows {
    struct model *model;
    struct tuples *uses;
    int64_t use_count;
    VEC(struct waiting_list) waiting; /* By track. */
};

struct flows *flows_create(struct model *model)
{
    struct flows *flows = NEW(struct flows);
    flows->model = model;
    flows->uses = tuples_create(model->workspace, USE_WIDTH, USE_TURN + 1);
    return flows;
}

void flows_destroy(struct flows *flows)
{
    VEC_FOR_EACH (list, &flows->waiting)
        VEC_FREE(&list->flows);
    VEC_FREE(&flows->waiting);
    tuples_destroy(flows->uses);
    free(flows);
}

static void write_flow(struct flows *flows, struct slice_ref out, struct slice_ref in, int64_t id, row_id arg_set)
{
    row_id out_row = slices_row(flows->model->slices, out), in_row = slices_row(flows->model->slices, in);
    if (out_row != NONE && in_row != NONE)
        INSERT(flows->model->store, flow, .slice_out = out_row, .slice_in = in_row, .trace_id = id,
               .arg_set_id = arg_set);
}

void flows_link(struct flows *flows, struct slice_ref out, struct slice_ref in)
{
    write_flow(flows, out, in, NONE, NONE);
}

static int64_t next_turn(struct flows *flows, struct flow flow, enum flow_action action)
{
    return (flows->model->machine << MACHINE_SHIFT) + flows->use_count++ * ACTION_LIMIT + action +
           (flow.may_be_partial ? PARTIAL_BIT : 0);
}

static void add_use(struct flows *flows, struct flow flow, int64_t turn, struct slice_ref slice)
{
    tuples_add(flows->uses, (const int64_t[]){(int64_t)flow.id, turn, slice.serial, slice.ts, flow.arg_set});
}

void flows_add(struct flows *flows, struct flow flow, struct slice_ref slice, enum flow_action action)
{
    if (slice.serial != NONE || action == FLOW_RESTART || action == FLOW_PREVIEW)
        add_use(flows, flow, next_turn(flows, flow, action), slice);
}

void flows_end_at_next_slice(struct flows *flows, struct flow flow, track_id track)
{
    VEC_EXTEND_TO(&flows->waiting, (size_t)track + 1);
    VEC_PUSH(&flows->waiting.items[track].flows, (struct waiting){flow, next_turn(flows, flow, FLOW_ARRIVE)});
}

void flows_on_slice(struct flows *flows, track_id track, struct slice_ref slice)
{
    if (LIKELY((size_t)track >= flows->waiting.count))
        return;
    struct waiting_list *list = &flows->waiting.items[track];
    VEC_FOR_EACH (waiting, &list->flows)
        add_use(flows, waiting->flow, waiting->turn, slice);
    list->flows.count = 0;
}

static void count_loose_end(struct flows *flows, int64_t turn, const struct stat_kind *loss)
{
    stats_count(flows->model->stats, turn & PARTIAL_BIT ? &stat_partial_flow : loss);
}

/* Returns the slice that the id stands for after this use. */
static struct slice_ref follow(struct flows *flows, struct slice_ref known, const int64_t *use)
{
    enum flow_action action = (enum flow_action)(use[USE_TURN] % PARTIAL_BIT);
    struct slice_ref slice = {use[USE_SERIAL], use[USE_TS]};
    if (known.serial == NONE) {
        if (action == FLOW_STEP || action == FLOW_BRANCH || action == FLOW_ARRIVE)
            count_loose_end(flows, use[USE_TURN], action == FLOW_STEP ? &stat_step_alone : &stat_end_alone);
        return action == FLOW_BEGIN || action == FLOW_CARRY ? slice : NO_SLICE;
    }
    if (action == FLOW_BEGIN) {
        stats_count(flows->model->stats, &stat_duplicate);
        return known;
    }
    bool is_forward = known.ts <= slice.ts || action == FLOW_ARRIVE;
    write_flow(flows, is_forward ? known : slice, is_forward ? slice : known, use[USE_ID], use[USE_ARG_SET]);
    if (action == FLOW_CLOSE)
        return NO_SLICE;
    return action == FLOW_STEP || action == FLOW_CARRY ? slice : known;
}

/* What has been done with one id so far. */
struct history {
    int64_t id, machine;
    struct slice_ref slice;
    bool has_started, skips_restart;
};

static void apply(struct flows *flows, struct history *history, const int64_t *use)
{
    enum flow_action action = (enum flow_action)(use[USE_TURN] % PARTIAL_BIT);
    if (action != FLOW_RESTART && action != FLOW_PREVIEW) {
        history->slice = follow(flows, history->slice, use);
    } else if (action == FLOW_RESTART && history->skips_restart) {
        history->skips_restart = false;
    } else if (action == FLOW_RESTART || !history->has_started) {
        history->slice = (struct slice_ref){use[USE_SERIAL], use[USE_TS]};
        history->has_started = true;
        history->skips_restart = action == FLOW_PREVIEW;
    }
}

struct error *flows_finish(struct flows *flows)
{
    VEC_FOR_EACH (list, &flows->waiting)
        VEC_FOR_EACH (waiting, &list->flows)
            count_loose_end(flows, waiting->turn, &stat_no_slice);
    struct history history = {.slice = NO_SLICE};
    for (const int64_t *use; (use = tuples_next(flows->uses));) {
        int64_t machine = use[USE_TURN] >> MACHINE_SHIFT;
        if (use[USE_ID] != history.id || machine != history.machine)
            history = (struct history){.id = use[USE_ID], .machine = machine, .slice = NO_SLICE};
        apply(flows, &history, use);
    }
    return tuples_check(flows->uses);
}
