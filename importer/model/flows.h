/* Arrows between slices. A flow id stands for the slice that last carried it. NO_SLICE is ignored wherever it is given.
 */
#pragma once

#include "model/slices.h"

struct flows *flows_create(struct model *model);
void flows_destroy(struct flows *flows);

/* One arrow, exactly as given, with no flow id. */
void flows_link(struct flows *flows, struct slice_ref out, struct slice_ref in);

/* A flow as the trace names it. */
struct flow {
    uint64_t id;
    row_id arg_set; /* For its rows, or NONE. */
};

bool flows_is_known(const struct flows *flows, uint64_t id);

/* Makes the id stand for `slice`. Returns false, and changes nothing, if it is known already. */
bool flows_begin(struct flows *flows, uint64_t id, struct slice_ref slice);

/* What becomes of an id once it has linked two slices. */
enum flow_step {
    FLOW_MOVE,  /* It stands for the new slice. */
    FLOW_STAY,  /* It still stands for the old one. */
    FLOW_CLOSE, /* It is forgotten. */
};

/* Links the id's slice and this one, from the one that began first. Returns false if the id is not known. */
bool flows_step(struct flows *flows, struct flow flow, struct slice_ref slice, enum flow_step step);

/* Links the id's slice to the next slice that begins on the track. */
void flows_end_at_next_slice(struct flows *flows, struct flow flow, track_id track);

/* For model/slices.c: a slice has begun. */
void flows_on_slice(struct flows *flows, track_id track, struct slice_ref slice);
