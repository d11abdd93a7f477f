/* The bulk loader, held against plain INSERTs of the same rows and against SQLite's own integrity check. */
#include "base/pool.h"
#include "store/pen.h"
#include "store/store.h"
#include "support/scratch.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

struct mixed {
    int64_t number, group, maybe;
    double real;
    struct str text;
    int64_t changing;
};

struct keyed {
    int64_t major, minor;
    struct str text;
};

struct timed {
    int64_t owner, time;
};

enum { MIXED, KEYED, TINY, TIMED };

#define COLUMN(row, name, type)                 \
    {                                           \
#name, type, offsetof(struct row, name) \
    }

static const struct column mixed_columns[] = {
    COLUMN(mixed, number, CELL_INTEGER),
    COLUMN(mixed, group, CELL_INTEGER),
    COLUMN(mixed, maybe, CELL_NULLABLE_INTEGER),
    COLUMN(mixed, real, CELL_REAL),
    COLUMN(mixed, text, CELL_TEXT),
    COLUMN(mixed, changing, CELL_NULLABLE_INTEGER),
};
static const struct column keyed_columns[] = {COLUMN(keyed, major, CELL_INTEGER), COLUMN(keyed, minor, CELL_INTEGER),
                                              COLUMN(keyed, text, CELL_TEXT)};
static const struct column timed_columns[] = {COLUMN(timed, owner, CELL_NULLABLE_INTEGER),
                                              COLUMN(timed, time, CELL_NULLABLE_INTEGER)};

/* SQLite gives out root pages in the order of the statements, from 2. */
static const char ddl[] =
    "PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE;"
    "CREATE TABLE mixed (id INTEGER PRIMARY KEY, number INTEGER NOT NULL, twice INTEGER AS (\"group\" * 2),"
    "  \"group\" INTEGER NOT NULL, maybe INTEGER, real REAL, text TEXT, changing INTEGER);"
    "CREATE INDEX by_group ON mixed (\"group\", maybe, number);"
    "CREATE INDEX by_maybe ON mixed (maybe) WHERE maybe IS NOT NULL;"
    "CREATE TABLE keyed (major INTEGER NOT NULL, minor INTEGER NOT NULL, text TEXT, PRIMARY KEY (major, minor))"
    "  WITHOUT ROWID;"
    "CREATE TABLE tiny (major INTEGER NOT NULL, PRIMARY KEY (major)) WITHOUT ROWID;"
    "CREATE TABLE timed (id INTEGER PRIMARY KEY, owner INTEGER, time INTEGER);"
    "CREATE INDEX by_owner ON timed (owner, time);"
    "ANALYZE sqlite_schema";
static const struct table_index mixed_indexes[] = {{"by_group", 3, {1, 2, 0}, false, 3}, {"by_maybe", 1, {2}, true, 4}};
static const struct table_index timed_index = {"by_owner", 2, {0, 1}, false, 8};

static uint8_t *put_tiny(uint8_t *at, const char *row)
{
    return put_numbers(at, row, keyed_columns, 1, false);
}

static uint8_t *put_timed(uint8_t *at, const char *row)
{
    return put_numbers(at, row, timed_columns, COUNT_OF(timed_columns), true);
}

static const struct table tables[] = {
    {"mixed", sizeof(struct mixed), mixed_columns, COUNT_OF(mixed_columns), true, 0, mixed_indexes, 2, true, 2, NULL},
    {"keyed", sizeof(struct keyed), keyed_columns, COUNT_OF(keyed_columns), false, 2, NULL, 0, true, 5, NULL},
    {"tiny", sizeof(int64_t), keyed_columns, 1, false, 1, NULL, 0, false, 6, put_tiny},
    {"timed", sizeof(struct timed), timed_columns, COUNT_OF(timed_columns), true, 0, &timed_index, 1, false, 7,
     put_timed},
};
static struct schema schema = {.statistics_root = 9, .tables = tables, .table_count = COUNT_OF(tables)};

static int make_image(UNUSED void **state)
{
    sqlite3 *db;
    sqlite3_int64 size = 0;
    int failed = sqlite3_open(":memory:", &db) || sqlite3_exec(db, ddl, NULL, NULL, NULL);
    schema.image.data = (const char *)sqlite3_serialize(db, "main", &size, 0);
    schema.image.size = (size_t)size;
    return sqlite3_close(db) || failed;
}

/* So little memory that indexes and late updates spill. */
static const struct workspace workspace = {".", 4 * MIB, 1, NULL};

struct recipe {
    uint64_t seed;
    size_t rows;
    size_t shortest_text, longest_text;
    bool updates;
    size_t owners;      /* If not 0, only `timed` gets rows. */
    size_t late_one_in; /* How seldom one of them is out of order; 0 for never. */
};

static struct str letters(size_t size)
{
    static char text[3 * MIB];
    for (size_t i = 0; !text[sizeof text - 1]; i++)
        text[i] = (char)('a' + i * i % 23);
    return str_of(text + size % 7, size);
}

/* Near a power of two, where the stored size changes. */
static int64_t random_integer(uint64_t *seed)
{
    uint64_t value = ((uint64_t)1 << test_random_below(seed, 64)) + test_random_below(seed, 5) - 2;
    return (int64_t)(test_random(seed) & 1 ? value : -value);
}

static double random_real(uint64_t *seed)
{
    const double special[] = {NAN, INFINITY, -INFINITY, 0.5, 1e300, 0, 1, 0x1p47, -0x1p47, 0x1p63};
    return test_random(seed) & 1 ? special[test_random_below(seed, COUNT_OF(special))] : (double)random_integer(seed);
}

/* Times start as NULL, pass through 0 and often repeat. Some owners are much busier than others. */
static void fill_timed(struct store *store, struct recipe recipe)
{
    uint64_t *seed = &recipe.seed;
    int64_t now = -70000;
    for (size_t i = 0; i < recipe.rows; i++) {
        int64_t owner = (int64_t)test_random_below(seed, 1 + test_random_below(seed, recipe.owners)) - 2;
        now += (int64_t)(test_random_below(seed, 3) * test_random_below(seed, 1 + i / 8));
        bool is_late = recipe.late_one_in && !test_random_below(seed, recipe.late_one_in);
        int64_t time = is_late ? now - (int64_t)(test_random(seed) >> (33 + test_random_below(seed, 31))) : now;
        STORE_ROW(store, TIMED, ((struct timed){owner == -2 ? NONE : owner, i < recipe.rows / 50 ? NONE : time}));
    }
}

static void fill(struct store *store, struct recipe recipe)
{
    uint64_t *seed = &recipe.seed;
    if (recipe.updates)
        store_expect_updates(store, MIXED);
    for (int64_t i = 0; i < (int64_t)recipe.rows; i++) {
        size_t size = recipe.shortest_text + (size_t)i % (recipe.longest_text - recipe.shortest_text + 1);
        struct mixed row = {.number = random_integer(seed), .changing = NONE};
        row.group = (int64_t)test_random_below(seed, 40);
        row.maybe = test_random_below(seed, 3) ? random_integer(seed) : NONE;
        row.real = random_real(seed);
        row.text = size % 5 || recipe.shortest_text ? letters(size) : STR_NULL;
        assert_int_equal(STORE_ROW(store, MIXED, row), i);
        STORE_ROW(store, KEYED, ((struct keyed){i / 3 - 5, i % 3, row.text}));
        STORE_ROW(store, TINY, (int64_t)(i - 2));
        if (recipe.updates && !test_random_below(seed, 3)) {
            row_id id = (row_id)test_random_below(seed, (size_t)i + 1);
            store_update(store, MIXED, id, offsetof(struct mixed, changing), random_integer(seed));
        }
    }
}

static char *build(enum store_method method, struct recipe recipe)
{
    char *path = test_file();
    struct workspace threaded = {workspace.folder, workspace.memory, 4, pool_create(3)};
    struct store *store;
    assert_no_error(store_open(path, &schema, method, &threaded, &store));
    (recipe.owners ? fill_timed : fill)(store, recipe);
    assert_no_error(store_finish(store));
    store_destroy(store);
    pool_destroy(threaded.pool);
    return path;
}

static sqlite3 *open_and_remove(char *path)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    AUTO_FREE char *verdict = rows_of(db, "PRAGMA integrity_check");
    assert_string_equal(verdict, "ok");
    unlink(path);
    free(path);
    return db;
}

static void assert_query(sqlite3 *db, const char *sql, const char *expected)
{
    AUTO_FREE char *rows = rows_of(db, sql);
    assert_string_equal(rows, expected);
}

/* Returns the depth of the deepest tree. */
static int compare_with_inserts(struct recipe recipe)
{
    static const char contents[] =
        "SELECT id, number, twice, maybe, quote(real), typeof(real), quote(text), changing FROM mixed;"
        "SELECT id FROM mixed INDEXED BY by_group ORDER BY \"group\", maybe, number;"
        "SELECT id FROM mixed INDEXED BY by_maybe WHERE maybe IS NOT NULL ORDER BY maybe;"
        "SELECT id, owner, time FROM timed INDEXED BY by_owner ORDER BY owner, time;"
        "SELECT * FROM keyed; SELECT * FROM tiny; SELECT * FROM sqlite_stat1 ORDER BY tbl, idx";
    sqlite3 *bulk = open_and_remove(build(STORE_BULK, recipe)), *plain = open_and_remove(build(STORE_INSERT, recipe));
    AUTO_FREE char *loaded = rows_of(bulk, contents), *inserted = rows_of(plain, contents);
    if (strcmp(loaded, inserted) != 0)
        fail_msg("%zu rows from seed %d differ", recipe.rows, (int)recipe.seed);
    AUTO_FREE char *depth = rows_of(bulk, "SELECT max(length(path) / 4 + 1) FROM dbstat WHERE pagetype = 'leaf'");
    sqlite3_close(bulk);
    sqlite3_close(plain);
    return (int)strtol(depth, NULL, 10);
}

static void empty_and_small_tables_are_one_page(UNUSED void **state)
{
    for (size_t rows = 0; rows < 6; rows++)
        assert_int_equal(compare_with_inserts((struct recipe){rows, rows, 0, 9, false, 0, 0}), 1);
}

/* Four such rows fill a page of `keyed`, leaf or interior, so these counts end a tree in every way at each depth. */
static void trees_of_every_depth_end_at_any_row(UNUSED void **state)
{
    int deepest = 0;
    for (size_t rows = 1; rows < 700; rows += 1 + rows / 100 * 8) {
        int depth = compare_with_inserts((struct recipe){rows, rows, 950, 990, false, 0, 0});
        deepest = MAX(deepest, depth);
    }
    assert_in_range(deepest, 5, 6);
}

static void rows_of_every_size_up_to_three_pages_are_whole(UNUSED void **state)
{
    compare_with_inserts((struct recipe){1, 12500, 0, 12500, false, 0, 0});
}

static void rows_of_megabytes_are_whole(UNUSED void **state)
{
    compare_with_inserts((struct recipe){2, 3, 2 * MIB, 2 * MIB + 9, false, 0, 0});
}

/* Else the worker's queue could hold dozens of them. */
static void a_long_value_leaves_memory_before_the_next_is_taken(UNUSED void **state)
{
    const size_t size = 4 * MIB;
    AUTO_FREE char *path = test_file(), *text = memset(xmalloc(size), 'a', size);
    struct store *store;
    assert_no_error(store_open(path, &schema, STORE_BULK, &workspace, &store));
    for (int64_t i = 1; i <= 3; i++) {
        STORE_ROW(store, KEYED, ((struct keyed){i, 0, str_of(text, size)}));
        struct stat status;
        assert_int_equal(stat(path, &status), 0);
        assert_true((size_t)status.st_size > (size_t)i * size - size / 2);
    }
    store_destroy(store);
    unlink(path);
}

static void updates_reach_recent_and_old_rows(UNUSED void **state)
{
    assert_in_range(compare_with_inserts((struct recipe){3, 100000, 0, 30, true, 0, 0}), 3, 4);
}

static void an_index_by_owner_and_time_takes_rows_in_any_order(UNUSED void **state)
{
    static const size_t owners[] = {1, 3, 300}, late_one_in[] = {0, 2, 700};
    for (size_t i = 0; i < COUNT_OF(owners) * COUNT_OF(late_one_in); i++)
        compare_with_inserts((struct recipe){.seed = i,
                                             .rows = 60000,
                                             .owners = owners[i % COUNT_OF(owners)],
                                             .late_one_in = late_one_in[i / COUNT_OF(owners)]});
}

/* These counts end one owner's entries anywhere in its first leaf, and just after it. */
static void an_owners_entries_end_at_any_row(UNUSED void **state)
{
    for (size_t rows = 30; rows < 450; rows += rows < 40 || rows > 340 ? 1 : 50)
        compare_with_inserts((struct recipe){.seed = 1, .rows = rows, .owners = 1});
}

static void a_file_passes_the_lock_byte_page(UNUSED void **state)
{
    char *path = build(STORE_BULK, (struct recipe){4, 530, MIB, MIB, false, 0, 0});
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_true(status.st_size > 1 << 30);
    sqlite3 *db = open_and_remove(path);
    assert_query(db,
                 "SELECT count(*) FROM mixed JOIN keyed ON major = id / 3 - 5 AND minor = id % 3"
                 " WHERE mixed.text = keyed.text AND mixed.text = (SELECT text FROM mixed WHERE id = 0)",
                 "530");
    sqlite3_close(db);
}

static void invalid_text_is_repaired_and_amending_replaces_a_table(UNUSED void **state)
{
    char *path = build(STORE_BULK, (struct recipe){5, 10, 0, 3, false, 0, 0});
    struct store *store;
    assert_no_error(store_open(path, &schema, STORE_AMEND, &workspace, &store));
    store_replace(store, MIXED);
    STORE_ROW(store, MIXED, (struct mixed){.text = STR("a\xe2\x82z")});
    assert_no_error(store_finish(store));
    store_destroy(store);
    sqlite3 *db = open_and_remove(path);
    assert_query(db, "SELECT id, hex(text) FROM mixed; SELECT count(*) FROM keyed", "0|61EFBFBD7A; 10");
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_and_small_tables_are_one_page),
        cmocka_unit_test(trees_of_every_depth_end_at_any_row),
        cmocka_unit_test(rows_of_every_size_up_to_three_pages_are_whole),
        cmocka_unit_test(rows_of_megabytes_are_whole),
        cmocka_unit_test(a_long_value_leaves_memory_before_the_next_is_taken),
        cmocka_unit_test(updates_reach_recent_and_old_rows),
        cmocka_unit_test(an_index_by_owner_and_time_takes_rows_in_any_order),
        cmocka_unit_test(an_owners_entries_end_at_any_row),
        cmocka_unit_test(a_file_passes_the_lock_byte_page),
        cmocka_unit_test(invalid_text_is_repaired_and_amending_replaces_a_table),
    };
    return cmocka_run_group_tests(tests, make_image, NULL);
}
