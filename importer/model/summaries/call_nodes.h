/* The shape of the call tree, whatever the weights: `_call_node` and `_callsite_node`. */
#pragma once

#include "model/model.h"

/* The root that stands for a sample with no stack. */
enum { NODE_NO_STACK = 0 };

struct call_node {
    uint32_t parent; /* Lower than its own id; UINT32_MAX for a root. */
    uint32_t size;   /* It and its descendants have this many ids, from its own on. */
    uint32_t function;
};

struct call_nodes {
    size_t count;
    struct call_node *by_id;
    uint32_t *of_callsite; /* The node of each callsite's innermost function. */
    struct node_writer *writer;
};

/* Builds the tree from the model's stacks, and has the pool write its tables. The stacks must not change meanwhile. */
struct call_nodes call_nodes_start(struct model *model);

/* Waits for the tables, and frees the tree. */
void call_nodes_finish(struct call_nodes *nodes);
