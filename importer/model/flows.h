/*
 * Arrows between slices. NO_SLICE is ignored wherever it is given, except by FLOW_RESTART and FLOW_PREVIEW.
 *
 * A flow id stands for the slice that last carried it. Many are never ended, so ids are not kept in memory: what is
 * done with them is sorted by id, and followed at the end.
 */
#pragma once

#include "model/slices.h"

struct flows *flows_create(struct model *model);
MUST_CHECK struct error *flows_finish(struct flows *flows);
void flows_destroy(struct flows *flows);

/* One arrow, exactly as given, with no flow id. */
void flows_link(struct flows *flows, struct slice_ref out, struct slice_ref in);

/* A flow as the trace names it. */
struct flow {
    uint64_t id;
    row_id arg_set;      /* For its rows, or NONE. */
    bool may_be_partial; /* Its writer records parts of flows as a matter of course, so a missing part is no loss. */
};

/* Counts the events of such flows that give no arrow. */
extern const struct stat_kind stat_partial_flow;

/* What a slice does with an id. A link joins it and the id's slice, from the one that began first. */
enum flow_action {
    FLOW_BEGIN,   /* The id stands for this slice. Counted and ignored if it is in use. */
    FLOW_STEP,    /* Links, and the id stands for this slice. Counted and ignored unless it is in use. */
    FLOW_BRANCH,  /* Links, and the id keeps its slice. Counted and ignored unless it is in use. */
    FLOW_CARRY,   /* FLOW_STEP if the id is in use, else FLOW_BEGIN. */
    FLOW_CLOSE,   /* Links if the id is in use, and frees it. */
    FLOW_ARRIVE,  /* Links to this slice, whichever began first, if the id is in use. */
    FLOW_RESTART, /* The id stands for this slice, whether or not it is in use. NO_SLICE frees it. */
    FLOW_PREVIEW, /* If the id has never been in use, its next FLOW_RESTART happens now instead, with this slice. */
};

void flows_add(struct flows *flows, struct flow flow, struct slice_ref slice, enum flow_action action);

/* FLOW_ARRIVE as of now, by the next slice that begins on the track. */
void flows_end_at_next_slice(struct flows *flows, struct flow flow, track_id track);

/* For model/slices.c: a slice has begun. */
void flows_on_slice(struct flows *flows, track_id track, struct slice_ref slice);
