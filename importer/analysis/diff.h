/* What changed between two recordings. The comparison itself is SQL, in diff/compare.sql. */
#pragma once

#include "analysis/canned.h"

/* Describes the settings that a comparison takes, for canned_check. */
extern const struct canned_query diff_parameters;

/* The kinds of thing compared, in the order shown. The last is NULL. */
extern const char *const diff_kinds[];

/*
 * Gives a scratch database that the functions below read, which is the caller's to close even after a failure.
 * Fails if the recordings have no kind of data in common, so that a gate cannot pass by seeing nothing.
 */
MUST_CHECK struct error *diff_compare(struct database *base, struct database *new, const char *const *settings,
                                      struct database **result);

/* One row for each metric that changed, of the names that changed most; of one kind, or of all if `kind` is NULL. */
MUST_CHECK struct error *diff_changes(struct database *result, const char *kind, const char *const *settings,
                                      sqlite3_stmt **statement);

/* One sentence for each kind of data that only one recording has. */
MUST_CHECK struct error *diff_omissions(struct database *result, sqlite3_stmt **statement);

/* One sentence for each thing that matters and grew by more than `percent`, the worst first. */
MUST_CHECK struct error *diff_regressions(struct database *result, double percent, sqlite3_stmt **statement);
