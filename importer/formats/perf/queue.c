#include "formats/perf/queue.h"

#include "formats/perf/maps.h"
#include "formats/perf/records.h"

/* A run of turns ends at either limit. */
enum { RUN_TURNS = 4096 };
#define RUN_SIZE MIB

#define NO_EVENT UINT32_MAX

/* What is sorted. Once the shelf has its share of the memory, the place has no block and the record follows. */
struct __attribute__((packed)) entry {
    struct shelf_place place;
    uint32_t event;
};

/* A run of turns that is being filled. */
struct filling {
    struct perf_queue *queue;
    struct perf_turns *turns;
    size_t size; /* Of their records. */
};

bool perf_queue_wants(const struct perf_queue *queue, int64_t time)
{
    if (time == NONE || time == INT64_MAX)
        return true;
    int64_t ts = format_time(queue->reader->input, time);
    return ts >= queue->wanted.from && ts <= queue->wanted.to;
}

static int64_t time_of(const struct perf_queue *queue, const struct perf_record *record, const struct perf_event *event)
{
    struct cursor body = record->body;
    uint64_t time = event                                     ? perf_record_time(record, event)
                    : record->type == RECORD_UNWINDING_RESULT ? cursor_u64(&body)
                                                              : 0;
    if (!time || time == UINT64_MAX || queue->parts.current == PART_INITIAL_MAPS)
        return NONE;
    return (int64_t)MIN(time, INT64_MAX);
}

/* The part of a sample's copy of the stack that need not be kept. */
static struct stack_slack slack_of(const struct perf_queue *queue, const struct perf_record *record,
                                   struct perf_event *event, int64_t time)
{
    if (record->type != PERF_RECORD_SAMPLE || !event || !(event->fields & PERF_SAMPLE_STACK_USER))
        return (struct stack_slack){0};
    return perf_sample_slack(event, record, queue->reader->dialect, perf_queue_wants(queue, time));
}

static void enqueue(struct perf_queue *queue, const struct perf_record *record, struct perf_event *event, int64_t time)
{
    struct stack_slack slack = slack_of(queue, record, event, time);
    size_t size = record->bytes.size - slack.size;
    bool has_room = queue->shelf.waiting_size < queue->reader->input->memory / 2;
    struct entry *entry = (void *)sorter_push(queue->sorter, time, 0, sizeof *entry + (has_room ? 0 : size));
    *entry = (struct entry){.event = event ? event->index : NO_EVENT};
    char *copy = has_room ? shelf_put(&queue->shelf, size, &entry->place) : (char *)(entry + 1);
    if (slack.size)
        perf_sample_copy_without(copy, record, slack);
    else
        memcpy(copy, record->bytes.data, size);
    if (time != INT64_MAX)
        queue->latest_queued = MAX(queue->latest_queued, time);
    queue->queued_count++;
}

/* A copy that lasts as long as the run of turns. */
static struct str keep(struct shelf *shelf, struct str bytes)
{
    struct shelf_place place;
    memcpy(shelf_put(shelf, bytes.size, &place), bytes.data, bytes.size);
    return shelf_take(shelf, place);
}

static void add_turn(struct filling *filling, struct str bytes, struct perf_event *event, int64_t time, bool is_late)
{
    VEC_PUSH(filling->turns, (struct perf_turn){bytes, event, time, is_late});
    filling->size += bytes.size;
}

static bool dequeue(struct filling *filling)
{
    struct perf_queue *queue = filling->queue;
    struct sorter_record next;
    if (!sorter_next(queue->sorter, &next))
        return false;
    const struct entry *entry = (const void *)next.bytes.data;
    struct str bytes = entry->place.block ? shelf_take(&queue->shelf, entry->place)
                                          : keep(&queue->shelf, str_drop(next.bytes, sizeof *entry));
    struct perf_event *event = entry->event == NO_EVENT ? NULL : queue->reader->events.list.items[entry->event];
    add_turn(filling, bytes, event, next.ts, next.ts < queue->latest_taken);
    queue->latest_taken = MAX(queue->latest_taken, next.ts);
    return true;
}

static struct error *end_round(struct perf_queue *queue)
{
    if (!queue->awaits_end) {
        sorter_release(queue->sorter, queue->latest_at_last_round);
        queue->latest_at_last_round = queue->latest_queued;
        queue->is_draining = true;
    }
    return sorter_check(queue->sorter);
}

/* Gives a record its turn at once, or queues it. */
static void place_record(struct filling *filling, const struct perf_record *record)
{
    struct perf_queue *queue = filling->queue;
    bool is_from_kernel = record->type < RECORD_FIRST_OF_TOOL;
    struct perf_event *event = is_from_kernel ? perf_events_of_record(&queue->reader->events, record) : NULL;
    int64_t time = time_of(queue, record, event);
    /* A runtime at the other end of a pipe has not finished its file of names yet. */
    if (UNLIKELY(queue->parts.is_pipe && queue->is_sorted && perf_maps_generated_code(record))) {
        queue->awaits_end = true;
        time = time == NONE ? queue->latest_taken : time;
    }
    if (time != NONE && queue->is_sorted) {
        enqueue(queue, record, event, time);
    } else if (is_from_kernel) {
        add_turn(filling, keep(&queue->shelf, record->bytes), event, time, false);
    } else {
        add_turn(filling, STR_NULL, NULL, time, false);
        filling->turns->tool_record = *record;
        queue->pause = PAUSE_AT_TOOL_RECORD;
    }
}

static struct error *read_record(struct filling *filling)
{
    struct perf_queue *queue = filling->queue;
    struct perf_record record;
    if (UNLIKELY(queue->has_unread))
        record = queue->unread;
    else
        TRY(perf_source_next(&queue->parts.source, &record));
    queue->has_unread = false;
    if (queue->parts.source.state != SOURCE_OPEN)
        queue->pause = PAUSE_AT_END_OF_PART;
    else if (record.type == RECORD_FINISHED_ROUND)
        return end_round(queue);
    else
        place_record(filling, &record);
    return NULL;
}

static struct error *fill(struct filling *filling)
{
    struct perf_queue *queue = filling->queue;
    while (!queue->pause && filling->turns->count < RUN_TURNS && filling->size < RUN_SIZE) {
        if (queue->is_draining) {
            queue->is_draining = dequeue(filling);
        } else if (queue->parts.current != PART_END) {
            TRY(read_record(filling));
        } else {
            queue->pause = PAUSE_FOR_GOOD;
            return sorter_check(queue->sorter);
        }
    }
    return NULL;
}

void perf_queue_fill(struct perf_queue *queue, struct perf_turns *turns, uint64_t number, uint64_t first_in_use)
{
    queue->shelf.batch = number;
    queue->shelf.first_batch_in_use = first_in_use;
    turns->count = 0;
    turns->error = fill(&(struct filling){.queue = queue, .turns = turns});
    if (turns->error)
        queue->pause = PAUSE_FOR_GOOD;
    turns->pause = queue->pause;
    double waiting = queue->queued_count ? (double)sorter_count(queue->sorter) / (double)queue->queued_count : 0;
    turns->progress = perf_parts_progress(&queue->parts) * (1 - waiting);
}

static void release_all_if_ended(struct perf_queue *queue)
{
    if (queue->parts.current == PART_END) {
        sorter_finish(queue->sorter);
        queue->is_draining = true;
    }
}

struct error *perf_queue_resume(struct perf_queue *queue)
{
    if (queue->pause == PAUSE_AT_END_OF_PART) {
        TRY(perf_parts_start_next(&queue->parts));
        release_all_if_ended(queue);
    }
    queue->pause = PAUSE_NONE;
    return NULL;
}

/* In a pipe, the tool's records at the start stand for the header. The features may come before the events. */
static struct error *read_pipe_preamble(struct perf_queue *queue)
{
    for (;;) {
        TRY(perf_source_next(&queue->parts.source, &queue->unread));
        queue->has_unread = true;
        if (queue->parts.source.state != SOURCE_OPEN || queue->unread.type < RECORD_FIRST_OF_TOOL)
            return NULL;
        if (queue->unread.type == RECORD_STAT_CONFIG)
            return perf_refuse_counts();
        if (queue->unread.type != RECORD_FINISHED_ROUND)
            perf_apply_record(queue->reader, NULL, &queue->unread, NULL);
    }
}

struct error *perf_queue_open(struct perf_queue *queue, struct perf_reader *reader)
{
    *queue = (struct perf_queue){.reader = reader, .wanted = {INT64_MIN, INT64_MAX}};
    shelf_init(&queue->shelf);
    queue->sorter = sorter_create(reader->model->workspace, reader->input->memory / 2);
    TRY(perf_parts_open(&queue->parts, reader));
    if (queue->parts.is_pipe)
        TRY(read_pipe_preamble(queue));
    if (!reader->events.list.count)
        return error_new("the recording ends before it describes any event");
    queue->is_sorted = perf_event_has(reader->events.list.items[0], ATTR_SAMPLE_ID_ALL);
    /* With --threads each file starts from the beginning again. */
    queue->awaits_end = reader->facts.has_parts;
    return NULL;
}

void perf_queue_close(struct perf_queue *queue)
{
    sorter_destroy(queue->sorter);
    shelf_free(&queue->shelf);
    perf_parts_close(&queue->parts);
}
