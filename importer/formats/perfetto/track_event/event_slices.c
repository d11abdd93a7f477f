/* The slices of track events, with their flows and call stacks. */
#include "formats/perfetto/track_event/event.h"

#include "formats/perfetto/profiles/profiles.h"
#include "model/flows.h"
#include "model/slice_stacks.h"

#include <math.h>

#define FLOW_FIELDS                                                                             \
    (FIELD_BIT(EVENT_FLOWS) | FIELD_BIT(EVENT_OLD_FLOWS) | FIELD_BIT(EVENT_TERMINATING_FLOWS) | \
     FIELD_BIT(EVENT_OLD_TERMINATING_FLOWS))

/* The arrays among a begin's args, which those of its end continue. */
struct array_lengths {
    size_t count;
    struct array_length items[];
};

static void keep_arrays(struct events *events, struct slice_ref slice)
{
    size_t count = events->flattener.arrays.count, size = count * sizeof(struct array_length);
    struct array_lengths *kept = xmalloc(sizeof *kept + size);
    kept->count = count;
    memcpy(kept->items, events->flattener.arrays.items, size);
    map_set(&events->begin_arrays, (uint64_t)slice.serial, (intptr_t)kept);
}

static void restore_arrays(struct events *events, struct slice_ref slice)
{
    int64_t address = map_remove(&events->begin_arrays, (uint64_t)slice.serial);
    if (address == NONE)
        return;
    struct array_lengths *kept = (struct array_lengths *)(intptr_t)address;
    for (size_t i = 0; i < kept->count; i++) {
        size_t place = flattener_array(&events->flattener, kept->items[i].key);
        events->flattener.arrays.items[place] = kept->items[i];
    }
    free(kept);
}

void event_slices_free(struct events *events)
{
    uint64_t serial;
    int64_t address;
    for (size_t position = 0; map_next(&events->begin_arrays, &position, &serial, &address);)
        free((void *)(intptr_t)address);
    map_free(&events->begin_arrays);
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

static void add_stack(struct events *events, const struct event *event, struct slice_ref slice, bool is_at_end)
{
    const struct fields *fields = &event->fields;
    row_id row = slices_row(events->model->slices, slice);
    if (row == NONE)
        return;
    row_id callsite = fields_has(fields, EVENT_CALLSTACK_IID)
                          ? profiles_interned_callstack(events->reader, event->state, event->ts, event->upid,
                                                        fields_uint(fields, EVENT_CALLSTACK_IID))
                          : profiles_inline_callstack(events->reader, fields_bytes(fields, EVENT_CALLSTACK));
    double weight =
        fields_has(fields, EVENT_CALLSTACK_WEIGHT) ? double_of_bits(fields_uint(fields, EVENT_CALLSTACK_WEIGHT)) : NAN;
    if (callsite != NONE)
        slice_stacks_add(events->model, row, callsite, is_at_end, weight);
}

/* What follows any event that begins or ends a slice. */
static void attach(struct events *events, const struct event *event, struct slice_ref slice, bool is_end)
{
    if (events->flattener.arrays.count)
        flattener_forget_arrays(&events->flattener);
    if (slice.serial == NONE)
        return;
    if (fields_has(&event->legacy, LEGACY_BIND_ID))
        legacy_bind_flow(events, event, slice);
    if (event->fields.present & FLOW_FIELDS)
        add_flows(events->model->flows, &event->fields, slice);
    if (event->fields.present & (FIELD_BIT(EVENT_CALLSTACK) | FIELD_BIT(EVENT_CALLSTACK_IID)))
        add_stack(events, event, slice, is_end);
}

static struct slice_event slice_event_of(struct events *events, const struct event *event, track_id track)
{
    return (struct slice_event){
        .ts = event->ts,
        .track = track,
        .category = event->category,
        .name = translate(events->flattener.translations, TRANSLATE_SLICE_NAME, event->name, event->name),
        .args = &events->flattener.list,
        .clocks = event->utid == NONE ? NULL : &event->clocks,
    };
}

/* Whether a slice that begins now can overlap the window, and so needs its args. */
static bool may_be_wanted(struct events *events, const struct event *event, bool has_length)
{
    struct timeline *timeline = &events->model->timeline;
    return timeline_wants(timeline, event->ts) || (has_length && !timeline_is_past(timeline, event->ts));
}

bool event_begin(struct events *events, const struct event *event, track_id track)
{
    if (track == NONE)
        return false;
    struct slice_event begin = slice_event_of(events, event, track);
    event_read_args(events, event, may_be_wanted(events, event, true));
    struct slice_ref slice = slices_begin(events->model->slices, &begin);
    if (events->flattener.arrays.count && slice.serial != NONE)
        keep_arrays(events, slice);
    attach(events, event, slice, false);
    return true;
}

bool event_end(struct events *events, const struct event *event, track_id track)
{
    if (track == NONE)
        return false;
    struct slices *slices = events->model->slices;
    struct slice_event end = slice_event_of(events, event, track);
    bool is_wanted = may_be_wanted(events, event, false);
    if (events->begin_arrays.count || !is_wanted) {
        struct slice_ref open = slices_find_open(slices, track, end.category, end.name);
        restore_arrays(events, open);
        is_wanted = is_wanted || slices_row(slices, open) != NONE;
    }
    event_read_args(events, event, is_wanted);
    attach(events, event, slices_end(slices, &end), true);
    return true;
}

bool event_complete(struct events *events, const struct event *event, track_id track, int64_t dur,
                    struct thread_clocks used)
{
    if (track == NONE)
        return false;
    struct slice_event complete = slice_event_of(events, event, track);
    used.time = event->clocks.time == NONE ? NONE : used.time;
    used.instructions = event->clocks.instructions == NONE ? NONE : used.instructions;
    complete.used = complete.clocks ? &used : NULL;
    event_read_args(events, event, may_be_wanted(events, event, dur > 0));
    attach(events, event, slices_complete(events->model->slices, &complete, dur), false);
    return true;
}

bool event_instant(struct events *events, const struct event *event, track_id track)
{
    return event_complete(events, event, track, 0, (struct thread_clocks){0, 0});
}
