#include "analysis/function_sums.h"

#include "base/checked.h"
#include "base/memory.h"
#include "model/summaries/call_tree.h"
#include "store/sql.h"

static const char create_sql[] =
    "DROP VIEW IF EXISTS temp._function_part;"
    "CREATE TEMP TABLE _function_part (event_id INTEGER, function_id INTEGER, self INTEGER, total INTEGER,"
    "  samples INTEGER, PRIMARY KEY (event_id, function_id)) WITHOUT ROWID";

struct node {
    uint32_t function;
    bool is_first_of_function;
};

struct sum {
    int64_t self, total, samples;
    bool is_reached;
};

struct sums {
    VEC(struct node) nodes;
    VEC(struct sum) of_function; /* Under the event at hand. */
    VEC(uint32_t) reached;       /* The functions that it has. */
};

static struct error *read_nodes(struct sums *sums, struct database *database)
{
    int64_t function_count;
    TRY(database_read_int(database, "SELECT count(*) FROM function", &function_count));
    VEC_EXTEND_TO(&sums->of_function, (size_t)function_count);
    SCOPED_STATEMENT(nodes);
    TRY(database_prepare(database, "SELECT function_id, is_first_of_function FROM _call_node ORDER BY id", &nodes));
    while (database_next(database, nodes)) {
        int64_t function = sqlite3_column_int64(nodes, 0);
        if (function < 0 || function >= function_count)
            return error_new("%s: its call tree is damaged", database->name);
        VEC_PUSH(&sums->nodes, (struct node){(uint32_t)function, sqlite3_column_int(nodes, 1) != 0});
    }
    return database_check(database);
}

static void add(struct sums *sums, struct node node, struct sum part)
{
    struct sum *sum = &sums->of_function.items[node.function];
    if (!sum->is_reached)
        VEC_PUSH(&sums->reached, node.function);
    *sum = (struct sum){saturating_add(sum->self, part.self),
                        saturating_add(sum->total, node.is_first_of_function ? part.total : 0),
                        saturating_add(sum->samples, part.samples), true};
}

/* Inserts the sums, and clears them for the next event. */
static struct error *store_event(struct sums *sums, int64_t event, sqlite3_stmt *insert)
{
    VEC_FOR_EACH (function, &sums->reached) {
        struct sum *sum = &sums->of_function.items[*function];
        const int64_t row[] = {event, *function, sum->self, sum->total, sum->samples};
        for (size_t i = 0; i < COUNT_OF(row); i++)
            sqlite3_bind_int64(insert, (int)i + 1, row[i]);
        sqlite3_step(insert);
        TRY(sql_reset(insert));
        *sum = (struct sum){0};
    }
    sums->reached.count = 0;
    return NULL;
}

static struct error *store_events(struct sums *sums, struct database *database)
{
    enum { EVENT, NODE, SHARERS, SELF, TOTAL, SAMPLES };
    SCOPED_STATEMENT(insert);
    TRY(database_prepare(database, "INSERT INTO temp._function_part VALUES (?, ?, ?, ?, ?)", &insert));
    SCOPED_STATEMENT(weights);
    TRY(database_prepare(database,
                         "SELECT event_id, node_id, sharers, self, total, samples FROM _call_weight ORDER BY event_id",
                         &weights));
    int64_t event = NONE;
    while (database_next(database, weights)) {
        int64_t last_event = event, node = sqlite3_column_int64(weights, NODE);
        int64_t sharers = sqlite3_column_int64(weights, SHARERS), total = sqlite3_column_int64(weights, TOTAL);
        event = sqlite3_column_int64(weights, EVENT);
        if (event != last_event)
            TRY(store_event(sums, last_event, insert));
        if ((uint64_t)node >= sums->nodes.count || sharers < 0 || sharers > MIN(node, MAX_SHARERS))
            return error_new("%s: its call tree is damaged", database->name);
        for (int64_t sharer = node - sharers; sharer < node; sharer++)
            add(sums, sums->nodes.items[sharer], (struct sum){.total = total});
        add(sums, sums->nodes.items[node],
            (struct sum){sqlite3_column_int64(weights, SELF), total,
                         .samples = sqlite3_column_int64(weights, SAMPLES)});
    }
    TRY(database_check(database));
    return store_event(sums, event, insert);
}

struct error *function_sums_store(struct database *database)
{
    int64_t is_stored;
    TRY(database_read_int(database,
                          "SELECT count(*) FROM temp.sqlite_schema WHERE name = '_function_part' AND type = 'table'",
                          &is_stored));
    if (is_stored)
        return NULL;
    TRY(sql_run(database->connection, "SAVEPOINT function_sums; %s", create_sql));
    struct sums sums = {0};
    struct error *error = read_nodes(&sums, database) ?: store_events(&sums, database);
    VEC_FREE(&sums.nodes);
    VEC_FREE(&sums.of_function);
    VEC_FREE(&sums.reached);
    return error_first(error, sql_run(database->connection, "RELEASE function_sums"));
}
