#include "analysis/export/exporter.h"

static const char *const thread_filters[] = {"process", "pid", "thread", "tid", "machine"};

static const char late_rows_sql[] = "SELECT 1 FROM stats WHERE name = 'perf_records_out_of_order' AND value > 0";

struct error *exporter_open(struct exporter *exporter)
{
    SCOPED_STATEMENT(window);
    TRY(settings_prepare(exporter->database,
                         "SELECT CAST(ifnull(:from, -1e19) AS INTEGER), CAST(ifnull(:to, 1e19) AS INTEGER)",
                         exporter->settings, &window));
    database_next(exporter->database, window);
    exporter->since = sqlite3_column_int64(window, 0);
    exporter->until = sqlite3_column_int64(window, 1);
    exporter->is_by_time = settings_get(exporter->settings, "from") || settings_get(exporter->settings, "to");
    exporter->has_late_rows = exporter_row(exporter, late_rows_sql, 0) != NULL;
    exporter->seeks = exporter->is_by_time && exporter->database->format_version > 1 && !exporter->has_late_rows;
    for (size_t i = 0; i < COUNT_OF(thread_filters); i++)
        exporter->is_by_thread |= settings_get(exporter->settings, thread_filters[i]) != NULL;
    if (exporter->since >= exporter->until)
        return error_new("from must be earlier than to");
    return NULL;
}

void exporter_close(struct exporter *exporter)
{
    uint64_t sql;
    int64_t statement;
    for (size_t position = 0; map_next(&exporter->statements, &position, &sql, &statement);)
        sqlite3_finalize((sqlite3_stmt *)(intptr_t)statement);
    map_free(&exporter->statements);
    map_free(&exporter->threads);
    arena_free(&exporter->arena);
}

static void bind_int(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_int64(statement, index, value);
}

sqlite3_stmt *exporter_query(struct exporter *exporter, const char *sql, int64_t id)
{
    struct database *database = exporter->database;
    int64_t known = map_get(&exporter->statements, (uintptr_t)sql);
    sqlite3_stmt *statement = known == NONE ? NULL : (sqlite3_stmt *)(intptr_t)known;
    if (known == NONE) {
        database->error = error_first(database->error, settings_prepare(database, sql, exporter->settings, &statement));
        map_set(&exporter->statements, (uintptr_t)sql, (intptr_t)statement);
        bind_int(statement, ":since", exporter->since);
        bind_int(statement, ":until", exporter->until);
    }
    sqlite3_reset(statement);
    bind_int(statement, ":id", id);
    return statement;
}

bool exporter_next(struct exporter *exporter, sqlite3_stmt *rows)
{
    return !exporter->database->error && !sink_has_failed(exporter->sink) && database_next(exporter->database, rows);
}

sqlite3_stmt *exporter_row(struct exporter *exporter, const char *sql, int64_t id)
{
    sqlite3_stmt *row = exporter_query(exporter, sql, id);
    return exporter_next(exporter, row) ? row : NULL;
}

const struct exported_thread *exporter_thread(struct exporter *exporter, int64_t utid)
{
    static const char sql[] = "SELECT tid, upid, pid, machine_id, thread, process, " EXPORTER_PASSES_SQL
                              " FROM named_thread WHERE utid = :id";
    int64_t known = map_get(&exporter->threads, (uint64_t)utid);
    if (known != NONE)
        return (const struct exported_thread *)(intptr_t)known;
    sqlite3_stmt *row = utid == NONE ? NULL : exporter_row(exporter, sql, utid);
    if (!row)
        return NULL;
    struct exported_thread *thread = ARENA_NEW(&exporter->arena, struct exported_thread);
    *thread = (struct exported_thread){
        .utid = utid,
        .tid = sqlite3_column_int64(row, 0),
        .upid = column_int(row, 1),
        .pid = column_int(row, 2),
        .machine = column_int(row, 3),
        .name = arena_copy(&exporter->arena, column_str(row, 4)),
        .process = arena_copy(&exporter->arena, column_str(row, 5)),
        .passes = sqlite3_column_int(row, 6),
    };
    map_set(&exporter->threads, (uint64_t)utid, (intptr_t)thread);
    return thread;
}
