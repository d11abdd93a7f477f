/* A forest in which the children of a node have distinct labels. All zeroes is an empty one. */
#pragma once

#include "base/map.h"

/* The parent of the roots. */
#define TREE_TOP UINT32_MAX

struct tree_node {
    uint32_t parent; /* Made before its children. */
    uint32_t label;
    uint32_t first_child; /* Or 0. Most nodes have no other, and so cost no lookup. */
    union {
        uint32_t first_label; /* That child's, until the tree is numbered. */
        uint32_t number;      /* Then a node and its descendants have the `size` numbers from this on. */
    };
    uint32_t size;
};

struct label_tree {
    VEC(struct tree_node) nodes;
    struct map children; /* From parent and label to node, for all but first children. */
};

/* The position in `nodes` of the child with this label, which is made if it is new. */
uint32_t label_tree_child(struct label_tree *tree, uint32_t parent, uint32_t label);

/* Makes a later label_tree_child quicker, by loading what it will read. */
static inline void label_tree_prefetch(const struct label_tree *tree, uint32_t parent, uint32_t label)
{
    __builtin_prefetch(&tree->nodes.items[parent]);
    map_prefetch(&tree->children, map_pair(parent, label));
}

/* Numbers the nodes depth first, with siblings in the order of their labels. No node may be added afterwards. */
void label_tree_number(struct label_tree *tree, size_t label_count);

void label_tree_free(struct label_tree *tree);
