/* The modules that read Perfetto's profiles, and what they offer to track events. */
#pragma once

#include "formats/perfetto/reader.h"
#include "model/strings.h"

/* Up to a NULL. */
extern const struct module *const profile_modules[];

/*
 * The leaf callsite of an interned call stack, as the process saw it at `ts`; or NONE, which is counted.
 * `upid` may be NONE.
 */
row_id profiles_interned_callstack(struct reader *reader, struct sequence_state *state, int64_t ts, row_id upid,
                                   uint64_t iid);

/* The leaf callsite of a track event's InlineCallstack message, or NONE. */
row_id profiles_inline_callstack(struct reader *reader, struct str inline_callstack);

/* An interned mapping, or NONE, which is counted. */
row_id profiles_mapping(struct reader *reader, struct sequence_state *state, uint64_t iid);

/* The function that the trace's own symbols say holds an address of a mapping, or STR_NULL. */
struct str profiles_function_at(struct reader *reader, row_id mapping, uint64_t rel_pc);

/* From the row stage on: a Java class's name as the trace's first deobfuscated package has it, or else as given. */
string_id profiles_original_class(struct reader *reader, string_id name);
