/*
 * Builds one of SQLite's b-trees from the bottom up, out of records that come in the order of their keys.
 * One thread at a time uses a tree, but the trees of a file may be built side by side.
 */
#pragma once

#include "base/str.h"
#include "store/pages.h"

enum btree_kind {
    BTREE_TABLE, /* Keyed by row id. */
    BTREE_INDEX, /* Keyed by the record itself: an index, or a WITHOUT ROWID table. */
};

/* The top of the tree will replace the page `root`. */
struct btree *btree_create(struct pages *pages, enum btree_kind kind, page_number root);
void btree_destroy(struct btree *tree);

/* `id` is not negative, and matters only in a table. */
void btree_add(struct btree *tree, int64_t id, struct str record);

/* The size of such a record fits one byte of its cell. */
enum { BTREE_SHORT_RECORD = 127 };

/* Adds rows of a table that has `put_short_record`, with ids from `id` on. */
void btree_add_rows(struct btree *tree, int64_t id, const struct table *table, const char *rows, const char *end);

/* Adds an entry of an index. The arguments are those of record_put_key. */
void btree_add_key(struct btree *tree, const int64_t *key, size_t count, unsigned nullable);

/*
 * What follows is for leaves of an index that are made apart from their tree. Their cells are short: each is one byte
 * for the size of its record, and the record.
 */

enum { BTREE_LEAF_HEADER_SIZE = 8, BTREE_POINTER_SIZE = 2 };

static inline bool btree_leaf_holds(size_t cell_count, size_t size)
{
    return BTREE_LEAF_HEADER_SIZE + cell_count * BTREE_POINTER_SIZE + size <= DATABASE_PAGE_SIZE;
}

void btree_render_leaf(struct str cells, uint8_t *page);
struct str btree_leaf_cells(const uint8_t *page);

/*
 * Ends the tree's current leaf, which is not empty, with a short record as the divider after it. The next leaf is
 * `page`: it is left as it is, unless records are added, which replace what it holds. With 0 it is a new one, as the
 * tree's last must be.
 */
void btree_begin_leaf(struct btree *tree, struct str divider, page_number page);

/* Writes the pages on the right edge, and the root. */
void btree_finish(struct btree *tree);
