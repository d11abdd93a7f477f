/* A track event at the row stage: its names, whose it is, its counters, and which kind of row it makes. */
#include "formats/perfetto/track_event/event.h"

#include "formats/perfetto/track_event/chrome_metadata.h"
#include "formats/perfetto/track_event/track_event.h"
#include "model/counters.h"
#include "model/stats.h"
#include "model/threads.h"

#include <inttypes.h>

static const struct stat_kind stat_rejected = {
    .name = "track_event_parser_errors",
    .severity = STAT_INFO,
    .description = "track events dropped because they lack a type, or a thread or track that suits it",
};

static const struct track_blueprint thread_time_track = {
    .type = "thread_time",
    .holds = TRACK_COUNTERS,
    .dimensions = {DIMENSION_UTID},
    .name = "thread_time",
};
static const struct track_blueprint instructions_track = {
    .type = "thread_instructions",
    .holds = TRACK_COUNTERS,
    .dimensions = {DIMENSION_UTID},
    .name = "thread_instruction_count",
};

static string_id interned_name(struct events *events, const struct event *event, enum interned_kind kind, uint64_t iid)
{
    struct interned *entry = sequence_interned(event->state, kind, iid);
    if (!entry)
        return STRING_NULL;
    if (UNLIKELY(entry->cached == NONE))
        entry->cached = strings_intern(events->model->strings, flattener_cut(&events->flattener, entry->text));
    return (string_id)entry->cached;
}

static void append_category(struct buffer *joined, struct str category)
{
    if (joined->size)
        buffer_append_char(joined, ',');
    buffer_append(joined, category);
}

static string_id join_categories(struct events *events, const struct event *event)
{
    events->text.size = 0;
    struct values iids = fields_values(&event->fields, EVENT_CATEGORY_IIDS, WIRE_VARINT);
    for (uint64_t iid; values_next(&iids, &iid);) {
        const struct interned *entry = sequence_interned(event->state, INTERNED_EVENT_CATEGORY, iid);
        if (entry)
            append_category(&events->text, entry->text);
    }
    BYTES_FOR_EACH (category, event->fields.message, EVENT_CATEGORIES)
        append_category(&events->text, category);
    return events->text.size ? strings_intern(events->model->strings, buffer_str(&events->text)) : STRING_NULL;
}

static string_id category_of(struct events *events, const struct event *event)
{
    const uint64_t interned = FIELD_BIT(EVENT_CATEGORY_IIDS), both = interned | FIELD_BIT(EVENT_CATEGORIES);
    const struct fields *fields = &event->fields;
    if (!(fields->present & both))
        return STRING_NULL;
    if (fields->repeated & both || (fields->present & both) == both || fields_bytes(fields, EVENT_CATEGORY_IIDS).data)
        return join_categories(events, event);
    if (!(fields->present & interned))
        return strings_intern(events->model->strings, fields_bytes(fields, EVENT_CATEGORIES));
    uint64_t iid = fields_uint(fields, EVENT_CATEGORY_IIDS);
    string_id category = interned_name(events, event, INTERNED_EVENT_CATEGORY, iid);
    return category ? category : strings_printf(events->model->strings, "unknown(%" PRIu64 ")", iid);
}

static string_id name_of(struct events *events, const struct event *event)
{
    uint64_t iid = fields_uint(&event->fields, EVENT_NAME_IID);
    if (!iid)
        iid = fields_uint(&event->legacy, LEGACY_NAME_IID);
    if (iid)
        return interned_name(events, event, INTERNED_EVENT_NAME, iid);
    struct str name = fields_bytes(&event->fields, EVENT_NAME);
    return name.data ? strings_intern(events->model->strings, flattener_cut(&events->flattener, name)) : STRING_NULL;
}

static bool associate_by_track(struct events *events, struct event *event)
{
    struct threads *threads = events->model->threads;
    const struct descriptor *descriptor = event->descriptor;
    if (!hierarchy_resolve(events->descriptors, event->descriptor))
        return false;
    if (descriptor->scope == SCOPE_THREAD) {
        event->utid = descriptor->owner;
        event->upid = threads_upid(threads, event->utid);
        return true;
    }
    if (descriptor->scope == SCOPE_PROCESS)
        event->upid = descriptor->owner;
    int64_t pid, tid;
    if (sequence_default_thread(event->state, &pid, &tid)) {
        /* Without the mark of a sandbox, as trace_processor has it. */
        row_id writer = threads_bind(threads, (uint32_t)tid, pid);
        if (event->upid == NONE || event->upid == threads_upid(threads, writer))
            event->writer = writer;
    }
    return true;
}

/* An event with no track goes to its sequence's thread, or to one that it names in the legacy way, if it can. */
static bool associate_by_thread(struct events *events, struct event *event)
{
    const struct fields *legacy = &event->legacy;
    int64_t pid = 0, tid = 0;
    bool has_thread = sequence_default_thread(event->state, &pid, &tid), is_sandboxed = (uint64_t)tid > UINT32_MAX;
    bool wants_default_track = fields_has(&event->fields, EVENT_TRACK_UUID) && fields_has(&event->fields, EVENT_TYPE);
    if (!fields_has(legacy, LEGACY_PID) && !(has_thread && (!wants_default_track || fields_has(legacy, LEGACY_TID))))
        return hierarchy_resolve(events->descriptors, event->descriptor);

    if (fields_has(legacy, LEGACY_PID)) {
        pid = (uint32_t)fields_uint(legacy, LEGACY_PID);
        tid = -1;
    }
    if (fields_has(legacy, LEGACY_TID)) {
        tid = (uint32_t)fields_uint(legacy, LEGACY_TID);
        tid = is_sandboxed ? sandboxed_tid(tid, (uint32_t)pid) : tid;
    }
    /* Id 0 is the idle thread's. */
    if (!pid || !tid)
        return false;
    event->descriptor = NULL;
    event->utid = threads_bind(events->model->threads, tid, pid);
    event->upid = threads_upid(events->model->threads, event->utid);
    return true;
}

track_id event_track(struct events *events, const struct event *event, enum track_use use)
{
    if (!event->descriptor)
        return tracks_of_thread(events->model->tracks, event->utid);
    if (event->descriptor->holds != TRACK_SLICES)
        return NONE;
    return hierarchy_track(events->descriptors, event->descriptor, use, event->name, event->state);
}

static void add_legacy_counters(struct model *model, const struct event *event)
{
    if (event->clocks.time != NONE)
        counters_add(model->counters, tracks_intern(model->tracks, &thread_time_track, DIMENSIONS(event->utid)),
                     event->ts, (double)event->clocks.time);
    if (event->clocks.instructions != NONE)
        counters_add(model->counters, tracks_intern(model->tracks, &instructions_track, DIMENSIONS(event->utid)),
                     event->ts, (double)event->clocks.instructions);
}

static int64_t reading_of(double value)
{
    return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : NONE;
}

/* One that is named as a thread's clock also gives the slice its reading. */
static void add_extra_counter(struct events *events, struct event *event, struct counter_value value)
{
    struct descriptor *descriptor = descriptors_get(events->descriptors, value.track);
    if (!hierarchy_resolve(events->descriptors, descriptor))
        return;
    track_id track = hierarchy_track(events->descriptors, descriptor, USE_FIRST_LANE, STRING_NULL, event->state);
    counters_add(events->model->counters, track, event->ts, value.value);
    if (descriptor->name == events->thread_time_name)
        event->clocks.time = reading_of(value.value);
    else if (descriptor->name == events->instructions_name)
        event->clocks.instructions = reading_of(value.value);
}

static bool add_value(struct events *events, const struct event *event, enum track_content content, double value)
{
    if (!event->descriptor || event->descriptor->holds != content)
        return false;
    struct arg_list *args = &events->flattener.list;
    track_id track = hierarchy_track(events->descriptors, event->descriptor, USE_FIRST_LANE, STRING_NULL, event->state);
    event_read_args(events, event, content == TRACK_STATES || !timeline_is_past(&events->model->timeline, event->ts));
    flattener_forget_arrays(&events->flattener);
    if (content == TRACK_COUNTERS)
        counters_add_with_args(events->model->counters, track, event->ts, value, args);
    else
        states_set(&events->states, track, event->ts, event->category, event->name, args);
    return true;
}

/* `value` is a counter event's. */
static bool dispatch(struct events *events, struct event *event, double value)
{
    uint64_t type = fields_uint(&event->fields, EVENT_TYPE);
    if (type == TYPE_COUNTER || type == TYPE_STATE)
        return add_value(events, event, type == TYPE_COUNTER ? TRACK_COUNTERS : TRACK_STATES, value);
    if (fields_has(&event->legacy, LEGACY_PHASE))
        return legacy_handle(events, event);
    if (type == TYPE_SLICE_BEGIN)
        return event_begin(events, event, event_track(events, event, USE_BEGIN));
    if (type == TYPE_SLICE_END)
        return event_end(events, event, event_track(events, event, USE_END));
    return type == TYPE_INSTANT && event_instant(events, event, event_track(events, event, USE_INSTANT));
}

static bool start_event(struct events *events, struct event *event, descriptor_id track, struct str message)
{
    fields_split(&event->fields, message);
    event->legacy.present = event->legacy.repeated = 0;
    if (fields_has(&event->fields, EVENT_LEGACY))
        fields_split(&event->legacy, fields_bytes(&event->fields, EVENT_LEGACY));
    if (!fields_uint(&event->fields, EVENT_TYPE) && !fields_has(&event->legacy, LEGACY_PHASE))
        return false;
    event->category = category_of(events, event);
    event->name = name_of(events, event);
    event->descriptor = descriptors_get(events->descriptors, track);
    event->utid = event->upid = event->writer = NONE;
    return track == DEFAULT_DESCRIPTOR ? associate_by_thread(events, event) : associate_by_track(events, event);
}

static bool handle_event(struct events *events, const struct record *record)
{
    struct event event;
    event.ts = record->ts;
    event.state = record->state;
    event.clocks = (struct thread_clocks){NONE, NONE};

    struct queued_event header;
    struct cursor cursor = wire_over(record->bytes);
    memcpy(&header, cursor_bytes(&cursor, sizeof header).data, sizeof header);
    if (header.has_clocks)
        memcpy(&event.clocks, cursor_bytes(&cursor, sizeof event.clocks).data, sizeof event.clocks);
    struct counter_value value = {0};
    struct str values = cursor_array(&cursor, header.value_count, sizeof value);
    if (!start_event(events, &event, header.track, cursor_rest(&cursor)))
        return false;
    if (header.has_clocks && event.utid != NONE)
        add_legacy_counters(events->model, &event);
    size_t extra_count = header.value_count - (size_t)(fields_uint(&event.fields, EVENT_TYPE) == TYPE_COUNTER);
    for (size_t i = 0; i < header.value_count; i++) {
        memcpy(&value, values.data + i * sizeof value, sizeof value);
        if (i < extra_count)
            add_extra_counter(events, &event, value);
    }
    return dispatch(events, &event, value.value);
}

static void on_event(void *module, const struct record *record)
{
    struct events *events = module;
    if (!handle_event(events, record)) {
        stats_count(events->model->stats, &stat_rejected);
        events->flattener.list.count = 0;
    }
}

static void *create(struct reader *reader)
{
    struct events *events = NEW(struct events);
    struct model *model = events->model = reader_model(reader);
    events->reader = reader;
    events->descriptors = reader_module(reader, &descriptors_module);
    events->channel = reader_add_channel(reader, RANK_TRACK_EVENTS, on_event, events);
    events->flattener = (struct flattener){
        .reader = reader,
        .model = model,
        .args = model->args,
        .translations = reader_module(reader, &translations_module),
    };
    events->states.model = model;
    events->thread_time_name = strings_constant(model->strings, thread_time_track.name);
    events->instructions_name = strings_constant(model->strings, instructions_track.name);
    return events;
}

static void finish(void *module)
{
    struct events *events = module;
    states_finish(&events->states);
}

static void destroy(void *module)
{
    struct events *events = module;
    event_slices_free(events);
    flattener_free(&events->flattener);
    states_free(&events->states);
    VEC_FREE(&events->defaults);
    map_free(&events->defaults_places);
    map_free(&events->async_names);
    interner_free(&events->flow_names);
    buffer_free(&events->text);
    free(events);
}

static const struct module events_module = {
    .create = create,
    .finish = finish,
    .destroy = destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_TRACK_EVENT, queue_event, NULL}, {0}},
};

const struct module *const track_event_modules[] = {
    &types_module, &chrome_metadata_module, &owners_module, &descriptors_module, &events_module, NULL,
};
