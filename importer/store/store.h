/*
 * Rows in, database file out.
 *
 * Each table in schema/ has a struct in the generated store/rows.h: `_slice` has `struct slice_row` and TABLE_SLICE.
 * Rows are only appended, and get ids 0, 1, 2... Text is copied, and repaired if it is not valid UTF-8.
 *
 *     row_id id = INSERT(store, slice, .ts = ts, .dur = -1);   columns left out are NULL, or 0 if NOT NULL
 *     UPDATE(store, slice, id, dur, end - ts);
 *
 * Neither can fail: the first error is kept for store_check and store_finish. One thread at a time adds rows to a
 * table and updates them.
 */
#pragma once

#include "base/workspace.h"
#include "store/rows.h"

/* Longer text fails the import. SQLite takes no row of 1 GB. */
#define STORE_MAX_TEXT (256 * MIB)

enum store_method {
    STORE_BULK,   /* Starts a database in an empty file, and writes its pages directly. */
    STORE_INSERT, /* Starts one and fills it through SQL: slow, and the oracle for STORE_BULK. */
    STORE_AMEND,  /* Opens a finished database, through SQL. Only tables given to store_replace may get rows. */
};

/* The file must exist. Nothing guards it against a crash: it is the caller's to sync and move into place. */
MUST_CHECK struct error *store_open(const char *path, const struct schema *schema, enum store_method method,
                                    const struct workspace *workspace, struct store **store);

/* Says that a table gets no more rows, so that its indexes can be built while other work goes on. */
void store_close_table(struct store *store, size_t table);

/* Writes all that is left. Afterwards only store_row_count and store_destroy may be called. */
MUST_CHECK struct error *store_finish(struct store *store);
void store_destroy(struct store *store);

/* The first failure so far, so that a long import can stop early. */
MUST_CHECK struct error *store_check(struct store *store);

/* For STORE_AMEND: empties a table, whose ids start again from 0. */
void store_replace(struct store *store, size_t table);

/*
 * Before a table's first row: keeps its latest 65,536 rows or so in memory, where UPDATE is a plain write. An older row
 * costs an SQL statement.
 */
void store_expect_updates(struct store *store, size_t table);

/* Where the table's next row is to be written. It becomes a row, whose id is returned, with store_keep. */
void *store_place(struct store *store, size_t table);
row_id store_keep(struct store *store, size_t table);

/* Sets the integer cell at `offset` in the row's struct. It must not be in an index. */
void store_update(struct store *store, size_t table, row_id id, size_t offset, int64_t value);

/* Also the id of the table's next row. */
int64_t store_row_count(const struct store *store, size_t table);

/* The row is built in its place, since a copy of fresh stores stalls. So `row` must not insert into the same table. */
#define STORE_ROW(store, table, row) (*(__typeof__(row) *)store_place(store, table) = (row), store_keep(store, table))

#define INSERT(store, name, ...) \
    STORE_ROW(store, name##_row_table, ((struct name##_row){name##_row_defaults __VA_ARGS__}))

#define UPDATE(store, name, id, column, value) \
    store_update(store, name##_row_table, id, offsetof(struct name##_row, column), value)
