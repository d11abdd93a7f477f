#include "formats/perf/shelf.h"

/* A larger record gets a block of its own size. */
#define BLOCK_SIZE (256 * KIB)

struct shelf_block {
    LIST_ENTRY(shelf_block) in_waiting;
    STAILQ_ENTRY(shelf_block) in_emptied;
    size_t size, used;
    size_t untaken;      /* How many records. */
    uint64_t last_batch; /* That may have one of them. */
    char bytes[];
};

void shelf_init(struct shelf *shelf)
{
    *shelf = (struct shelf){0};
    LIST_INIT(&shelf->waiting);
    STAILQ_INIT(&shelf->emptied);
}

void shelf_free(struct shelf *shelf)
{
    free(shelf->filling);
    for (struct shelf_block *block = LIST_FIRST(&shelf->waiting), *next; block; block = next) {
        next = LIST_NEXT(block, in_waiting);
        free(block);
    }
    for (struct shelf_block *block = STAILQ_FIRST(&shelf->emptied), *next; block; block = next) {
        next = STAILQ_NEXT(block, in_emptied);
        free(block);
    }
}

static void retire(struct shelf *shelf, struct shelf_block *block)
{
    block->last_batch = shelf->batch;
    STAILQ_INSERT_TAIL(&shelf->emptied, block, in_emptied);
}

/* An old block that has this size, or NULL. Those of other sizes are freed on the way. */
static struct shelf_block *reuse_block(struct shelf *shelf, size_t size)
{
    struct shelf_block *block;
    while ((block = STAILQ_FIRST(&shelf->emptied)) && block->last_batch < shelf->first_batch_in_use) {
        STAILQ_REMOVE_HEAD(&shelf->emptied, in_emptied);
        if (block->size == size)
            return block;
        free(block);
    }
    return NULL;
}

static void start_block(struct shelf *shelf, size_t size)
{
    struct shelf_block *full = shelf->filling;
    if (full && full->untaken) {
        LIST_INSERT_HEAD(&shelf->waiting, full, in_waiting);
        shelf->waiting_size += full->size;
    } else if (full) {
        retire(shelf, full);
    }
    shelf->filling = reuse_block(shelf, size) ?: xmalloc(sizeof *full + size);
    *shelf->filling = (struct shelf_block){.size = size};
}

char *shelf_put(struct shelf *shelf, size_t size, struct shelf_place *place)
{
    if (UNLIKELY(!shelf->filling || size > shelf->filling->size - shelf->filling->used))
        start_block(shelf, MAX(size, BLOCK_SIZE));
    struct shelf_block *block = shelf->filling;
    *place = (struct shelf_place){block, (uint32_t)block->used, (uint32_t)size};
    block->untaken++;
    block->used += size;
    return block->bytes + block->used - size;
}

struct str shelf_take(struct shelf *shelf, struct shelf_place place)
{
    struct shelf_block *block = place.block;
    if (UNLIKELY(!--block->untaken) && block != shelf->filling) {
        LIST_REMOVE(block, in_waiting);
        shelf->waiting_size -= block->size;
        retire(shelf, block);
    }
    return str_of(block->bytes + place.offset, place.size);
}

struct str shelf_pass(struct shelf *shelf, struct str record)
{
    struct shelf_place place;
    memcpy(shelf_put(shelf, record.size, &place), record.data, record.size);
    return shelf_take(shelf, place);
}
