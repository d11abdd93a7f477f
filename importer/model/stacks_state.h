/* How stacks lie in memory. It is shared by stacks.c, which interns them, and stack_functions.c, which names them. */
#pragma once

#include "base/interner.h"
#include "model/stacks.h"

/* A number in `texts` plus one; 0 is STR_NULL. */
typedef uint32_t text_id;

/* These two are their own keys, so they have no padding. */
struct stored_frame {
    uint64_t rel_pc;
    row_id jit_code;
    uint32_t mapping;
    text_id name, type, deobfuscated_name;
    symbol_set symbols;
    bool is_return_address, has_found_name, has_found_symbols, unused;
};

struct stored_line {
    text_id name, file;
    int64_t line, inlined;
};

struct stored_callsite {
    uint32_t parent_after; /* The parent's id plus one; 0 for none. */
    uint32_t frame;
    uint32_t depth;
    uint32_t hash; /* Of the frames from the root to here, so that a whole stack's slots are known beforehand. */
};

struct function {
    text_id name, file;
    bool is_kernel;
};

struct stacks {
    struct store *store;
    struct mappings *mappings;
    struct interner texts;
    struct interner symbol_sets; /* Arrays of stored_line; a symbol_set is a number plus one. */
    VEC(struct stored_line) scratch_lines;

    VEC(struct stored_frame) frames;
    VEC(struct map) addresses;  /* For bare frames, rel_pc to id. A mapping has two: without and with a call before. */
    struct interner frame_keys; /* For the others; numbered as `keyed_frames`. */
    VEC(uint32_t) keyed_frames;

    /* Frames by file and address, brought up to date when symbols are attached. Chains hold ids plus one. */
    struct interner places;
    VEC(uint32_t) last_at_place;
    VEC(uint32_t) previous_at_place; /* By frame. */

    VEC(struct stored_callsite) callsites;
    struct callsite_slot {
        uint32_t parent_after, frame;
        uint32_t id_after; /* 0 in a free slot. */
    } * callsite_slots;    /* For those that do not follow their parent. Linear probing; at most 3/4 are used. */
    size_t callsite_capacity, used_slots;

    /* Filled by stacks_list_functions. An outline is a symbol set followed by the function of each of its lines. */
    VEC(struct function) functions;
    struct interner outlines;
    VEC(uint32_t) frame_outlines;
};

static inline text_id stacks_text_id(struct stacks *stacks, struct str text)
{
    return text.data ? interner_add(&stacks->texts, text, NULL) + 1 : 0;
}

static inline struct str stacks_text(const struct stacks *stacks, text_id id)
{
    return id ? interner_key(&stacks->texts, id - 1) : STR_NULL;
}

/* Not for the empty set. */
static inline const struct stored_line *stacks_lines(const struct stacks *stacks, symbol_set symbols)
{
    return (const void *)interner_key(&stacks->symbol_sets, symbols - 1).data;
}
