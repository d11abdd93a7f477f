/* Events that have a phase, the letter by which Chrome's JSON format tells their kind. */
#include "formats/perfetto/track_event/event.h"

#include "model/flows.h"
#include "model/stats.h"
#include "model/threads.h"

enum { INSTANT_GLOBAL = 1, INSTANT_PROCESS = 2 };
enum { FLOW_IN = 1, FLOW_OUT = 2, FLOW_IN_AND_OUT = 3 };
enum { ANNOTATION_STRING = 6 };

static const struct stat_kind stat_other_phase = {
    "unread_legacy_events", STAT_NOTICE,
    "legacy track events of a phase that makes no slice, such as counters and object snapshots", false};
static const struct stat_kind stat_flow_no_slice = {"flow_no_enclosing_slice", STAT_ERROR,
                                                    "flow events dropped because they are in no slice", true};
static const struct stat_kind stat_flow_no_id = {"flow_invalid_id", STAT_ERROR,
                                                 "flow events dropped because they have no id", true};
static const struct stat_kind stat_flow_no_direction = {"flow_without_direction", STAT_ERROR,
                                                        "flows dropped because they have no direction", true};

static const struct track_blueprint process_async_track = {
    .type = "legacy_async_process_slice",
    .holds = TRACK_SLICES,
    .dimensions = {DIMENSION_UPID, DIMENSION_STRING("scope"), DIMENSION_STRING("name")},
};
static const struct track_blueprint global_async_track = {
    .type = "legacy_async_global_slice",
    .holds = TRACK_SLICES,
    .dimensions = {DIMENSION_STRING("scope"), DIMENSION_STRING("name")},
};
static const struct track_blueprint process_instant_track = {
    .type = "chrome_process_instant",
    .holds = TRACK_SLICES,
    .dimensions = {DIMENSION_UPID},
};
static const struct track_blueprint global_instant_track = {.type = "legacy_chrome_global_instants",
                                                            .holds = TRACK_SLICES};

/* The phases of slices that are tied together by an id, not by their thread. */
static const struct async_phase {
    bool (*handle)(struct events *events, const struct event *event, track_id track);
    char phase;
    enum track_use use, lane_use; /* Of the event's own track, and of the id's lane. */
    bool is_scoped_by_name, is_named_in_args;
} async_phases[] = {
    {event_begin, 'b', USE_BEGIN, USE_BEGIN, false, false},
    {event_end, 'e', USE_END, USE_END, false, false},
    {event_instant, 'n', USE_INSTANT, USE_INSTANT, false, false},
    {event_begin, 'S', USE_BEGIN, USE_BEGIN, true, true},
    /* As in trace_processor, a step frees the lane and the end does not. */
    {event_instant, 'T', USE_INSTANT, USE_END, true, true},
    {event_instant, 'p', USE_INSTANT, USE_INSTANT, true, true},
    {event_end, 'F', USE_END, USE_INSTANT, true, false},
};

/* For an event that is dealt with by counting it. */
static bool skip(struct events *events, const struct stat_kind *reason)
{
    stats_count(events->model->stats, reason);
    return true;
}

static void add_phase(struct events *events, char phase)
{
    struct args *args = events->model->args;
    args_add_text(args, &events->flattener.list, args_constant_key(args, "legacy_event.phase"), str_of(&phase, 1));
}

/* Adds to the args that are in the list. */
static void describe_source(struct events *events, track_id track)
{
    struct args *args = events->model->args;
    args_add_text(args, &events->flattener.list, args_constant_key(args, "source"), STR("chrome"));
    row_id arg_set = args_commit(args, &events->flattener.list);
    tracks_get(events->model->tracks, track)->source_arg_set = arg_set;
}

static string_id async_scope(struct events *events, const struct event *event, const struct async_phase *phase)
{
    if (!fields_has(&event->legacy, LEGACY_ID_SCOPE))
        return phase->is_scoped_by_name ? event->name : event->category;
    events->text.size = 0;
    buffer_append(&events->text, strings_get(events->model->strings, event->category));
    buffer_append_char(&events->text, ':');
    buffer_append(&events->text, fields_bytes(&event->legacy, LEGACY_ID_SCOPE));
    return strings_intern(events->model->strings, buffer_str(&events->text));
}

static track_id async_track(struct events *events, const struct event *event, const struct async_phase *phase,
                            uint64_t id, bool is_local)
{
    struct model *model = events->model;
    string_id name = event->name, scope = async_scope(events, event, phase);
    if (is_local)
        name = translate(events->flattener.translations, TRANSLATE_PROCESS_TRACK_NAME, name, name);
    uint64_t key = is_local ? id + hash_int((uint64_t)event->upid + 1) : id;
    int64_t first_name = map_get(&events->async_names, key);
    if (first_name == NONE)
        map_set(&events->async_names, key, first_name = name);

    lane_group group =
        is_local
            ? lanes_group(model->lanes, &process_async_track, DIMENSIONS(event->upid, scope, first_name), LANES_NEST)
            : lanes_group(model->lanes, &global_async_track, DIMENSIONS(scope, first_name), LANES_NEST);
    bool is_new;
    track_id track = take_lane(model->lanes, group, (int64_t)id, phase->lane_use, &is_new);
    if (is_new) {
        struct arg_list *list = &events->flattener.list;
        tracks_get(model->tracks, track)->name = name;
        args_add_bool(list, args_constant_key(model->args, "trace_id_is_process_scoped"), is_local);
        args_add_uint(list, args_constant_key(model->args, "upid"), (uint64_t)MAX(event->upid, 0));
        args_add_string(model->args, list, args_constant_key(model->args, "source_scope"), scope);
        describe_source(events, track);
    }
    return track;
}

/* The event leaves its thread's track for another. */
static void leave_thread(struct event *event)
{
    event->writer = event->utid;
    event->utid = NONE;
}

static bool handle_async(struct events *events, struct event *event, const struct async_phase *phase)
{
    const struct fields *legacy = &event->legacy;
    unsigned number = fields_has(legacy, LEGACY_UNSCOPED_ID) ? LEGACY_UNSCOPED_ID
                      : fields_has(legacy, LEGACY_GLOBAL_ID) ? LEGACY_GLOBAL_ID
                                                             : LEGACY_LOCAL_ID;
    if (!fields_has(legacy, number) || (number == LEGACY_LOCAL_ID && event->upid == NONE))
        return false;
    if (event->descriptor)
        event_track(events, event, phase->use);
    track_id track = async_track(events, event, phase, fields_uint(legacy, number), number == LEGACY_LOCAL_ID);
    args_add_int(&events->flattener.list, args_constant_key(events->model->args, "legacy_trace_source_id"),
                 fields_int(legacy, number));
    if (phase->is_named_in_args)
        add_phase(events, phase->phase);
    leave_thread(event);
    return phase->handle(events, event, track);
}

static bool handle_instant(struct events *events, struct event *event)
{
    uint64_t scope = fields_uint(&event->legacy, LEGACY_INSTANT_SCOPE);
    if (scope != INSTANT_GLOBAL && scope != INSTANT_PROCESS)
        return event_instant(events, event, event->utid == NONE ? NONE : event_track(events, event, USE_INSTANT));
    if (scope == INSTANT_PROCESS && event->upid == NONE)
        return false;
    bool is_new;
    track_id track = tracks_intern_new(events->model->tracks,
                                       scope == INSTANT_GLOBAL ? &global_instant_track : &process_instant_track,
                                       DIMENSIONS(event->upid), &is_new);
    if (is_new)
        describe_source(events, track);
    leave_thread(event);
    return event_instant(events, event, track);
}

static bool handle_complete(struct events *events, const struct event *event)
{
    const struct fields *legacy = &event->legacy;
    int64_t dur = nanoseconds_of(fields_int(legacy, LEGACY_DURATION));
    if (event->utid == NONE || dur < 0)
        return false;
    struct thread_clocks used = {nanoseconds_of(fields_int(legacy, LEGACY_THREAD_DURATION)),
                                 fields_int(legacy, LEGACY_INSTRUCTIONS_DELTA)};
    return event_complete(events, event, event_track(events, event, USE_FIRST_LANE), dur, used);
}

static void follow_flow(struct model *model, struct flow flow, struct slice_ref slice, uint64_t direction)
{
    static const enum flow_action actions[] = {
        [FLOW_IN] = FLOW_BRANCH, [FLOW_OUT] = FLOW_BEGIN, [FLOW_IN_AND_OUT] = FLOW_STEP};
    if (direction && direction < COUNT_OF(actions))
        flows_add(model->flows, flow, slice, actions[direction]);
    else
        stats_count(model->stats, &stat_flow_no_direction);
}

void legacy_bind_flow(struct events *events, const struct event *event, struct slice_ref slice)
{
    follow_flow(events->model, (struct flow){fields_uint(&event->legacy, LEGACY_BIND_ID), NONE}, slice,
                fields_uint(&event->legacy, LEGACY_FLOW_DIRECTION));
}

static row_id flow_args(struct events *events, const struct event *event)
{
    struct args *args = events->model->args;
    if (event->name)
        args_add_string(args, &events->flattener.list, args_constant_key(args, "name"), event->name);
    if (event->category)
        args_add_string(args, &events->flattener.list, args_constant_key(args, "cat"), event->category);
    return args_commit(args, &events->flattener.list);
}

/* A flow event of its own, which belongs to the slice around it or to the next. */
static bool handle_flow(struct events *events, const struct event *event, uint64_t direction)
{
    struct model *model = events->model;
    if (!fields_has(&event->legacy, LEGACY_UNSCOPED_ID))
        return skip(events, &stat_flow_no_id);
    track_id track = event_track(events, event, USE_FIRST_LANE);
    if (track == NONE)
        return false;
    struct str key = INT_KEY(fields_int(&event->legacy, LEGACY_UNSCOPED_ID), event->category, event->name);
    struct flow flow = {interner_add(&events->flow_names, key, NULL),
                        direction == FLOW_OUT ? NONE : flow_args(events, event)};
    struct slice_ref slice = slices_top(model->slices, track);
    if (direction == FLOW_IN && !fields_uint(&event->legacy, LEGACY_BINDS_TO_ENCLOSING))
        flows_end_at_next_slice(model->flows, flow, track);
    else if (slice.serial == NONE)
        stats_count(model->stats, &stat_flow_no_slice);
    else
        follow_flow(model, flow, slice, direction);
    return true;
}

static bool handle_metadata(struct events *events, const struct event *event)
{
    struct str what = strings_get(events->model->strings, event->name), annotation = STR_NULL, name = STR_NULL;
    bool is_thread = str_equal(what, STR("thread_name"));
    if (!is_thread && !str_equal(what, STR("process_name")))
        return skip(events, &stat_other_phase);
    struct cursor cursor = wire_over(event->fields.message);
    if ((is_thread ? event->utid : event->upid) == NONE || !next_bytes(&cursor, EVENT_ANNOTATIONS, &annotation))
        return false;
    cursor = wire_over(annotation);
    if (!next_bytes(&cursor, ANNOTATION_STRING, &name) || !name.size)
        return true;
    if (is_thread)
        threads_name_thread(events->model->threads, event->ts, event->utid, name, THREAD_NAME_TYPE);
    else
        threads_name_process(events->model->threads, event->upid, name, PROCESS_NAME_DESCRIPTOR);
    return true;
}

bool legacy_handle(struct events *events, struct event *event)
{
    char phase = (char)fields_uint(&event->legacy, LEGACY_PHASE);
    switch (phase) {
    case 'B':
        return event_begin(events, event, event->utid == NONE ? NONE : event_track(events, event, USE_BEGIN));
    case 'E':
        return event_end(events, event, event->utid == NONE ? NONE : event_track(events, event, USE_END));
    case 'X':
        return handle_complete(events, event);
    case 'i':
    case 'I':
        return handle_instant(events, event);
    case 'R':
        add_phase(events, phase);
        return event_instant(events, event, event_track(events, event, USE_INSTANT));
    case 's':
        return handle_flow(events, event, FLOW_OUT);
    case 't':
        return handle_flow(events, event, FLOW_IN_AND_OUT);
    case 'f':
        return handle_flow(events, event, FLOW_IN);
    case 'M':
        return handle_metadata(events, event);
    default:
        for (size_t i = 0; i < COUNT_OF(async_phases); i++)
            if (async_phases[i].phase == phase)
                return handle_async(events, event, &async_phases[i]);
        return skip(events, &stat_other_phase);
    }
}
