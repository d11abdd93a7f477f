/*
 * ModuleSymbols: the functions and source lines at addresses of one file, which is known by its path and build id.
 * They apply to the whole trace, wherever they stand in it, so frames get them at the end.
 */
#pragma once

#include "formats/perfetto/reader.h"
#include "store/table.h"

/* From the row stage on: the function that holds an address, not counting those inlined there; or STR_NULL. */
struct str module_symbols_function_at(struct reader *reader, row_id mapping, uint64_t rel_pc);
