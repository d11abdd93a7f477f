/*
 * Call stacks: interned frames, the source lines that they stand for, and the tree of callsites.
 *
 *     row_id callsite = NONE;
 *     for each address, outermost first:
 *         callsite = stacks_callsite(stacks, callsite, stacks_address(stacks, mapping, rel_pc, is_caller));
 *
 * Callsites are written at once. Frames can be renamed until the import ends, and are written then. Ids count from 0
 * in order of first appearance, so a frame is new if its id equals what stacks_frame_count gave before.
 */
#pragma once

#include "model/mappings.h"

/* One function at an address. Absent text is stored as NULL. */
struct source_line {
    struct str name; /* Not demangled. */
    struct str file;
    int64_t line;    /* Or NONE. */
    int64_t inlined; /* 0, 1, or NONE if the trace does not say. */
};

/* An interned list of source lines, innermost first; 0 is the empty one. */
typedef uint32_t symbol_set;

struct frame {
    row_id mapping;
    uint64_t rel_pc;        /* Its meaning depends on the mapping's kind. */
    bool is_return_address; /* It follows a call, so names are looked up one byte earlier. */
    struct str name;        /* Not demangled. STR_NULL and empty both mean unknown, but are stored as they are. */
    symbol_set symbols;
    struct str type; /* As stack_profile_frame.type. */
    bool is_jit;     /* Whether `jit_code` is set. */
    row_id jit_code;
    struct str deobfuscated_name;
    bool has_found_name, has_found_symbols; /* They came from a symbol file, not from the trace. */
};

struct callsite {
    row_id parent; /* NONE for the outermost; otherwise lower than this callsite's own id. */
    row_id frame;
    int64_t depth;
};

struct stacks *stacks_create(struct model *model);
void stacks_finish(struct stacks *stacks);
void stacks_destroy(struct stacks *stacks);

/* Frames that were given equal fields are one frame, whatever is set on it later. Text is copied. */
row_id stacks_frame(struct stacks *stacks, const struct frame *frame);

/* The same, more quickly, for a frame with no other fields. */
row_id stacks_address(struct stacks *stacks, row_id mapping, uint64_t rel_pc, bool is_return_address);

/* `parent` is NONE for the outermost frame. */
row_id stacks_callsite(struct stacks *stacks, row_id parent, row_id frame);

/* These make a later stacks_callsite quicker, by loading its parent, and then its place. The first accepts NONE. */
void stacks_prefetch_callsite(const struct stacks *stacks, row_id callsite);
void stacks_prefetch_child(const struct stacks *stacks, row_id parent, row_id frame);

/* The callsite of a whole stack, whose innermost frame is first. NONE if it is empty. */
row_id stacks_intern(struct stacks *stacks, const row_id *frames, size_t count);

symbol_set stacks_symbol_set(struct stacks *stacks, const struct source_line *lines, size_t count);

/* Text that these return lasts as long as the stacks, and is NUL-terminated. */
size_t stacks_frame_count(const struct stacks *stacks);
struct frame stacks_get_frame(const struct stacks *stacks, row_id frame);
size_t stacks_callsite_count(const struct stacks *stacks);
struct callsite stacks_get_callsite(const struct stacks *stacks, row_id callsite);
size_t stacks_line_count(const struct stacks *stacks, symbol_set symbols);
struct source_line stacks_get_line(const struct stacks *stacks, symbol_set symbols, size_t position);

/* Replaces a frame's fields: get it, change it, set it. Its mapping and address must stay. */
void stacks_set_frame(struct stacks *stacks, row_id id, const struct frame *frame);

/* Gives `symbols` to the frames so far at this address of a file (see mappings_find_file). Returns how many. */
size_t stacks_attach_symbols(struct stacks *stacks, size_t file, uint64_t rel_pc, symbol_set symbols);

/* For amending a database: appends a frame or a callsite as it is, without looking for an equal or writing a row. */
void stacks_restore_frame(struct stacks *stacks, const struct frame *frame);
void stacks_restore_callsite(struct stacks *stacks, row_id parent, row_id frame);

/* The function "[unknown]" in no file, which stands for a sample with no stack. */
enum { FUNCTION_NO_STACK = 0 };

/* Ids in the `function` table. */
struct function_list {
    const uint32_t *ids;
    size_t count;
};

/* Appends the readable form of a NUL-terminated name, or returns false if it is readable as it is. */
typedef bool demangler(struct buffer *out, const char *name);

/* Fixes the frames' names and numbers the functions. No frame may change afterwards; a second call does nothing. */
void stacks_list_functions(struct stacks *stacks, demangler *demangle);

/* After that: the functions that a frame stands for, innermost inlined one first. There is at least one. */
struct function_list stacks_functions(const struct stacks *stacks, row_id frame);
size_t stacks_function_count(const struct stacks *stacks);
struct str stacks_function_name(const struct stacks *stacks, size_t function);
bool stacks_function_is_kernel(const struct stacks *stacks, size_t function);
struct str stacks_function_file(const struct stacks *stacks, size_t function);
