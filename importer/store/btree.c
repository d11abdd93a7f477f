/*
 * Each level has one page in the making. A full page is written, and its parent gets a cell: the page's number and a
 * divider. In a table the divider of a leaf is its last row id. Everywhere else it is the page's last cell, which moves
 * up and does not stay below. The cell that did not fit starts the next page, so no page is ever empty.
 */
#include "store/btree.h"

#include "store/record.h"

#include <endian.h>

enum {
    LEAF_HEADER_SIZE = 8,
    INTERIOR_HEADER_SIZE = 12,
    POINTER_SIZE = 2,
    SMALLEST_CELL = 4,
    OVERFLOW_ROOM = DATABASE_PAGE_SIZE - sizeof(page_number),

    /* How much of a record may, and must, stay in its cell. */
    MOST_LOCAL_IN_TABLE = DATABASE_PAGE_SIZE - 35,
    MOST_LOCAL_IN_INDEX = (DATABASE_PAGE_SIZE - 12) * 64 / 255 - 23,
    LEAST_LOCAL = (DATABASE_PAGE_SIZE - 12) * 32 / 255 - 23,

    /* An interior page has at least four children, so this is more than a file can hold. */
    MOST_LEVELS = 20,
};

static const struct {
    uint8_t leaf_type, interior_type;
    size_t most_local;
} kinds[] = {
    [BTREE_TABLE] = {0x0d, 0x05, MOST_LOCAL_IN_TABLE},
    [BTREE_INDEX] = {0x0a, 0x02, MOST_LOCAL_IN_INDEX},
};

/* Cell pointers grow from the header, and cells down from the end. */
struct node {
    size_t pointers_end, cells_start;
    size_t last_size; /* Of the latest cell, without padding. */
    uint8_t bytes[DATABASE_PAGE_SIZE];
};

struct btree {
    struct pages *pages;
    enum btree_kind kind;
    page_number root;
    int64_t last_row_id;
    struct node *levels[MOST_LEVELS]; /* Leaves first. */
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
    return level ? INTERIOR_HEADER_SIZE : LEAF_HEADER_SIZE;
}

static void node_clear(struct node *node, size_t level)
{
    node->pointers_end = header_size(level);
    node->cells_start = DATABASE_PAGE_SIZE;
}

static struct node *node_at(struct btree *tree, size_t level)
{
    if (!tree->levels[level])
        node_clear(tree->levels[level] = xmalloc(sizeof(struct node)), level);
    return tree->levels[level];
}

static inline bool node_has_room(const struct node *node, size_t size)
{
    return node->pointers_end + POINTER_SIZE + MAX(size, SMALLEST_CELL) <= node->cells_start;
}

static inline uint8_t *node_add(struct node *node, size_t size)
{
    node->last_size = size;
    node->cells_start -= MAX(size, SMALLEST_CELL);
    put_u16(node->bytes + node->pointers_end, node->cells_start);
    node->pointers_end += POINTER_SIZE;
    memset(node->bytes + node->cells_start, 0, SMALLEST_CELL);
    return node->bytes + node->cells_start;
}

/* The cell's bytes stay where they are until another is added. */
static struct str node_remove_last(struct node *node)
{
    struct str cell = str_of(node->bytes + node->cells_start, node->last_size);
    node->cells_start += MAX(cell.size, SMALLEST_CELL);
    node->pointers_end -= POINTER_SIZE;
    return cell;
}

static void node_render(const struct btree *tree, size_t level, page_number rightmost, uint8_t *page)
{
    const struct node *node = tree->levels[level];
    size_t header = header_size(level);
    memset(page, 0, node->cells_start);
    page[0] = level ? kinds[tree->kind].interior_type : kinds[tree->kind].leaf_type;
    put_u16(page + 3, (node->pointers_end - header) / POINTER_SIZE);
    put_u16(page + 5, node->cells_start);
    if (level)
        put_page_number(page + LEAF_HEADER_SIZE, rightmost);
    memcpy(page + header, node->bytes + header, node->pointers_end - header);
    memcpy(page + node->cells_start, node->bytes + node->cells_start, DATABASE_PAGE_SIZE - node->cells_start);
}

static page_number node_write(struct btree *tree, size_t level, page_number rightmost)
{
    page_number number;
    node_render(tree, level, rightmost, pages_add(tree->pages, &number));
    node_clear(tree->levels[level], level);
    return number;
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
    for (size_t level = 0; tree && level < MOST_LEVELS; level++)
        free(tree->levels[level]);
    free(tree);
}

static void add_child(struct btree *tree, size_t level, page_number child, struct str divider)
{
    struct node *node = node_at(tree, level);
    if (!node_has_room(node, sizeof child + divider.size)) {
        struct str last = node_remove_last(node);
        page_number rightmost;
        memcpy(&rightmost, last.data, sizeof rightmost);
        add_child(tree, level + 1, node_write(tree, level, be32toh(rightmost)), str_drop(last, sizeof rightmost));
    }
    memcpy(put_page_number(node_add(node, sizeof child + divider.size), child), divider.data, divider.size);
}

static void write_leaf(struct btree *tree)
{
    uint8_t varint[VARINT_MAX_SIZE];
    struct str divider =
        tree->kind == BTREE_INDEX
            ? node_remove_last(tree->levels[0])
            : str_of(varint, (size_t)(record_put_varint(varint, (uint64_t)tree->last_row_id) - varint));
    add_child(tree, 1, node_write(tree, 0, 0), divider);
}

/* Returns the first page of the chain. */
static page_number write_overflow(struct pages *pages, struct str rest)
{
    page_number first = pages_peek(pages), number;
    while (rest.size) {
        uint8_t *page = pages_add(pages, &number);
        struct str part = str_take(rest, OVERFLOW_ROOM);
        rest = str_drop(rest, part.size);
        uint8_t *end = mempcpy(put_page_number(page, rest.size ? pages_peek(pages) : 0), part.data, part.size);
        memset(end, 0, OVERFLOW_ROOM - part.size);
    }
    return first;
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
    size_t local = local_size(tree, record.size);
    bool is_table = tree->kind == BTREE_TABLE, overflows = local < record.size;
    size_t size = record_varint_size(record.size) + (is_table ? record_varint_size((uint64_t)id) : 0) + local +
                  (overflows ? sizeof(page_number) : 0);
    if (UNLIKELY(!node_has_room(tree->levels[0], size)))
        write_leaf(tree);

    uint8_t *at = record_put_varint(node_add(tree->levels[0], size), record.size);
    if (is_table)
        at = record_put_varint(at, (uint64_t)id);
    memcpy(at, record.data, local);
    if (UNLIKELY(overflows))
        put_page_number(at + local, write_overflow(tree->pages, str_drop(record, local)));
    tree->last_row_id = id;
}

void btree_finish(struct btree *tree)
{
    size_t level = 0;
    page_number rightmost = 0;
    for (; tree->levels[level + 1]; level++)
        rightmost = node_write(tree, level, rightmost);
    uint8_t page[DATABASE_PAGE_SIZE];
    node_render(tree, level, rightmost, page);
    pages_replace(tree->pages, tree->root, page);
}
