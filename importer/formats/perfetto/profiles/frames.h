/* Perfetto's Mapping and Frame messages as the model's, wherever their strings are kept. */
#pragma once

#include "formats/perfetto/profiles/profiles.pb-c.h"
#include "formats/perfetto/sequence.h"
#include "model/stats.h"

extern const struct stat_kind frames_invalid_string, frames_invalid_mapping, frames_invalid_frame,
    frames_invalid_callstack, frames_empty_callstack;

/* Where a message's ids lead. */
struct string_source {
    /* STR_NULL if there is none. */
    struct str (*find)(void *context, enum interned_kind kind, uint64_t iid);
    void *context;
};

/* Each gives NONE, and counts it, if a string is missing. Mappings with equal fields are one, in whatever process. */
row_id frames_mapping(struct model *model, const Profiles__Mapping *message, struct string_source strings);

/* `mapping` is NONE for a frame that has none. */
row_id frames_frame(struct model *model, const Profiles__Frame *message, row_id mapping, struct string_source strings);

/* A frame that is only a source position, in the placeholder mapping with this name. `line` may be NONE. */
row_id frames_source_frame(struct model *model, struct str placeholder, struct str name, struct str file, int64_t line);

/* Appends a build id as mappings have it. */
void frames_append_build_id(struct buffer *out, struct str raw);
