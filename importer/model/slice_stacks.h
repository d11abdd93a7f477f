/* The call stacks that a program records with its slices. */
#pragma once

#include "model/model.h"

/* `weight` is NaN if there is none. */
void slice_stacks_add(struct model *model, row_id slice, row_id callsite, bool is_at_end, double weight);
