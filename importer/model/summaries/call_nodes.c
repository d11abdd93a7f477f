#include "model/summaries/call_nodes.h"

#include "base/interner.h"
#include "model/stacks.h"
#include "model/summaries/label_tree.h"

/* What the tree needs of a function. Equal texts have equal numbers, and names are numbered in their byte order. */
struct function_keys {
    uint32_t name, file;
};

struct builder {
    struct model *model;
    size_t function_count;
    struct function_keys *functions;
    struct label_tree calls; /* Labelled with functions. */
    struct label_tree paths; /* Labelled with names, so it merges what differs only in its files. */
    uint32_t *path_of;       /* For each node of `calls`, its node in `paths`. */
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

/* Returns each callsite's node in `calls`. */
static uint32_t *add_callsites(struct builder *builder)
{
    const struct stacks *stacks = builder->model->stacks;
    size_t count = stacks_callsite_count(stacks);
    uint32_t *nodes = xcalloc(count, sizeof *nodes);
    for (size_t id = 0; id < count; id++) {
        struct callsite callsite = stacks_get_callsite(stacks, (row_id)id);
        struct function_list functions = stacks_functions(stacks, callsite.frame);
        uint32_t node = callsite.parent == NONE ? TREE_TOP : nodes[callsite.parent];
        for (size_t i = functions.count; i-- > 0;)
            node = label_tree_child(&builder->calls, node, functions.ids[i]);
        nodes[id] = node;
    }
    return nodes;
}

static void add_paths(struct builder *builder)
{
    builder->path_of = xcalloc(builder->calls.nodes.count, sizeof *builder->path_of);
    for (size_t i = 0; i < builder->calls.nodes.count; i++) {
        const struct tree_node *call = &builder->calls.nodes.items[i];
        uint32_t parent = call->parent == TREE_TOP ? TREE_TOP : builder->path_of[call->parent];
        builder->path_of[i] = label_tree_child(&builder->paths, parent, builder->functions[call->label].name);
    }
}

/*
 * Whether none of a node's ancestors has its key, for nodes that come in the order of their numbers. `ends` holds, for
 * each key, the number that follows the last such node's descendants.
 */
static bool is_first(struct map *ends, uint64_t key, const struct tree_node *node)
{
    if (node->number < map_get(ends, key))
        return false;
    map_set(ends, key, node->number + node->size);
    return true;
}

/* What a node hands down to its children. */
struct inheritance {
    uint32_t depth, user_function;
};

static void write_nodes(const struct builder *builder, row_id *parents)
{
    const struct tree_node *nodes = builder->calls.nodes.items;
    size_t count = builder->calls.nodes.count;
    AUTO_FREE uint32_t *by_number = xcalloc(count, sizeof *by_number);
    for (uint32_t i = 0; i < count; i++)
        by_number[nodes[i].number] = i;

    AUTO_FREE struct inheritance *handed = xcalloc(count, sizeof *handed);
    struct map function_ends = {0}, file_ends = {0}, call_ends = {0};
    for (size_t id = 0; id < count; id++) {
        const struct tree_node *node = &nodes[by_number[id]];
        const struct tree_node *parent = node->parent == TREE_TOP ? NULL : &nodes[node->parent];
        struct function_keys keys = builder->functions[node->label];
        struct inheritance got = parent ? handed[parent->number] : (struct inheritance){0, FUNCTION_NO_STACK};
        if (!stacks_function_is_kernel(builder->model->stacks, node->label))
            got.user_function = node->label;
        handed[id] = (struct inheritance){got.depth + 1, got.user_function};
        parents[id] = parent ? (row_id)parent->number : NONE;

        bool is_first_call =
            parent && is_first(&call_ends, map_pair(builder->functions[parent->label].name, keys.name), node);
        INSERT(builder->model->store, call_node, .parent_id = parents[id], .descendants = node->size - 1,
               .depth = got.depth, .function_id = node->label, .user_function_id = got.user_function,
               .path = builder->paths.nodes.items[builder->path_of[by_number[id]]].number,
               .is_first_of_function = is_first(&function_ends, node->label, node),
               .is_first_of_file = is_first(&file_ends, keys.file, node), .is_first_of_call = is_first_call);
    }
    map_free(&function_ends);
    map_free(&file_ends);
    map_free(&call_ends);
}

struct call_nodes call_nodes_write(struct model *model)
{
    stacks_list_functions(model->stacks, NULL);
    struct builder builder = {.model = model, .function_count = stacks_function_count(model->stacks)};
    builder.functions = list_keys(model->stacks, builder.function_count);
    /* The lowest label gets the lowest number, which is NODE_NO_STACK. */
    label_tree_child(&builder.calls, TREE_TOP, FUNCTION_NO_STACK);
    struct call_nodes result = {.of_callsite = add_callsites(&builder)};
    label_tree_number(&builder.calls, builder.function_count);
    add_paths(&builder);
    label_tree_number(&builder.paths, builder.function_count);

    result.count = builder.calls.nodes.count;
    result.parents = xcalloc(result.count, sizeof *result.parents);
    write_nodes(&builder, result.parents);
    for (size_t id = 0, count = stacks_callsite_count(model->stacks); id < count; id++) {
        result.of_callsite[id] = builder.calls.nodes.items[result.of_callsite[id]].number;
        INSERT(model->store, callsite_node, .node_id = result.of_callsite[id]);
    }

    label_tree_free(&builder.calls);
    label_tree_free(&builder.paths);
    free(builder.path_of);
    free(builder.functions);
    return result;
}

void call_nodes_free(struct call_nodes *nodes)
{
    free(nodes->parents);
    free(nodes->of_callsite);
}
