#include "model/slice_stacks.h"

void slice_stacks_add(struct model *model, row_id slice, row_id callsite, bool is_at_end, double weight)
{
    INSERT(model->store, slice_stack, .slice_id = slice, .callsite_id = callsite, .is_at_end = is_at_end,
           .weight = weight);
}
