#include "model/summaries/call_tree.h"

#include "base/checked.h"
#include "model/stacks.h"
#include "model/summaries/call_nodes.h"
#include "model/summaries/tally.h"

enum { WORD_BITS = 64 };

/* Of the workspace's memory, for the arrays of weights by callsite. */
enum { ARRAYS_SHARE = 8 };

/* How many additions wait while their places in those arrays are fetched from memory. */
enum { DELAY = 16 };

struct stack_weight {
    int64_t sum, samples;
};

/* One event's, by callsite id plus one. The first is for the samples with no stack. */
typedef VEC(struct stack_weight) stack_weights;

struct addition {
    size_t event, place;
    struct stack_weight weight;
};

struct call_tree {
    struct model *model;
    VEC(stack_weights) by_event;
    size_t room;                    /* How many more weights those arrays may hold. */
    struct tally *overflow;         /* By event and callsite: what they had no room for. */
    struct addition pending[DELAY]; /* A ring. */
    size_t added;
    int64_t max_sharers;
};

struct node_weight {
    int64_t self, total, samples;
};

/* A bit for each node or frame. */
struct marks {
    uint64_t *words;
    size_t word_count;
};

/* One event's weights. They are cleared as they are written, so an event costs only what it reaches. */
struct weights {
    struct call_nodes nodes;
    struct node_weight *of_node;
    int64_t *of_frame;
    struct marks reached_nodes, reached_frames;
};

struct call_tree *call_tree_create(struct model *model)
{
    struct call_tree *tree = NEW(struct call_tree);
    tree->model = model;
    tree->max_sharers = MAX_SHARERS;
    tree->room = model->workspace->memory / ARRAYS_SHARE / sizeof(struct stack_weight);
    tree->overflow = tally_create(model->workspace);
    return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
    VEC_FOR_EACH (stacks, &tree->by_event)
        VEC_FREE(stacks);
    VEC_FREE(&tree->by_event);
    tally_destroy(tree->overflow);
    free(tree);
}

void call_tree_replace_tables(struct call_tree *tree, int format_version)
{
    static const size_t tables[] = {TABLE_CALL_NODE, TABLE_CALLSITE_NODE, TABLE_CALL_WEIGHT, TABLE_FRAME_WEIGHT};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        store_replace(tree->model->store, tables[i]);
    if (format_version == 1)
        tree->max_sharers = 0;
}

static inline void settle(struct call_tree *tree, const struct addition *addition)
{
    if (!addition->weight.samples)
        return;
    struct stack_weight *weight = &tree->by_event.items[addition->event].items[addition->place];
    weight->sum = saturating_add(weight->sum, addition->weight.sum);
    weight->samples += addition->weight.samples;
}

void call_tree_add(struct call_tree *tree, row_id event, row_id callsite, int64_t weight, int64_t samples)
{
    VEC_EXTEND_TO(&tree->by_event, (size_t)event + 1);
    stack_weights *stacks = &tree->by_event.items[event];
    size_t place = callsite == NONE ? 0 : (size_t)callsite + 1;
    if (place >= stacks->count + tree->room) {
        tally_add(tree->overflow,
                  &(struct tally_group){.major = event, .minor = callsite, .count = samples, .sum = weight});
        return;
    }
    if (place >= stacks->count) {
        tree->room -= place + 1 - stacks->count;
        VEC_EXTEND_TO(stacks, place + 1);
    }
    __builtin_prefetch(&stacks->items[place], 1);
    struct addition *oldest = &tree->pending[tree->added++ % DELAY];
    settle(tree, oldest);
    *oldest = (struct addition){(size_t)event, place, {weight, samples}};
}

static struct marks marks_for(size_t count)
{
    size_t word_count = (count + WORD_BITS - 1) / WORD_BITS;
    return (struct marks){xcalloc(word_count, sizeof(uint64_t)), word_count};
}

static void mark(struct marks *marks, size_t id)
{
    marks->words[id / WORD_BITS] |= (uint64_t)1 << id % WORD_BITS;
}

static bool is_marked(const struct marks *marks, size_t id)
{
    return marks->words[id / WORD_BITS] >> id % WORD_BITS & 1;
}

/* Clears the lowest mark and sets `*id` to it, or returns false. None may be below the `*id` that it is given. */
static bool take_mark(struct marks *marks, size_t *id)
{
    for (size_t word = *id / WORD_BITS; word < marks->word_count; word++) {
        uint64_t *bits = &marks->words[word];
        if (*bits) {
            *id = word * WORD_BITS + (size_t)__builtin_ctzll(*bits);
            *bits &= *bits - 1;
            return true;
        }
    }
    return false;
}

static struct node_weight *reach(struct weights *weights, size_t node)
{
    mark(&weights->reached_nodes, node);
    return &weights->of_node[node];
}

/* From the last node to the first, so that each is whole before it is added to its parent. */
static void sum_totals(struct weights *weights)
{
    for (size_t word = weights->reached_nodes.word_count; word-- > 0;) {
        for (size_t bit = WORD_BITS; weights->reached_nodes.words[word] && bit-- > 0;) {
            if (!is_marked(&weights->reached_nodes, word * WORD_BITS + bit))
                continue;
            struct node_weight *node = &weights->of_node[word * WORD_BITS + bit];
            node->total = saturating_add(node->total, node->self);
            uint32_t parent_id = weights->nodes.by_id[word * WORD_BITS + bit].parent;
            if (parent_id != UINT32_MAX) {
                struct node_weight *parent = reach(weights, parent_id);
                parent->total = saturating_add(parent->total, node->total);
            }
        }
    }
}

/* Whether the next node is reached, and its row can stand for this one too. */
static bool can_share_next(const struct weights *weights, size_t id)
{
    size_t next = id + 1;
    return !weights->of_node[id].samples && next < weights->nodes.count && is_marked(&weights->reached_nodes, next) &&
           weights->of_node[next].total == weights->of_node[id].total;
}

static void write_event(const struct call_tree *tree, struct weights *weights, row_id event)
{
    sum_totals(weights);
    int64_t sharers = 0;
    for (size_t id = 0; take_mark(&weights->reached_nodes, &id);) {
        struct node_weight *node = &weights->of_node[id];
        if (sharers < tree->max_sharers && can_share_next(weights, id)) {
            sharers++;
        } else {
            INSERT(tree->model->store, call_weight, .event_id = event, .node_id = (row_id)id, .self = node->self,
                   .total = node->total, .samples = node->samples, .sharers = sharers ?: NONE);
            sharers = 0;
        }
        *node = (struct node_weight){0};
    }
    for (size_t id = 0; take_mark(&weights->reached_frames, &id);) {
        INSERT(tree->model->store, frame_weight, .event_id = event, .frame_id = (row_id)id,
               .self = weights->of_frame[id]);
        weights->of_frame[id] = 0;
    }
}

/* Adds a stack's weight to the node where it ends, and to its innermost frame. */
static void add_stack(const struct call_tree *tree, struct weights *weights, row_id callsite,
                      struct stack_weight weight)
{
    struct node_weight *node = reach(weights, callsite == NONE ? NODE_NO_STACK : weights->nodes.of_callsite[callsite]);
    node->self = saturating_add(node->self, weight.sum);
    node->samples += weight.samples;
    if (callsite == NONE)
        return;
    size_t frame = (size_t)stacks_get_callsite(tree->model->stacks, callsite).frame;
    mark(&weights->reached_frames, frame);
    weights->of_frame[frame] = saturating_add(weights->of_frame[frame], weight.sum);
}

static void add_stacks(const struct call_tree *tree, struct weights *weights, const stack_weights *stacks)
{
    for (size_t place = 0; place < stacks->count; place++) {
        if (place + DELAY < stacks->count)
            __builtin_prefetch(&weights->of_node[weights->nodes.of_callsite[place + DELAY - 1]], 1);
        if (stacks->items[place].samples)
            add_stack(tree, weights, place ? (row_id)place - 1 : NONE, stacks->items[place]);
    }
}

static void weigh(struct call_tree *tree, struct weights *weights)
{
    for (size_t i = 0; i < DELAY; i++)
        settle(tree, &tree->pending[(tree->added + i) % DELAY]);
    struct tally_group extra;
    bool has_extra = tally_next(tree->overflow, &extra);
    for (row_id event = 0; event < (row_id)tree->by_event.count; event++) {
        stack_weights *stacks = &tree->by_event.items[event];
        if (!stacks->count && !(has_extra && extra.major == event))
            continue;
        add_stacks(tree, weights, stacks);
        VEC_FREE(stacks);
        for (; has_extra && extra.major == event; has_extra = tally_next(tree->overflow, &extra))
            add_stack(tree, weights, extra.minor, (struct stack_weight){extra.sum, extra.count});
        write_event(tree, weights, event);
    }
}

struct error *call_tree_finish(struct call_tree *tree)
{
    struct weights weights = {.nodes = call_nodes_start(tree->model)};
    size_t frame_count = stacks_frame_count(tree->model->stacks);
    weights.of_node = xcalloc(weights.nodes.count, sizeof *weights.of_node);
    weights.of_frame = xcalloc(frame_count, sizeof *weights.of_frame);
    weights.reached_nodes = marks_for(weights.nodes.count);
    weights.reached_frames = marks_for(frame_count);
    weigh(tree, &weights);

    free(weights.of_node);
    free(weights.of_frame);
    free(weights.reached_nodes.words);
    free(weights.reached_frames.words);
    call_nodes_finish(&weights.nodes);
    return tally_check(tree->overflow);
}
