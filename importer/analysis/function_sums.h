/* The weight of each function under each event. SQL sorts the whole call tree to find it, which takes far longer. */
#pragma once

#include "store/database.h"

/*
 * Hides the view _function_part behind a temporary table of that name, which has one row for each event and function.
 * Queries then give the same answers sooner. A second call does nothing.
 */
MUST_CHECK struct error *function_sums_store(struct database *database);
