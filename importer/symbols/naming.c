/*
 * The naming pass. Frames are dealt into lookups by their symbol files, the lookups run side by side, and their answers
 * are given to the frames in order.
 *
 * An import and `tr2sql symbolize` run the same pass. In the second case files come with a status and frames with
 * names that were found before, and those are replaced only by something at least as good.
 */
#include "model/model.h"
#include "symbols/lookup_pool.h"
#include "symbols/state.h"

struct namer {
    struct symbols *symbols;
    struct mappings *mappings;
    struct stacks *stacks;
    const struct symbol_options *options;
    VEC(struct lookup) lookups;
    struct mapped_file *outcomes; /* Of this pass, by file. */
    struct source_lines lines;
};

static bool has_recorded_name(const struct frame *frame)
{
    return frame->name.size && !frame->has_found_name;
}

static void raise_status(struct namer *namer, row_id mapping, enum symbol_status status)
{
    struct mapped_file *outcome = &namer->outcomes[mappings_file_of(namer->mappings, mapping)];
    outcome->status = MAX(outcome->status, status);
}

/* Why a frame is not looked up, or SYMBOLS_NOT_NEEDED if it is to be. */
static enum symbol_status reason_to_skip(const struct namer *namer, const struct frame *frame,
                                         const struct mapping *mapping)
{
    bool has_recorded_symbols = frame->symbols && !frame->has_found_symbols;
    if (frame->is_jit) /* Over a file, a perf map's name stands only if the file has none. */
        return mapping->kind == MAPPING_FILE && !namer->options->no_symbols ? SYMBOLS_NOT_NEEDED : SYMBOLS_RECORDED;
    if (has_recorded_symbols)
        return SYMBOLS_RECORDED;
    /* A frame that has its name can still get lines, but that is worth a search only if the user has said where. */
    if (has_recorded_name(frame) && !(symbol_options_have_sources(namer->options) && mapping->build_id.size))
        return SYMBOLS_RECORDED;
    /* The database does not keep a recording's own kallsyms, so this is the only chance to use it. */
    bool has_recorded_list = lookup_is_of_kernel(mapping) && mapping->kernel && mapping->kernel->kallsyms.size;
    if (namer->options->no_symbols && !has_recorded_list)
        return SYMBOLS_NOT_SEARCHED;
    if (mapping->kind == MAPPING_PLACEHOLDER)
        return SYMBOLS_NOT_FOUND;
    return binary_may_serve(mapping) ? SYMBOLS_NOT_NEEDED : SYMBOLS_NO_BUILD_ID;
}

static void start_lookup(struct namer *namer, row_id mapping)
{
    struct binary *binary = symbols_take_binary(namer->symbols, mappings_file_of(namer->mappings, mapping));
    VEC_PUSH(&namer->lookups, (struct lookup){namer->symbols->locator, namer->mappings, mapping, .binary = binary});
}

static void deal_frames(struct namer *namer)
{
    struct map lookup_numbers = {0};
    for (row_id id = 0; id < (row_id)stacks_frame_count(namer->stacks); id++) {
        struct frame frame = stacks_get_frame(namer->stacks, id);
        const struct mapping *mapping = mappings_get(namer->mappings, frame.mapping);
        enum symbol_status reason = reason_to_skip(namer, &frame, mapping);
        raise_status(namer, frame.mapping, has_recorded_name(&frame) ? SYMBOLS_RECORDED : reason);
        if (reason != SYMBOLS_NOT_NEEDED)
            continue;

        /* The kernel and its modules are looked up by where they were loaded, which differs between mappings. */
        size_t owner =
            lookup_is_of_kernel(mapping) ? (size_t)frame.mapping : mappings_file_of(namer->mappings, frame.mapping);
        size_t number = map_number(&lookup_numbers, map_pair(mapping->kind, (uint32_t)owner));
        if (number == namer->lookups.count)
            start_lookup(namer, frame.mapping);
        VEC_PUSH(
            &namer->lookups.items[number].requests,
            (struct request){frame.rel_pc - frame.is_return_address, (uint32_t)id, .mapping = (uint32_t)frame.mapping});
    }
    map_free(&lookup_numbers);
}

static void take_lines(struct namer *namer, struct frame *frame)
{
    /* The symbol table's name is the fuller one: DWARF has no linkage name for a static function. */
    struct source_line *outermost = &VEC_LAST(&namer->lines);
    if (frame->name.size) {
        outermost->name = frame->name;
    } else if (outermost->name.size) {
        frame->name = outermost->name;
        frame->has_found_name = true;
    }
    frame->symbols = stacks_symbol_set(namer->stacks, namer->lines.items, namer->lines.count);
    frame->has_found_symbols = true;
}

/* An answer with no name removes the name that an earlier pass found. */
static void take_answer(struct namer *namer, const struct lookup *lookup, const struct request *request)
{
    struct frame frame = stacks_get_frame(namer->stacks, request->frame);
    struct str name = lookup_name(lookup, request);
    if (frame.is_jit && !name.size)
        return;
    if (frame.is_jit) {
        frame.is_jit = false;
        frame.name = STR_NULL;
    }
    if (!has_recorded_name(&frame) && (name.size || frame.has_found_name)) {
        frame.name = name;
        frame.has_found_name = name.size;
    }
    frame.symbols = 0;
    frame.has_found_symbols = false;
    lookup_lines(lookup, request, &namer->lines);
    if (namer->lines.count)
        take_lines(namer, &frame);
    stacks_set_frame(namer->stacks, request->frame, &frame);
}

static void take_answers(struct namer *namer, const struct lookup *lookup)
{
    struct mapped_file *outcome = &namer->outcomes[mappings_file_of(namer->mappings, lookup->mapping)];
    if (lookup->outcome.status > outcome->status) {
        *outcome = lookup->outcome;
        outcome->path = mappings_keep(namer->mappings, outcome->path);
        outcome->debug_path = mappings_keep(namer->mappings, outcome->debug_path);
    }
    VEC_FOR_EACH (request, &lookup->requests)
        if (request->is_answered)
            take_answer(namer, lookup, request);
}

static void record_outcomes(struct namer *namer)
{
    for (size_t i = 0; i < mappings_file_count(namer->mappings); i++) {
        struct mapped_file *file = mappings_file(namer->mappings, i), *outcome = &namer->outcomes[i];
        outcome->name = file->name;
        outcome->build_id = file->build_id;
        if (lookup_supersedes(outcome, file, namer->options))
            *file = *outcome;
    }
}

void symbols_name_frames(struct symbols *symbols)
{
    struct namer namer = {.symbols = symbols,
                          .mappings = symbols->model->mappings,
                          .stacks = symbols->model->stacks,
                          .options = locator_options(symbols->locator)};
    namer.outcomes = xcalloc(mappings_file_count(namer.mappings), sizeof *namer.outcomes);
    deal_frames(&namer);
    lookup_pool_run(symbols->model->workspace->pool, namer.lookups.items, namer.lookups.count);
    VEC_FOR_EACH (lookup, &namer.lookups) {
        take_answers(&namer, lookup);
        lookup_free(lookup);
    }
    record_outcomes(&namer);

    VEC_FREE(&namer.lookups);
    VEC_FREE(&namer.lines);
    free(namer.outcomes);
}
