/* Shares lookups out among the pool's threads. */
#pragma once

#include "base/pool.h"
#include "symbols/lookup.h"

/* Returns when all have been run. */
void lookup_pool_run(struct pool *pool, struct lookup *lookups, size_t count);
