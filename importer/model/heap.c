#include "model/heap.h"

void heap_add(struct model *model, const struct heap_change *change)
{
    if ((change->count || change->size) && timeline_admit(&model->timeline, change->ts))
        INSERT(model->store, heap_profile_allocation, .ts = change->ts, .upid = change->upid,
               .heap_name_id = change->heap, .callsite_id = change->callsite, .count = change->count,
               .size = change->size);
}
