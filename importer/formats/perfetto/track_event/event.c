#include "formats/perfetto/track_event/event.h"

#include "model/threads.h"

#include <inttypes.h>

static string_id interned_name(struct flattener *flattener, const struct track_event *event, enum interned_kind kind,
                               uint64_t iid)
{
    struct interned *entry = sequence_interned(event->state, kind, iid);
    if (!entry)
        return STRING_NULL;
    if (UNLIKELY(entry->cached == NONE))
        entry->cached = strings_intern(flattener->model->strings, flattener_cut(flattener, entry->text));
    return (string_id)entry->cached;
}

static void append_category(struct buffer *joined, struct str category)
{
    if (joined->size)
        buffer_append_char(joined, ',');
    buffer_append(joined, category);
}

static string_id join_categories(struct flattener *flattener, const struct track_event *event)
{
    flattener->text.size = 0;
    struct values iids = fields_values(&event->fields, EVENT_CATEGORY_IIDS, WIRE_VARINT);
    for (uint64_t iid; values_next(&iids, &iid);) {
        const struct interned *entry = sequence_interned(event->state, INTERNED_EVENT_CATEGORY, iid);
        if (entry)
            append_category(&flattener->text, entry->text);
    }
    BYTES_FOR_EACH (category, event->fields.message, EVENT_CATEGORIES)
        append_category(&flattener->text, category);
    return flattener->text.size ? strings_intern(flattener->model->strings, buffer_str(&flattener->text)) : STRING_NULL;
}

static string_id category_of(struct flattener *flattener, const struct track_event *event)
{
    const uint64_t interned = FIELD_BIT(EVENT_CATEGORY_IIDS), both = interned | FIELD_BIT(EVENT_CATEGORIES);
    const struct fields *fields = &event->fields;
    if (!(fields->present & both))
        return STRING_NULL;
    if (fields->repeated & both || (fields->present & both) == both || fields_bytes(fields, EVENT_CATEGORY_IIDS).data)
        return join_categories(flattener, event);
    if (!(fields->present & interned))
        return strings_intern(flattener->model->strings, fields_bytes(fields, EVENT_CATEGORIES));
    uint64_t iid = fields_uint(fields, EVENT_CATEGORY_IIDS);
    string_id category = interned_name(flattener, event, INTERNED_EVENT_CATEGORY, iid);
    return category ? category : strings_printf(flattener->model->strings, "unknown(%" PRIu64 ")", iid);
}

static string_id name_of(struct flattener *flattener, const struct track_event *event)
{
    uint64_t iid = fields_uint(&event->fields, EVENT_NAME_IID);
    if (!iid)
        iid = fields_uint(&event->legacy, LEGACY_NAME_IID);
    if (iid)
        return interned_name(flattener, event, INTERNED_EVENT_NAME, iid);
    struct str name = fields_bytes(&event->fields, EVENT_NAME);
    return name.data ? strings_intern(flattener->model->strings, flattener_cut(flattener, name)) : STRING_NULL;
}

static bool associate_by_track(struct descriptors *descriptors, struct track_event *event)
{
    struct threads *threads = descriptors->model->threads;
    const struct descriptor *descriptor = event->descriptor;
    if (!hierarchy_resolve(descriptors, event->descriptor))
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
        /* Only the low half of the tid: trace_processor drops the pid that sandboxed_tid puts in the high half. */
        row_id writer = threads_bind(threads, (uint32_t)tid, pid);
        if (event->upid == NONE || event->upid == threads_upid(threads, writer))
            event->writer = writer;
    }
    return true;
}

/* An event with no track goes to its sequence's thread, or to one that it names in the legacy way, if it can. */
static bool associate_by_thread(struct descriptors *descriptors, struct track_event *event)
{
    const struct fields *legacy = &event->legacy;
    int64_t pid = 0, tid = 0;
    bool has_thread = sequence_default_thread(event->state, &pid, &tid), is_sandboxed = (uint64_t)tid > UINT32_MAX;
    bool wants_default_track = fields_has(&event->fields, EVENT_TRACK_UUID) && fields_has(&event->fields, EVENT_TYPE);
    if (!fields_has(legacy, LEGACY_PID) && !(has_thread && (!wants_default_track || fields_has(legacy, LEGACY_TID))))
        return hierarchy_resolve(descriptors, event->descriptor);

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
    event->utid = threads_bind(descriptors->model->threads, tid, pid);
    event->upid = threads_upid(descriptors->model->threads, event->utid);
    return true;
}

bool track_event_read(struct track_event *event, struct descriptors *descriptors, struct flattener *flattener,
                      const struct queued_event *queued)
{
    event->fields.message = queued->message;
    event->fields.present = event->fields.repeated = 0;
    if (queued->message.size)
        fields_split(&event->fields, queued->message);
    outline_restore(&queued->head, &event->fields);
    event->legacy.present = event->legacy.repeated = 0;
    if (fields_has(&event->fields, EVENT_LEGACY))
        fields_split(&event->legacy, fields_bytes(&event->fields, EVENT_LEGACY));
    if (!fields_uint(&event->fields, EVENT_TYPE) && !fields_has(&event->legacy, LEGACY_PHASE))
        return false;
    event->category = category_of(flattener, event);
    event->name = name_of(flattener, event);
    event->descriptor = descriptors_get(descriptors, queued->track);
    event->utid = event->upid = event->writer = NONE;
    return queued->track == DEFAULT_DESCRIPTOR ? associate_by_thread(descriptors, event)
                                               : associate_by_track(descriptors, event);
}

track_id track_event_track(const struct track_event *event, struct descriptors *descriptors, enum lane_use use)
{
    if (!event->descriptor)
        return tracks_of_thread(descriptors->model->tracks, event->utid);
    if (event->descriptor->holds != TRACK_SLICES)
        return NONE;
    return hierarchy_track(descriptors, event->descriptor, use, event->name, event->state);
}
