#include "model/stacks.h"

#include "model/model.h"
#include "model/stacks_state.h"

enum { FIRST_CALLSITE_CAPACITY = 256, PREFETCH_AHEAD = 16 };

struct stacks *stacks_create(struct model *model)
{
    struct stacks *stacks = NEW(struct stacks);
    stacks->store = model->store;
    stacks->mappings = model->mappings;
    stacks->callsite_capacity = FIRST_CALLSITE_CAPACITY;
    stacks->callsite_slots = xcalloc(FIRST_CALLSITE_CAPACITY, sizeof *stacks->callsite_slots);
    return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
    interner_free(&stacks->texts);
    interner_free(&stacks->symbol_sets);
    VEC_FREE(&stacks->scratch_lines);
    VEC_FREE(&stacks->frames);
    VEC_FOR_EACH (addresses, &stacks->addresses)
        map_free(addresses);
    VEC_FREE(&stacks->addresses);
    interner_free(&stacks->frame_keys);
    VEC_FREE(&stacks->keyed_frames);
    interner_free(&stacks->places);
    VEC_FREE(&stacks->last_at_place);
    VEC_FREE(&stacks->previous_at_place);
    VEC_FREE(&stacks->callsites);
    free(stacks->callsite_slots);
    VEC_FREE(&stacks->functions);
    interner_free(&stacks->outlines);
    VEC_FREE(&stacks->frame_outlines);
    free(stacks);
}

static struct stored_frame pack_frame(struct stacks *stacks, const struct frame *frame)
{
    struct stored_frame stored = {
        .rel_pc = frame->rel_pc,
        .jit_code = frame->is_jit ? frame->jit_code : NONE,
        .mapping = (uint32_t)frame->mapping,
        .symbols = frame->symbols,
        .is_return_address = frame->is_return_address,
        .has_found_name = frame->has_found_name,
        .has_found_symbols = frame->has_found_symbols,
    };
    stored.name = stacks_text_id(stacks, frame->name);
    stored.type = stacks_text_id(stacks, frame->type);
    stored.deobfuscated_name = stacks_text_id(stacks, frame->deobfuscated_name);
    return stored;
}

row_id stacks_address(struct stacks *stacks, row_id mapping, uint64_t rel_pc, bool is_return_address)
{
    size_t position = (size_t)mapping * 2 + is_return_address;
    VEC_EXTEND_TO(&stacks->addresses, position + 1);
    struct map *addresses = &stacks->addresses.items[position];
    row_id id = map_get(addresses, rel_pc);
    if (UNLIKELY(id == NONE)) {
        id = (row_id)stacks->frames.count;
        map_set(addresses, rel_pc, id);
        stacks_restore_frame(
            stacks, &(struct frame){.mapping = mapping, .rel_pc = rel_pc, .is_return_address = is_return_address});
    }
    return id;
}

row_id stacks_frame(struct stacks *stacks, const struct frame *frame)
{
    struct stored_frame stored = pack_frame(stacks, frame);
    if (!stored.name && !stored.type && !stored.deobfuscated_name && !stored.symbols && !frame->is_jit)
        return stacks_address(stacks, frame->mapping, frame->rel_pc, frame->is_return_address);

    bool is_new;
    uint32_t number = interner_add(&stacks->frame_keys, str_of(&stored, sizeof stored), &is_new);
    if (is_new) {
        VEC_PUSH(&stacks->keyed_frames, (uint32_t)stacks->frames.count);
        VEC_PUSH(&stacks->frames, stored);
    }
    return stacks->keyed_frames.items[number];
}

void stacks_restore_frame(struct stacks *stacks, const struct frame *frame)
{
    VEC_PUSH(&stacks->frames, pack_frame(stacks, frame));
}

size_t stacks_frame_count(const struct stacks *stacks)
{
    return stacks->frames.count;
}

struct frame stacks_get_frame(const struct stacks *stacks, row_id frame)
{
    const struct stored_frame *stored = &stacks->frames.items[frame];
    return (struct frame){
        .mapping = stored->mapping,
        .rel_pc = stored->rel_pc,
        .is_return_address = stored->is_return_address,
        .name = stacks_text(stacks, stored->name),
        .symbols = stored->symbols,
        .type = stacks_text(stacks, stored->type),
        .is_jit = stored->jit_code != NONE,
        .jit_code = stored->jit_code,
        .deobfuscated_name = stacks_text(stacks, stored->deobfuscated_name),
        .has_found_name = stored->has_found_name,
        .has_found_symbols = stored->has_found_symbols,
    };
}

void stacks_set_frame(struct stacks *stacks, row_id id, const struct frame *frame)
{
    stacks->frames.items[id] = pack_frame(stacks, frame);
}

symbol_set stacks_symbol_set(struct stacks *stacks, const struct source_line *lines, size_t count)
{
    if (!count)
        return 0;
    VEC_RESERVE(&stacks->scratch_lines, count);
    struct stored_line *stored = stacks->scratch_lines.items;
    for (size_t i = 0; i < count; i++) {
        stored[i] = (struct stored_line){.line = lines[i].line, .inlined = lines[i].inlined};
        stored[i].name = stacks_text_id(stacks, lines[i].name.data ? lines[i].name : STR(""));
        stored[i].file = stacks_text_id(stacks, lines[i].file);
    }
    return interner_add(&stacks->symbol_sets, str_of(stored, count * sizeof *stored), NULL) + 1;
}

size_t stacks_line_count(const struct stacks *stacks, symbol_set symbols)
{
    return symbols ? interner_key(&stacks->symbol_sets, symbols - 1).size / sizeof(struct stored_line) : 0;
}

struct source_line stacks_get_line(const struct stacks *stacks, symbol_set symbols, size_t position)
{
    const struct stored_line *line = &stacks_lines(stacks, symbols)[position];
    return (struct source_line){stacks_text(stacks, line->name), stacks_text(stacks, line->file), line->line,
                                line->inlined};
}

static void index_places(struct stacks *stacks)
{
    for (size_t id = stacks->previous_at_place.count; id < stacks->frames.count; id++) {
        const struct stored_frame *frame = &stacks->frames.items[id];
        size_t file = mappings_file_of(stacks->mappings, frame->mapping);
        uint32_t place = interner_add(&stacks->places, INT_KEY((int64_t)file, (int64_t)frame->rel_pc), NULL);
        VEC_EXTEND_TO(&stacks->last_at_place, place + 1);
        VEC_PUSH(&stacks->previous_at_place, stacks->last_at_place.items[place]);
        stacks->last_at_place.items[place] = (uint32_t)id + 1;
    }
}

size_t stacks_attach_symbols(struct stacks *stacks, size_t file, uint64_t rel_pc, symbol_set symbols)
{
    index_places(stacks);
    int64_t place = interner_find(&stacks->places, INT_KEY((int64_t)file, (int64_t)rel_pc));
    if (place == NONE)
        return 0;
    size_t count = 0;
    for (uint32_t after = stacks->last_at_place.items[place]; after; count++) {
        stacks->frames.items[after - 1].symbols = symbols;
        after = stacks->previous_at_place.items[after - 1];
    }
    return count;
}

static inline uint32_t extend_hash(uint32_t parent_hash, row_id frame)
{
    return (uint32_t)hash_int(map_pair(parent_hash, (uint32_t)frame + 1));
}

static inline void prefetch_slot(const struct stacks *stacks, uint32_t hash)
{
    __builtin_prefetch(&stacks->callsite_slots[hash & (stacks->callsite_capacity - 1)]);
}

/* The slot that holds the callsite, or the free one where it would go. */
static inline struct callsite_slot *slot_for(const struct stacks *stacks, const struct stored_callsite *callsite)
{
    for (size_t at = callsite->hash;; at++) {
        struct callsite_slot *slot = &stacks->callsite_slots[at & (stacks->callsite_capacity - 1)];
        if (!slot->id_after || (slot->parent_after == callsite->parent_after && slot->frame == callsite->frame))
            return slot;
    }
}

/* Whether it was added straight after its parent, as most of a new stack is. Such a callsite has no slot. */
static inline bool follows_parent(const struct stored_callsite *callsite, uint32_t id)
{
    return id && callsite->parent_after == id;
}

static void grow_callsite_slots(struct stacks *stacks)
{
    free(stacks->callsite_slots);
    stacks->callsite_capacity *= 2;
    stacks->callsite_slots = xcalloc_aligned(stacks->callsite_capacity * sizeof *stacks->callsite_slots);
    const struct stored_callsite *callsites = stacks->callsites.items;
    for (uint32_t id = 0, count = (uint32_t)stacks->callsites.count; id < count; id++) {
        uint32_t ahead = MIN(id + PREFETCH_AHEAD, count - 1);
        if (!follows_parent(&callsites[ahead], ahead))
            prefetch_slot(stacks, callsites[ahead].hash);
        const struct stored_callsite *callsite = &callsites[id];
        if (!follows_parent(callsite, id))
            *slot_for(stacks, callsite) = (struct callsite_slot){callsite->parent_after, callsite->frame, id + 1};
    }
}

static struct stored_callsite child_of(const struct stacks *stacks, row_id parent, row_id frame)
{
    if (parent == NONE)
        return (struct stored_callsite){0, (uint32_t)frame, 0, extend_hash(0, frame)};
    const struct stored_callsite *stored = &stacks->callsites.items[parent];
    return (struct stored_callsite){(uint32_t)parent + 1, (uint32_t)frame, stored->depth + 1,
                                    extend_hash(stored->hash, frame)};
}

void stacks_restore_callsite(struct stacks *stacks, row_id parent, row_id frame)
{
    struct stored_callsite callsite = child_of(stacks, parent, frame);
    VEC_PUSH(&stacks->callsites, callsite);
}

/* These two return the id plus one. */
static inline uint32_t add_callsite(struct stacks *stacks, struct stored_callsite callsite)
{
    VEC_PUSH(&stacks->callsites, callsite);
    INSERT(stacks->store, stack_profile_callsite, .depth = callsite.depth,
           .parent_id = callsite.parent_after ? (row_id)callsite.parent_after - 1 : NONE, .frame_id = callsite.frame);
    return (uint32_t)stacks->callsites.count;
}

static inline uint32_t find_or_add_callsite(struct stacks *stacks, struct stored_callsite callsite)
{
    uint32_t next = callsite.parent_after; /* The id that follows the parent's. */
    if (next && next == stacks->callsites.count)
        return add_callsite(stacks, callsite);
    if (next && follows_parent(&stacks->callsites.items[next], next) &&
        stacks->callsites.items[next].frame == callsite.frame)
        return next + 1;

    struct callsite_slot *slot = slot_for(stacks, &callsite);
    if (slot->id_after)
        return slot->id_after;
    uint32_t id_after = add_callsite(stacks, callsite);
    *slot = (struct callsite_slot){callsite.parent_after, callsite.frame, id_after};
    if (++stacks->used_slots > stacks->callsite_capacity / 4 * 3)
        grow_callsite_slots(stacks);
    return id_after;
}

row_id stacks_callsite(struct stacks *stacks, row_id parent, row_id frame)
{
    return find_or_add_callsite(stacks, child_of(stacks, parent, frame)) - 1;
}

void stacks_prefetch_callsite(const struct stacks *stacks, row_id callsite)
{
    if (callsite == NONE)
        return;
    __builtin_prefetch(&stacks->callsites.items[callsite]);
    __builtin_prefetch(&stacks->callsites.items[callsite + 1].frame);
}

void stacks_prefetch_child(const struct stacks *stacks, row_id parent, row_id frame)
{
    prefetch_slot(stacks, child_of(stacks, parent, frame).hash);
}

row_id stacks_intern(struct stacks *stacks, const row_id *frames, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = count; i--;) {
        hash = extend_hash(hash, frames[i]);
        prefetch_slot(stacks, hash);
    }
    struct stored_callsite callsite = {0};
    for (size_t i = count; i--; callsite.depth++) {
        callsite.frame = (uint32_t)frames[i];
        callsite.hash = extend_hash(callsite.hash, frames[i]);
        callsite.parent_after = find_or_add_callsite(stacks, callsite);
    }
    return count ? (row_id)callsite.parent_after - 1 : NONE;
}

size_t stacks_callsite_count(const struct stacks *stacks)
{
    return stacks->callsites.count;
}

struct callsite stacks_get_callsite(const struct stacks *stacks, row_id callsite)
{
    const struct stored_callsite *stored = &stacks->callsites.items[callsite];
    return (struct callsite){stored->parent_after ? (row_id)stored->parent_after - 1 : NONE, stored->frame,
                             stored->depth};
}
