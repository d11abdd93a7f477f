/* The module for track events: it queues each, and at the row stage hands it to the part that makes its kind of row. */
#include "formats/perfetto/track_event/track_event.h"

#include "formats/perfetto/track_event/chrome_metadata.h"
#include "formats/perfetto/track_event/completes.h"
#include "formats/perfetto/track_event/event_values.h"
#include "formats/perfetto/track_event/legacy.h"
#include "model/stats.h"

static const struct stat_kind stat_rejected = {
    .name = "track_event_parser_errors",
    .severity = STAT_DATA_LOSS,
    .description = "track events dropped because they lack a type, or a thread or track that suits it",
};

struct events {
    struct descriptors *descriptors;
    struct event_queue queue;
    struct flattener flattener;
    struct event_slices slices;
    struct event_values values;
    struct completes completes;
};

static bool add_slice(struct events *events, struct track_event *event, uint64_t type)
{
    struct event_slices *slices = &events->slices;
    if (fields_uint(&event->legacy, LEGACY_PHASE) == 'X') {
        completes_hold(&events->completes, event);
        return true;
    }
    if (UNLIKELY(events->completes.waiting.count))
        completes_release(&events->completes);
    if (fields_has(&event->legacy, LEGACY_PHASE))
        return legacy_handle(slices, events->descriptors, event);
    if (type == TYPE_SLICE_BEGIN)
        return event_slices_begin(slices, event, track_event_track(event, events->descriptors, USE_BEGIN));
    if (type == TYPE_SLICE_END)
        return event_slices_end(slices, event, track_event_track(event, events->descriptors, USE_END));
    return type == TYPE_INSTANT &&
           event_slices_instant(slices, event, track_event_track(event, events->descriptors, USE_INSTANT));
}

/* Returns false if the event is dropped and not yet counted. */
static bool handle_event(struct events *events, const struct record *record)
{
    struct queued_event queued;
    if (!event_queue_unpack(&events->queue, record->bytes, &queued))
        return true;
    struct track_event event;
    event.descriptor = NULL;
    event.ts = record->ts;
    event.state = record->state;
    event.clocks = queued.clocks;
    if (!track_event_read(&event, events->descriptors, &events->flattener, &queued))
        return event.descriptor && queued.track != DEFAULT_DESCRIPTOR; /* The hierarchy has counted those. */
    uint64_t type = fields_uint(&event.fields, EVENT_TYPE);
    size_t extra_count = queued.value_count - (type == TYPE_COUNTER);
    event_values_add_extras(&events->values, &event, queued.values, extra_count);
    if (type == TYPE_COUNTER)
        return event_values_add_counter(&events->values, &event, queued.values[extra_count].value);
    return type == TYPE_STATE ? event_values_set_state(&events->values, &event) : add_slice(events, &event, type);
}

static void reject(struct events *events)
{
    stats_count(events->flattener.model->stats, &stat_rejected);
    events->flattener.list.count = 0;
}

static void on_event(void *module, const struct record *record)
{
    if (!handle_event(module, record))
        reject(module);
}

static void on_complete(void *module, struct track_event *event)
{
    struct events *events = module;
    if (!legacy_handle(&events->slices, events->descriptors, event))
        reject(events);
}

static void on_packet(void *module, const struct packet *packet)
{
    struct events *events = module;
    event_queue_push(&events->queue, packet);
}

static void *create(struct reader *reader)
{
    struct events *events = NEW(struct events);
    struct model *model = reader_model(reader);
    events->descriptors = events->queue.descriptors = reader_module(reader, &descriptors_module);
    events->queue.channel = reader_add_channel(reader, RANK_TRACK_EVENTS, on_event, events);
    events->flattener = (struct flattener){
        .reader = reader,
        .model = model,
        .args = model->args,
        .translations = reader_module(reader, &translations_module),
    };
    events->slices = (struct event_slices){
        .model = model, .flattener = &events->flattener, .phases = phases_create(model, PHASES_OF_PERFETTO)};
    events->completes = (struct completes){.reader = reader, .handle = on_complete, .context = events};
    event_values_init(&events->values, events->descriptors, &events->flattener);
    return events;
}

static void finish(void *module)
{
    struct events *events = module;
    event_values_finish(&events->values);
}

static void destroy(void *module)
{
    struct events *events = module;
    phases_destroy(events->slices.phases);
    event_slices_free(&events->slices);
    completes_free(&events->completes);
    event_values_free(&events->values);
    flattener_free(&events->flattener);
    event_queue_free(&events->queue);
    free(events);
}

static const struct module events_module = {
    .create = create,
    .finish = finish,
    .destroy = destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_TRACK_EVENT, on_packet, NULL}, {0}},
    .prepare = outline_prepare,
};

const struct module *const track_event_modules[] = {
    &types_module, &chrome_metadata_module, &owners_module, &descriptors_module, &events_module, NULL,
};
