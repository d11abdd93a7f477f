/* Puts opened inputs on one timeline, and runs their readers in time order. */
#pragma once

#include "formats/format.h"

struct merge_input {
    const char *name; /* For messages. */
    const struct format *format;
    struct format_input *input; /* Its time_map is filled here, and is the caller's to free with VEC_FREE(&...steps). */
    void *reader;
    row_id trace_file;
    int64_t clock_offset; /* From --clock-offset: what puts the input's times on the timeline. Or NONE. */
};

/* Fills each input's time map. Fails, naming the cure, if an input's clock cannot be related to the timeline's. */
MUST_CHECK struct error *merge_relate_clocks(struct merge_input *inputs, size_t count);

/* Runs every reader to its end, and writes the clock snapshots. `tick`, unless it is NULL, is called many times a
 * second. Errors name the input. */
MUST_CHECK struct error *merge_run(struct merge_input *inputs, size_t count, void (*tick)(void *state), void *state);
