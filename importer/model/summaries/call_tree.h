/*
 * The call tree: callsites merged by function, with inlined functions expanded, and each event's weight at each node.
 * It also writes the weight of each frame. Memory follows distinct callsites, never samples.
 *
 * An import reaches it through model/summaries.h. To build it again under new names, fill a model's stacks, call
 * call_tree_replace_tables, add every sample and finish.
 */
#pragma once

#include "model/model.h"

/* How many nodes may share the row of a later one. The view call_tree looks this far ahead. */
enum { MAX_SHARERS = 31 };

struct call_tree *call_tree_create(struct model *model);
void call_tree_destroy(struct call_tree *tree);

/* For a store that amends a database: empties the tables that call_tree_finish fills, and keeps to their format. */
void call_tree_replace_tables(struct call_tree *tree, int format_version);

/* Adds `samples` samples whose weights sum to `weight`. `callsite` is NONE for those with no stack. */
void call_tree_add(struct call_tree *tree, row_id event, row_id callsite, int64_t weight, int64_t samples);

/* Writes the tables, once frames have their names. Of the model it uses only the store, workspace and stacks. */
MUST_CHECK struct error *call_tree_finish(struct call_tree *tree);
