/* Tracks that are in one named state at a time, or in none. A state's row is written when it ends. */
#pragma once

#include "model/tracks.h"

/* All zeroes but for `model` is an empty one. It belongs to the format that has such tracks. */
struct states {
    struct model *model;
    VEC(struct open_state) open;
    struct map places; /* By track. */
};

/*
 * Puts a track in the state `value`, or with STRING_NULL in none. If it is in that state already, the args are added to
 * those that it has. They are emptied.
 */
void states_set(struct states *states, track_id track, int64_t ts, string_id category, string_id value,
                struct arg_list *args);

/* Writes the states that never ended. */
void states_finish(struct states *states);
void states_free(struct states *states);
