#include "model/time_map.h"

#include "base/checked.h"

int64_t time_map_search(const struct time_map *map, int64_t ts)
{
    const struct time_step *step = map->steps.items;
    for (size_t count = map->steps.count; count > 1;) {
        size_t half = count / 2;
        step += step[half].from <= ts ? half : 0;
        count -= half;
    }
    return MAX(saturating_add(ts, step->offset), step->floor);
}

void time_map_add(struct time_map *map, int64_t from, int64_t offset)
{
    struct time_step step = {from, offset, -INT64_MAX};
    if (map->steps.count) {
        if (from <= VEC_LAST(&map->steps).from || offset == VEC_LAST(&map->steps).offset)
            return;
        step.floor = time_map_search(map, from - 1);
    }
    VEC_PUSH(&map->steps, step);
}
