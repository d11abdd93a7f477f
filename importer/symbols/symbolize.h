/* Names the frames of a finished database, as an import with the same options would have. */
#pragma once

#include "base/workspace.h"
#include "store/database.h"
#include "symbols/options.h"

struct symbolize_result {
    int64_t frames;
    int64_t unnamed_before, unnamed_after;
};

/*
 * Reads `source`, and rewrites the stack tables and the call tree in `copy`, which is the path of a copy of it.
 * Mappings, frames and callsites keep their ids.
 */
MUST_CHECK struct error *symbolize(struct database *source, const char *copy, const struct symbol_options *options,
                                   const struct workspace *workspace, struct symbolize_result *result);
