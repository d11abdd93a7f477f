#include "formats/perf/layout.h"

#define WORD sizeof(uint64_t)

#define TRAILER_FIELDS                                                                               \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
     PERF_SAMPLE_IDENTIFIER)

static const struct perf_origin no_origin = {NONE, NONE, NONE, NONE};

/* The size of one word for each bit of a mask. */
static size_t size_of_words(uint64_t mask)
{
    size_t size = 0;
    for (; mask; mask &= mask - 1)
        size += WORD;
    return size;
}

static inline uint64_t word_if(struct cursor *body, uint64_t is_present)
{
    return is_present ? cursor_u64(body) : 0;
}

static inline void read_task_and_time(struct cursor *body, uint64_t fields, struct perf_origin *origin)
{
    if (fields & PERF_SAMPLE_TID) {
        origin->pid = (int32_t)cursor_u32(body);
        origin->tid = (int32_t)cursor_u32(body);
    }
    if (fields & PERF_SAMPLE_TIME) {
        /* Times in the top half are not real: perf record --off-cpu uses them to put its totals last. */
        uint64_t time = cursor_u64(body);
        origin->time = time <= INT64_MAX ? (int64_t)time : NONE;
    }
}

static inline void read_ids_and_cpu(struct cursor *body, uint64_t fields, struct perf_origin *origin)
{
    cursor_skip(body, size_of_words(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    if (fields & PERF_SAMPLE_CPU) {
        uint32_t cpu = cursor_u32(body);
        cursor_u32(body);
        origin->cpu = cpu == UINT32_MAX ? NONE : cpu;
    }
}

static size_t size_of_times(const struct perf_event *event)
{
    return size_of_words(event->read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

/* A group has its times once, before the counters; a lone counter has them after its value. */
static struct str read_counters(struct cursor *body, const struct perf_event *event)
{
    size_t counter_size = WORD + size_of_words(event->read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    if (!(event->read_format & PERF_FORMAT_GROUP))
        return cursor_bytes(body, counter_size + size_of_times(event));
    uint64_t count = cursor_u64(body);
    cursor_skip(body, size_of_times(event));
    return cursor_array(body, count, counter_size);
}

bool perf_counters_next(struct cursor *counters, const struct perf_event *event, struct perf_counter *counter)
{
    counter->value = cursor_u64(counters);
    if (!(event->read_format & PERF_FORMAT_GROUP))
        cursor_skip(counters, size_of_times(event));
    counter->id = word_if(counters, event->read_format & PERF_FORMAT_ID);
    word_if(counters, event->read_format & PERF_FORMAT_LOST);
    return !counters->failed;
}

static struct str read_branches(struct cursor *body, const struct perf_event *event)
{
    uint64_t count = cursor_u64(body);
    word_if(body, event->branch_format & PERF_SAMPLE_BRANCH_HW_INDEX);
    struct str branches = cursor_array(body, count, PERF_BRANCH_SIZE);
    if (event->branch_format & BRANCH_HAS_COUNTERS)
        cursor_array(body, count, WORD);
    return branches;
}

static void read_stack(struct perf_sample *sample, struct cursor *body)
{
    struct str room = cursor_bytes(body, cursor_u64(body));
    sample->stack = str_take(room, word_if(body, room.size));
    sample->stack_room = room.size;
}

/* The fields after the callchain. */
static void read_rare_fields(struct perf_sample *sample, struct cursor *body, enum perf_dialect dialect)
{
    const struct perf_event *event = sample->event;
    uint64_t fields = event->fields;
    if (fields & PERF_SAMPLE_RAW)
        sample->raw = cursor_bytes(body, cursor_u32(body));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = read_branches(body, event);
    sample->registers_abi = word_if(body, fields & PERF_SAMPLE_REGS_USER);
    if (sample->registers_abi)
        sample->registers = cursor_bytes(body, size_of_words(event->user_registers));
    if (dialect == DIALECT_HIPERF && fields & SAMPLE_HIPERF_SERVER_PIDS)
        cursor_array(body, cursor_u64(body), WORD);
    if (fields & PERF_SAMPLE_STACK_USER)
        read_stack(sample, body);
    sample->latency = word_if(body, fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
        sample->latency &= UINT32_MAX;
    sample->data_source = word_if(body, fields & PERF_SAMPLE_DATA_SRC);
    word_if(body, fields & PERF_SAMPLE_TRANSACTION);
    if (word_if(body, fields & PERF_SAMPLE_REGS_INTR))
        cursor_skip(body, size_of_words(event->interrupt_registers));
    sample->physical_address = word_if(body, fields & PERF_SAMPLE_PHYS_ADDR);
    if (dialect == DIALECT_HIPERF && !sample->chain.size && cursor_left(body) == WORD)
        sample->stack_reference = cursor_u64(body);
}

bool perf_sample_parse(struct perf_sample *sample, struct perf_event *event, const struct perf_record *record,
                       enum perf_dialect dialect)
{
    struct cursor body = record->body;
    uint64_t fields = event->fields;
    /* A compound literal this large is cleared by an instruction that takes longer than all the rest. */
    static const struct perf_sample blank = {.origin = {NONE, NONE, NONE, NONE}};
    memcpy(sample, &blank, sizeof blank);
    sample->event = event;
    sample->cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    sample->is_exact = record->misc & PERF_RECORD_MISC_EXACT_IP && fields & PERF_SAMPLE_IP;
    word_if(&body, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&body, fields & PERF_SAMPLE_IP);
    read_task_and_time(&body, fields, &sample->origin);
    sample->address = word_if(&body, fields & PERF_SAMPLE_ADDR);
    read_ids_and_cpu(&body, fields, &sample->origin);
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : event->period;
    if (fields & PERF_SAMPLE_READ)
        sample->counters = read_counters(&body, event);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = cursor_array(&body, cursor_u64(&body), WORD);
    if (cursor_left(&body))
        read_rare_fields(sample, &body, dialect);
    return !body.failed;
}

struct stack_slack perf_sample_slack(const struct perf_sample *sample, const struct perf_record *record)
{
    if (!sample->stack.size)
        return (struct stack_slack){0};
    return (struct stack_slack){(size_t)(sample->stack.data - record->bytes.data), sample->stack.size,
                                sample->stack_room - sample->stack.size};
}

void perf_sample_copy_without(char *to, const struct perf_record *record, struct stack_slack slack)
{
    size_t kept = slack.stack_offset + slack.used, size = record->bytes.size - slack.size;
    memcpy(to, record->bytes.data, kept);
    memcpy(to + kept, record->bytes.data + kept + slack.size, size - kept);
    bool big_endian = record->body.big_endian;
    uint16_t record_size = big_endian ? htobe16((uint16_t)size) : htole16((uint16_t)size);
    uint64_t room = big_endian ? htobe64(slack.used) : htole64(slack.used);
    memcpy(to + offsetof(struct perf_event_header, size), &record_size, sizeof record_size);
    memcpy(to + slack.stack_offset - sizeof room, &room, sizeof room);
}

struct perf_origin perf_record_take_trailer(struct perf_record *record, const struct perf_event *event)
{
    struct perf_origin origin = no_origin;
    size_t size = size_of_words(event->fields & TRAILER_FIELDS);
    if (!perf_event_has(event, ATTR_SAMPLE_ID_ALL) || size > cursor_left(&record->body))
        return origin;
    struct cursor trailer = record->body;
    record->body = cursor_part(&trailer, cursor_left(&trailer) - size);
    read_task_and_time(&trailer, event->fields, &origin);
    read_ids_and_cpu(&trailer, event->fields, &origin);
    return origin;
}

uint64_t perf_record_time(const struct perf_record *record, const struct perf_event *event)
{
    struct cursor body = record->body;
    uint64_t fields = event->fields;
    if (!(fields & PERF_SAMPLE_TIME))
        return 0;
    if (record->type == PERF_RECORD_SAMPLE)
        cursor_skip(&body, size_of_words(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)));
    else if (perf_event_has(event, ATTR_SAMPLE_ID_ALL))
        cursor_skip(&body, cursor_left(&body) - size_of_words(fields & TRAILER_FIELDS & ~(uint64_t)PERF_SAMPLE_TID));
    else
        return 0;
    return cursor_u64(&body);
}
