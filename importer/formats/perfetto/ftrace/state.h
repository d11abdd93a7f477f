/*
 * What the files of this folder share.
 *
 * unbundle.c takes each bundle apart, and bundles.c queues its events. In time order, records.c decodes each by its
 * layout and hands it to events/kernel/, which knows what it means.
 */
#pragma once

#include "base/interner.h"
#include "formats/perfetto/ftrace/events.h"
#include "formats/perfetto/reader.h"
#include "formats/perfetto/system/recording.h"

/* Payloads of FtraceEvent that events.txt does not describe. */
enum {
    EVENT_SELF_DESCRIBING = 327,
    EVENT_FIRST_DESCRIBED = 65536, /* From here on, a bundle gives the layout. */
};

/* A layout that the trace gives. */
struct described_kind {
    struct event_kind *kind;
    uint64_t floats, zigzags; /* The FIELD_BIT of each such field. */
};

enum channel_kind { CHANNEL_EVENTS, CHANNEL_SWITCHES, CHANNEL_WAKINGS, CHANNEL_KIND_COUNT };

struct ftrace_cpu {
    struct ftrace *ftrace;
    uint32_t number;
    bool has_bundle;
    channel_id channels[CHANNEL_KIND_COUNT];

    /* What the last switch put on the CPU, which compact events leave out. */
    row_id running_utid; /* NONE before the first. */
    uint32_t running_tid;
    int32_t running_priority;
};

struct ftrace {
    struct reader *reader;
    struct model *model;
    const struct recording *recording;
    struct tracer *tracer;
    VEC(struct ftrace_cpu *) cpus;               /* By number. */
    uint32_t channel_counts[CHANNEL_KIND_COUNT]; /* The CPUs below this have a channel of the kind. */
    channel_id work_period_channel;
    struct event_kind *kinds[EVENT_LIMIT];
    struct map described_kinds; /* Payload number to an index into `described`. */
    VEC(struct described_kind) described;
    struct arena arena; /* Holds the CPUs. */

    /*
     * Events before `start_ts` are dropped. Before `complete_ts` some CPU's buffer has no data, so events are stored
     * but not interpreted.
     */
    int64_t start_ts, complete_ts;
    bool keeps_earlier_events;
    int64_t last_clock_reading;
    struct interner stats_seen;
    VEC(int64_t) stats_at_start; /* By number in `stats_seen`. */

    struct buffer text; /* Scratch. */
    struct recent_sets recent_switches, recent_wakings;
};
