#include "formats/perf/events.h"

#include <inttypes.h>

/* A big-endian compiler lays bit-fields out from the top of the word. */
static uint64_t reverse_bits(uint64_t word)
{
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        reversed = reversed << 1 | (word >> bit & 1);
    return reversed;
}

struct perf_event *perf_events_add(struct perf_events *events, struct cursor attr)
{
    if (events->list.count == PERF_MAX_EVENTS)
        return NULL;
    struct perf_event *event = ARENA_NEW(&events->arena, struct perf_event);
    event->index = (uint32_t)events->list.count;
    event->row = NONE;
    VEC_PUSH(&events->list, event);

    /* What an older attr lacks reads as zero. */
    event->type = cursor_u32(&attr);
    cursor_u32(&attr); /* size */
    event->config = cursor_u64(&attr);
    event->period = cursor_u64(&attr);
    event->fields = cursor_u64(&attr);
    event->read_format = cursor_u64(&attr);
    event->flags = attr.big_endian ? reverse_bits(cursor_u64(&attr)) : cursor_u64(&attr);
    cursor_skip(&attr,
                offsetof(struct perf_event_attr, branch_sample_type) - offsetof(struct perf_event_attr, wakeup_events));
    event->branch_format = cursor_u64(&attr);
    event->user_registers = cursor_u64(&attr);
    cursor_u32(&attr); /* sample_stack_user */
    event->clock = (int32_t)cursor_u32(&attr);
    event->interrupt_registers = cursor_u64(&attr);
    return event;
}

void perf_events_add_id(struct perf_events *events, const struct perf_event *event, uint64_t id)
{
    map_set(&events->by_id, id, event->index);
}

void perf_events_add_ids(struct perf_events *events, const struct perf_event *event, struct cursor ids)
{
    while (cursor_left(&ids) >= sizeof(uint64_t))
        perf_events_add_id(events, event, cursor_u64(&ids));
}

void perf_events_name(struct perf_events *events, struct perf_event *event, struct str name)
{
    if (name.size)
        event->name = arena_copy(&events->arena, name);
}

struct perf_event *perf_events_by_id(const struct perf_events *events, uint64_t id)
{
    int64_t index = map_get(&events->by_id, id);
    return index == NONE ? NULL : events->list.items[index];
}

/* Where the id is, which all events agree on. Returns 0 if the record has none. */
static uint64_t id_of(const struct perf_event *first, const struct perf_record *record)
{
    struct cursor body = record->body;
    uint64_t fields = first->fields;
    bool is_outermost = fields & PERF_SAMPLE_IDENTIFIER;
    if (!is_outermost && !(fields & PERF_SAMPLE_ID))
        return 0;
    if (record->type == PERF_RECORD_SAMPLE) {
        uint64_t before = fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
        cursor_array(&body, is_outermost ? 0 : (uint64_t)__builtin_popcountll(before), sizeof(uint64_t));
    } else if (perf_event_has(first, ATTR_SAMPLE_ID_ALL)) {
        uint64_t after = is_outermost ? 0 : fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
        cursor_skip(&body, cursor_left(&body) - sizeof(uint64_t) * (size_t)(1 + __builtin_popcountll(after)));
    } else {
        return 0;
    }
    return cursor_u64(&body);
}

struct perf_event *perf_events_of_record(const struct perf_events *events, const struct perf_record *record)
{
    if (!events->list.count)
        return NULL;
    struct perf_event *first = events->list.items[0];
    uint64_t id = events->list.count > 1 ? id_of(first, record) : 0;
    if (!id)
        return first;
    struct perf_event *event = perf_events_by_id(events, id);
    return event || record->type == PERF_RECORD_SAMPLE ? event : first;
}

static const char *const hardware_names[] = {
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static const char *const cache_names[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};

/* By operation, then by result. */
static const char *const cache_access_names[][2] = {
    {"loads", "load-misses"},
    {"stores", "store-misses"},
    {"prefetches", "prefetch-misses"},
};

void perf_event_append_generic_name(const struct perf_event *event, struct buffer *out)
{
    /* On a hybrid CPU the top half of a hardware event's config chooses the kind of core. */
    uint32_t kind = (uint32_t)event->config, cache = kind & 0xff, operation = kind >> 8 & 0xff, result = kind >> 16;
    if (event->type == PERF_TYPE_HARDWARE && kind < COUNT_OF(hardware_names))
        buffer_printf(out, "%s", hardware_names[kind]);
    else if (event->type == PERF_TYPE_SOFTWARE && event->config < COUNT_OF(software_names))
        buffer_printf(out, "%s", software_names[event->config]);
    else if (event->type == PERF_TYPE_HW_CACHE && cache < COUNT_OF(cache_names) &&
             operation < COUNT_OF(cache_access_names) && result < COUNT_OF(cache_access_names[0]))
        buffer_printf(out, "%s-%s", cache_names[cache], cache_access_names[operation][result]);
    else if (event->type == PERF_TYPE_RAW)
        buffer_printf(out, "r%" PRIx64, event->config);
    else
        buffer_printf(out, "type=%" PRIu32 ",config=0x%" PRIx64, event->type, event->config);

    if (perf_event_has(event, ATTR_EXCLUDE_KERNEL) != perf_event_has(event, ATTR_EXCLUDE_USER))
        buffer_printf(out, ":%c", perf_event_has(event, ATTR_EXCLUDE_KERNEL) ? 'u' : 'k');
}

void perf_events_free(struct perf_events *events)
{
    VEC_FREE(&events->list);
    map_free(&events->by_id);
    arena_free(&events->arena);
}
