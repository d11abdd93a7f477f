/*
 * A model over a scratch database. A test feeds the model and then asks questions, which finishes it:
 *
 *     static void slices_nest(void **state)
 *     {
 *         struct scratch *scratch = *state;
 *         slices_begin(scratch->model->slices, ...);
 *         assert_rows(scratch, "SELECT name, depth FROM slice", "a|0; b|1");
 *     }
 *     ... SCRATCH_TEST(slices_nest) ...
 */
#pragma once

#include "model/model.h"
#include "support/test.h"

#include <sqlite3.h>

struct scratch {
    struct model *model;
    struct workspace workspace;
    struct store *store;
    char *path;
    sqlite3 *db; /* Once it is finished. */
};

int scratch_setup(void **state);
int scratch_teardown(void **state);

#define SCRATCH_TEST(function) cmocka_unit_test_setup_teardown(function, scratch_setup, scratch_teardown)

/* Starts again, with a model that imports only this window. */
void scratch_cut(struct scratch *scratch, struct window window);

/* `expected` has "|" between columns, "; " between rows, and NULL for NULL. */
void assert_rows(struct scratch *scratch, const char *sql, const char *expected);

/* The same form of a query's result, for the caller to free. */
char *rows_of(sqlite3 *db, const char *sql);
