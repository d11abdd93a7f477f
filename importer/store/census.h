/* What the query planner wants to know of an index, counted as its keys pass in order. */
#pragma once

#include "store/table.h"

struct census {
    int64_t count;
    int64_t last[INDEX_MAX_COLUMNS];
    int64_t distinct[INDEX_MAX_COLUMNS]; /* Values of the first column, of the first two, and so on. */
};

static inline void census_add(struct census *census, const int64_t *key, size_t width)
{
    bool differs = !census->count++;
    for (size_t i = 0; i < width; i++) {
        differs |= key[i] != census->last[i];
        census->distinct[i] += differs;
        census->last[i] = key[i];
    }
}
