#include "formats/perfetto/ftrace/binder.h"

#include "formats/perfetto/ftrace/event.h"
#include "model/flows.h"
#include "model/threads.h"

#define CATEGORY "binder"
#define CALL "binder transaction"
#define REPLY "binder reply"

enum { FLAG_ONE_WAY = 0x01 };

/* What the driver returns to a thread that has sent something: _IO('r', n). */
enum {
    RETURN_DEAD_REPLY = 0x7205,
    RETURN_TRANSACTION_COMPLETE = 0x7206,
    RETURN_FAILED_REPLY = 0x7211,
    RETURN_FROZEN_REPLY = 0x7212,
    RETURN_ONE_WAY_SPAM_SUSPECT = 0x7213,
    RETURN_PENDING_FROZEN = 0x7214,
};

/* In trace_processor's words, which people's queries match. */
static const struct {
    uint32_t flag;
    const char *text;
} flag_texts[] = {
    {FLAG_ONE_WAY, "this is a one-way call: async, no return; "},
    {0x04, "contents are the components root object; "},
    {0x08, "contents are a 32-bit status code; "},
    {0x10, "allow replies with file descriptors; "},
};

/* One that was sent and is not yet received. */
struct transaction {
    int32_t id, node;
    uint32_t to_pid, from_tid, flags, code;
    bool is_reply;
    track_id track;
    struct slice_ref slice;
};

struct binder {
    VEC(struct transaction) in_flight;
    struct map by_id;          /* To an index into in_flight. */
    struct map unacknowledged; /* The utids whose last reply or one-way call the driver has not yet answered. */
};

struct binder *binder_create(void)
{
    return NEW(struct binder);
}

void binder_destroy(struct binder *binder)
{
    VEC_FREE(&binder->in_flight);
    map_free(&binder->by_id);
    map_free(&binder->unacknowledged);
    free(binder);
}

static bool take_transaction(struct binder *binder, int32_t id, struct transaction *transaction)
{
    int64_t at = map_remove(&binder->by_id, (uint32_t)id);
    if (at == NONE)
        return false;
    *transaction = binder->in_flight.items[at];
    binder->in_flight.items[at] = binder->in_flight.items[--binder->in_flight.count];
    if ((size_t)at < binder->in_flight.count)
        map_set(&binder->by_id, (uint32_t)binder->in_flight.items[at].id, at);
    return true;
}

static void keep_transaction(struct binder *binder, const struct transaction *transaction)
{
    take_transaction(binder, transaction->id, &(struct transaction){0});
    map_set(&binder->by_id, (uint32_t)transaction->id, (int64_t)binder->in_flight.count);
    VEC_PUSH(&binder->in_flight, *transaction);
}

static void add_transaction_args(struct ftrace *ftrace, const struct transaction *transaction)
{
    struct arg_list *list = &ftrace->args;
    struct buffer *text = &ftrace->text;
    args_add_int(list, ftrace_key(ftrace, "transaction id"), transaction->id);
    args_add_int(list, ftrace_key(ftrace, "destination node"), transaction->node);
    args_add_int(list, ftrace_key(ftrace, "destination process"), transaction->to_pid);
    args_add_bool(list, ftrace_key(ftrace, "reply transaction?"), transaction->is_reply);

    text->size = 0;
    buffer_printf(text, "0x%02x %s", transaction->flags, transaction->flags ? "" : "No Flags Set");
    for (size_t at = 0; at < COUNT_OF(flag_texts); at++) {
        if (transaction->flags & flag_texts[at].flag)
            buffer_append(text, str_from(flag_texts[at].text));
    }
    args_add_text(ftrace->model->args, list, ftrace_key(ftrace, "flags"), buffer_str(text));

    text->size = 0;
    buffer_printf(text, "0x%02x Java Layer Dependent", transaction->code);
    args_add_text(ftrace->model->args, list, ftrace_key(ftrace, "code"), buffer_str(text));
    args_add_uint(list, ftrace_key(ftrace, "calling tid"), transaction->from_tid);
}

static struct slice_ref find_open(struct ftrace *ftrace, track_id track, const char *name)
{
    return slices_find_open(ftrace->model->slices, track, ftrace_string(ftrace, CATEGORY), ftrace_string(ftrace, name));
}

/* Gives `ftrace->args` to the track's open slice of this name, if it has one. */
static void add_args_to(struct ftrace *ftrace, track_id track, const char *name)
{
    struct slice_ref slice = find_open(ftrace, track, name);
    if (slice.serial != NONE)
        slices_add_args(ftrace->model->slices, track, slice, &ftrace->args);
    ftrace->args.count = 0;
}

static void add_destination(struct ftrace *ftrace, track_id track, const char *slice_name, uint32_t tid)
{
    struct model *model = ftrace->model;
    string_id name = threads_thread_name_id(model->threads, threads_thread(model->threads, tid));
    args_add_int(&ftrace->args, ftrace_key(ftrace, "destination thread"), tid);
    if (name != STRING_NULL)
        args_add_string(model->args, &ftrace->args, ftrace_key(ftrace, "destination name"), name);
    add_args_to(ftrace, track, slice_name);
}

static track_id track_of(struct ftrace *ftrace, const struct event *event)
{
    return tracks_of_thread(ftrace->model->tracks, event->utid);
}

static struct slice_ref begin(struct ftrace *ftrace, const struct event *event, const char *name, bool is_instant)
{
    const struct slice_event *slice =
        SLICE_AT(ftrace, event, .track = track_of(ftrace, event), .category = ftrace_string(ftrace, CATEGORY),
                 .name = ftrace_string(ftrace, name));
    return is_instant ? slices_complete(ftrace->model->slices, slice, 0) : slices_begin(ftrace->model->slices, slice);
}

/* Ends the thread's open binder slice of this name; with NULL, whatever slice is on top. */
static struct slice_ref end(struct ftrace *ftrace, const struct event *event, const char *name)
{
    return slices_end(ftrace->model->slices,
                      SLICE_AT(ftrace, event, .track = track_of(ftrace, event), .name = ftrace_string(ftrace, name),
                               .category = name ? ftrace_string(ftrace, CATEGORY) : STRING_NULL));
}

static void on_send(struct ftrace *ftrace, const struct event *event)
{
    struct transaction transaction = {
        .id = (int32_t)event_int(event, BINDER_TRANSACTION__DEBUG_ID),
        .node = (int32_t)event_int(event, BINDER_TRANSACTION__TARGET_NODE),
        .to_pid = event_id(event, BINDER_TRANSACTION__TO_PROC),
        .from_tid = event->tid,
        .flags = event_id(event, BINDER_TRANSACTION__FLAGS),
        .code = event_id(event, BINDER_TRANSACTION__CODE),
        .is_reply = event_id(event, BINDER_TRANSACTION__REPLY) == 1,
        .track = track_of(ftrace, event),
    };
    bool is_one_way = transaction.flags & FLAG_ONE_WAY;
    if (transaction.is_reply)
        add_destination(ftrace, transaction.track, REPLY, event_id(event, BINDER_TRANSACTION__TO_THREAD));
    add_transaction_args(ftrace, &transaction);
    transaction.slice = transaction.is_reply ? end(ftrace, event, NULL)
                                             : begin(ftrace, event, is_one_way ? CALL " async" : CALL, is_one_way);
    keep_transaction(ftrace->binder, &transaction);
    if (transaction.is_reply || is_one_way)
        map_set(&ftrace->binder->unacknowledged, (uint64_t)event->utid, true);
    else
        map_remove(&ftrace->binder->unacknowledged, (uint64_t)event->utid);
}

static void on_receive(struct ftrace *ftrace, const struct event *event)
{
    struct transaction transaction;
    if (!take_transaction(ftrace->binder, (int32_t)event_int(event, BINDER_TRANSACTION_RECEIVED__DEBUG_ID),
                          &transaction))
        return;
    if (transaction.is_reply) {
        end(ftrace, event, NULL);
        return;
    }
    bool is_one_way = transaction.flags & FLAG_ONE_WAY;
    if (is_one_way)
        add_transaction_args(ftrace, &transaction);
    else
        add_destination(ftrace, transaction.track, CALL, event->tid);
    flows_link(ftrace->model->flows, transaction.slice,
               begin(ftrace, event, is_one_way ? "binder async rcv" : REPLY, is_one_way));
}

static void on_buffer(struct ftrace *ftrace, const struct event *event)
{
    event_add_arg(ftrace, event, BINDER_TRANSACTION_ALLOC_BUF__DATA_SIZE, ftrace_key(ftrace, "data size"));
    event_add_arg(ftrace, event, BINDER_TRANSACTION_ALLOC_BUF__OFFSETS_SIZE, ftrace_key(ftrace, "offsets size"));
    add_args_to(ftrace, track_of(ftrace, event), CALL);
}

/* A call that fails gets no reply, so its slice ends here. A failure may instead answer a reply or a one-way call. */
static void on_return(struct ftrace *ftrace, const struct event *event)
{
    uint32_t command = event_id(event, BINDER_RETURN__CMD);
    bool is_failure = command == RETURN_DEAD_REPLY || command == RETURN_FAILED_REPLY ||
                      command == RETURN_FROZEN_REPLY || command == RETURN_PENDING_FROZEN;
    if (!is_failure && command != RETURN_TRANSACTION_COMPLETE && command != RETURN_ONE_WAY_SPAM_SUSPECT)
        return;
    if (map_remove(&ftrace->binder->unacknowledged, (uint64_t)event->utid) != NONE || !is_failure)
        return;
    /* A thread that is serving a nested call is not waiting on its own. */
    track_id track = track_of(ftrace, event);
    if (find_open(ftrace, track, NULL).serial == find_open(ftrace, track, CALL).serial)
        end(ftrace, event, CALL);
}

/* Old kernels have one lock for the whole driver. */
#define LOCK_WAITING "binder lock waiting"
#define LOCK_HELD "binder lock held"

static void on_lock(struct ftrace *ftrace, const struct event *event)
{
    begin(ftrace, event, LOCK_WAITING, false);
}

static void on_locked(struct ftrace *ftrace, const struct event *event)
{
    if (end(ftrace, event, LOCK_WAITING).serial != NONE)
        begin(ftrace, event, LOCK_HELD, false);
}

static void on_unlock(struct ftrace *ftrace, const struct event *event)
{
    end(ftrace, event, LOCK_HELD);
}

const struct event_rule binder_rules[] = {
    {EVENT_BINDER_TRANSACTION, .handle = on_send},
    {EVENT_BINDER_TRANSACTION_RECEIVED, .handle = on_receive},
    {EVENT_BINDER_TRANSACTION_ALLOC_BUF, .handle = on_buffer},
    {EVENT_BINDER_RETURN, .handle = on_return},
    {EVENT_BINDER_LOCK, .handle = on_lock},
    {EVENT_BINDER_LOCKED, .handle = on_locked},
    {EVENT_BINDER_UNLOCK, .handle = on_unlock},
    {0},
};
