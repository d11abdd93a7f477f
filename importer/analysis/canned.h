/* The queries in queries/, which the build compiles into the program. */
#pragma once

#include "analysis/settings.h"

struct canned_parameter {
    const char *name;
    const char *help;
};

struct canned_query {
    const char *name;
    const char *question;
    const char *if_empty; /* What to record to get rows. */
    const char *sql;
    const struct canned_parameter *parameters; /* The last has no name. */
};

/* By name. The last has none. */
extern const struct canned_query canned_queries[];

/* Fails with the nearest name that there is. */
MUST_CHECK struct error *canned_find(const char *name, const struct canned_query **query);

/* Fails if a setting names no parameter of the query, or has a value that the parameter cannot take. */
MUST_CHECK struct error *canned_check(const struct canned_query *query, const char *const *settings);

/* Compiles the query of that name, and binds the settings that it has parameters for. */
MUST_CHECK struct error *canned_prepare(struct database *database, const char *name, const char *const *settings,
                                        sqlite3_stmt **statement);

/* Says why the query gave no rows, and what would give some. */
MUST_CHECK struct error *canned_explain_empty(struct database *database, const struct canned_query *query,
                                              const char *const *settings, struct buffer *out);

/* Every query with its question and parameters, for people. */
void canned_append_list(struct buffer *out);
