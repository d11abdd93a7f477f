#include "model/summaries/call_nodes.h"

#include "base/interner.h"
#include "base/pool.h"
#include "model/stacks.h"
#include "model/summaries/label_tree.h"

/* What the tree needs of a function. Equal texts have equal numbers, and names are numbered in their byte order. */
struct function_keys {
    uint32_t name, file;
};

struct node_writer {
    struct model *model;
    struct call_nodes nodes;
    struct worker *node_worker, *callsite_worker;
};

/* Building the tree. */

/* For a callsite that is about to be added. Its parent may not have a node yet, and then this is of no use. */
static void prefetch_node(const struct stacks *stacks, const struct label_tree *calls, const uint32_t *nodes, size_t id)
{
    struct callsite callsite = stacks_get_callsite(stacks, (row_id)id);
    struct function_list functions = stacks_functions(stacks, callsite.frame);
    if (callsite.parent != NONE)
        label_tree_prefetch(calls, nodes[callsite.parent], functions.ids[functions.count - 1]);
}

/* Fills a tree that is labelled with functions, and returns each callsite's position in it. */
static uint32_t *add_callsites(const struct stacks *stacks, struct label_tree *calls)
{
    enum { PREFETCH_AHEAD = 16 };
    size_t count = stacks_callsite_count(stacks);
    uint32_t *nodes = xcalloc(count, sizeof *nodes);
    for (size_t id = 0; id < count; id++) {
        prefetch_node(stacks, calls, nodes, MIN(id + PREFETCH_AHEAD, count - 1));
        struct callsite callsite = stacks_get_callsite(stacks, (row_id)id);
        struct function_list functions = stacks_functions(stacks, callsite.frame);
        uint32_t node = callsite.parent == NONE ? TREE_TOP : nodes[callsite.parent];
        for (size_t i = functions.count; i-- > 0;)
            node = label_tree_child(calls, node, functions.ids[i]);
        nodes[id] = node;
    }
    return nodes;
}

static struct call_nodes build_nodes(const struct stacks *stacks)
{
    struct label_tree calls = {0};
    /* The lowest label gets the lowest number, which is NODE_NO_STACK. */
    label_tree_child(&calls, TREE_TOP, FUNCTION_NO_STACK);
    struct call_nodes nodes = {.of_callsite = add_callsites(stacks, &calls)};
    label_tree_number(&calls, stacks_function_count(stacks));

    nodes.count = calls.nodes.count;
    nodes.by_id = xcalloc(nodes.count, sizeof *nodes.by_id);
    VEC_FOR_EACH (call, &calls.nodes) {
        uint32_t parent = call->parent == TREE_TOP ? TREE_TOP : calls.nodes.items[call->parent].number;
        nodes.by_id[call->number] = (struct call_node){parent, call->size, call->label};
    }
    for (size_t id = 0, count = stacks_callsite_count(stacks); id < count; id++)
        nodes.of_callsite[id] = calls.nodes.items[nodes.of_callsite[id]].number;
    label_tree_free(&calls);
    return nodes;
}

/* Writing it. */

struct named_function {
    struct str name;
    size_t id;
};

static int compare_names(const void *a, const void *b)
{
    return str_compare(((const struct named_function *)a)->name, ((const struct named_function *)b)->name);
}

static struct function_keys *list_keys(const struct stacks *stacks, size_t count)
{
    struct function_keys *keys = xcalloc(count, sizeof *keys);
    AUTO_FREE struct named_function *sorted = xcalloc(count, sizeof *sorted);
    struct interner files = {0};
    for (size_t id = 0; id < count; id++) {
        sorted[id] = (struct named_function){stacks_function_name(stacks, id), id};
        struct str file = stacks_function_file(stacks, id);
        keys[id].file = file.data ? interner_add(&files, file, NULL) + 1 : 0;
    }
    interner_free(&files);

    qsort(sorted, count, sizeof *sorted, compare_names);
    for (size_t i = 1; i < count; i++)
        keys[sorted[i].id].name = keys[sorted[i - 1].id].name + !str_equal(sorted[i].name, sorted[i - 1].name);
    return keys;
}

/*
 * Returns the number of each node's path. Paths are the nodes of a tree that is labelled with names, and so merges what
 * differs only in its files.
 */
static uint32_t *number_paths(const struct call_nodes *nodes, const struct function_keys *keys, size_t function_count)
{
    struct label_tree paths = {0};
    uint32_t *path_of = xcalloc(nodes->count, sizeof *path_of);
    for (size_t id = 0; id < nodes->count; id++) {
        const struct call_node *call = &nodes->by_id[id];
        uint32_t parent = call->parent == TREE_TOP ? TREE_TOP : path_of[call->parent];
        path_of[id] = label_tree_child(&paths, parent, keys[call->function].name);
    }
    label_tree_number(&paths, function_count);
    for (size_t id = 0; id < nodes->count; id++)
        path_of[id] = paths.nodes.items[path_of[id]].number;
    label_tree_free(&paths);
    return path_of;
}

/* A node on the way from a root to the one being written. */
struct ancestor {
    uint32_t id, end; /* Its descendants' ids are below `end`. */
    uint32_t name, user_function;
    uint64_t call; /* The pair of its caller's name and its own. */
    bool is_first_of_call;
};

/* A walk over the nodes in the order of their ids. */
struct walk {
    const struct function_keys *keys;
    const uint32_t *path_of;
    VEC(struct ancestor) ancestors;
    struct map calls; /* The set of the ancestors' calls. */

    /* For each function and each file: the `end` of the latest node that was the first on its stack to have it. */
    uint32_t *function_ends, *file_ends;
};

static bool is_first(uint32_t *end, const struct ancestor *node)
{
    if (node->id < *end)
        return false;
    *end = node->end;
    return true;
}

/* Leaves the ancestors of the node with this id, and returns its parent or NULL. */
static const struct ancestor *climb_to(struct walk *walk, uint32_t id)
{
    for (; walk->ancestors.count && VEC_LAST(&walk->ancestors).end <= id; walk->ancestors.count--)
        if (VEC_LAST(&walk->ancestors).is_first_of_call)
            map_remove(&walk->calls, VEC_LAST(&walk->ancestors).call);
    return walk->ancestors.count ? &VEC_LAST(&walk->ancestors) : NULL;
}

static void write_node(const struct node_writer *writer, struct walk *walk, uint32_t id)
{
    const struct call_node *call = &writer->nodes.by_id[id];
    const struct ancestor *parent = climb_to(walk, id);
    struct function_keys keys = walk->keys[call->function];
    struct ancestor node = {id, id + call->size, keys.name, call->function, 0, false};
    if (stacks_function_is_kernel(writer->model->stacks, call->function))
        node.user_function = parent ? parent->user_function : FUNCTION_NO_STACK;
    if (parent) {
        node.call = map_pair(parent->name, node.name);
        node.is_first_of_call = map_get(&walk->calls, node.call) == NONE;
    }
    if (node.is_first_of_call)
        map_set(&walk->calls, node.call, true);

    INSERT(writer->model->store, call_node, .parent_id = parent ? (row_id)parent->id : NONE,
           .descendants = call->size - 1, .depth = (int64_t)walk->ancestors.count, .function_id = call->function,
           .user_function_id = node.user_function, .path = walk->path_of[id],
           .is_first_of_function = is_first(&walk->function_ends[call->function], &node),
           .is_first_of_file = is_first(&walk->file_ends[keys.file], &node), .is_first_of_call = node.is_first_of_call);
    VEC_PUSH(&walk->ancestors, node);
}

static void write_nodes(void *argument)
{
    const struct node_writer *writer = argument;
    size_t function_count = stacks_function_count(writer->model->stacks);
    AUTO_FREE struct function_keys *keys = list_keys(writer->model->stacks, function_count);
    AUTO_FREE uint32_t *path_of = number_paths(&writer->nodes, keys, function_count);
    AUTO_FREE uint32_t *function_ends = xcalloc(function_count, sizeof *function_ends);
    AUTO_FREE uint32_t *file_ends = xcalloc(function_count + 1, sizeof *file_ends);
    struct walk walk = {keys, path_of, .function_ends = function_ends, .file_ends = file_ends};
    for (uint32_t id = 0; id < writer->nodes.count; id++)
        write_node(writer, &walk, id);
    store_close_table(writer->model->store, TABLE_CALL_NODE);
    VEC_FREE(&walk.ancestors);
    map_free(&walk.calls);
}

static void write_callsites(void *argument)
{
    const struct node_writer *writer = argument;
    for (size_t id = 0, count = stacks_callsite_count(writer->model->stacks); id < count; id++)
        INSERT(writer->model->store, callsite_node, .node_id = writer->nodes.of_callsite[id]);
    store_close_table(writer->model->store, TABLE_CALLSITE_NODE);
}

struct call_nodes call_nodes_start(struct model *model)
{
    stacks_list_functions(model->stacks, NULL);
    struct node_writer *writer = NEW(struct node_writer);
    *writer = (struct node_writer){model, build_nodes(model->stacks), worker_create(model->workspace->pool, 1),
                                   worker_create(model->workspace->pool, 1)};
    writer->nodes.writer = writer;
    worker_give(writer->node_worker, write_nodes, writer);
    worker_give(writer->callsite_worker, write_callsites, writer);
    return writer->nodes;
}

void call_nodes_finish(struct call_nodes *nodes)
{
    worker_destroy(nodes->writer->node_worker);
    worker_destroy(nodes->writer->callsite_worker);
    free(nodes->writer);
    free(nodes->by_id);
    free(nodes->of_callsite);
}
