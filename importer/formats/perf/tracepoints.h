/* The layouts of the kernel's tracepoints, which travel in the file, and the fields of their samples. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "model/args.h"

struct perf_reader;

/* A longer array of numbers is cut here. */
enum { TRACEPOINT_MAX_ELEMENTS = 256 };

struct tracepoint_field {
    struct str name;
    arg_key key;
    enum { FIELD_NUMBER, FIELD_POINTER, FIELD_TEXT, FIELD_NUMBERS, FIELD_BYTES } kind;
    enum { PLACE_FIXED, PLACE_DYNAMIC, PLACE_RELATIVE } place; /* The last two hold where the value is. */
    uint32_t offset, size, element_size;
    bool is_signed;
};

struct tracepoint {
    struct str name; /* As "sched:sched_switch". */
    struct tracepoint_field *fields;
    size_t field_count;
};

/* All zeroes has none. */
struct perf_tracepoints {
    VEC(struct tracepoint_layout) layouts;
    struct map by_id;
    bool big_endian;
    uint8_t long_size;
    struct arena arena;
    struct arg_list args;
    struct buffer text;
};

void perf_read_tracing_data(struct perf_reader *reader, struct cursor *body);

/* The tracepoint with this id, or NULL if the file has no usable layout for it. */
struct tracepoint *perf_find_tracepoint(struct perf_reader *reader, uint64_t id);

/* Every field of a sample's raw data as an arg set. */
row_id perf_tracepoint_args(struct perf_reader *reader, const struct tracepoint *tracepoint, struct str raw);

/* One field, or NONE or STR_NULL. */
int64_t perf_tracepoint_number(const struct perf_tracepoints *tracepoints, const struct tracepoint *tracepoint,
                               struct str raw, struct str name);
struct str perf_tracepoint_text(const struct perf_tracepoints *tracepoints, const struct tracepoint *tracepoint,
                                struct str raw, struct str name);
void perf_tracepoints_free(struct perf_tracepoints *tracepoints);
