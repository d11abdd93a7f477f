#include "formats/perfetto/core/core.h"

#include "model/machines.h"
#include "model/stats.h"

/* Past this many bytes of records with one time, the rest of them are simply taken by rank. */
#define HELD_LIMIT MIB

/* How many different times are handled between checks that the output can still be written. */
enum { CHECK_INTERVAL = 1 << 14 };

static const struct stat_kind stat_negative_time = {
    .name = "trace_sorter_negative_timestamp_dropped",
    .severity = STAT_ERROR,
    .description = "events dropped because their time does not fit in 64 bits",
    .from_trace = true,
};

struct reminder {
    struct reader *reader;
    void (*run)(void *context);
    void *context;
};

void queue_init(struct queue *queue, const struct workspace *workspace, size_t memory)
{
    *queue = (struct queue){.sorter = sorter_create(workspace, memory), .next_rank = RANK_NEW};
}

void queue_free(struct queue *queue)
{
    if (queue->sorter)
        sorter_destroy(queue->sorter);
    VEC_FREE(&queue->channels);
    VEC_FREE(&queue->reminders);
    buffer_free(&queue->held);
    buffer_free(&queue->waste);
}

channel_id reader_add_channel(struct reader *reader, enum queue_rank rank, record_handler *handler, void *context)
{
    struct queue *queue = &reader->queue;
    VEC_PUSH(&queue->channels,
             (struct channel){rank == RANK_NEW ? queue->next_rank++ : (uint16_t)rank, handler, context});
    return (channel_id)(queue->channels.count - 1);
}

/* Returns the address just after the header. */
static char *put_header(char *bytes, uint32_t state_number, channel_id channel)
{
    memcpy(bytes, &state_number, sizeof state_number);
    memcpy(bytes + sizeof state_number, &channel, sizeof channel);
    return bytes + QUEUE_HEADER_SIZE;
}

__attribute__((noinline)) static char *drop(struct reader *reader, size_t size)
{
    stats_count(reader->model->stats, &stat_negative_time);
    reader->queue.waste.size = 0;
    return buffer_extend(&reader->queue.waste, size);
}

__attribute__((noinline)) static char *push_for_guest(struct reader *guest, int64_t ts, uint16_t rank, size_t size)
{
    return put_header(sorter_push(guest->host->queue.sorter, ts, rank, QUEUE_HEADER_SIZE + size), QUEUE_NO_STATE,
                      guest->queue.guest_channel);
}

char *reader_push(struct reader *reader, channel_id channel, int64_t ts, struct sequence_state *state, size_t size)
{
    struct queue *queue = &reader->queue;
    if (UNLIKELY(ts < reader->earliest_ts))
        return drop(reader, size);
    reader->latest_ts = MAX(reader->latest_ts, ts);
    uint32_t state_number = QUEUE_NO_STATE;
    if (state) {
        sequence_hold(state);
        state_number = state->number;
    }
    uint16_t rank = queue->channels.items[channel].rank;
    size += QUEUE_HEADER_SIZE;
    return put_header(LIKELY(queue->sorter) ? sorter_push(queue->sorter, ts, rank, size)
                                            : push_for_guest(reader, ts, rank, size),
                      state_number, channel);
}

void reader_push_payload(struct reader *reader, channel_id channel, const struct packet *packet)
{
    memcpy(reader_push(reader, channel, packet->ts, packet->state, packet->payload.size), packet->payload.data,
           packet->payload.size);
}

static void advance(struct queue *queue)
{
    queue->has_next = sorter_next(queue->sorter, &queue->next);
}

void queue_seal(struct queue *queue)
{
    sorter_finish(queue->sorter);
    queue->total = sorter_count(queue->sorter);
    advance(queue);
}

/* Gives one record to its channel's handler. The caller has set the times in `record`; this fills in the rest. */
static inline __attribute__((always_inline)) void deliver(struct reader *reader, struct record *record,
                                                          struct str bytes)
{
    uint32_t state_number;
    channel_id channel_number;
    memcpy(&state_number, bytes.data, sizeof state_number);
    memcpy(&channel_number, bytes.data + sizeof state_number, sizeof channel_number);
    record->bytes = str_of(bytes.data + QUEUE_HEADER_SIZE, bytes.size - QUEUE_HEADER_SIZE);
    record->state = state_number == QUEUE_NO_STATE ? NULL : reader->sequences.states.items[state_number];

    const struct channel *channel = &reader->queue.channels.items[channel_number];
    reader->queue.last_rank = channel->rank;
    reader->queue.taken++;
    channel->handler(channel->context, record);
    if (record->state)
        sequence_release(record->state);
    reader_reset_scratch(reader);
}

static void deliver_to_guest(void *context, const struct record *record)
{
    struct reader *guest = context;
    struct record inner = *record;
    machines_enter(guest->model->machines, guest->machine);
    deliver(guest, &inner, record->bytes);
    machines_enter(guest->model->machines, FIRST_MACHINE);
    guest->host->queue.last_rank = guest->queue.last_rank;
}

void queue_init_guest(struct reader *guest)
{
    guest->queue = (struct queue){
        .guest_channel = reader_add_channel(guest->host, RANK_PACKETS, deliver_to_guest, guest),
        .next_rank = RANK_NEW,
    };
}

static bool next_is_at(const struct queue *queue, int64_t ts)
{
    return queue->has_next && queue->next.ts == ts;
}

/*
 * Of the records at this time, delivers first those with the rank of the record delivered last, and then those of lower
 * ranks. Higher ranks are left to the caller.
 */
static void continue_last_queue(struct reader *reader, struct record *record)
{
    struct queue *queue = &reader->queue;
    uint16_t rank = queue->last_rank;
    queue->held.size = 0;
    while (next_is_at(queue, record->trace_ts) && queue->next.rank < rank &&
           queue->held.size + queue->next.bytes.size < HELD_LIMIT) {
        buffer_append(&queue->held, str_of(&queue->next.bytes.size, sizeof(size_t)));
        buffer_append(&queue->held, queue->next.bytes);
        advance(queue);
    }
    for (; next_is_at(queue, record->trace_ts) && queue->next.rank == rank; advance(queue))
        deliver(reader, record, queue->next.bytes);
    for (size_t at = 0, size; at < queue->held.size; at += sizeof size + size) {
        memcpy(&size, queue->held.data + at, sizeof size);
        deliver(reader, record, str_of(queue->held.data + at + sizeof size, size));
    }
}

void reader_at_end_of_time(struct reader *reader, void (*run)(void *context), void *context)
{
    struct queue *queue = reader->queue.sorter ? &reader->queue : &reader->host->queue;
    VEC_PUSH(&queue->reminders, (struct reminder){reader, run, context});
}

static void run_reminders(struct reader *host)
{
    VEC_FOR_EACH (reminder, &host->queue.reminders) {
        machines_enter(host->model->machines, reminder->reader->machine);
        reminder->run(reminder->context);
        reader_reset_scratch(reminder->reader);
    }
    machines_enter(host->model->machines, FIRST_MACHINE);
    host->queue.reminders.count = 0;
}

struct error *queue_run(struct reader *reader, int64_t until, int64_t *next_ts)
{
    struct queue *queue = &reader->queue;
    *next_ts = NONE;
    for (size_t round = 1; queue->has_next; round++) {
        struct record record = {.ts = format_time(reader->input, queue->next.ts), .trace_ts = queue->next.ts};
        if (record.ts > until) {
            *next_ts = record.ts;
            return NULL;
        }
        if (queue->next.rank < queue->last_rank)
            continue_last_queue(reader, &record);
        for (; next_is_at(queue, record.trace_ts); advance(queue))
            deliver(reader, &record, queue->next.bytes);
        if (UNLIKELY(queue->reminders.count))
            run_reminders(reader);
        if (round % CHECK_INTERVAL == 0)
            TRY(reader_check(reader));
    }
    return reader_check(reader);
}
