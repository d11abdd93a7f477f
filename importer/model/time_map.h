/* Moves times from one clock to another by an offset that may change. All zeroes changes nothing. */
#pragma once

#include "base/memory.h"

struct time_map {
    /* By rising `from`. Each holds until the next, and the first holds before its `from` too. */
    VEC(struct time_step) steps;
};

struct time_step {
    int64_t from, offset;
    int64_t floor; /* The latest result of the steps before, so that time cannot run back where the offset falls. */
};

/* A step that is not later than the last is ignored. */
void time_map_add(struct time_map *map, int64_t from, int64_t offset);

int64_t time_map_search(const struct time_map *map, int64_t ts);

/* A later time never gives an earlier result. */
static inline int64_t time_map_apply(const struct time_map *map, int64_t ts)
{
    return LIKELY(!map->steps.count) ? ts : time_map_search(map, ts);
}
