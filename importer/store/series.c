/*
 * In the finished tree a series is
 *
 *     opening entry, leaf, divider, leaf, divider... tail
 *
 * The opening entry and the dividers stand between the leaves, in the level above. The tail is what filled no leaf. A
 * stray that belongs inside a leaf is rare: the leaf is then read back and built again.
 */
#include "store/series.h"

#include "store/pen.h"
#include "store/record.h"

enum {
    MEMORY_SHARE = 16,
    OPENING_STREAK = 32, /* An owner gets a series after this many entries in order. */
    KEY_WIDTH = ENTRY_ID,
    LONGEST_CELL = 2 + ENTRY_WIDTH * (1 + sizeof(int64_t)),
};

struct series {
    int64_t opening[ENTRY_WIDTH];
    bool has_leaves;
    char cells[DATABASE_PAGE_SIZE + LONGEST_CELL + sizeof(int64_t)];
};

/* An owner has one slot, which it shares with others until one of them opens a series there. */
struct slot {
    int64_t latest[ENTRY_WIDTH];
    struct series *series; /* Or NULL. */
    uint32_t count;        /* Of the series' cells; without one, of the owner's latest entries that came in order. */
    uint32_t size, latest_size; /* Of all the cells, and of the last. */
    uint32_t new_times;         /* How many of the cells differ in time from the entry before. */
};

/* A tuple. Its counts include the divider that follows the leaf. */
struct leaf {
    int64_t divider[ENTRY_WIDTH];
    int64_t page, count, new_times;
};

struct series_set {
    struct pages *pages;
    unsigned nullable;
    size_t slot_count; /* A power of two. */
    struct slot *slots;
    struct tuples *leaves;    /* Those that are written, by owner. */
    struct buffer batch;      /* The pages of those that are not... */
    VEC(struct leaf) batched; /* ...which learn their numbers when they are. */
};

struct series_set *series_create(struct pages *pages, const struct workspace *workspace, unsigned nullable)
{
    struct series_set *set = NEW(struct series_set);
    *set = (struct series_set){.pages = pages, .nullable = nullable, .slot_count = 1};
    while (set->slot_count * 2 * DATABASE_PAGE_SIZE <= workspace->memory / MEMORY_SHARE)
        set->slot_count *= 2;
    set->slots = xcalloc(set->slot_count, sizeof *set->slots);
    set->leaves = tuples_create(workspace, sizeof(struct leaf) / sizeof(int64_t), 1);
    return set;
}

void series_destroy(struct series_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->slot_count; i++)
        free(set->slots[i].series);
    free(set->slots);
    tuples_destroy(set->leaves);
    buffer_free(&set->batch);
    VEC_FREE(&set->batched);
    free(set);
}

static void write_batch(struct series_set *set)
{
    uint64_t place = pages_reserve(set->pages, set->batched.count);
    pages_write(set->pages, place, (const uint8_t *)set->batch.data, set->batched.count);
    VEC_FOR_EACH (leaf, &set->batched) {
        leaf->page = pages_number(place++);
        memcpy(tuples_place(set->leaves), leaf, sizeof *leaf);
    }
    set->batch.size = set->batched.count = 0;
}

/* Makes a leaf and a divider of the slot's cells, and moves the one after them, which did not fit, to the front. */
__attribute__((noinline)) static void turn_leaf(struct series_set *set, struct slot *slot, size_t next_size)
{
    struct series *series = slot->series;
    btree_render_leaf(str_of(series->cells, slot->size - slot->latest_size),
                      (uint8_t *)buffer_extend(&set->batch, DATABASE_PAGE_SIZE));
    struct leaf leaf = {.count = slot->count, .new_times = slot->new_times};
    memcpy(leaf.divider, slot->latest, sizeof leaf.divider);
    VEC_PUSH(&set->batched, leaf);
    if (set->batched.count == BATCH_PAGES)
        write_batch(set);
    memmove(series->cells, series->cells + slot->size, next_size);
    series->has_leaves = true;
    slot->count = slot->size = slot->new_times = 0;
}

/* For an entry that its slot has no series for. Returns whether it opens one. */
__attribute__((noinline)) static bool try_to_open(struct slot *slot, int64_t owner, int64_t time, row_id id)
{
    if (slot->series)
        return false;
    slot->count = owner == slot->latest[ENTRY_OWNER] && time >= slot->latest[ENTRY_TIME] ? slot->count + 1 : 0;
    slot->latest[ENTRY_OWNER] = owner;
    slot->latest[ENTRY_TIME] = time;
    slot->latest[ENTRY_ID] = id;
    if (slot->count < OPENING_STREAK)
        return false;
    slot->count = 0;
    slot->series = xmalloc(sizeof *slot->series);
    slot->series->has_leaves = false;
    memcpy(slot->series->opening, slot->latest, sizeof slot->series->opening);
    return true;
}

bool series_add(struct series_set *set, int64_t owner, int64_t time, row_id id)
{
    struct slot *slot = &set->slots[(uint64_t)owner & (set->slot_count - 1)];
    if (UNLIKELY(!slot->series || owner != slot->latest[ENTRY_OWNER] || time < slot->latest[ENTRY_TIME]))
        return try_to_open(slot, owner, time, id);
    uint8_t *cell = (uint8_t *)slot->series->cells + slot->size;
    struct pen pen = pen_start(cell + 1, 1 + ENTRY_WIDTH, false);
    pen_put_integer(&pen, owner, set->nullable >> ENTRY_OWNER & 1);
    pen_put_integer(&pen, time, set->nullable >> ENTRY_TIME & 1);
    pen_put_integer(&pen, id, false);
    uint32_t size = (uint32_t)(pen.value - cell);
    *cell = (uint8_t)(size - 1);
    if (UNLIKELY(!btree_leaf_holds(slot->count + 1, slot->size + size)))
        turn_leaf(set, slot, size);
    slot->count++;
    slot->size += size;
    slot->latest_size = size;
    slot->new_times += time != slot->latest[ENTRY_TIME];
    slot->latest[ENTRY_TIME] = time;
    slot->latest[ENTRY_ID] = id;
    return true;
}

/* The making of the tree. */
struct weave {
    struct series_set *set;
    struct btree *tree;
    struct census *census;
    struct tuples *strays;
    const int64_t *stray, *leaf; /* The next of each, or NULL. */
};

static void add_entry(struct weave *weave, const int64_t *entry)
{
    census_add(weave->census, entry, KEY_WIDTH);
    btree_add_key(weave->tree, entry, ENTRY_WIDTH, weave->set->nullable);
}

/* NULL stands for the end. */
static bool has_stray_before(const struct weave *weave, const int64_t *entry)
{
    if (!weave->stray || !entry)
        return weave->stray;
    size_t i = 0;
    while (i < ENTRY_ID && weave->stray[i] == entry[i])
        i++;
    return weave->stray[i] < entry[i];
}

static void add_strays_before(struct weave *weave, const int64_t *entry)
{
    for (; has_stray_before(weave, entry); weave->stray = tuples_next(weave->strays))
        add_entry(weave, weave->stray);
}

static void add_cells(struct weave *weave, struct str cells)
{
    for (; cells.size; cells = str_drop(cells, 1 + (size_t)cells.data[0])) {
        int64_t entry[ENTRY_WIDTH];
        record_get_key((const uint8_t *)cells.data + 1, entry, ENTRY_WIDTH);
        add_strays_before(weave, entry);
        add_entry(weave, entry);
    }
}

static void begin_leaf(struct weave *weave, const int64_t *divider, page_number page)
{
    uint8_t record[LONGEST_CELL + sizeof(int64_t)];
    uint8_t *end = record_put_key(record, divider, ENTRY_WIDTH, weave->set->nullable);
    btree_begin_leaf(weave->tree, str_of(record, (size_t)(end - record)), page);
}

/* Counts the leaf's divider too, but leaves it to the caller to add. */
static void add_leaf(struct weave *weave, const struct leaf *leaf)
{
    struct census *census = weave->census;
    if (LIKELY(!has_stray_before(weave, leaf->divider))) {
        census->count += leaf->count;
        census->distinct[ENTRY_TIME] += leaf->new_times;
        census->last[ENTRY_TIME] = leaf->divider[ENTRY_TIME];
        return;
    }
    uint8_t page[DATABASE_PAGE_SIZE];
    if (pages_read(weave->set->pages, (page_number)leaf->page, page))
        add_cells(weave, btree_leaf_cells(page));
    add_strays_before(weave, leaf->divider);
    census_add(census, leaf->divider, KEY_WIDTH);
}

static void add_series(struct weave *weave, const struct slot *slot)
{
    struct leaf leaf;
    memcpy(leaf.divider, slot->series->opening, sizeof leaf.divider);
    add_strays_before(weave, leaf.divider);
    if (slot->series->has_leaves) {
        census_add(weave->census, leaf.divider, KEY_WIDTH);
        for (; weave->leaf && weave->leaf[ENTRY_OWNER] == leaf.divider[ENTRY_OWNER];
             weave->leaf = tuples_next(weave->set->leaves)) {
            struct leaf before = leaf;
            memcpy(&leaf, weave->leaf, sizeof leaf);
            begin_leaf(weave, before.divider, (page_number)leaf.page);
            add_leaf(weave, &leaf);
        }
        begin_leaf(weave, leaf.divider, 0);
    } else {
        add_entry(weave, leaf.divider);
    }
    add_cells(weave, str_of(slot->series->cells, slot->size));
}

static int by_owner(const void *a, const void *b)
{
    return COMPARE((*(struct slot *const *)a)->latest[ENTRY_OWNER], (*(struct slot *const *)b)->latest[ENTRY_OWNER]);
}

struct error *series_finish(struct series_set *set, struct tuples *strays, struct btree *tree, struct census *census)
{
    write_batch(set);
    VEC(struct slot *) open = {0};
    for (struct slot *slot = set->slots; slot < set->slots + set->slot_count; slot++)
        if (slot->series)
            VEC_PUSH(&open, slot);
    VEC_SORT(&open, by_owner);
    struct weave weave = {set, tree, census, strays, tuples_next(strays), tuples_next(set->leaves)};
    VEC_FOR_EACH (slot, &open)
        add_series(&weave, *slot);
    add_strays_before(&weave, NULL);
    VEC_FREE(&open);
    return tuples_check(set->leaves);
}
