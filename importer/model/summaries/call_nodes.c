#include "model/summaries/call_nodes.h"

#include "base/interner.h"
#include "base/pool.h"
#include "model/stacks.h"
#include "model/summaries/label_tree.h"

/* What the tree needs of a function. Equal texts have equal numbers, and names are numbered in their byte order. */
struct function_keys {
    uint32_t name, file;
};

/* How many items ahead a loop asks for the memory that it will need. */
enum { PREFETCH_AHEAD = 16 };

struct node_writer {
    struct model *model;
    size_t function_count;
    struct label_tree calls; /* Labelled with functions. */
    uint32_t *positions;     /* By id, a node's position in `calls`. */
    const uint32_t *of_callsite;
    struct worker *node_worker, *callsite_worker;

    /* The node worker's. */
    struct function_keys *functions;
    uint32_t *path_of; /* For each node of `calls`, the number of its path. */
};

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

/* For a callsite that is about to be added. Its parent may not have a node yet, and then this is of no use. */
static void prefetch_node(const struct node_writer *writer, const uint32_t *nodes, size_t id)
{
    struct callsite callsite = stacks_get_callsite(writer->model->stacks, (row_id)id);
    struct function_list functions = stacks_functions(writer->model->stacks, callsite.frame);
    if (callsite.parent != NONE)
        label_tree_prefetch(&writer->calls, nodes[callsite.parent], functions.ids[functions.count - 1]);
}

/* Returns each callsite's node in `calls`. */
static uint32_t *add_callsites(struct node_writer *writer)
{
    const struct stacks *stacks = writer->model->stacks;
    size_t count = stacks_callsite_count(stacks);
    uint32_t *nodes = xcalloc(count, sizeof *nodes);
    for (size_t id = 0; id < count; id++) {
        prefetch_node(writer, nodes, MIN(id + PREFETCH_AHEAD, count - 1));
        struct callsite callsite = stacks_get_callsite(stacks, (row_id)id);
        struct function_list functions = stacks_functions(stacks, callsite.frame);
        uint32_t node = callsite.parent == NONE ? TREE_TOP : nodes[callsite.parent];
        for (size_t i = functions.count; i-- > 0;)
            node = label_tree_child(&writer->calls, node, functions.ids[i]);
        nodes[id] = node;
    }
    return nodes;
}

/* Paths are the nodes of a tree that is labelled with names, and so merges what differs only in its files. */
static void number_paths(struct node_writer *writer)
{
    size_t count = writer->calls.nodes.count;
    struct label_tree paths = {0};
    writer->path_of = xcalloc(count, sizeof *writer->path_of);
    for (size_t i = 0; i < count; i++) {
        const struct tree_node *later = &writer->calls.nodes.items[MIN(i + PREFETCH_AHEAD, count - 1)];
        if (i && later->parent != TREE_TOP)
            label_tree_prefetch(&paths, writer->path_of[later->parent], writer->functions[later->label].name);
        const struct tree_node *call = &writer->calls.nodes.items[i];
        uint32_t parent = call->parent == TREE_TOP ? TREE_TOP : writer->path_of[call->parent];
        writer->path_of[i] = label_tree_child(&paths, parent, writer->functions[call->label].name);
    }
    label_tree_number(&paths, writer->function_count);
    for (size_t i = 0; i < count; i++)
        writer->path_of[i] = paths.nodes.items[writer->path_of[i]].number;
    label_tree_free(&paths);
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

static void write_node(const struct node_writer *writer, struct walk *walk, uint32_t position)
{
    const struct tree_node *call = &writer->calls.nodes.items[position];
    const struct ancestor *parent = climb_to(walk, call->number);
    struct function_keys keys = writer->functions[call->label];
    struct ancestor node = {call->number, call->number + call->size, keys.name, call->label, 0, false};
    if (stacks_function_is_kernel(writer->model->stacks, call->label))
        node.user_function = parent ? parent->user_function : FUNCTION_NO_STACK;
    if (parent) {
        node.call = map_pair(parent->name, node.name);
        node.is_first_of_call = map_get(&walk->calls, node.call) == NONE;
    }
    if (node.is_first_of_call)
        map_set(&walk->calls, node.call, true);

    INSERT(writer->model->store, call_node, .parent_id = parent ? (row_id)parent->id : NONE,
           .descendants = call->size - 1, .depth = (int64_t)walk->ancestors.count, .function_id = call->label,
           .user_function_id = node.user_function, .path = writer->path_of[position],
           .is_first_of_function = is_first(&walk->function_ends[call->label], &node),
           .is_first_of_file = is_first(&walk->file_ends[keys.file], &node), .is_first_of_call = node.is_first_of_call);
    VEC_PUSH(&walk->ancestors, node);
}

static void write_nodes(void *argument)
{
    struct node_writer *writer = argument;
    writer->functions = list_keys(writer->model->stacks, writer->function_count);
    number_paths(writer);
    struct walk walk = {.function_ends = xcalloc(writer->function_count, sizeof(uint32_t)),
                        .file_ends = xcalloc(writer->function_count + 1, sizeof(uint32_t))};
    for (size_t id = 0, count = writer->calls.nodes.count; id < count; id++) {
        uint32_t ahead = writer->positions[MIN(id + PREFETCH_AHEAD, count - 1)];
        __builtin_prefetch(&writer->calls.nodes.items[ahead]);
        __builtin_prefetch(&writer->path_of[ahead]);
        write_node(writer, &walk, writer->positions[id]);
    }
    store_close_table(writer->model->store, TABLE_CALL_NODE);

    VEC_FREE(&walk.ancestors);
    map_free(&walk.calls);
    free(walk.function_ends);
    free(walk.file_ends);
    free(writer->path_of);
    free(writer->functions);
}

static void write_callsites(void *argument)
{
    const struct node_writer *writer = argument;
    for (size_t id = 0, count = stacks_callsite_count(writer->model->stacks); id < count; id++)
        INSERT(writer->model->store, callsite_node, .node_id = writer->of_callsite[id]);
    store_close_table(writer->model->store, TABLE_CALLSITE_NODE);
}

/* Lists the nodes by id, and turns the positions in `of_callsite` into ids. */
static void list_by_id(struct call_nodes *nodes)
{
    struct node_writer *writer = nodes->writer;
    const struct tree_node *calls = writer->calls.nodes.items;
    writer->positions = xcalloc(nodes->count, sizeof *writer->positions);
    nodes->parents = xcalloc(nodes->count, sizeof *nodes->parents);
    for (uint32_t i = 0; i < nodes->count; i++) {
        writer->positions[calls[i].number] = i;
        nodes->parents[calls[i].number] = calls[i].parent == TREE_TOP ? TREE_TOP : calls[calls[i].parent].number;
    }
    for (size_t id = 0, count = stacks_callsite_count(writer->model->stacks); id < count; id++)
        nodes->of_callsite[id] = calls[nodes->of_callsite[id]].number;
}

struct call_nodes call_nodes_start(struct model *model)
{
    stacks_list_functions(model->stacks, NULL);
    struct node_writer *writer = NEW(struct node_writer);
    *writer = (struct node_writer){.model = model, .function_count = stacks_function_count(model->stacks)};
    /* The lowest label gets the lowest number, which is NODE_NO_STACK. */
    label_tree_child(&writer->calls, TREE_TOP, FUNCTION_NO_STACK);
    struct call_nodes nodes = {.of_callsite = add_callsites(writer), .writer = writer};
    nodes.count = writer->calls.nodes.count;
    label_tree_number(&writer->calls, writer->function_count);
    list_by_id(&nodes);

    writer->of_callsite = nodes.of_callsite;
    writer->node_worker = worker_create(model->workspace->pool, 1);
    writer->callsite_worker = worker_create(model->workspace->pool, 1);
    worker_give(writer->node_worker, write_nodes, writer);
    worker_give(writer->callsite_worker, write_callsites, writer);
    return nodes;
}

void call_nodes_finish(struct call_nodes *nodes)
{
    struct node_writer *writer = nodes->writer;
    worker_destroy(writer->node_worker);
    worker_destroy(writer->callsite_worker);
    label_tree_free(&writer->calls);
    free(writer->positions);
    free(writer);
    free(nodes->parents);
    free(nodes->of_callsite);
}
