#include "formats/perfetto/track_event/event_slices.h"

#include "formats/perfetto/profiles/profiles.h"
#include "formats/perfetto/track_event/event_args.h"
#include "model/flows.h"
#include "model/slice_stacks.h"
#include "model/stats.h"

#include <math.h>

static const struct stat_kind stat_end_without_begin = {"track_event_end_without_begin", STAT_DATA_LOSS,
                                                        "ends of slices whose begin is not in the trace", true};

#define FLOW_FIELDS                                                                             \
    (FIELD_BIT(EVENT_FLOWS) | FIELD_BIT(EVENT_OLD_FLOWS) | FIELD_BIT(EVENT_TERMINATING_FLOWS) | \
     FIELD_BIT(EVENT_OLD_TERMINATING_FLOWS))

/* The arrays among a begin's args, which those of its end continue. */
struct array_lengths {
    size_t count;
    struct array_length items[];
};

static void keep_arrays(struct event_slices *slices, struct slice_ref slice)
{
    size_t count = slices->flattener->arrays.count, size = count * sizeof(struct array_length);
    struct array_lengths *kept = xmalloc(sizeof *kept + size);
    kept->count = count;
    memcpy(kept->items, slices->flattener->arrays.items, size);
    map_set(&slices->begin_arrays, (uint64_t)slice.serial, (intptr_t)kept);
}

static void restore_arrays(struct event_slices *slices, struct slice_ref slice)
{
    int64_t address = map_remove(&slices->begin_arrays, (uint64_t)slice.serial);
    if (address == NONE)
        return;
    struct array_lengths *kept = (struct array_lengths *)(intptr_t)address;
    for (size_t i = 0; i < kept->count; i++) {
        size_t place = flattener_array(slices->flattener, kept->items[i].key);
        slices->flattener->arrays.items[place] = kept->items[i];
    }
    free(kept);
}

void event_slices_free(struct event_slices *slices)
{
    uint64_t serial;
    int64_t address;
    for (size_t position = 0; map_next(&slices->begin_arrays, &position, &serial, &address);)
        free((void *)(intptr_t)address);
    map_free(&slices->begin_arrays);
}

static struct values flow_ids(const struct fields *fields, unsigned number, unsigned old_number)
{
    return fields_has(fields, number) ? fields_values(fields, number, WIRE_FIXED64)
                                      : fields_values(fields, old_number, WIRE_VARINT);
}

static void add_flows(struct flows *flows, const struct fields *fields, struct slice_ref slice)
{
    struct flow flow = {.arg_set = NONE};
    for (struct values ids = flow_ids(fields, EVENT_FLOWS, EVENT_OLD_FLOWS); values_next(&ids, &flow.id);)
        flows_add(flows, flow, slice, FLOW_CARRY);
    for (struct values ids = flow_ids(fields, EVENT_TERMINATING_FLOWS, EVENT_OLD_TERMINATING_FLOWS);
         values_next(&ids, &flow.id);)
        flows_add(flows, flow, slice, FLOW_CLOSE);
}

static void add_stack(struct event_slices *slices, const struct track_event *event, struct slice_ref slice,
                      bool is_at_end)
{
    const struct fields *fields = &event->fields;
    row_id row = slices_row(slices->model->slices, slice);
    if (row == NONE)
        return;
    row_id callsite = fields_has(fields, EVENT_CALLSTACK_IID)
                          ? profiles_interned_callstack(slices->flattener->reader, event->state, event->ts, event->upid,
                                                        fields_uint(fields, EVENT_CALLSTACK_IID))
                          : profiles_inline_callstack(slices->flattener->reader, fields_bytes(fields, EVENT_CALLSTACK));
    double weight =
        fields_has(fields, EVENT_CALLSTACK_WEIGHT) ? double_of_bits(fields_uint(fields, EVENT_CALLSTACK_WEIGHT)) : NAN;
    if (callsite != NONE)
        slice_stacks_add(slices->model, row, callsite, is_at_end, weight);
}

static enum flow_direction direction_of(const struct track_event *event)
{
    uint64_t direction = fields_uint(&event->legacy, LEGACY_FLOW_DIRECTION);
    return direction <= FLOW_IN_AND_OUT ? (enum flow_direction)direction : FLOW_NO_DIRECTION;
}

/* Attaches an event's flows and call stack to the slice that it began or ended. */
static void attach(struct event_slices *slices, const struct track_event *event, struct slice_ref slice, bool is_end)
{
    if (slices->flattener->arrays.count)
        flattener_forget_arrays(slices->flattener);
    if (slice.serial == NONE)
        return;
    if (fields_has(&event->legacy, LEGACY_BIND_ID))
        phases_bind_flow(slices->phases, fields_uint(&event->legacy, LEGACY_BIND_ID), direction_of(event), slice);
    if (event->fields.present & FLOW_FIELDS)
        add_flows(slices->model->flows, &event->fields, slice);
    if (event->fields.present & (FIELD_BIT(EVENT_CALLSTACK) | FIELD_BIT(EVENT_CALLSTACK_IID)))
        add_stack(slices, event, slice, is_end);
}

static struct slice_event slice_event_of(struct event_slices *slices, const struct track_event *event, track_id track)
{
    return (struct slice_event){
        .ts = event->ts,
        .track = track,
        .category = event->category,
        .name = translate(slices->flattener->translations, TRANSLATE_SLICE_NAME, event->name, event->name),
        .args = &slices->flattener->list,
        .clocks = event->utid == NONE ? NULL : &event->clocks,
    };
}

/* Whether a slice that begins now can overlap the window, and so needs its args. */
static bool may_be_wanted(struct event_slices *slices, const struct track_event *event, bool has_length)
{
    struct timeline *timeline = &slices->model->timeline;
    return timeline_wants(timeline, event->ts) || (has_length && !timeline_is_past(timeline, event->ts));
}

bool event_slices_begin(struct event_slices *slices, const struct track_event *event, track_id track)
{
    if (track == NONE)
        return false;
    struct slice_event begin = slice_event_of(slices, event, track);
    event_args_read(slices->flattener, event, may_be_wanted(slices, event, true));
    struct slice_ref slice = slices_begin(slices->model->slices, &begin);
    if (slices->flattener->arrays.count && slice.serial != NONE)
        keep_arrays(slices, slice);
    attach(slices, event, slice, false);
    return true;
}

bool event_slices_end(struct event_slices *slices, const struct track_event *event, track_id track)
{
    if (track == NONE)
        return false;
    struct slice_event end = slice_event_of(slices, event, track);
    bool is_wanted = may_be_wanted(slices, event, false);
    if (slices->begin_arrays.count || !is_wanted) {
        struct slice_ref open = slices_find_open(slices->model->slices, track, end.category, end.name);
        restore_arrays(slices, open);
        is_wanted = is_wanted || slices_row(slices->model->slices, open) != NONE;
    }
    event_args_read(slices->flattener, event, is_wanted);
    struct slice_ref slice = slices_end(slices->model->slices, &end);
    if (slice.serial == NONE && timeline_wants(&slices->model->timeline, event->ts))
        stats_count(slices->model->stats, &stat_end_without_begin);
    attach(slices, event, slice, true);
    return true;
}

bool event_slices_complete(struct event_slices *slices, const struct track_event *event, track_id track, int64_t dur,
                           struct thread_clocks used)
{
    if (track == NONE)
        return false;
    struct slice_event complete = slice_event_of(slices, event, track);
    used.time = event->clocks.time == NONE ? NONE : used.time;
    used.instructions = event->clocks.instructions == NONE ? NONE : used.instructions;
    complete.used = complete.clocks ? &used : NULL;
    event_args_read(slices->flattener, event, may_be_wanted(slices, event, dur > 0));
    attach(slices, event, slices_complete(slices->model->slices, &complete, dur), false);
    return true;
}

bool event_slices_instant(struct event_slices *slices, const struct track_event *event, track_id track)
{
    return event_slices_complete(slices, event, track, 0, (struct thread_clocks){0, 0});
}
