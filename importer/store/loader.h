/*
 * The bulk loader: writes tables and their indexes as b-tree pages, under the root pages of a schema that SQLite made.
 * It is some ten times quicker than INSERT. One thread at a time uses it.
 */
#pragma once

#include "store/sql.h"

struct loader;

/* Reads the schema's root pages from `db`, which must then be committed and closed before loader_start. */
MUST_CHECK struct error *loader_create(sqlite3 *db, const struct schema *schema, const struct workspace *workspace,
                                       struct loader **loader);
MUST_CHECK struct error *loader_start(struct loader *loader, const char *path);
void loader_destroy(struct loader *loader);

/* A table's rows come in the order of their ids. */
MUST_CHECK struct error *loader_append(struct loader *loader, size_t table, const char *rows, size_t count);

/* Builds the indexes and closes the file, which SQLite may then open. */
MUST_CHECK struct error *loader_finish(struct loader *loader);

/* Fills sqlite_stat1 as ANALYZE would, from what was counted on the way. */
MUST_CHECK struct error *loader_write_statistics(const struct loader *loader, sqlite3 *db);
