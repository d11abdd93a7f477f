#include "model/flows.h"

/* A flow that waits for its track's next slice. */
struct waiting {
    struct flow flow;
    struct slice_ref from;
};

struct waiting_list {
    VEC(struct waiting) flows;
};

struct flows {
    struct model *model;
    struct map ids;               /* To a position in `slices`. */
    VEC(struct slice_ref) slices; /* The serial of a free one is the position of the next free one. */
    int64_t first_free;
    VEC(struct waiting_list) waiting; /* By track. */
};

struct flows *flows_create(struct model *model)
{
    struct flows *flows = NEW(struct flows);
    flows->model = model;
    flows->first_free = NONE;
    return flows;
}

void flows_destroy(struct flows *flows)
{
    VEC_FOR_EACH (list, &flows->waiting)
        VEC_FREE(&list->flows);
    VEC_FREE(&flows->waiting);
    VEC_FREE(&flows->slices);
    map_free(&flows->ids);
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

bool flows_is_known(const struct flows *flows, uint64_t id)
{
    return map_get(&flows->ids, id) != NONE;
}

bool flows_begin(struct flows *flows, uint64_t id, struct slice_ref slice)
{
    if (flows_is_known(flows, id))
        return false;
    if (slice.serial == NONE)
        return true;
    if (flows->first_free == NONE) {
        flows->first_free = (int64_t)flows->slices.count;
        VEC_PUSH(&flows->slices, NO_SLICE);
    }
    int64_t position = flows->first_free;
    flows->first_free = flows->slices.items[position].serial;
    flows->slices.items[position] = slice;
    map_set(&flows->ids, id, position);
    return true;
}

bool flows_step(struct flows *flows, struct flow flow, struct slice_ref slice, enum flow_step step)
{
    int64_t position = map_get(&flows->ids, flow.id);
    if (position == NONE || slice.serial == NONE)
        return position != NONE;
    struct slice_ref *known = &flows->slices.items[position];
    bool is_later = known->ts <= slice.ts;
    write_flow(flows, is_later ? *known : slice, is_later ? slice : *known, (int64_t)flow.id, flow.arg_set);
    if (step == FLOW_MOVE) {
        *known = slice;
    } else if (step == FLOW_CLOSE) {
        known->serial = flows->first_free;
        flows->first_free = map_remove(&flows->ids, flow.id);
    }
    return true;
}

void flows_end_at_next_slice(struct flows *flows, struct flow flow, track_id track)
{
    int64_t position = map_get(&flows->ids, flow.id);
    if (position == NONE)
        return;
    VEC_EXTEND_TO(&flows->waiting, (size_t)track + 1);
    VEC_PUSH(&flows->waiting.items[track].flows, (struct waiting){flow, flows->slices.items[position]});
}

void flows_on_slice(struct flows *flows, track_id track, struct slice_ref slice)
{
    if (LIKELY((size_t)track >= flows->waiting.count))
        return;
    struct waiting_list *list = &flows->waiting.items[track];
    VEC_FOR_EACH (waiting, &list->flows)
        write_flow(flows, waiting->from, slice, (int64_t)waiting->flow.id, waiting->flow.arg_set);
    list->flows.count = 0;
}
