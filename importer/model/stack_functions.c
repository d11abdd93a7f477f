/*
 * The end of the stacks: which functions each frame stands for, and the rows of frames, symbols and functions.
 * Everything is numbered in the order of the frames, so the rows do not depend on when or how names were found.
 */
#include "model/model.h"
#include "model/stacks_state.h"

#define UNKNOWN_FUNCTION STR("[unknown]")

struct lister {
    struct stacks *stacks;
    demangler *demangle;
    struct map by_raw_name, by_readable_name; /* (name, file) to function. */
    struct buffer readable;
    VEC(uint32_t) outline;
};

/* `function` has the name as it was recorded or found. */
static uint32_t intern_function(struct lister *lister, struct function function)
{
    struct stacks *stacks = lister->stacks;
    uint64_t raw_key = map_pair(function.name, function.file);
    int64_t id = map_get(&lister->by_raw_name, raw_key);
    if (id != NONE)
        return (uint32_t)id;

    struct str name = stacks_text(stacks, function.name);
    lister->readable.size = 0;
    if (!name.size)
        function.name = stacks_text_id(stacks, UNKNOWN_FUNCTION);
    else if (lister->demangle && lister->demangle(&lister->readable, name.data))
        function.name = stacks_text_id(stacks, buffer_str(&lister->readable));

    uint64_t readable_key = map_pair(function.name, function.file);
    id = map_get(&lister->by_readable_name, readable_key);
    if (id == NONE) {
        id = (int64_t)stacks->functions.count;
        VEC_PUSH(&stacks->functions, function);
        map_set(&lister->by_readable_name, readable_key, id);
    }
    map_set(&lister->by_raw_name, raw_key, id);
    return (uint32_t)id;
}

/* The name of the function that was really called, as opposed to those inlined into it. */
static text_id outermost_name(const struct stacks *stacks, const struct stored_frame *frame)
{
    if (stacks_text(stacks, frame->deobfuscated_name).size)
        return frame->deobfuscated_name;
    size_t count = stacks_line_count(stacks, frame->symbols);
    text_id name = count ? stacks_lines(stacks, frame->symbols)[count - 1].name : 0;
    return stacks_text(stacks, name).size ? name : frame->name;
}

static uint32_t outline_frame(struct lister *lister, const struct stored_frame *frame)
{
    struct stacks *stacks = lister->stacks;
    const struct mapping *mapping = mappings_get(stacks->mappings, frame->mapping);
    struct function function = {
        .file = stacks_text_id(stacks, mapping->name),
        .is_kernel = mapping->kind == MAPPING_KERNEL || mapping->kind == MAPPING_MODULE ||
                     str_equal(stacks_text(stacks, frame->type), STR("kernel")),
    };
    lister->outline.count = 0;
    VEC_PUSH(&lister->outline, frame->symbols);
    for (size_t i = 0; i + 1 < stacks_line_count(stacks, frame->symbols); i++) {
        function.name = stacks_lines(stacks, frame->symbols)[i].name;
        VEC_PUSH(&lister->outline, intern_function(lister, function));
    }
    function.name = outermost_name(stacks, frame);
    VEC_PUSH(&lister->outline, intern_function(lister, function));

    struct mapped_file *file = mappings_file(stacks->mappings, mappings_file_of(stacks->mappings, frame->mapping));
    file->frame_count++;
    file->unnamed_count += !stacks_text(stacks, function.name).size;
    return interner_add(&stacks->outlines, str_of(lister->outline.items, lister->outline.count * sizeof(uint32_t)),
                        NULL);
}

void stacks_list_functions(struct stacks *stacks, demangler *demangle)
{
    if (stacks->functions.count)
        return;
    struct lister lister = {.stacks = stacks, .demangle = demangle};
    intern_function(&lister, (struct function){0});
    VEC_FOR_EACH (frame, &stacks->frames)
        VEC_PUSH(&stacks->frame_outlines, outline_frame(&lister, frame));
    map_free(&lister.by_raw_name);
    map_free(&lister.by_readable_name);
    buffer_free(&lister.readable);
    VEC_FREE(&lister.outline);
}

struct function_list stacks_functions(const struct stacks *stacks, row_id frame)
{
    struct str outline = interner_key(&stacks->outlines, stacks->frame_outlines.items[frame]);
    const uint32_t *words = (const void *)outline.data;
    return (struct function_list){words + 1, outline.size / sizeof *words - 1};
}

size_t stacks_function_count(const struct stacks *stacks)
{
    return stacks->functions.count;
}

struct str stacks_function_name(const struct stacks *stacks, size_t function)
{
    return stacks_text(stacks, stacks->functions.items[function].name);
}

struct str stacks_function_file(const struct stacks *stacks, size_t function)
{
    return stacks_text(stacks, stacks->functions.items[function].file);
}

bool stacks_function_is_kernel(const struct stacks *stacks, size_t function)
{
    return stacks->functions.items[function].is_kernel;
}

/* What has been written so far, by text id and by outline. */
struct written {
    struct map texts, sets;
};

static row_id write_text(struct stacks *stacks, struct written *written, text_id text)
{
    row_id row = map_get(&written->texts, text);
    if (row == NONE && text) {
        row = INSERT(stacks->store, symbol_text, .text = stacks_text(stacks, text));
        map_set(&written->texts, text, row);
    }
    return row;
}

static row_id write_symbols(struct stacks *stacks, struct written *written, row_id frame)
{
    symbol_set symbols = stacks->frames.items[frame].symbols;
    uint32_t outline = stacks->frame_outlines.items[frame];
    row_id set = map_get(&written->sets, outline);
    if (set != NONE || !symbols)
        return set;

    set = store_row_count(stacks->store, TABLE_STACK_PROFILE_SYMBOL);
    map_set(&written->sets, outline, set);
    struct function_list functions = stacks_functions(stacks, frame);
    for (size_t i = 0; i < functions.count; i++) {
        const struct stored_line *line = &stacks_lines(stacks, symbols)[i];
        row_id name = write_text(stacks, written, line->name);
        row_id file = write_text(stacks, written, line->file);
        INSERT(stacks->store, stack_profile_symbol, .symbol_set_id = set, .name_id = name, .source_file_id = file,
               .line_number = line->line, .inlined = line->inlined, .function_id = functions.ids[i]);
    }
    return set;
}

void stacks_finish(struct stacks *stacks)
{
    free(stacks->callsite_slots);
    stacks->callsite_slots = NULL;
    stacks_list_functions(stacks, NULL);
    VEC_FOR_EACH (function, &stacks->functions)
        INSERT(stacks->store, function, .name = stacks_text(stacks, function->name),
               .file = stacks_text(stacks, function->file), .is_kernel = function->is_kernel);

    struct written written = {0};
    for (row_id id = 0; id < (row_id)stacks->frames.count; id++) {
        struct frame frame = stacks_get_frame(stacks, id);
        row_id set = write_symbols(stacks, &written, id);
        INSERT(stacks->store, stack_profile_frame, .name = frame.name, .mapping = frame.mapping,
               .rel_pc = (int64_t)frame.rel_pc, .symbol_set_id = set, .deobfuscated_name = frame.deobfuscated_name,
               .type = frame.type, .function_id = stacks_functions(stacks, id).ids[0], .jit_code_id = frame.jit_code,
               .is_return_address = frame.is_return_address, .has_found_name = frame.has_found_name,
               .has_found_symbols = frame.has_found_symbols);
    }
    map_free(&written.texts);
    map_free(&written.sets);
}
