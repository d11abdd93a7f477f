/*
 * Records gather in a batch. A full one goes to the worker, which sorts it and writes it as a run, while a second batch
 * fills. At the end the worker merges the last batch with the runs, one block ahead of the caller.
 */
#include "base/sorter.h"

#include "base/heap.h"
#include "base/pool.h"
#include "base/spill.h"
#include "base/time_sort.h"

#include <stdatomic.h>

enum { OFFSET_BITS = 47, PREFETCH_AHEAD = 16, BLOCK_SHARE = 64 };

/* Of the memory. A half would fit, but a quarter sorts faster. */
enum { BATCH_SHARE = 4 };

/* Sorting takes a second array of entries. */
enum { ENTRY_COST = 2 * sizeof(struct timed_pair), ROOM_SHARE = 64, LARGEST_ROOM = 16 * KIB };

/* What precedes a record's bytes, in a batch, a run or a block. */
struct __attribute__((packed)) header {
    int64_t ts;
    uint32_t size;
    uint16_t rank;
};

/* An entry's `tie` is the record's rank, and then the offset of its header in the batch's bytes. */
typedef VEC(struct timed_pair) entry_list;

struct batch {
    struct buffer bytes;
    entry_list entries;
    size_t taken; /* Once it is sorted: the entries that have been handed out. */
};

struct head {
    struct sorter_record record; /* For a run in the file, the bytes are read only when the record is taken. */
    size_t run;                  /* One past the last for the batch in memory. */
};

struct sorter {
    size_t memory;
    struct batch filling;
    size_t room; /* What pushes may cost before the batch needs a look. */
    uint64_t count;
    struct buffer merged;
    size_t merged_taken;
    bool has_spilled, is_finished;
    struct worker *worker;
    atomic_bool has_failed;

    /* The worker's, while it has a task. */
    _Alignas(CACHE_LINE) struct batch spilling;
    entry_list spare; /* For sorting. */
    struct spill spill;
    VEC(struct head) heads; /* A heap of each run's next record. */
    struct buffer merging;
};

struct sorter *sorter_create(const struct workspace *workspace, size_t memory)
{
    struct sorter *sorter = xcalloc_aligned(sizeof *sorter);
    sorter->memory = memory;
    sorter->worker = worker_create(workspace->pool, 1);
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
    VEC_FREE(&sorter->spare);
    spill_free(&sorter->spill);
    VEC_FREE(&sorter->heads);
    buffer_free(&sorter->merged);
    buffer_free(&sorter->merging);
    free(sorter);
}

/* Returns the place for its bytes. */
static inline char *put_header(char *at, int64_t ts, uint16_t rank, size_t size)
{
    *(struct header *)at = (struct header){ts, (uint32_t)size, rank};
    return at + sizeof(struct header);
}

static inline void read_record(const char *at, struct sorter_record *record)
{
    struct header header;
    memcpy(&header, at, sizeof header);
    *record = (struct sorter_record){header.ts, header.rank, {at + sizeof header, header.size}};
}

/* The batch has room. Returns the place for the record's bytes. */
static inline char *batch_add(struct batch *batch, int64_t ts, uint16_t rank, size_t size)
{
    size_t offset = batch->bytes.size;
    batch->bytes.size += sizeof(struct header) + size;
    batch->entries.items[batch->entries.count++] =
        (struct timed_pair){ts, (int64_t)rank << OFFSET_BITS | (int64_t)offset};
    return put_header(batch->bytes.data + offset, ts, rank, size);
}

static void batch_reserve(struct batch *batch, size_t size, size_t count)
{
    buffer_extend(&batch->bytes, size);
    batch->bytes.size -= size;
    VEC_RESERVE(&batch->entries, batch->entries.count + count);
}

static void batch_sort(struct batch *batch, entry_list *spare)
{
    if (batch->entries.count < 2)
        return;
    VEC_RESERVE(spare, batch->entries.count);
    spare->count = batch->entries.count;
    if (time_sort(batch->entries.items, spare->items, batch->entries.count, OFFSET_BITS) == spare->items)
        SWAP(batch->entries, *spare);
}

static inline const char *batch_header_at(const struct batch *batch, size_t index)
{
    return batch->bytes.data + (batch->entries.items[index].tie & (((int64_t)1 << OFFSET_BITS) - 1));
}

static inline bool batch_take(struct batch *batch, struct sorter_record *record)
{
    if (batch->taken == batch->entries.count)
        return false;
    if (batch->taken + PREFETCH_AHEAD < batch->entries.count) {
        const char *ahead = batch_header_at(batch, batch->taken + PREFETCH_AHEAD);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
    }
    read_record(batch_header_at(batch, batch->taken++), record);
    return true;
}

static void spill_batch(void *argument)
{
    struct sorter *sorter = argument;
    batch_sort(&sorter->spilling, &sorter->spare);
    for (struct sorter_record record; batch_take(&sorter->spilling, &record);)
        spill_write(&sorter->spill, record.bytes.data - sizeof(struct header),
                    sizeof(struct header) + record.bytes.size);
    spill_end_run(&sorter->spill);
    batch_clear(&sorter->spilling);
    sorter->has_failed = sorter->spill.error != NULL;
}

/* Spills if it is time to, and makes sure that the next pushes need neither that nor more memory. */
__attribute__((noinline)) static void make_room(struct sorter *sorter, size_t cost)
{
    struct batch *batch = &sorter->filling;
    if (batch->bytes.size + batch->entries.count * ENTRY_COST > sorter->memory / BATCH_SHARE) {
        worker_wait(sorter->worker);
        SWAP(sorter->filling, sorter->spilling);
        sorter->has_spilled = true;
        worker_give(sorter->worker, spill_batch, sorter);
    }
    sorter->room = MAX(cost, MIN(sorter->memory / BATCH_SHARE / ROOM_SHARE, LARGEST_ROOM));
    batch_reserve(batch, sorter->room, LARGEST_ROOM / ENTRY_COST);
}

char *sorter_push(struct sorter *sorter, int64_t ts, uint16_t rank, size_t size)
{
    size_t cost = sizeof(struct header) + size + ENTRY_COST;
    if (UNLIKELY(cost > sorter->room))
        make_room(sorter, cost);
    sorter->room -= cost;
    sorter->count++;
    return batch_add(&sorter->filling, ts, rank, size);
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
        return batch_take(&sorter->spilling, &head->record);
    struct spill_run *run = &sorter->spill.runs.items[head->run];
    struct header header;
    const char *at = spill_take(&sorter->spill, run, sizeof header);
    if (at) {
        memcpy(&header, at, sizeof header);
        head->record = (struct sorter_record){header.ts, header.rank, {NULL, header.size}};
    }
    if (UNLIKELY(!at))
        sorter->has_failed = sorter->spill.error != NULL;
    return at != NULL;
}

static void merge_block(void *argument)
{
    struct sorter *sorter = argument;
    struct buffer *block = &sorter->merging;
    size_t most = MIN(sorter->memory / BLOCK_SHARE, MIB);
    for (block->size = 0; sorter->heads.count && block->size <= most;) {
        struct head *first = sorter->heads.items;
        const struct sorter_record *record = &first->record;
        size_t size_before = block->size;
        char *bytes = put_header(buffer_extend(block, sizeof(struct header) + record->bytes.size), record->ts,
                                 record->rank, record->bytes.size);
        if (record->bytes.data)
            memcpy(bytes, record->bytes.data, record->bytes.size);
        else if (!spill_copy(&sorter->spill, &sorter->spill.runs.items[first->run], bytes, record->bytes.size))
            block->size = size_before;
        if (!advance(sorter, first))
            *first = sorter->heads.items[--sorter->heads.count];
        HEAP_SIFT_DOWN(&sorter->heads, 0, head_before, sorter)
    }
    /* Closing a large file takes a while. */
    if (!sorter->heads.count && !sorter->spill.error)
        spill_free(&sorter->spill);
}

void sorter_finish(struct sorter *sorter)
{
    if (sorter->is_finished)
        return;
    sorter->is_finished = true;
    worker_wait(sorter->worker);
    batch_sort(&sorter->filling, &sorter->spare);
    VEC_FREE(&sorter->spare);
    batch_free(&sorter->spilling);
    if (!sorter->has_spilled)
        return;
    SWAP(sorter->filling, sorter->spilling);
    spill_start_reading(&sorter->spill, sorter->memory / BATCH_SHARE);
    for (struct head head = {.run = 0}; head.run <= sorter->spill.runs.count; head.run++)
        if (advance(sorter, &head))
            HEAP_PUSH(&sorter->heads, head, head_before, sorter);
    worker_give(sorter->worker, merge_block, sorter);
}

static bool take_merged(struct sorter *sorter, struct sorter_record *record)
{
    if (UNLIKELY(sorter->merged_taken == sorter->merged.size)) {
        worker_wait(sorter->worker);
        if (!sorter->merging.size)
            return false;
        SWAP(sorter->merged, sorter->merging);
        sorter->merged_taken = 0;
        worker_give(sorter->worker, merge_block, sorter);
    }
    const char *at = sorter->merged.data + sorter->merged_taken;
    prefetch_to_read(at);
    read_record(at, record);
    sorter->merged_taken += sizeof(struct header) + record->bytes.size;
    return true;
}

bool sorter_next(struct sorter *sorter, struct sorter_record *record)
{
    if (UNLIKELY(!sorter->is_finished))
        return false;
    bool found = sorter->has_spilled ? take_merged(sorter, record) : batch_take(&sorter->filling, record);
    sorter->count -= found;
    if (UNLIKELY(!found))
        batch_free(sorter->has_spilled ? &sorter->spilling : &sorter->filling);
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
