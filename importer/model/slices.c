/*
 * A slice gets its row when it begins, so that ids rise with time, and the row is updated as more is learnt. One that
 * is finished stays on its track's stack until a later event shows that its end has passed, as what begins before then
 * is its child.
 */
#include "model/slices.h"

#include "base/checked.h"
#include "model/flows.h"
#include "model/stats.h"
#include "model/summaries.h"

#define OPEN ((int64_t)-1)

const struct stat_kind stat_slice_too_deep = {"slice_max_depth_exceeded", STAT_ERROR,
                                              "slices dropped for being nested 512 deep", false};
static const struct stat_kind stat_misplaced_end = {"misplaced_end_event", STAT_DATA_LOSS,
                                                    "slices that were still open when their parent ended", false};
static const struct stat_kind stat_overlap = {"slice_drop_overlapping_complete_event", STAT_ERROR,
                                              "slices dropped for beginning inside another and outlasting it", false};

static const struct thread_clocks no_clocks = {NONE, NONE};

struct slice {
    int64_t serial, ts, dur, children_dur;
    row_id row; /* NONE outside the window. */
    string_id category, name;
    struct thread_clocks clocks, used;
    struct arg_list args; /* Its memory stays with the place on the stack, for the next slice. */
    struct digest digest; /* Of the args, if there are any. */
};

struct stack {
    struct slice *places; /* The first `depth` are in use. */
    uint16_t capacity, depth, finished_count;
};

struct slices {
    struct model *model;
    VEC(struct stack) stacks; /* By track. */
    VEC(struct stack)
    spares; /* A stack that empties leaves its places here, since its track may never be used again. */
    int64_t next_serial;

    /* Slices that begin in the window have consecutive rows. Those that reach into it come before them. */
    int64_t first_serial_in_window;
    struct map earlier_rows; /* From a serial number. */
};

static struct slice_ref ref_of(const struct slice *slice)
{
    return (struct slice_ref){slice->serial, slice->ts};
}

static struct stack *stack_of(struct slices *slices, track_id track)
{
    VEC_EXTEND_TO(&slices->stacks, (size_t)track + 1);
    return &slices->stacks.items[track];
}

static struct slice *add_place(struct slices *slices, struct stack *stack)
{
    if (!stack->places && slices->spares.count)
        *stack = slices->spares.items[--slices->spares.count];
    if (UNLIKELY(stack->depth == stack->capacity)) {
        stack->capacity = (uint16_t)MAX(stack->capacity * 2, 1);
        stack->places = xreallocarray(stack->places, stack->capacity, sizeof *stack->places);
        memset(stack->places + stack->depth, 0, (size_t)(stack->capacity - stack->depth) * sizeof *stack->places);
    }
    return &stack->places[stack->depth++];
}

static void free_stack(struct stack *stack)
{
    for (size_t i = 0; i < stack->capacity; i++)
        VEC_FREE(&stack->places[i].args);
    free(stack->places);
}

static inline void add_args(struct slices *slices, struct slice *slice, struct arg_list *args)
{
    if (!args || !args->count)
        return;
    args_move(&slice->args, args);
    slice->digest = args_digest(slices->model->args, &slice->args);
}

static void write_row(struct slices *slices, track_id track, struct slice *slice)
{
    struct model *model = slices->model;
    int64_t depth = slice - slices->stacks.items[track].places;
    slice->row = INSERT(model->store, slice, .ts = slice->ts, .dur = slice->dur, .track_id = track,
                        .name_id = slice->name, .category_id = slice->category, .depth = depth,
                        .parent_id = depth ? slice[-1].row : NONE, .thread_ts = slice->clocks.time,
                        .thread_dur = slice->used.time, .thread_instruction_count = slice->clocks.instructions,
                        .thread_instruction_delta = slice->used.instructions);
    if (slice->dur != OPEN)
        args_store_later(model->args, &slice->args, slice->digest, slice->row);
    timeline_cover(&model->timeline, slice->ts);
    timeline_cover(&model->timeline, slice->ts + MAX(slice->dur, 0));
    summaries_slice_begun(model->summaries, slice->ts, slice->name, tracks_utid(model->tracks, track));
}

static void write_args(struct slices *slices, struct slice *slice)
{
    if (slice->args.count && slice->row != NONE)
        UPDATE(slices->model->store, slice, slice->row, arg_set_id,
               args_store_digested(slices->model->args, &slice->args, slice->digest));
}

static void mark_finished(struct stack *stack, struct slice *slice, int64_t dur)
{
    slice->dur = dur;
    stack->finished_count++;
    if (slice > stack->places)
        slice[-1].children_dur = saturating_add(slice[-1].children_dur, dur);
}

static void close_at(struct slices *slices, struct stack *stack, struct slice *slice, int64_t end)
{
    mark_finished(stack, slice, end > slice->ts ? saturating_add(end, -slice->ts) : 0);
    if (slice->row == NONE)
        return;
    UPDATE(slices->model->store, slice, slice->row, dur, slice->dur);
    timeline_cover(&slices->model->timeline, end);
    write_args(slices, slice);
}

static void pop(struct slices *slices, struct stack *stack)
{
    struct model *model = slices->model;
    struct slice *slice = &stack->places[--stack->depth];
    if (slice->dur != OPEN)
        stack->finished_count--;
    if (slice->row == NONE)
        return;
    int64_t strip = strip_id(STRIP_SLICES, stack - slices->stacks.items, stack->depth);
    if (slice->dur == OPEN) {
        summaries_draw(model->summaries,
                       &(struct strip_item){strip, slice->row, slice->ts, OPEN, .label = slice->name});
        write_args(slices, slice);
        return;
    }
    if (slice->children_dur)
        UPDATE(model->store, slice, slice->row, children_dur, slice->children_dur);
    *summaries_slice_finished(model->summaries) = (struct finished_slice){
        .id = slice->row,
        .ts = slice->ts,
        .dur = slice->dur,
        .self_dur = slice->dur - slice->children_dur,
        .strip = strip,
        .name = slice->name,
        .utid = tracks_utid(model->tracks, stack - slices->stacks.items),
        /* A state that overlaps the slice has its row by now, unless both are being written as the window opens. */
        .may_overlap_states = store_row_count(model->store, TABLE_THREAD_STATE) || slice->ts < model->timeline.from,
    };
}

/* Pops a finished slice and all above it, ending those that are open when it ends. */
static void pop_with_children(struct slices *slices, struct stack *stack, const struct slice *parent)
{
    stats_count(slices->model->stats, &stat_misplaced_end);
    for (struct slice *top = &stack->places[stack->depth - 1];; top--) {
        if (top->dur == OPEN)
            close_at(slices, stack, top, parent->ts + parent->dur);
        pop(slices, stack);
        if (top == parent)
            return;
    }
}

/* Pops what is over at `ts`. Returns false if a slice of this duration would straddle the end of one that is not. */
static bool make_way(struct slices *slices, struct stack *stack, int64_t ts, int64_t dur)
{
    bool has_open_above = false;
    for (uint32_t depth = stack->depth, unseen = stack->finished_count; unseen;) {
        const struct slice *slice = &stack->places[--depth];
        if (slice->dur == OPEN) {
            has_open_above = true;
            continue;
        }
        unseen--;
        int64_t end = slice->ts + slice->dur;
        if (has_open_above) {
            if (ts > end) {
                pop_with_children(slices, stack, slice);
                has_open_above = false;
            }
        } else if (end < ts || (end == ts && (slice->dur || dur))) {
            /* Instants at one time nest, so those stay. A child that outlasts the slice goes with it. */
            while (stack->depth > depth)
                pop(slices, stack);
        } else if (dur != OPEN && ts < end && ts + dur > end) {
            stats_count(slices->model->stats, &stat_overlap);
            return false;
        }
    }
    return true;
}

static struct slice_ref drop(struct arg_list *args)
{
    if (args)
        args->count = 0;
    return NO_SLICE;
}

static struct slice_ref push(struct slices *slices, const struct slice_event *event, int64_t dur)
{
    struct timeline *timeline = &slices->model->timeline;
    bool is_wanted = timeline_wants(timeline, event->ts);
    struct stack *stack = stack_of(slices, event->track);
    if (!make_way(slices, stack, event->ts, dur))
        return drop(event->args);
    if (UNLIKELY(stack->depth == SLICE_DEPTH_LIMIT)) {
        stats_count(slices->model->stats, &stat_slice_too_deep);
        return drop(event->args);
    }

    struct slice *slice = add_place(slices, stack);
    slice->serial = slices->next_serial++;
    slice->ts = event->ts;
    slice->dur = OPEN;
    slice->children_dur = 0;
    slice->row = NONE;
    slice->category = event->category;
    slice->name = event->name;
    slice->clocks = *(event->clocks ? event->clocks : &no_clocks);
    slice->used = *(event->used ? event->used : &no_clocks);
    slice->args.count = 0;
    add_args(slices, slice, event->args);
    if (dur != OPEN)
        mark_finished(stack, slice, dur);

    if (LIKELY(is_wanted))
        write_row(slices, event->track, slice);
    else
        timeline->latest_unwanted = MAX(timeline->latest_unwanted, slice->ts + MAX(dur, 0));
    flows_on_slice(slices->model->flows, event->track, ref_of(slice));
    return ref_of(slice);
}

struct slice_ref slices_begin(struct slices *slices, const struct slice_event *event)
{
    return push(slices, event, OPEN);
}

struct slice_ref slices_complete(struct slices *slices, const struct slice_event *event, int64_t dur)
{
    return push(slices, event, MIN(MAX(dur, 0), INT64_MAX - MAX(event->ts, 0)));
}

static struct slice *find_open(const struct slices *slices, track_id track, string_id category, string_id name)
{
    if ((size_t)track >= slices->stacks.count)
        return NULL;
    const struct stack *stack = &slices->stacks.items[track];
    for (uint32_t depth = stack->depth; depth--;) {
        struct slice *slice = &stack->places[depth];
        if (slice->dur == OPEN && (!category || category == slice->category) &&
            (!name || !slice->name || name == slice->name))
            return slice;
    }
    return NULL;
}

/* A clock that has not moved is taken not to have been read. */
static int64_t clock_change(int64_t begin, int64_t end)
{
    return begin == NONE || end == NONE || end == begin ? NONE : wrapping_sub(end, begin);
}

static void end_clocks(struct slices *slices, struct slice *slice, const struct thread_clocks *clocks)
{
    slice->used.time = clock_change(slice->clocks.time, clocks->time);
    slice->used.instructions = clock_change(slice->clocks.instructions, clocks->instructions);
    if (slice->row != NONE && slice->used.time != NONE)
        UPDATE(slices->model->store, slice, slice->row, thread_dur, slice->used.time);
    if (slice->row != NONE && slice->used.instructions != NONE)
        UPDATE(slices->model->store, slice, slice->row, thread_instruction_delta, slice->used.instructions);
}

struct slice_ref slices_end(struct slices *slices, const struct slice_event *event)
{
    timeline_wants(&slices->model->timeline, event->ts);
    struct stack *stack = stack_of(slices, event->track);
    make_way(slices, stack, event->ts, OPEN);
    struct slice *slice = find_open(slices, event->track, event->category, event->name);
    if (!slice)
        return drop(event->args);

    add_args(slices, slice, event->args);
    if (event->clocks)
        end_clocks(slices, slice, event->clocks);
    close_at(slices, stack, slice, event->ts);
    if (slice == &stack->places[stack->depth - 1])
        pop(slices, stack);
    if (!stack->depth) {
        VEC_PUSH(&slices->spares, *stack);
        *stack = (struct stack){0};
    }
    return ref_of(slice);
}

bool slices_would_nest(const struct slices *slices, track_id track, int64_t ts, int64_t end)
{
    const struct stack *stack = (size_t)track < slices->stacks.count ? &slices->stacks.items[track] : NULL;
    for (uint32_t depth = stack && stack->finished_count ? stack->depth : 0; depth--;) {
        const struct slice *slice = &stack->places[depth];
        if (slice->dur != OPEN && ts < slice->ts + slice->dur)
            return end <= slice->ts + slice->dur;
    }
    return true;
}

struct slice_ref slices_top(const struct slices *slices, track_id track)
{
    const struct stack *stack = (size_t)track < slices->stacks.count ? &slices->stacks.items[track] : NULL;
    return stack && stack->depth ? ref_of(&stack->places[stack->depth - 1]) : NO_SLICE;
}

struct slice_ref slices_find_open(const struct slices *slices, track_id track, string_id category, string_id name)
{
    const struct slice *slice = find_open(slices, track, category, name);
    return slice ? ref_of(slice) : NO_SLICE;
}

bool slices_add_args(struct slices *slices, track_id track, struct slice_ref ref, struct arg_list *args)
{
    struct stack *stack = stack_of(slices, track);
    for (uint32_t depth = stack->depth; depth--;) {
        struct slice *slice = &stack->places[depth];
        if (slice->serial == ref.serial) {
            add_args(slices, slice, args);
            if (slice->dur != OPEN)
                write_args(slices, slice);
            return true;
        }
    }
    drop(args);
    return false;
}

row_id slices_row(const struct slices *slices, struct slice_ref slice)
{
    if (slice.serial < slices->first_serial_in_window)
        return map_get(&slices->earlier_rows, (uint64_t)slice.serial);
    row_id row = slice.serial - slices->first_serial_in_window + (row_id)slices->earlier_rows.count;
    return row < store_row_count(slices->model->store, TABLE_SLICE) ? row : NONE;
}

struct overlapping {
    struct slice *slice;
    track_id track;
};

static int by_serial(const void *a, const void *b)
{
    return COMPARE(((const struct overlapping *)a)->slice->serial, ((const struct overlapping *)b)->slice->serial);
}

static void open_window(void *state, int64_t from)
{
    struct slices *slices = state;
    VEC(struct overlapping) found = {0};
    VEC_FOR_EACH (stack, &slices->stacks) {
        for (uint32_t depth = 0; depth < stack->depth; depth++) {
            struct slice *slice = &stack->places[depth];
            if (slice->dur == OPEN || slice->ts + slice->dur > from)
                VEC_PUSH(&found, (struct overlapping){slice, stack - slices->stacks.items});
        }
    }
    VEC_SORT(&found, by_serial);
    VEC_FOR_EACH (entry, &found) {
        write_row(slices, entry->track, entry->slice);
        map_set(&slices->earlier_rows, (uint64_t)entry->slice->serial, entry->slice->row);
    }
    VEC_FREE(&found);
    slices->first_serial_in_window = slices->next_serial;
}

struct slices *slices_create(struct model *model)
{
    struct slices *slices = NEW(struct slices);
    slices->model = model;
    store_expect_updates(model->store, TABLE_SLICE);
    timeline_add_hook(&model->timeline, (struct timeline_hook){open_window, slices});
    return slices;
}

void slices_finish(struct slices *slices)
{
    VEC_FOR_EACH (stack, &slices->stacks)
        while (stack->depth)
            pop(slices, stack);
    args_settle(slices->model->args);
}

void slices_destroy(struct slices *slices)
{
    VEC_FOR_EACH (stack, &slices->stacks)
        free_stack(stack);
    VEC_FOR_EACH (stack, &slices->spares)
        free_stack(stack);
    VEC_FREE(&slices->spares);
    VEC_FREE(&slices->stacks);
    map_free(&slices->earlier_rows);
    free(slices);
}
