/* Native heap profiles: what each stack allocated and freed from one dump to the next. */
#pragma once

#include "model/strings.h"

struct heap_change {
    int64_t ts;
    row_id upid, callsite;
    string_id heap;
    int64_t count, size; /* Negative for frees. */
};

/* A change of nothing gives no row. */
void heap_add(struct model *model, const struct heap_change *change);
