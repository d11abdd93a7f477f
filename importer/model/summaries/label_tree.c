#include "model/summaries/label_tree.h"

uint32_t label_tree_child(struct label_tree *tree, uint32_t parent, uint32_t label)
{
    uint32_t first = parent == TREE_TOP ? 0 : tree->nodes.items[parent].first_child;
    if (first && tree->nodes.items[parent].first_label == label)
        return first;
    bool is_first = parent != TREE_TOP && !first;
    int64_t known = is_first ? NONE : map_get(&tree->children, map_pair(parent, label));
    if (known != NONE)
        return (uint32_t)known;
    if (tree->nodes.count == TREE_TOP)
        out_of_memory();
    uint32_t node = (uint32_t)tree->nodes.count;
    VEC_PUSH(&tree->nodes, (struct tree_node){.parent = parent, .label = label, .size = 1});
    if (is_first) {
        tree->nodes.items[parent].first_child = node;
        tree->nodes.items[parent].first_label = label;
    } else {
        map_set(&tree->children, map_pair(parent, label), node);
    }
    return node;
}

/* A counting sort. The caller frees the result. */
static uint32_t *nodes_by_label(const struct label_tree *tree, size_t label_count)
{
    AUTO_FREE uint32_t *starts = xcalloc(label_count + 1, sizeof *starts);
    for (size_t node = 0; node < tree->nodes.count; node++)
        starts[tree->nodes.items[node].label + 1]++;
    for (size_t label = 0; label < label_count; label++)
        starts[label + 1] += starts[label];
    uint32_t *sorted = xcalloc(tree->nodes.count, sizeof *sorted);
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        sorted[starts[tree->nodes.items[node].label]++] = node;
    return sorted;
}

/* Three flat passes, because a stack can be far deeper than recursion may go. */
void label_tree_number(struct label_tree *tree, size_t label_count)
{
    map_free(&tree->children);
    struct tree_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    for (size_t node = count; node-- > 0;) {
        if (nodes[node].parent != TREE_TOP)
            nodes[nodes[node].parent].size += nodes[node].size;
    }

    /* First a node's number counts only the nodes under its earlier siblings. */
    AUTO_FREE uint32_t *sorted = nodes_by_label(tree, label_count);
    AUTO_FREE uint32_t *taken = xcalloc(count + 1, sizeof *taken);
    for (size_t i = 0; i < count; i++) {
        struct tree_node *node = &nodes[sorted[i]];
        uint32_t *before = &taken[node->parent == TREE_TOP ? count : node->parent];
        node->number = *before;
        *before += node->size;
    }
    VEC_FOR_EACH (node, &tree->nodes) {
        if (node->parent != TREE_TOP)
            node->number += nodes[node->parent].number + 1;
    }
}

void label_tree_free(struct label_tree *tree)
{
    VEC_FREE(&tree->nodes);
    map_free(&tree->children);
}
