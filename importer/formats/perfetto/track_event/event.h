/* A track event, and what the files that handle one share. */
#pragma once

#include "formats/perfetto/fields.h"
#include "formats/perfetto/track_event/descriptors.h"
#include "formats/perfetto/track_event/flatten.h"
#include "model/slices.h"
#include "model/states.h"

/* The fields of TrackEvent that are not args. TrackEventDefaults has the same numbers. */
enum {
    EVENT_TIME_DELTA = 1,
    EVENT_THREAD_TIME_DELTA = 2,
    EVENT_CATEGORY_IIDS = 3,
    EVENT_ANNOTATIONS = 4,
    EVENT_LEGACY = 6,
    EVENT_INSTRUCTIONS_DELTA = 8,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK_UUID = 11,
    EVENT_EXTRA_VALUES = 12,
    EVENT_TIME = 16,
    EVENT_THREAD_TIME = 17,
    EVENT_INSTRUCTIONS = 20,
    EVENT_CATEGORIES = 22,
    EVENT_NAME = 23,
    EVENT_COUNTER_VALUE = 30,
    EVENT_EXTRA_UUIDS = 31,
    EVENT_OLD_FLOWS = 36,
    EVENT_OLD_TERMINATING_FLOWS = 42,
    EVENT_REAL_COUNTER_VALUE = 44,
    EVENT_EXTRA_REAL_UUIDS = 45,
    EVENT_EXTRA_REAL_VALUES = 46,
    EVENT_FLOWS = 47,
    EVENT_TERMINATING_FLOWS = 48,
    EVENT_CORRELATION_ID = 52,
    EVENT_CORRELATION_TEXT = 53,
    EVENT_CORRELATION_IID = 54,
    EVENT_CALLSTACK = 55,
    EVENT_CALLSTACK_IID = 56,
    EVENT_CALLSTACK_WEIGHT = 57,
};

enum event_type { TYPE_SLICE_BEGIN = 1, TYPE_SLICE_END, TYPE_INSTANT, TYPE_COUNTER, TYPE_STATE };

/* The fields of LegacyEvent. */
enum {
    LEGACY_NAME_IID = 1,
    LEGACY_PHASE = 2,
    LEGACY_DURATION = 3,
    LEGACY_THREAD_DURATION = 4,
    LEGACY_UNSCOPED_ID = 6,
    LEGACY_ID_SCOPE = 7,
    LEGACY_BIND_ID = 8,
    LEGACY_LOCAL_ID = 10,
    LEGACY_GLOBAL_ID = 11,
    LEGACY_BINDS_TO_ENCLOSING = 12,
    LEGACY_FLOW_DIRECTION = 13,
    LEGACY_INSTANT_SCOPE = 14,
    LEGACY_INSTRUCTIONS_DELTA = 15,
    LEGACY_PID = 18,
    LEGACY_TID = 19,
};

/* Of one event, besides a counter event's own value. */
enum { MAX_EXTRA_COUNTERS = 8 };

/*
 * A queued event is this header, then `clocks` if it has them, then its counter values, then the message. So it carries
 * all that depends on the order of the file.
 */
struct __attribute__((packed)) queued_event {
    descriptor_id track;
    uint8_t value_count; /* A counter event's own value is the last. */
    bool has_clocks;
};

struct __attribute__((packed)) counter_value {
    descriptor_id track;
    double value;
};

/* TrackEventDefaults, with its uuids looked up. */
struct event_defaults {
    bool has_track;
    descriptor_id track;
    struct extra_tracks {
        size_t count;
        descriptor_id tracks[MAX_EXTRA_COUNTERS];
    } extra, extra_real;
};

/* The state of events_module. */
struct events {
    struct reader *reader;
    struct model *model;
    struct descriptors *descriptors;
    channel_id channel;

    VEC(struct event_defaults) defaults;
    struct map defaults_places; /* By the address of the message. */

    struct flattener flattener;
    struct map begin_arrays; /* From an open slice's serial number to the address of its struct array_lengths. */
    struct states states;
    struct buffer text;
    string_id thread_time_name, instructions_name;

    struct map async_names;     /* The first name that each legacy async id had. */
    struct interner flow_names; /* Numbers the legacy flows. */
};

/* An event at the row stage. */
struct event {
    int64_t ts;
    struct sequence_state *state;
    struct fields fields, legacy;
    string_id category, name;
    struct thread_clocks clocks;

    struct descriptor *descriptor; /* NULL if the event is on its thread's own track for want of one. */
    row_id utid, upid;             /* Either may be NONE. */
    row_id writer;                 /* The thread that wrote an event that is on no thread's track; or NONE. */
};

/* queueing.c */

void queue_event(void *module, const struct packet *packet);

/* events.c */

/* The track that the event names, or that stands in for one; NONE if that does not hold slices. */
track_id event_track(struct events *events, const struct event *event, enum track_use use);

/* event_slices.c */

/* The args that are in the flattener's list already go with the slice. They return false if the track is NONE. */
bool event_begin(struct events *events, const struct event *event, track_id track);
bool event_end(struct events *events, const struct event *event, track_id track);
bool event_complete(struct events *events, const struct event *event, track_id track, int64_t dur,
                    struct thread_clocks used);
bool event_instant(struct events *events, const struct event *event, track_id track);
void event_slices_free(struct events *events);

/* event_args.c */

/* Adds the event's args to the flattener's list. If they are not wanted, it only notes what they say of processes. */
void event_read_args(struct events *events, const struct event *event, bool are_wanted);

/* legacy.c */

/* An event that has a phase. Returns false if it lacks what that needs. */
bool legacy_handle(struct events *events, struct event *event);

/* The flow that an event's `bind_id` names. */
void legacy_bind_flow(struct events *events, const struct event *event, struct slice_ref slice);
