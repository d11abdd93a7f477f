#include "model/jit.h"

#include "base/arena.h"
#include "base/ranges.h"
#include "model/model.h"
#include "model/stacks.h"
#include "model/strings.h"

/* A jit_line, with its file interned. */
struct line {
    uint32_t offset;
    int32_t number;
    string_id file;
    uint32_t order; /* Among its code's lines as they were given: of two at one offset, the later holds. */
};

struct code {
    row_id upid;
    uint64_t start, size;
    int64_t start_ts, end_ts;
    row_id moved_from; /* Or NONE. */
    bool has_moved;
    struct str name;
    const struct line *lines; /* By offset. */
    size_t line_count;
};

/* Code whose time has not come. */
struct arrival {
    int64_t ts;
    row_id code;
};

/* One process's code. The value of a range is the code's row. */
struct space {
    struct ranges timed, untimed;
    struct inheritance {
        struct ranges timed, untimed;
    } inherited; /* The parent's at the fork; it lies beneath the process's own. */
    VEC(struct arrival) arrivals;
    size_t arrived; /* How many of those are in `timed`. */
    bool needs_sorting;
    uint64_t version;
};

struct jit {
    struct model *model;
    struct arena arena;
    VEC(struct code) codes;
    VEC(struct space) spaces;
    struct map space_of_upid;
    struct space everywhere;
};

struct jit *jit_create(struct model *model)
{
    struct jit *jit = NEW(struct jit);
    jit->model = model;
    return jit;
}

static void free_inheritance(struct inheritance *inherited)
{
    ranges_free(&inherited->timed);
    ranges_free(&inherited->untimed);
}

static void free_space(struct space *space)
{
    free_inheritance(&space->inherited);
    ranges_free(&space->timed);
    ranges_free(&space->untimed);
    VEC_FREE(&space->arrivals);
}

void jit_destroy(struct jit *jit)
{
    if (!jit)
        return;
    VEC_FOR_EACH (space, &jit->spaces)
        free_space(space);
    free_space(&jit->everywhere);
    VEC_FREE(&jit->spaces);
    VEC_FREE(&jit->codes);
    map_free(&jit->space_of_upid);
    arena_free(&jit->arena);
    free(jit);
}

static struct space *find_space(struct jit *jit, row_id upid)
{
    int64_t position = map_get(&jit->space_of_upid, (uint64_t)upid);
    return position == NONE ? NULL : &jit->spaces.items[position];
}

static struct space *make_space(struct jit *jit, row_id upid)
{
    if (upid == NONE)
        return &jit->everywhere;
    if (!find_space(jit, upid)) {
        map_set(&jit->space_of_upid, (uint64_t)upid, (int64_t)jit->spaces.count);
        VEC_EXTEND_TO(&jit->spaces, jit->spaces.count + 1);
    }
    return find_space(jit, upid);
}

static struct range range_of(const struct jit *jit, row_id id)
{
    const struct code *code = &jit->codes.items[id];
    return (struct range){.start = code->start, .end = range_end(code->start, code->size), .value = id};
}

static row_id add_code(struct jit *jit, struct code code)
{
    row_id id = (row_id)jit->codes.count;
    VEC_PUSH(&jit->codes, code);
    struct space *space = make_space(jit, code.upid);
    if (code.start_ts == NONE || code.upid == NONE) {
        ranges_add(&space->untimed, range_of(jit, id), NULL, NULL);
        space->version++;
    } else {
        space->needs_sorting |= space->arrivals.count && code.start_ts < VEC_LAST(&space->arrivals).ts;
        VEC_PUSH(&space->arrivals, (struct arrival){code.start_ts, id});
    }
    return id;
}

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->order, b->order);
}

static const struct line *copy_lines(struct jit *jit, const struct jit_line *given, size_t count)
{
    if (!count)
        return NULL;
    struct line *lines = arena_alloc(&jit->arena, count * sizeof *lines);
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        bool repeats_file =
            i && given[i].file.data && given[i - 1].file.data && str_equal(given[i].file, given[i - 1].file);
        string_id file = repeats_file ? lines[i - 1].file : strings_intern(jit->model->strings, given[i].file);
        lines[i] = (struct line){given[i].offset, given[i].number, file, (uint32_t)i};
        is_sorted &= !i || given[i - 1].offset <= given[i].offset;
    }
    if (!is_sorted)
        qsort(lines, count, sizeof *lines, compare_lines);
    return lines;
}

row_id jit_load(struct jit *jit, const struct jit_code *code)
{
    return add_code(jit, (struct code){.upid = code->upid,
                                       .start = code->start,
                                       .size = code->size,
                                       .start_ts = code->ts,
                                       .end_ts = NONE,
                                       .moved_from = NONE,
                                       .name = arena_copy(&jit->arena, code->name.data ? code->name : STR("")),
                                       .lines = copy_lines(jit, code->lines, code->line_count),
                                       .line_count = code->line_count});
}

row_id jit_move(struct jit *jit, row_id code, int64_t ts, uint64_t to, uint64_t size)
{
    struct code moved = jit->codes.items[code];
    moved.start = to;
    moved.size = size;
    moved.start_ts = ts;
    moved.end_ts = NONE;
    moved.moved_from = code;
    moved.has_moved = false;
    return add_code(jit, moved);
}

struct replacement {
    struct jit *jit;
    int64_t ts;
};

static void end_code(struct code *code, int64_t ts)
{
    if (code->end_ts == NONE)
        code->end_ts = ts;
}

static void on_replaced(void *context, const struct range *range)
{
    const struct replacement *replacement = context;
    end_code(&replacement->jit->codes.items[range->value], replacement->ts);
}

static void arrive(struct jit *jit, struct space *space, struct arrival arrival)
{
    row_id origin = jit->codes.items[arrival.code].moved_from;
    if (origin != NONE) {
        jit->codes.items[origin].has_moved = true;
        end_code(&jit->codes.items[origin], arrival.ts);
    }
    ranges_add(&space->timed, range_of(jit, arrival.code), on_replaced, &(struct replacement){jit, arrival.ts});
    space->version++;
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->code, b->code);
}

static void advance(struct jit *jit, struct space *space, int64_t ts)
{
    if (space->needs_sorting) {
        qsort(space->arrivals.items + space->arrived, space->arrivals.count - space->arrived, sizeof(struct arrival),
              compare_arrivals);
        space->needs_sorting = false;
    }
    while (space->arrived < space->arrivals.count && space->arrivals.items[space->arrived].ts <= ts)
        arrive(jit, space, space->arrivals.items[space->arrived++]);
    if (space->arrived == space->arrivals.count)
        space->arrived = space->arrivals.count = 0;
}

uint64_t jit_advance(struct jit *jit, row_id upid, int64_t ts)
{
    struct space *space = find_space(jit, upid);
    if (!space)
        return jit->everywhere.version;
    advance(jit, space, ts == NONE ? INT64_MAX : ts);
    return jit->everywhere.version + space->version;
}

bool jit_fork(struct jit *jit, row_id child, row_id parent, int64_t ts)
{
    if (!find_space(jit, parent))
        return false;
    jit_advance(jit, parent, ts);
    struct space *to = make_space(jit, child);
    const struct space *from = find_space(jit, parent);
    /* A process that forks again without having generated anything, as a daemon does, passes on what it got. */
    bool has_own = from->timed.root || from->untimed.root;
    struct inheritance inherited = {ranges_copy(has_own ? &from->timed : &from->inherited.timed),
                                    ranges_copy(has_own ? &from->untimed : &from->inherited.untimed)};
    free_inheritance(&to->inherited);
    to->inherited = inherited;
    to->version++;
    return true;
}

void jit_exec(struct jit *jit, row_id upid)
{
    struct space *space = find_space(jit, upid);
    if (!space)
        return;
    free_inheritance(&space->inherited);
    space->version++;
}

static row_id code_at(const struct jit *jit, const struct space *space, uint64_t address)
{
    const struct ranges *layers[] = {&space->timed, &space->untimed, &space->inherited.timed,
                                     &space->inherited.untimed};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        const struct range *range = ranges_find(layers[i], address);
        if (range && !jit->codes.items[range->value].has_moved)
            return range->value;
    }
    return NONE;
}

/* The last line that starts at or before the offset. What precedes the first is the prologue, and belongs to it. */
static struct line line_at(const struct code *code, uint64_t offset)
{
    if (!code->line_count)
        return (struct line){.file = STRING_NULL};
    size_t low = 0, high = code->line_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (code->lines[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return code->lines[low];
}

bool jit_find(struct jit *jit, row_id upid, uint64_t address, struct jit_place *place)
{
    const struct space *space = find_space(jit, upid);
    row_id id = space ? code_at(jit, space, address) : NONE;
    if (id == NONE)
        id = code_at(jit, &jit->everywhere, address);
    if (id == NONE)
        return false;
    const struct code *code = &jit->codes.items[id];
    struct line line = line_at(code, address - code->start);
    *place = (struct jit_place){.code = id,
                                .start = code->start,
                                .is_intact = code->end_ts == NONE,
                                .name = code->name,
                                .file = strings_get(jit->model->strings, line.file),
                                .line = line.number > 0 ? line.number : NONE};
    return true;
}

row_id jit_frame(struct jit *jit, row_id upid, uint64_t address, row_id mapping, uint64_t rel_pc)
{
    struct jit_place place;
    if (!jit_find(jit, upid, address, &place))
        return NONE;
    struct stacks *stacks = jit->model->stacks;
    struct frame frame = {
        .mapping = mapping, .rel_pc = rel_pc, .name = place.name, .is_jit = true, .jit_code = place.code};
    if (place.file.data)
        frame.symbols = stacks_symbol_set(stacks, &(struct source_line){place.name, place.file, place.line, 0}, 1);
    return stacks_frame(stacks, &frame);
}

void jit_finish(struct jit *jit)
{
    VEC_FOR_EACH (space, &jit->spaces)
        advance(jit, space, INT64_MAX);
    VEC_FOR_EACH (code, &jit->codes) {
        struct line line = line_at(code, 0);
        INSERT(jit->model->store, jit_code, .upid = code->upid, .start = (int64_t)code->start,
               .size = (int64_t)code->size, .name = code->name, .start_ts = code->start_ts, .end_ts = code->end_ts,
               .source_file = strings_get(jit->model->strings, line.file),
               .line_number = line.number > 0 ? line.number : NONE);
    }
}
