#include "formats/perf/deferred.h"

#include "formats/perf/reader.h"
#include "model/stats.h"

#define WORD sizeof(uint64_t)

static const struct stat_kind never_completed = {"perf_deferred_callchains_missing", STAT_NOTICE,
                                                 "samples whose user callchain was put off and never came", false};

struct waiting {
    struct waiting *next;
    struct placed_sample placed; /* It points into `record`, and its chain ends with the marker. */
    size_t size;
    char record[];
};

/* A thread's samples with one cookie, oldest first. A later cookie means that an earlier one's chain was lost. */
struct waiting_list {
    struct waiting *first, *last;
    uint64_t cookie;
};

static struct waiting_list *list_of(const struct perf_deferred *deferred, row_id utid)
{
    return (uint64_t)utid < deferred->by_utid.count ? &deferred->by_utid.items[utid] : NULL;
}

/* `addresses` is STR_NULL if they never came. */
static void complete(struct perf_reader *reader, struct waiting_list *list, struct str addresses)
{
    struct perf_deferred *deferred = &reader->deferred;
    while (list && list->first) {
        struct waiting *waiting = list->first;
        list->first = waiting->next;
        deferred->chain.size = 0;
        buffer_append(&deferred->chain, waiting->placed.sample.chain);
        buffer_append(&deferred->chain, addresses);
        waiting->placed.sample.chain = buffer_str(&deferred->chain);
        perf_write_sample(reader, &waiting->placed);
        if (!addresses.data)
            stats_count(reader->model->stats, &never_completed);
        deferred->size -= waiting->size;
        free(waiting);
    }
}

static struct waiting *copy_sample(const struct perf_reader *reader, const struct placed_sample *placed,
                                   const struct perf_record *record)
{
    size_t size = sizeof(struct waiting) + record->bytes.size;
    struct waiting *waiting = xmalloc(size);
    *waiting = (struct waiting){.placed = *placed, .size = size};
    waiting->placed.preview = NULL;
    memcpy(waiting->record, record->bytes.data, record->bytes.size);
    struct perf_record copy = perf_record_at(str_of(waiting->record, record->bytes.size), reader->big_endian);
    struct perf_sample *sample = &waiting->placed.sample;
    perf_sample_parse(sample, sample->event, &copy, reader->dialect);
    sample->chain = str_take(sample->chain, sample->chain.size - WORD);
    return waiting;
}

/* The last two words of a callchain, or nothing. */
static struct cursor tail_of(const struct perf_reader *reader, struct str chain)
{
    return perf_cursor(reader, chain.size < 2 * WORD ? STR_NULL : str_drop(chain, chain.size - 2 * WORD));
}

bool perf_deferred_is_incomplete(const struct perf_reader *reader, struct str chain)
{
    struct cursor tail = tail_of(reader, chain);
    return cursor_u64(&tail) == CONTEXT_USER_DEFERRED;
}

bool perf_deferred_hold(struct perf_reader *reader, const struct placed_sample *placed,
                        const struct perf_record *record)
{
    struct perf_deferred *deferred = &reader->deferred;
    struct cursor tail = tail_of(reader, placed->sample.chain);
    row_id utid = placed->task.utid;
    if (LIKELY(cursor_u64(&tail) != CONTEXT_USER_DEFERRED) || utid == NONE)
        return false;
    uint64_t cookie = cursor_u64(&tail);

    if (deferred->size > PERF_MAX_DEFERRED)
        perf_deferred_release_all(reader);
    VEC_EXTEND_TO(&deferred->by_utid, (size_t)utid + 1);
    struct waiting_list *list = list_of(deferred, utid);
    if (list->cookie != cookie)
        complete(reader, list, STR_NULL);
    struct waiting *waiting = copy_sample(reader, placed, record);
    *(list->first ? &list->last->next : &list->first) = waiting;
    list->last = waiting;
    list->cookie = cookie;
    deferred->size += waiting->size;
    return true;
}

void perf_deferred_resume(struct perf_deferred *deferred, int64_t ts, row_id utid)
{
    const struct waiting_list *list = list_of(deferred, utid);
    if (list && list->first && list->last->placed.resume_ts == NONE)
        list->last->placed.resume_ts = ts;
}

void perf_on_deferred_chain(struct perf_reader *reader, struct side_record *record)
{
    uint64_t cookie = cursor_u64(&record->body);
    struct str addresses = cursor_array(&record->body, cursor_u64(&record->body), WORD);
    row_id utid = perf_task(reader, record->origin.pid, record->origin.tid).utid;
    struct waiting_list *list = list_of(&reader->deferred, utid);
    if (list && list->cookie == cookie && !record->body.failed)
        complete(reader, list, addresses);
}

void perf_deferred_release(struct perf_reader *reader, row_id utid)
{
    complete(reader, list_of(&reader->deferred, utid), STR_NULL);
}

void perf_deferred_release_all(struct perf_reader *reader)
{
    VEC_FOR_EACH (list, &reader->deferred.by_utid)
        complete(reader, list, STR_NULL);
}

void perf_deferred_free(struct perf_deferred *deferred)
{
    VEC_FOR_EACH (list, &deferred->by_utid) {
        while (list->first) {
            struct waiting *waiting = list->first;
            list->first = waiting->next;
            free(waiting);
        }
    }
    VEC_FREE(&deferred->by_utid);
    buffer_free(&deferred->chain);
}
