/* Builds one of SQLite's b-trees from the bottom up, out of records that come in the order of their keys. */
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

/* Writes the pages on the right edge, and the root. */
void btree_finish(struct btree *tree);
