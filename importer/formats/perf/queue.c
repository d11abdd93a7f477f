#include "formats/perf/queue.h"

#include "formats/perf/maps.h"
#include "formats/perf/records.h"

/* A batch of turns ends at either limit. */
enum { BATCH_TURNS = 4096 };
#define BATCH_SIZE MIB

/* A record's tag in the backlog is its event's index, or one of these. */
enum { TAG_NO_EVENT = PERF_MAX_EVENTS, TAG_PASSED_OVER };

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

/* Queues less than the whole of a sample, or returns false. */
static bool enqueue_part(struct perf_queue *queue, const struct perf_record *record, struct perf_event *event,
                         int64_t time)
{
    bool is_wanted = perf_queue_wants(queue, time);
    struct perf_sample sample;
    if ((is_wanted && !(event->fields & PERF_SAMPLE_STACK_USER)) ||
        !perf_sample_parse(&sample, event, record, queue->reader->dialect))
        return false;
    if (!is_wanted && perf_sample_can_be_passed_over(queue->reader, &sample)) {
        uint64_t task = map_pair((uint32_t)sample.origin.pid, (uint32_t)sample.origin.tid);
        memcpy(perf_backlog_add(&queue->backlog, time, TAG_PASSED_OVER, sizeof task), &task, sizeof task);
        return true;
    }
    struct stack_slack slack = perf_sample_slack(&sample, record);
    if (slack.size)
        perf_sample_copy_without(perf_backlog_add(&queue->backlog, time, event->index, record->bytes.size - slack.size),
                                 record, slack);
    return slack.size;
}

static void enqueue(struct perf_queue *queue, const struct perf_record *record, struct perf_event *event, int64_t time)
{
    if (record->type != PERF_RECORD_SAMPLE || !event || !enqueue_part(queue, record, event, time))
        memcpy(perf_backlog_add(&queue->backlog, time, event ? event->index : TAG_NO_EVENT, record->bytes.size),
               record->bytes.data, record->bytes.size);
    if (time != INT64_MAX)
        queue->latest_queued = MAX(queue->latest_queued, time);
    queue->queued_count++;
}

static bool dequeue(struct perf_queue *queue, struct perf_turns *turns)
{
    struct perf_backlog_record next;
    if (!perf_backlog_next(&queue->backlog, &next))
        return false;
    VEC_PUSH(turns, (struct perf_turn){.time = next.time,
                                       .is_late = next.time < queue->latest_taken,
                                       .is_passed_over = next.tag == TAG_PASSED_OVER});
    queue->latest_taken = MAX(queue->latest_taken, next.time);
    struct perf_turn *turn = &VEC_LAST(turns);
    if (turn->is_passed_over) {
        memcpy(&turn->task, next.bytes.data, sizeof turn->task);
    } else {
        turn->bytes = next.bytes;
        turn->event = next.tag == TAG_NO_EVENT ? NULL : queue->reader->events.list.items[next.tag];
        turns->size += next.bytes.size;
    }
    return true;
}

static struct error *end_round(struct perf_queue *queue)
{
    if (!queue->awaits_end) {
        perf_backlog_release(&queue->backlog, queue->latest_at_last_round);
        queue->latest_at_last_round = queue->latest_queued;
        queue->is_draining = true;
    }
    return perf_backlog_check(&queue->backlog);
}

/* Gives a record its turn at once, or queues it. */
static void place_record(struct perf_queue *queue, struct perf_turns *turns, const struct perf_record *record)
{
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
        VEC_PUSH(turns,
                 (struct perf_turn){.bytes = shelf_pass(&queue->shelf, record->bytes), .event = event, .time = time});
        turns->size += record->bytes.size;
    } else {
        VEC_PUSH(turns, (struct perf_turn){.time = time});
        turns->tool_record = *record;
        queue->pause = PAUSE_AT_TOOL_RECORD;
    }
}

static struct error *read_record(struct perf_queue *queue, struct perf_turns *turns)
{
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
        place_record(queue, turns, &record);
    return NULL;
}

static struct error *fill(struct perf_queue *queue, struct perf_turns *turns)
{
    while (!queue->pause && turns->count < BATCH_TURNS && turns->size < BATCH_SIZE) {
        if (queue->is_draining) {
            queue->is_draining = dequeue(queue, turns);
        } else if (queue->parts.current != PART_END) {
            TRY(read_record(queue, turns));
        } else {
            queue->pause = PAUSE_FOR_GOOD;
            return perf_backlog_check(&queue->backlog);
        }
    }
    return NULL;
}

void perf_queue_fill(struct perf_queue *queue, struct perf_turns *turns, uint64_t number, uint64_t first_in_use)
{
    queue->shelf.batch = number;
    queue->shelf.first_batch_in_use = first_in_use;
    turns->count = turns->size = 0;
    turns->error = fill(queue, turns);
    if (turns->error)
        queue->pause = PAUSE_FOR_GOOD;
    turns->pause = queue->pause;
    double waiting =
        queue->queued_count ? (double)perf_backlog_count(&queue->backlog) / (double)queue->queued_count : 0;
    turns->progress = perf_parts_progress(&queue->parts) * (1 - waiting);
}

struct error *perf_queue_resume(struct perf_queue *queue)
{
    if (queue->pause == PAUSE_AT_END_OF_PART)
        TRY(perf_parts_start_next(&queue->parts));
    if (queue->parts.current == PART_END) {
        perf_backlog_finish(&queue->backlog);
        queue->is_draining = true;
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
    queue->backlog = (struct perf_backlog){&queue->shelf, reader->model->workspace, .memory = reader->input->memory};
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
    perf_backlog_free(&queue->backlog);
    shelf_free(&queue->shelf);
    perf_parts_close(&queue->parts);
}
