/* A TrackEvent message at the row stage, with what events of every kind have: names, and whose it is. */
#pragma once

#include "formats/perfetto/fields.h"
#include "formats/perfetto/track_event/descriptors.h"
#include "formats/perfetto/track_event/flatten.h"
#include "formats/perfetto/track_event/queueing.h"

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

struct track_event {
    int64_t ts;
    struct sequence_state *state;
    struct fields fields, legacy;
    string_id category, name;
    struct thread_clocks clocks;

    struct descriptor *descriptor; /* NULL if the event is on its thread's own track for want of one. */
    row_id utid, upid;             /* Either may be NONE. */
    row_id writer;                 /* The thread that wrote an event that is on no thread's track; or NONE. */
};

/*
 * Fills in all but the event's time, state and clocks, which the caller has set. Returns false if it has no type or
 * cannot be given an owner.
 */
bool track_event_read(struct track_event *event, struct descriptors *descriptors, struct flattener *flattener,
                      const struct queued_event *queued);

/* The track that the event names, or that stands in for one; NONE if that does not hold slices. */
track_id track_event_track(const struct track_event *event, struct descriptors *descriptors, enum lane_use use);
