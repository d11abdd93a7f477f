/*
 * Each level has one page in the making. When it is full, its parent gets a cell: the page's number and a divider. In a
 * table the divider of a leaf is its last row id. Everywhere else it is the page's last cell, which moves up and does
 * not stay below. The cell that did not fit starts the next page, so no page is ever empty.
 *
 * Full leaves wait in a batch, and get their numbers when that is written. So they lie together in the file.
 */
#include "store/btree.h"

#include "store/record.h"

#include <endian.h>

enum {
    INTERIOR_HEADER_SIZE = 12,
    SMALLEST_CELL = 4,
    MOST_CELLS = DATABASE_PAGE_SIZE / (BTREE_POINTER_SIZE + SMALLEST_CELL),
    OVERFLOW_ROOM = DATABASE_PAGE_SIZE - sizeof(page_number),

    /* How much of a record may, and must, stay in its cell. */
    MOST_LOCAL_IN_TABLE = DATABASE_PAGE_SIZE - 35,
    MOST_LOCAL_IN_INDEX = (DATABASE_PAGE_SIZE - 12) * 64 / 255 - 23,
    LEAST_LOCAL = (DATABASE_PAGE_SIZE - 12) * 32 / 255 - 23,

    /* An interior page has at least four children, so this is more than a file can hold. */
    MOST_LEVELS = 20,

    /* Offsets in a page's header. */
    HEADER_CELL_COUNT = 3,
    HEADER_CONTENT_START = 5,
};

static const struct {
    uint8_t leaf_type, interior_type;
    size_t most_local;
} kinds[] = {
    [BTREE_TABLE] = {0x0d, 0x05, MOST_LOCAL_IN_TABLE},
    [BTREE_INDEX] = {0x0a, 0x02, MOST_LOCAL_IN_INDEX},
};

/* A cell is written after the others before it is known to fit, so there is room for a page of them and one more. */
struct node {
    size_t count, size; /* Of the cells. */
    size_t last_size;   /* Of the latest cell, without padding. */
    uint16_t starts[MOST_CELLS];
    uint8_t cells[2 * DATABASE_PAGE_SIZE];
};

struct btree {
    struct pages *pages;
    enum btree_kind kind;
    page_number root;
    int64_t last_row_id;
    struct node *levels[MOST_LEVELS]; /* Leaves first. */
    page_number leaf_page;            /* Of the leaf in the making, if btree_begin_leaf gave it one. */

    struct buffer batch;
    struct buffer dividers; /* Of the batch's leaves. */
    size_t divider_sizes[BATCH_PAGES];
};

static void put_u16(uint8_t *at, size_t value)
{
    uint16_t bytes = htobe16((uint16_t)value);
    memcpy(at, &bytes, sizeof bytes);
}

static uint8_t *put_page_number(uint8_t *at, page_number number)
{
    uint32_t bytes = htobe32(number);
    return mempcpy(at, &bytes, sizeof bytes);
}

static size_t header_size(size_t level)
{
    return level ? INTERIOR_HEADER_SIZE : BTREE_LEAF_HEADER_SIZE;
}

static struct node *node_at(struct btree *tree, size_t level)
{
    if (!tree->levels[level])
        tree->levels[level] = NEW(struct node);
    return tree->levels[level];
}

static inline bool node_has_room(const struct node *node, size_t level, size_t size)
{
    return header_size(level) + (node->count + 1) * BTREE_POINTER_SIZE + node->size + MAX(size, SMALLEST_CELL) <=
           DATABASE_PAGE_SIZE;
}

/* Adds to the node the cell of `size` bytes that the caller has already written after its other cells. */
static inline void node_keep(struct node *node, size_t size)
{
    node->starts[node->count++] = (uint16_t)node->size;
    node->size += MAX(size, SMALLEST_CELL);
    node->last_size = size;
}

/* The cell's bytes stay where they are until another is written. */
static struct str node_remove_last(struct node *node)
{
    node->size = node->starts[--node->count];
    return str_of(node->cells + node->size, node->last_size);
}

/* Writes all of a page but its pointers, and returns the offset of its cells. */
static size_t start_page(uint8_t *page, uint8_t type, struct str cells)
{
    size_t content = DATABASE_PAGE_SIZE - cells.size;
    memset(page, 0, content);
    page[0] = type;
    put_u16(page + HEADER_CONTENT_START, content);
    memcpy(page + content, cells.data, cells.size);
    return content;
}

/* Makes the node into a page, and empties it. */
static void node_render(struct btree *tree, size_t level, page_number rightmost, uint8_t *page)
{
    struct node *node = tree->levels[level];
    uint8_t type = level ? kinds[tree->kind].interior_type : kinds[tree->kind].leaf_type;
    size_t content = start_page(page, type, str_of(node->cells, node->size)), count = node->count;
    uint8_t *pointers = page + header_size(level);
    put_u16(page + HEADER_CELL_COUNT, count);
    if (level)
        put_page_number(page + BTREE_LEAF_HEADER_SIZE, rightmost);
    for (size_t i = 0; i < count; i++)
        put_u16(pointers + i * BTREE_POINTER_SIZE, content + node->starts[i]);
    node->count = node->size = 0;
}

static page_number node_write(struct btree *tree, size_t level, page_number rightmost)
{
    uint8_t page[DATABASE_PAGE_SIZE];
    node_render(tree, level, rightmost, page);
    uint64_t place = pages_reserve(tree->pages, 1);
    pages_write(tree->pages, place, page, 1);
    return pages_number(place);
}

struct btree *btree_create(struct pages *pages, enum btree_kind kind, page_number root)
{
    struct btree *tree = NEW(struct btree);
    *tree = (struct btree){.pages = pages, .kind = kind, .root = root};
    node_at(tree, 0);
    return tree;
}

void btree_destroy(struct btree *tree)
{
    if (!tree)
        return;
    for (size_t level = 0; level < MOST_LEVELS; level++)
        free(tree->levels[level]);
    buffer_free(&tree->batch);
    buffer_free(&tree->dividers);
    free(tree);
}

static void add_child(struct btree *tree, size_t level, page_number child, struct str divider)
{
    struct node *node = node_at(tree, level);
    if (!node_has_room(node, level, sizeof child + divider.size)) {
        struct str last = node_remove_last(node);
        page_number rightmost;
        memcpy(&rightmost, last.data, sizeof rightmost);
        add_child(tree, level + 1, node_write(tree, level, be32toh(rightmost)), str_drop(last, sizeof rightmost));
    }
    memcpy(put_page_number(node->cells + node->size, child), divider.data, divider.size);
    node_keep(node, sizeof child + divider.size);
}

static void write_batch(struct btree *tree)
{
    size_t count = tree->batch.size / DATABASE_PAGE_SIZE;
    uint64_t first = pages_reserve(tree->pages, count);
    pages_write(tree->pages, first, (const uint8_t *)tree->batch.data, count);
    for (size_t i = 0, at = 0; i < count; at += tree->divider_sizes[i++])
        add_child(tree, 1, pages_number(first + i), str_of(tree->dividers.data + at, tree->divider_sizes[i]));
    tree->batch.size = tree->dividers.size = 0;
}

static void close_leaf(struct btree *tree, struct str divider)
{
    if (LIKELY(!tree->leaf_page)) {
        buffer_append(&tree->dividers, divider);
        tree->divider_sizes[tree->batch.size / DATABASE_PAGE_SIZE] = divider.size;
        node_render(tree, 0, 0, (uint8_t *)buffer_extend(&tree->batch, DATABASE_PAGE_SIZE));
        if (tree->batch.size == BATCH_PAGES * DATABASE_PAGE_SIZE)
            write_batch(tree);
        return;
    }
    if (tree->batch.size)
        write_batch(tree);
    if (tree->levels[0]->count) {
        uint8_t page[DATABASE_PAGE_SIZE];
        node_render(tree, 0, 0, page);
        pages_replace(tree->pages, tree->leaf_page, page);
    }
    add_child(tree, 1, tree->leaf_page, divider);
    tree->leaf_page = 0;
}

/* Closes the leaf, and moves the cell that did not fit in it to the start of the next. */
__attribute__((noinline)) static void turn_leaf(struct btree *tree, size_t cell_size)
{
    struct node *leaf = tree->levels[0];
    const uint8_t *cell = leaf->cells + leaf->size;
    uint8_t varint[VARINT_MAX_SIZE];
    struct str divider =
        tree->kind == BTREE_INDEX
            ? node_remove_last(leaf)
            : str_of(varint, (size_t)(record_put_varint(varint, (uint64_t)tree->last_row_id) - varint));
    close_leaf(tree, divider);
    memmove(leaf->cells, cell, cell_size);
}

/* Adds the cell that the caller has written after the leaf's others, up to `end`. A full leaf is closed first. */
static inline void keep_cell(struct btree *tree, int64_t id, const uint8_t *end)
{
    struct node *leaf = tree->levels[0];
    size_t size = (size_t)(end - leaf->cells) - leaf->size;
    if (UNLIKELY(!node_has_room(leaf, 0, size)))
        turn_leaf(tree, size);
    node_keep(leaf, size);
    tree->last_row_id = id;
}

/* Returns the first page of the chain. */
static page_number write_overflow(struct pages *pages, struct str rest)
{
    size_t count = (rest.size + OVERFLOW_ROOM - 1) / OVERFLOW_ROOM;
    uint64_t first = pages_reserve(pages, count);
    AUTO_FREE uint8_t *batch = xmalloc(MIN(count, BATCH_PAGES) * DATABASE_PAGE_SIZE);
    for (size_t i = 0; i < count; i++) {
        size_t in_batch = i % BATCH_PAGES;
        struct str part = str_take(rest, OVERFLOW_ROOM);
        rest = str_drop(rest, part.size);
        uint8_t *at =
            put_page_number(batch + in_batch * DATABASE_PAGE_SIZE, rest.size ? pages_number(first + i + 1) : 0);
        memset(mempcpy(at, part.data, part.size), 0, OVERFLOW_ROOM - part.size);
        if (in_batch + 1 == BATCH_PAGES || !rest.size)
            pages_write(pages, first + i - in_batch, batch, in_batch + 1);
    }
    return pages_number(first);
}

static inline size_t local_size(const struct btree *tree, size_t size)
{
    size_t most = kinds[tree->kind].most_local;
    if (LIKELY(size <= most))
        return size;
    size_t to_fill_last_page = LEAST_LOCAL + (size - LEAST_LOCAL) % OVERFLOW_ROOM;
    return to_fill_last_page <= most ? to_fill_last_page : LEAST_LOCAL;
}

void btree_add(struct btree *tree, int64_t id, struct str record)
{
    struct node *leaf = tree->levels[0];
    size_t local = local_size(tree, record.size);
    uint8_t *at = record_put_varint(leaf->cells + leaf->size, record.size);
    if (tree->kind == BTREE_TABLE)
        at = record_put_varint(at, (uint64_t)id);
    at = mempcpy(at, record.data, local);
    if (UNLIKELY(local < record.size))
        at = put_page_number(at, write_overflow(tree->pages, str_drop(record, local)));
    keep_cell(tree, id, at);
}

void btree_add_rows(struct btree *tree, int64_t id, const struct table *table, const char *rows, const char *end)
{
    enum { LAST_GROUP = 0x7f };
    struct node *leaf = tree->levels[0];
    uint8_t varint[VARINT_MAX_SIZE] = {0};
    size_t id_size = 0, row_size = table->row_size;
    for (const char *row = rows; row < end; row += row_size, id++) {
        prefetch_to_read(row);
        prefetch_to_read(row + CACHE_LINE);
        /* Ids count up, so mostly only the last byte of their varint changes. */
        if (UNLIKELY(row == rows || !(id & LAST_GROUP)) && tree->kind == BTREE_TABLE)
            id_size = (size_t)(record_put_varint(varint, (uint64_t)id) - varint);
        uint8_t *cell = leaf->cells + leaf->size, *record = cell + 1 + id_size;
        memcpy(cell + 1, varint, sizeof(uint64_t));
        record[-1] = id & LAST_GROUP;
        uint8_t *record_end = table->put_short_record(record, row);
        *cell = (uint8_t)(record_end - record);
        keep_cell(tree, id, record_end);
    }
}

void btree_add_key(struct btree *tree, const int64_t *key, size_t count, unsigned nullable)
{
    struct node *leaf = tree->levels[0];
    uint8_t *cell = leaf->cells + leaf->size, *end = record_put_key(cell + 1, key, count, nullable);
    *cell = (uint8_t)(end - cell - 1);
    keep_cell(tree, 0, end);
}

void btree_render_leaf(struct str cells, uint8_t *page)
{
    size_t count = 0, content = start_page(page, kinds[BTREE_INDEX].leaf_type, cells);
    for (size_t at = 0; at < cells.size; at += 1 + (size_t)cells.data[at])
        put_u16(page + BTREE_LEAF_HEADER_SIZE + count++ * BTREE_POINTER_SIZE, content + at);
    put_u16(page + HEADER_CELL_COUNT, count);
}

struct str btree_leaf_cells(const uint8_t *page)
{
    size_t content = (size_t)page[HEADER_CONTENT_START] << 8 | page[HEADER_CONTENT_START + 1];
    return str_drop(str_of(page, DATABASE_PAGE_SIZE), content);
}

void btree_begin_leaf(struct btree *tree, struct str divider, page_number page)
{
    uint8_t cell[1 + BTREE_SHORT_RECORD] = {(uint8_t)divider.size};
    memcpy(cell + 1, divider.data, divider.size);
    close_leaf(tree, str_of(cell, 1 + divider.size));
    tree->leaf_page = page;
}

void btree_finish(struct btree *tree)
{
    write_batch(tree);
    size_t level = 0;
    page_number rightmost = 0;
    for (; tree->levels[level + 1]; level++)
        rightmost = node_write(tree, level, rightmost);
    uint8_t page[DATABASE_PAGE_SIZE];
    node_render(tree, level, rightmost, page);
    pages_replace(tree->pages, tree->root, page);
}
