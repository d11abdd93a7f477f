#include "analysis/view/flame.h"

#include "analysis/json.h"

#include <math.h>

enum {
    BYTES_FOR_A_NODE = 64, /* With its share of the other lists, in most profiles. */
    FEWEST_NODES = 16,
};

typedef VEC(double) weights;
typedef VEC(uint32_t) node_list;

/* A function, or a call from one to another. */
struct entry {
    double self, total;
    uint32_t caller, name;
    uint32_t counted_until; /* Its nodes before this one are in `total` already. */
};

typedef VEC(struct entry) entries;

struct flame {
    const struct call_paths *paths;
    entries functions, calls; /* The functions are by name. */
    path_tree inverted;
    double inverted_least;

    /* While writing. */
    struct buffer *out;
    VEC(uint32_t) numbers; /* By name: its place in `written` plus one, or 0. */
    VEC(uint32_t) written;
};

static bool has_weight(const struct path_node *node)
{
    return node->total != 0 || node->self != 0;
}

/* For each node, the place after its last descendant. The caller frees the result. */
static uint32_t *subtree_ends(const path_tree *tree)
{
    uint32_t *ends = xcalloc(tree->count, sizeof *ends);
    for (uint32_t at = (uint32_t)tree->count; at--;) {
        ends[at] = MAX(ends[at], at + 1);
        ends[tree->items[at].parent] = MAX(ends[tree->items[at].parent], ends[at]);
    }
    return ends;
}

/* The nodes that have weight, but for the root, by name and then depth first. It is a counting sort. */
static node_list nodes_by_name(const struct call_paths *paths)
{
    const path_tree *tree = &paths->tree;
    size_t name_count = paths->names.keys.count;
    AUTO_FREE uint32_t *starts = xcalloc(name_count + 1, sizeof *starts);
    for (size_t at = 1; at < tree->count; at++)
        starts[tree->items[at].name + 1] += has_weight(&tree->items[at]);
    for (size_t name = 0; name < name_count; name++)
        starts[name + 1] += starts[name];
    node_list sorted = {0};
    VEC_EXTEND_TO(&sorted, starts[name_count]);
    for (uint32_t at = 1; at < tree->count; at++)
        if (has_weight(&tree->items[at]))
            sorted.items[starts[tree->items[at].name]++] = at;
    return sorted;
}

/* A node below one that was counted is a recursion, and adds nothing to the total. */
static void enter(struct entry *entry, const struct path_node *node, uint32_t at, uint32_t end)
{
    entry->self += node->self;
    if (at >= entry->counted_until) {
        entry->total += node->total;
        entry->counted_until = end;
    }
}

/* Takes one function at a time, so that a call to it is found by its caller alone. */
static void sum_functions(struct flame *flame)
{
    const path_tree *tree = &flame->paths->tree;
    size_t name_count = flame->paths->names.keys.count;
    flame->functions = (entries){xcalloc(name_count, sizeof(struct entry)), name_count, name_count};
    AUTO_FREE uint32_t *ends = subtree_ends(tree);
    AUTO_FREE size_t *latest_calls = xcalloc(name_count, sizeof *latest_calls); /* By caller, plus one. */
    node_list nodes = nodes_by_name(flame->paths);
    VEC_FOR_EACH (at, &nodes) {
        const struct path_node *node = &tree->items[*at];
        uint32_t caller = tree->items[node->parent].name;
        if (!latest_calls[caller] || flame->calls.items[latest_calls[caller] - 1].name != node->name) {
            VEC_PUSH(&flame->calls, (struct entry){.caller = caller, .name = node->name});
            latest_calls[caller] = flame->calls.count;
        }
        enter(&flame->functions.items[node->name], node, *at, ends[*at]);
        enter(&flame->calls.items[latest_calls[caller] - 1], node, *at, ends[*at]);
    }
    VEC_FREE(&nodes);
}

/* The samples of one stack, on their way from its innermost function to its outermost. */
struct climber {
    uint32_t path, node; /* In the call tree and in the inverted one. */
    double weight;
};

static uint32_t inverted_child(struct flame *flame, struct map *children, uint32_t parent, uint32_t name)
{
    int64_t child = map_get(children, map_pair(parent, name));
    if (child == NONE) {
        child = (int64_t)flame->inverted.count;
        map_set(children, map_pair(parent, name), child);
        VEC_PUSH(&flame->inverted, (struct path_node){parent, .name = name});
    }
    return (uint32_t)child;
}

/* Builds the inverted tree a level at a time, and goes no further from a node that weighs `least` or less. */
static void invert(struct flame *flame, double least)
{
    const path_tree *tree = &flame->paths->tree;
    VEC(struct climber) climbers = {0};
    VEC_PUSH(&flame->inverted, (struct path_node){.total = tree->items[0].total});
    for (uint32_t at = 1; at < tree->count; at++)
        if (tree->items[at].self != 0)
            VEC_PUSH(&climbers, (struct climber){at, 0, tree->items[at].self});
    while (climbers.count) {
        struct map children = {0};
        VEC_FOR_EACH (climber, &climbers) {
            climber->node = inverted_child(flame, &children, climber->node, tree->items[climber->path].name);
            climber->path = tree->items[climber->path].parent;
            flame->inverted.items[climber->node].total += climber->weight;
            flame->inverted.items[climber->node].self += climber->path ? 0 : climber->weight;
        }
        map_free(&children);
        size_t kept = 0;
        VEC_FOR_EACH (climber, &climbers) {
            double weight = fabs(flame->inverted.items[climber->node].total);
            if (climber->path && weight > least)
                climbers.items[kept++] = *climber;
            else if (climber->path)
                flame->inverted_least = fmax(flame->inverted_least, weight);
        }
        climbers.count = kept;
    }
    VEC_FREE(&climbers);
}

static int by_falling_weight(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
}

/* The largest weight that must go so that `count` at most are left. The totals are `stride` bytes apart. */
static double cut_off(const double *first_total, size_t stride, size_t total_count, size_t count)
{
    weights heaviest = {0};
    double least = 0;
    for (size_t at = 0; at < total_count; at++) {
        double weight = fabs(*(const double *)((const char *)first_total + at * stride));
        if (weight > least)
            VEC_PUSH(&heaviest, weight);
        /* Cutting as they come keeps most of the weights out of the sort. */
        if (heaviest.count > (at + 1 < total_count ? 2 * count : count)) {
            VEC_SORT(&heaviest, by_falling_weight);
            least = heaviest.items[count];
            heaviest.count = count;
        }
    }
    VEC_FREE(&heaviest);
    return least;
}

#define CUT_OFF(list, kept) \
    ((list)->count ? cut_off(&(list)->items->total, sizeof *(list)->items, (list)->count, kept) : 0)

static uint32_t number_of(struct flame *flame, uint32_t name)
{
    if (!flame->numbers.items[name]) {
        VEC_PUSH(&flame->written, name);
        flame->numbers.items[name] = (uint32_t)flame->written.count;
    }
    return flame->numbers.items[name] - 1;
}

static const char *comma(const struct buffer *out)
{
    return str_ends_with(buffer_str(out), STR("[")) ? "" : ",";
}

static void write_tree(struct flame *flame, const char *key, const path_tree *tree, double least)
{
    AUTO_FREE uint32_t *places = xcalloc(tree->count, sizeof *places); /* Plus one, or 0 if left out. */
    uint32_t count = 0;
    buffer_printf(flame->out, "\"%s\":[", key);
    for (size_t at = 0; at < tree->count; at++) {
        const struct path_node *node = &tree->items[at];
        if (at && (!places[node->parent] || fabs(node->total) <= least))
            continue;
        places[at] = ++count;
        buffer_printf(flame->out, "%s%u,%u,%.0f,%.0f", comma(flame->out), places[node->parent] - 1,
                      number_of(flame, node->name), node->total, node->self);
    }
    buffer_append(flame->out, STR("],\n"));
}

static void write_calls(struct flame *flame, double least)
{
    buffer_append(flame->out, STR("\"calls\":["));
    VEC_FOR_EACH (call, &flame->calls) {
        if (call->caller && call->caller != call->name && fabs(call->total) > least) {
            uint32_t caller = number_of(flame, call->caller), callee = number_of(flame, call->name);
            buffer_printf(flame->out, "%s%u,%u,%.0f", comma(flame->out), caller, callee, call->total);
        }
    }
    buffer_append(flame->out, STR("],\n"));
}

/* Those that the other lists name, and all that weigh more than `least`. Returns the largest weight left out. */
static double write_functions(struct flame *flame, double least)
{
    double left_out = 0;
    for (uint32_t name = 0; name < flame->functions.count; name++) {
        double weight = fabs(flame->functions.items[name].total);
        if (weight > least)
            number_of(flame, name);
        else if (!flame->numbers.items[name])
            left_out = fmax(left_out, weight);
    }
    buffer_append(flame->out, STR("\"functions\":["));
    VEC_FOR_EACH (name, &flame->written)
        buffer_printf(flame->out, "%s%.0f,%.0f", comma(flame->out), flame->functions.items[*name].self,
                      flame->functions.items[*name].total);
    buffer_append(flame->out, STR("],\n\"names\":["));
    VEC_FOR_EACH (name, &flame->written) {
        buffer_printf(flame->out, "%s", comma(flame->out));
        json_append_string(flame->out, *name ? interner_key(&flame->paths->names, *name) : STR("total"));
    }
    buffer_append(flame->out, STR("],\n"));
    return left_out;
}

static void write_flame(struct flame *flame, size_t node_count)
{
    flame->numbers.count = flame->written.count = 0;
    VEC_EXTEND_TO(&flame->numbers, flame->functions.count);
    double down = CUT_OFF(&flame->paths->tree, node_count), calls = CUT_OFF(&flame->calls, node_count / 2);
    double up = CUT_OFF(&flame->inverted, node_count / 2);
    buffer_append_char(flame->out, '{');
    write_tree(flame, "down", &flame->paths->tree, down);
    write_tree(flame, "up", &flame->inverted, up);
    write_calls(flame, calls);
    double functions = write_functions(flame, CUT_OFF(&flame->functions, node_count / 2));
    buffer_printf(flame->out, "\"least\":{\"down\":%.0f,\"up\":%.0f,\"calls\":%.0f,\"functions\":%.0f}}", down,
                  fmax(up, flame->inverted_least), calls, functions);
}

void flame_append(struct buffer *out, const struct call_paths *paths, size_t budget)
{
    struct flame flame = {.paths = paths, .out = out};
    size_t start = out->size, node_count = MAX(budget / BYTES_FOR_A_NODE, FEWEST_NODES);
    sum_functions(&flame);
    invert(&flame, fabs(paths->tree.items[0].total) / (double)node_count);
    for (;;) {
        write_flame(&flame, node_count);
        size_t size = out->size - start;
        if (size <= budget || node_count <= FEWEST_NODES)
            break;
        node_count = MIN(node_count * budget / size, node_count * 3 / 4);
        out->size = start;
    }
    VEC_FREE(&flame.functions);
    VEC_FREE(&flame.calls);
    VEC_FREE(&flame.inverted);
    VEC_FREE(&flame.numbers);
    VEC_FREE(&flame.written);
}
