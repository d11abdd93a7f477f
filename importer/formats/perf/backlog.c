#include "formats/perf/backlog.h"

#include "base/heap.h"

struct backlog_entry {
    int64_t time;
    struct shelf_place place; /* It has no block once the record has been taken. */
    uint32_t tag;
};

struct backlog_run {
    int64_t time; /* Of `next`. */
    struct backlog_entry *next, *end;
};

void perf_backlog_free(struct perf_backlog *backlog)
{
    VEC_FREE(&backlog->entries);
    VEC_FREE(&backlog->runs);
    sorter_destroy(backlog->sorter);
}

/* In the sorter, a record follows its tag. */
static char *add_to_sorter(struct sorter *sorter, int64_t time, uint32_t tag, size_t size)
{
    return mempcpy(sorter_push(sorter, time, 0, sizeof tag + size), &tag, sizeof tag);
}

static bool next_from_sorter(struct perf_backlog *backlog, struct perf_backlog_record *record)
{
    struct sorter_record next;
    if (!sorter_next(backlog->sorter, &next))
        return false;
    record->time = next.ts;
    memcpy(&record->tag, next.bytes.data, sizeof record->tag);
    record->bytes = shelf_pass(backlog->shelf, str_drop(next.bytes, sizeof record->tag));
    return true;
}

static void move_to_sorter(struct perf_backlog *backlog)
{
    backlog->sorter = sorter_create(backlog->workspace, backlog->memory / 2);
    VEC_FOR_EACH (entry, &backlog->entries) {
        struct str bytes = shelf_take(backlog->shelf, entry->place);
        memcpy(add_to_sorter(backlog->sorter, entry->time, entry->tag, bytes.size), bytes.data, bytes.size);
    }
    VEC_FREE(&backlog->entries);
}

char *perf_backlog_add(struct perf_backlog *backlog, int64_t time, uint32_t tag, size_t size)
{
    size_t used = backlog->shelf->waiting_size + backlog->entries.count * sizeof *backlog->entries.items;
    if (UNLIKELY(used > backlog->memory / 2) && !backlog->sorter)
        move_to_sorter(backlog);
    if (backlog->sorter)
        return add_to_sorter(backlog->sorter, time, tag, size);
    VEC_PUSH(&backlog->entries, (struct backlog_entry){.time = time, .tag = tag});
    return shelf_put(backlog->shelf, size, &VEC_LAST(&backlog->entries).place);
}

static inline bool run_before(UNUSED const struct perf_backlog *backlog, const struct backlog_run *a,
                              const struct backlog_run *b)
{
    return a->time != b->time ? a->time < b->time : a->next < b->next;
}

static void offer(struct perf_backlog *backlog, int64_t limit)
{
    backlog->limit = limit;
    struct backlog_entry *entries = backlog->entries.items;
    for (size_t start = 0, end; start < backlog->entries.count; start = end) {
        for (end = start + 1; end < backlog->entries.count && entries[end].time >= entries[end - 1].time;)
            end++;
        struct backlog_run run = {entries[start].time, entries + start, entries + end};
        HEAP_PUSH(&backlog->runs, run, run_before, backlog);
    }
}

void perf_backlog_release(struct perf_backlog *backlog, int64_t limit)
{
    if (backlog->entries.count >= backlog->worth_releasing)
        offer(backlog, limit);
}

void perf_backlog_finish(struct perf_backlog *backlog)
{
    if (backlog->sorter)
        sorter_finish(backlog->sorter);
    offer(backlog, INT64_MAX);
}

static void end_offer(struct perf_backlog *backlog)
{
    size_t left = 0;
    VEC_FOR_EACH (entry, &backlog->entries)
        if (entry->place.block)
            backlog->entries.items[left++] = *entry;
    backlog->entries.count = left;
    backlog->runs.count = backlog->taken_count = 0;
    backlog->worth_releasing = left + left / 4;
}

bool perf_backlog_next(struct perf_backlog *backlog, struct perf_backlog_record *record)
{
    if (backlog->sorter)
        return next_from_sorter(backlog, record);
    struct backlog_run *run = backlog->runs.items;
    if (!backlog->runs.count || run->time > backlog->limit) {
        if (backlog->runs.count || backlog->taken_count)
            end_offer(backlog);
        return false;
    }
    struct backlog_entry *entry = run->next++;
    *record = (struct perf_backlog_record){entry->time, entry->tag, shelf_take(backlog->shelf, entry->place)};
    entry->place.block = NULL;
    backlog->taken_count++;
    if (run->next == run->end)
        *run = backlog->runs.items[--backlog->runs.count];
    else
        run->time = run->next->time;
    HEAP_SIFT_DOWN(&backlog->runs, 0, run_before, backlog)
    return true;
}

uint64_t perf_backlog_count(const struct perf_backlog *backlog)
{
    return backlog->sorter ? sorter_count(backlog->sorter) : backlog->entries.count - backlog->taken_count;
}

struct error *perf_backlog_check(struct perf_backlog *backlog)
{
    return backlog->sorter ? sorter_check(backlog->sorter) : NULL;
}
