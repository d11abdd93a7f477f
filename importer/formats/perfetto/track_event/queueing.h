/*
 * A track event at the read stage, where all that is written as a change from the one before is added up. What is
 * queued carries the sums, so that the row stage does not depend on the order of the file.
 */
#pragma once

#include "formats/perfetto/track_event/descriptors.h"
#include "formats/perfetto/track_event/outline.h"
#include "model/slices.h"

/* Of one event, besides a counter event's own value. */
enum { MAX_EXTRA_COUNTERS = 8 };

struct __attribute__((packed)) counter_value {
    descriptor_id track;
    double value;
    bool is_early; /* It came before its track's descriptor, and was queued as written. */
};

/* To start, set the first two fields and leave the rest zero. */
struct event_queue {
    struct descriptors *descriptors;
    channel_id channel;
    VEC(struct event_defaults) defaults;
    struct map defaults_places; /* By the address of the message. */
    const char *latest_message; /* Packets come in runs with the same defaults. */
    const struct event_defaults *latest_defaults;
    VEC(double) early_sums; /* By descriptor: of an incremental counter's early values. */
};

void event_queue_free(struct event_queue *queue);

/* Queues the packet's event on the channel, or counts why it is dropped. */
void event_queue_push(struct event_queue *queue, const struct packet *packet);

/* An event as it comes back from the channel. It points into the record. */
struct queued_event {
    descriptor_id track;
    struct thread_clocks clocks;
    struct counter_value values[MAX_EXTRA_COUNTERS + 1]; /* A counter event's own value is the last. */
    size_t value_count;
    struct event_head head;
    struct str message; /* It may lack what is in the head. */
};

/* Returns false, and counts it, if the event has a value for a track that was never described as a counter. */
bool event_queue_unpack(struct event_queue *queue, struct str record, struct queued_event *event);
