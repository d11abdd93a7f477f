/*
 * One ftrace event, decoded, and what the files of this folder share.
 *
 * bundles.c queues the events of each bundle. In time order, event.c decodes each by its layout, stores it, and passes
 * it to the rule for its kind, if there is one. Each subject has a file with a table of such rules.
 */
#pragma once

#include "base/interner.h"
#include "formats/perfetto/ftrace/events.h"
#include "formats/perfetto/ftrace/recent_sets.h"
#include "formats/perfetto/reader.h"
#include "formats/perfetto/system/recording.h"
#include "model/slices.h"

/* Payloads of FtraceEvent that events.txt does not describe. */
enum {
    EVENT_SELF_DESCRIBING = 327,
    EVENT_FIRST_DESCRIBED = 65536, /* From here on, a bundle gives the layout. */
};

struct ftrace;
struct event;

struct event_rule {
    uint32_t number; /* 0 ends a table. */
    void (*handle)(struct ftrace *ftrace, const struct event *event);
    const void *detail; /* For a handler that serves several kinds. */
};

extern const struct event_rule atrace_rules[], binder_rules[], counter_rules[], interrupt_rules[], memory_rules[],
    span_rules[], suspend_rules[], syscall_rules[], task_rules[];

/* A layout, in the form that decoding needs. */
struct event_kind {
    string_id name;
    struct event_rule rule; /* `handle` may be NULL. */
    bool has_symbols;
    uint64_t known; /* The FIELD_BIT of each field. */
    uint8_t types[FIELDS_LIMIT];
    arg_key keys[FIELDS_LIMIT];
};

struct event {
    const struct event_kind *kind;
    int64_t ts;
    uint32_t cpu, tid;
    row_id utid;                  /* Of `tid`, the thread that was running. */
    struct sequence_state *state; /* For a kind that has symbols. */
    struct fields fields;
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
    const struct translations *translations;
    bool stores_raw;
    VEC(struct ftrace_cpu *) cpus;               /* By number. */
    uint32_t channel_counts[CHANNEL_KIND_COUNT]; /* The CPUs below this have a channel of the kind. */
    struct event_kind *kinds[EVENT_LIMIT];
    struct map described_kinds; /* Payload number to an index into `described`. */
    VEC(struct event_kind *) described;
    struct arena arena; /* Holds the CPUs and the kinds. */

    /* Events before the first are dropped. Before the second, some CPU's buffer has no data, and they are only stored.
     */
    int64_t start_ts, complete_ts;
    bool keeps_earlier_events;
    int64_t last_clock_reading;
    struct interner stats_seen;
    VEC(int64_t) stats_at_start; /* By number in `stats_seen`. */

    /* Scratch, for whichever function is running. */
    struct arg_list args;
    struct buffer text;

    struct map address_space_owners; /* memory.c: mm_id to utid. */
    struct map syscall_names;        /* syscalls.c: number to string_id. */
    struct map writing_threads;      /* The utids that are inside write(2). */
    struct map async_begin_counts;   /* atrace.c: by track. */
    struct map async_begin_times;
    struct binder *binder;
    row_id suspend_cookie; /* suspend.c: that of an unfinished suspend_enter, or NONE. */
    bool is_freezing;

    struct recent_sets recent_events, recent_switches;
};

/* Absent fields read as 0, or as STR_NULL. So does field 0, which tables use for "none". */

static inline bool event_has(const struct event *event, unsigned field)
{
    return fields_has(&event->fields, field);
}

static inline uint64_t event_uint(const struct event *event, unsigned field)
{
    return fields_uint(&event->fields, field);
}

static inline int64_t event_int(const struct event *event, unsigned field)
{
    return (int64_t)event_uint(event, field);
}

/* A tid, pid or CPU number. Old recorders wrote negative numbers in 32 bits and newer ones write them in 64. */
static inline uint32_t event_id(const struct event *event, unsigned field)
{
    return (uint32_t)event_uint(event, field);
}

static inline struct str event_text(const struct event *event, unsigned field)
{
    return fields_bytes(&event->fields, field);
}

/* The name of a kernel symbol, or STR_NULL if the trace lacks it. */
struct str event_symbol(const struct event *event, unsigned field);

/* A field as a name: its text, or its symbol, or failing that its address in hex. */
string_id event_name(struct ftrace *ftrace, const struct event *event, unsigned field);

/* Adds a field to `ftrace->args` with the type that its layout gives. Absent text is NULL. */
void event_add_arg(struct ftrace *ftrace, const struct event *event, unsigned field, arg_key key);

/* The start of the record of an event, which its payload follows. */
struct event_header {
    uint32_t tid, number;
};

/* The row stage of one record. The context is its `struct ftrace_cpu`. */
void event_on_record(void *context, const struct record *record);

void event_kind_add_field(struct event_kind *kind, unsigned number, enum field_type type, arg_key key);

/* NULL for a number that has no layout. */
const struct event_kind *event_kind_of(struct ftrace *ftrace, uint32_t number);

/* Whether a record is late enough to be read at all. One that is not is counted. */
bool event_is_after_start(struct ftrace *ftrace, const struct record *record);

/* Whether an event at this time gets a row in ftrace_event. */
static inline bool event_is_stored(struct ftrace *ftrace, int64_t ts)
{
    return timeline_wants(&ftrace->model->timeline, ts) && ftrace->stores_raw;
}

/* Short forms of what every subject needs. */

static inline string_id ftrace_string(struct ftrace *ftrace, const char *constant)
{
    return strings_constant(ftrace->model->strings, constant);
}

static inline arg_key ftrace_key(struct ftrace *ftrace, const char *constant)
{
    return args_constant_key(ftrace->model->args, constant);
}

/* A slice event at the event's time that takes `ftrace->args`. */
#define SLICE_AT(ftrace, event, ...) (&(struct slice_event){.ts = (event)->ts, .args = &(ftrace)->args, __VA_ARGS__})
