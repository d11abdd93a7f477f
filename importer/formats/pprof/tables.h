/* What the samples of a pprof profile refer to: its strings, functions, mappings and locations. */
#pragma once

#include "base/arena.h"
#include "model/stacks.h"
#include "model/stats.h"

#include <protobuf-c/protobuf-c.h>

/* The fields of Profile. */
enum pprof_field {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_TIME,
    PPROF_DURATION,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_SAMPLE_TYPE,
    PPROF_DOC_URL,
};

/* Set `model` and leave the rest zero. */
struct pprof_tables {
    struct model *model;
    VEC(struct str) strings; /* In the profile's bytes. */
    VEC(struct source_line) functions;
    struct map function_of_id, mapping_of_id, frame_of_id;
    struct arena scratch;
};

/* Makes a frame of each location. The bytes must outlive the tables. */
void pprof_tables_read(struct pprof_tables *tables, struct str profile);
void pprof_tables_free(struct pprof_tables *tables);

/* For what the profile lacks these give empty text, or a frame with no name, and count it. */
struct str pprof_string(const struct pprof_tables *tables, int64_t position);
row_id pprof_frame(const struct pprof_tables *tables, uint64_t location_id);

/* A part of the profile, to last until the next call. A damaged one gives NULL and is counted. */
void *pprof_unpack(struct pprof_tables *tables, const ProtobufCMessageDescriptor *type, struct str bytes);
