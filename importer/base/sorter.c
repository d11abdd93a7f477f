/*
 * Records gather in a batch. A full one goes to the worker, which sorts it and writes it as a run, while a second batch
 * fills. At the end the last batch is merged with the runs.
 */
#include "base/sorter.h"

#include "base/heap.h"
#include "base/radix.h"
#include "base/spill.h"
#include "base/worker.h"

#include <stdatomic.h>

enum { OFFSET_BITS = 47, PREFETCH_AHEAD = 12 };

/* What precedes a record's bytes, in a batch and in a run. */
struct __attribute__((packed)) header {
    int64_t ts;
    uint32_t size;
    uint16_t rank;
};

/* A row for base/radix.h. */
struct entry {
    int64_t ts;
    int64_t rank_and_offset; /* The offset is that of the header in the batch's bytes. */
};

struct batch {
    struct buffer bytes;
    VEC(struct entry) entries;
    size_t taken; /* Once it is sorted: the entries that have been handed out. */
};

struct head {
    struct sorter_record record;
    size_t run; /* One past the last for the batch in memory. */
};

struct sorter {
    size_t memory;
    size_t batch_memory; /* A quarter, which sorts faster; but half while releases may avoid a spill. */
    struct batch filling;
    uint64_t count;
    bool has_spilled;

    /* The worker's, while it has a task. */
    struct worker *worker;
    struct batch spilling;
    struct spill spill;
    atomic_bool has_failed;

    size_t offered;         /* By sorter_release: how many of the batch's first entries. */
    size_t worth_releasing; /* Fewer records than this are not sorted again. */
    bool is_finished, first_is_taken;
    VEC(struct head) heads; /* A heap of each run's next record. */
};

struct sorter *sorter_create(const struct workspace *workspace, size_t memory)
{
    struct sorter *sorter = NEW(struct sorter);
    sorter->memory = memory;
    sorter->batch_memory = memory / 4;
    sorter->worker = worker_create(workspace, 1);
    sorter->spill.workspace = workspace;
    return sorter;
}

static void batch_free(struct batch *batch)
{
    buffer_free(&batch->bytes);
    VEC_FREE(&batch->entries);
    batch->taken = 0;
}

static void batch_clear(struct batch *batch)
{
    batch->bytes.size = batch->entries.count = batch->taken = 0;
}

void sorter_destroy(struct sorter *sorter)
{
    if (!sorter)
        return;
    worker_destroy(sorter->worker);
    batch_free(&sorter->filling);
    batch_free(&sorter->spilling);
    spill_free(&sorter->spill);
    VEC_FREE(&sorter->heads);
    free(sorter);
}

static inline char *batch_add(struct batch *batch, int64_t ts, uint16_t rank, size_t size)
{
    struct header header = {ts, (uint32_t)size, rank};
    VEC_PUSH(&batch->entries, (struct entry){ts, (int64_t)rank << OFFSET_BITS | (int64_t)batch->bytes.size});
    char *at = buffer_extend(&batch->bytes, sizeof header + size);
    memcpy(at, &header, sizeof header);
    return at + sizeof header;
}

static void batch_sort(struct batch *batch)
{
    if (batch->entries.count < 2)
        return;
    struct radix_rows rows = {(int64_t *)batch->entries.items,
                              xreallocarray(NULL, batch->entries.capacity, sizeof(struct entry)), batch->entries.count,
                              2};
    radix_sort(&rows, 1, OFFSET_BITS);
    radix_sort(&rows, 0, 0);
    batch->entries.items = (struct entry *)rows.items;
    free(rows.spare);
}

static inline const char *batch_header_at(const struct batch *batch, size_t index)
{
    return batch->bytes.data + (batch->entries.items[index].rank_and_offset & (((int64_t)1 << OFFSET_BITS) - 1));
}

static inline bool batch_take(struct batch *batch, struct sorter_record *record)
{
    if (batch->taken == batch->entries.count)
        return false;
    if (batch->taken + PREFETCH_AHEAD < batch->entries.count)
        __builtin_prefetch(batch_header_at(batch, batch->taken + PREFETCH_AHEAD));
    struct header header;
    const char *at = batch_header_at(batch, batch->taken++);
    memcpy(&header, at, sizeof header);
    *record = (struct sorter_record){header.ts, header.rank, {at + sizeof header, header.size}};
    return true;
}

static void spill_batch(void *argument)
{
    struct sorter *sorter = argument;
    batch_sort(&sorter->spilling);
    for (struct sorter_record record; batch_take(&sorter->spilling, &record);)
        spill_write(&sorter->spill, record.bytes.data - sizeof(struct header),
                    sizeof(struct header) + record.bytes.size);
    spill_end_run(&sorter->spill);
    batch_clear(&sorter->spilling);
    sorter->has_failed = sorter->spill.error != NULL;
}

/* After a release: moves the records that were not taken to the front. */
static void drop_taken(struct sorter *sorter)
{
    for (struct sorter_record record; batch_take(&sorter->filling, &record);)
        memcpy(batch_add(&sorter->spilling, record.ts, record.rank, record.bytes.size), record.bytes.data,
               record.bytes.size);
    batch_clear(&sorter->filling);
    SWAP(sorter->filling, sorter->spilling);
    sorter->offered = 0;
}

char *sorter_push(struct sorter *sorter, int64_t ts, uint16_t rank, size_t size)
{
    struct batch *batch = &sorter->filling;
    if (UNLIKELY(sorter->offered))
        drop_taken(sorter);
    /* Sorting takes a second array of entries. */
    if (UNLIKELY(batch->bytes.size + batch->entries.count * 2 * sizeof(struct entry) > sorter->batch_memory)) {
        worker_wait(sorter->worker);
        SWAP(sorter->filling, sorter->spilling);
        sorter->has_spilled = true;
        worker_give(sorter->worker, spill_batch, sorter);
    }
    sorter->count++;
    return batch_add(batch, ts, rank, size);
}

void sorter_release(struct sorter *sorter, int64_t limit)
{
    struct batch *batch = &sorter->filling;
    if (sorter->has_spilled || sorter->is_finished)
        return;
    sorter->batch_memory = sorter->memory / 2;
    if (!sorter->offered) {
        if (batch->entries.count < sorter->worth_releasing)
            return;
        batch_sort(batch);
    }
    while (sorter->offered < batch->entries.count && batch->entries.items[sorter->offered].ts <= limit)
        sorter->offered++;
    size_t left = batch->entries.count - sorter->offered;
    sorter->worth_releasing = left + left / 4;
}

static inline bool head_before(UNUSED const struct sorter *sorter, const struct head *a, const struct head *b)
{
    if (a->record.ts != b->record.ts)
        return a->record.ts < b->record.ts;
    return a->record.rank != b->record.rank ? a->record.rank < b->record.rank : a->run < b->run;
}

static inline bool advance(struct sorter *sorter, struct head *head)
{
    if (head->run == sorter->spill.runs.count)
        return batch_take(&sorter->filling, &head->record);
    struct spill_run *run = &sorter->spill.runs.items[head->run];
    struct header header;
    const char *at = spill_take(&sorter->spill, run, sizeof header);
    if (at) {
        memcpy(&header, at, sizeof header);
        at = spill_take(&sorter->spill, run, header.size);
        head->record = (struct sorter_record){header.ts, header.rank, {at, header.size}};
    }
    if (UNLIKELY(!at))
        sorter->has_failed = sorter->spill.error != NULL;
    return at != NULL;
}

void sorter_finish(struct sorter *sorter)
{
    if (sorter->is_finished)
        return;
    if (!sorter->offered)
        batch_sort(&sorter->filling);
    worker_wait(sorter->worker);
    batch_free(&sorter->spilling);
    spill_start_reading(&sorter->spill, sorter->batch_memory);
    for (struct head head = {.run = 0}; head.run <= sorter->spill.runs.count; head.run++)
        if (advance(sorter, &head))
            HEAP_PUSH(&sorter->heads, head, head_before, sorter);
    sorter->is_finished = true;
}

static bool merge_next(struct sorter *sorter, struct sorter_record *record)
{
    if (sorter->first_is_taken) {
        if (!advance(sorter, sorter->heads.items))
            sorter->heads.items[0] = sorter->heads.items[--sorter->heads.count];
        HEAP_SIFT_DOWN(&sorter->heads, 0, head_before, sorter)
    }
    sorter->first_is_taken = sorter->heads.count > 0;
    if (!sorter->first_is_taken) {
        batch_free(&sorter->filling);
        return false;
    }
    /* One by one, because a wide load of what was just stored in pieces stalls. */
    const struct sorter_record *first = &sorter->heads.items->record;
    record->ts = first->ts;
    record->bytes.data = first->bytes.data;
    record->rank = first->rank;
    record->bytes.size = first->bytes.size;
    return true;
}

bool sorter_next(struct sorter *sorter, struct sorter_record *record)
{
    bool found = sorter->is_finished ? merge_next(sorter, record)
                                     : sorter->filling.taken < sorter->offered && batch_take(&sorter->filling, record);
    sorter->count -= found;
    return found;
}

uint64_t sorter_count(const struct sorter *sorter)
{
    return sorter->count;
}

struct error *sorter_check(struct sorter *sorter)
{
    if (LIKELY(!sorter->has_failed))
        return NULL;
    worker_wait(sorter->worker);
    return spill_check(&sorter->spill);
}
