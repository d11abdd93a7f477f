#include "analysis/diff/ledgers.h"

#include "analysis/assets.h"
#include "analysis/diff/names.h"
#include "analysis/function_sums.h"

#include <math.h>

/* The columns of slice_stats, with no filter. That query would sort them, which costs more than all the rest. */
static const char all_slices_sql[] =
    "SELECT text AS name, count, dur / 1e6 AS total_ms, self_dur / 1e6 AS self_ms, p50 / 1e6 AS p50_ms, "
    "  p99 / 1e6 AS p99_ms "
    "FROM _slice_summary CROSS JOIN _string ON id = name_id";

/* The same for top_functions, once function_sums_store has been called. */
static const char all_functions_sql[] =
    "SELECT name AS function, file, self, 100.0 * self / magnitude AS self_pct, total, "
    "  100.0 * total / magnitude AS total_pct, samples "
    "FROM (SELECT event_id, total(magnitude) AS magnitude "
    "      FROM _event_choice CROSS JOIN _thread_weight USING (event_id) WHERE word = ifnull(:event, '')) "
    "CROSS JOIN _function_part USING (event_id) CROSS JOIN function ON id = function_id "
    "WHERE self <> 0 OR total <> 0";

/* A program that never left the CPU has no such rows, but its recording still shows that. */
static const char has_waits_sql[] =
    "SELECT EXISTS (SELECT * FROM off_cpu_sample) OR EXISTS (SELECT * FROM _thread_state) "
    "  AND EXISTS (SELECT * FROM sample_event WHERE name GLOB '*sched_switch*' OR name GLOB 'context-switches*')";

/* In a trace of a whole system, sleep says only how long the trace is. */
static const char has_thread_waits_sql[] =
    "SELECT EXISTS (SELECT * FROM _thread_state) AND NOT EXISTS (SELECT * FROM trace_file "
    "WHERE format NOT IN ('perf', 'perf-script'))";

/* waits.sql seeks a thread's states by time. Format version 1 has no index for that. */
static const char states_sql[] =
    "CREATE TEMP VIEW IF NOT EXISTS _sought_state AS SELECT utid, ts, dur, state FROM thread_state";
static const char old_states_sql[] =
    "CREATE TEMP TABLE IF NOT EXISTS _sought_state AS SELECT utid, ts, dur, state FROM thread_state"
    "  WHERE utid IN (SELECT utid FROM off_cpu_sample);"
    "CREATE INDEX IF NOT EXISTS temp._sought_state_by_thread ON _sought_state (utid, ts)";

enum { MAX_NAME_COLUMNS = 2 };

#define WAIT_COLUMNS "asleep_ms", "preempted_ms", "threads", "unwoken", "preemptions"

/* Where one kind is read from. */
static const struct source {
    const char *query; /* The name of a canned one, if `sql` is NULL. */
    const char *sql;
    const char *names[MAX_NAME_COLUMNS];
    const char *figures[FIGURE_COUNT];
    bool is_in_ns; /* And not in milliseconds. */
} sources[LEDGER_COUNT] = {
    [KIND_FUNCTION] = {"top_functions", .names = {"function", "file"},
                       .figures = {"self_pct", "total_pct", "self", "total", "samples"}},
    [KIND_SLICE] = {"slice_stats", .names = {"name"}, .figures = {"total_ms", "count", "p50_ms", "p99_ms", "self_ms"}},
    [KIND_THREAD] = {"cpu_time", .names = {"process", "thread"}, .figures = {"cpu_ms"}},
    [KIND_SAMPLED_THREAD] = {"top_threads", .names = {"process", "thread"}, .figures = {"weight"}, .is_in_ns = true},
    [KIND_WAIT] = {.sql = asset_waits_sql, .names = {"function"}, .figures = {WAIT_COLUMNS}},
    [KIND_THREAD_WAIT] = {.sql = asset_thread_waits_sql, .names = {"process", "thread"}, .figures = {WAIT_COLUMNS}},
};

/* One recording while it is read. */
struct reading {
    struct ledgers *ledgers;
    struct database *database;
    const char *const *settings;
    struct buffer *name;
};

static void add_figures(struct figures *to, const double *figures)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        to->new[figure] += figures[figure];
    to->is_in_new = true;
}

static struct figures *enter(struct ledger *ledger, struct str name, const double *figures)
{
    size_t number = interner_add(&ledger->names, name, NULL);
    VEC_EXTEND_TO(&ledger->entries, number + 1);
    add_figures(&ledger->entries.items[number], figures);
    add_figures(&ledger->whole, figures);
    return &ledger->entries.items[number];
}

static void enter_row(struct reading *reading, enum kind kind, const struct str *names, const double *figures)
{
    struct ledgers *ledgers = reading->ledgers;
    struct buffer *name = reading->name;
    if (kind == KIND_SLICE) {
        if (figures[SLICE_COUNT] > 0)
            enter(&ledgers->of[kind], names[0].data ? names[0] : STR("\0"), figures);
        return;
    }
    if ((kind == KIND_WAIT || kind == KIND_THREAD_WAIT) && figures[WAIT_ASLEEP] == 0) {
        add_figures(&ledgers->of[kind].whole, figures); /* No sleep, only preemption: it counts in the sums alone. */
        return;
    }
    name->size = 0;
    if (kind == KIND_FUNCTION || kind == KIND_WAIT)
        names_append_function(name, names[0], names[1]);
    else
        names_append_thread(name, names[0], names[1]);
    struct figures *entry = enter(&ledgers->of[kind], buffer_str(name), figures);
    if (kind != KIND_FUNCTION)
        return;
    /* Functions of one name may be on one stack. */
    entry->new[FUNCTION_TOTAL_PCT] = MIN(entry->new[FUNCTION_TOTAL_PCT], 100);
    if (names[1].data && interner_find(&ledgers->kernel_files, names[1]) != NONE) {
        entry->is_in_kernel = true;
        add_figures(&ledgers->kernel, figures);
    }
}

/* -1 if there is none. */
static int column_named(sqlite3_stmt *rows, const char *name)
{
    int column = name ? sqlite3_column_count(rows) - 1 : -1;
    while (column >= 0 && !str_equal(str_from(sqlite3_column_name(rows, column)), str_from(name)))
        column--;
    return column;
}

static bool is_filtered(const char *const *settings)
{
    return settings_get(settings, "from") || settings_get(settings, "to") || settings_get(settings, "process") ||
           settings_get(settings, "thread");
}

static bool filters_slices(const char *const *settings)
{
    return is_filtered(settings) || settings_get(settings, "name") || settings_get(settings, "fold_numbers");
}

/* `sql` has the columns of the kind's source, or is NULL for its canned query. */
static struct error *read_rows(struct reading *reading, enum kind kind, const char *sql)
{
    const struct source *source = &sources[kind];
    SCOPED_STATEMENT(rows);
    TRY(sql ? settings_prepare(reading->database, sql, reading->settings, &rows)
            : canned_prepare(reading->database, source->query, reading->settings, &rows));
    int name_columns[MAX_NAME_COLUMNS], figure_columns[FIGURE_COUNT];
    for (int i = 0; i < MAX_NAME_COLUMNS; i++)
        name_columns[i] = column_named(rows, source->names[i]);
    for (int i = 0; i < FIGURE_COUNT; i++)
        figure_columns[i] = column_named(rows, source->figures[i]);

    double unit = source->is_in_ns ? 1e6 : 1;
    while (database_next(reading->database, rows)) {
        struct str names[MAX_NAME_COLUMNS];
        double figures[FIGURE_COUNT];
        for (int i = 0; i < MAX_NAME_COLUMNS; i++)
            names[i] = name_columns[i] < 0 ? STR_NULL : column_str(rows, name_columns[i]);
        for (int i = 0; i < FIGURE_COUNT; i++)
            figures[i] = figure_columns[i] < 0 ? 0 : sqlite3_column_double(rows, figure_columns[i]) / unit;
        enter_row(reading, kind, names, figures);
    }
    return database_check(reading->database);
}

static struct error *read_kind(struct reading *reading, enum kind kind)
{
    bool is_all_slices = kind == KIND_SLICE && !filters_slices(reading->settings);
    return read_rows(reading, kind, is_all_slices ? all_slices_sql : sources[kind].sql);
}

static struct error *read_functions(struct reading *reading)
{
    if (is_filtered(reading->settings) || str_equal(buffer_str(&reading->ledgers->event), STR("off_cpu")))
        return read_kind(reading, KIND_FUNCTION);
    TRY(function_sums_store(reading->database));
    return read_rows(reading, KIND_FUNCTION, all_functions_sql);
}

static struct error *read_kernel_files(struct reading *reading)
{
    SCOPED_STATEMENT(files);
    TRY(database_prepare(reading->database, "SELECT file FROM function WHERE is_kernel AND file NOT NULL", &files));
    while (database_next(reading->database, files))
        interner_add(&reading->ledgers->kernel_files, column_str(files, 0), NULL);
    return database_check(reading->database);
}

/* A row of profile.sql. */
struct profile {
    bool is_recorded, is_time;
    double samples; /* 0 if they are to be counted. */
};

static struct error *read_profile(struct reading *reading, struct profile *profile)
{
    enum { EVENT, IS_TIME, SAMPLES };
    SCOPED_STATEMENT(row);
    TRY(settings_prepare(reading->database, asset_profile_sql, reading->settings, &row));
    if (!database_next(reading->database, row))
        return database_check(reading->database);
    *profile = (struct profile){true, sqlite3_column_int(row, IS_TIME), sqlite3_column_double(row, SAMPLES)};
    if (!reading->ledgers->event.size)
        buffer_append(&reading->ledgers->event, column_str(row, EVENT));
    return NULL;
}

static struct error *read_samples(struct reading *reading)
{
    struct ledgers *ledgers = reading->ledgers;
    struct profile profile = {0};
    TRY(read_profile(reading, &profile));
    if (!profile.is_recorded)
        return NULL;
    TRY(read_kernel_files(reading));
    TRY(read_functions(reading));
    const struct figures *sums = &ledgers->of[KIND_FUNCTION].whole;
    if (!sums->is_in_new)
        return NULL;
    double samples = profile.samples > 0 ? profile.samples : sums->new[FUNCTION_SAMPLES];
    enter(&ledgers->of[KIND_PROFILE], buffer_str(&ledgers->event),
          (const double[FIGURE_COUNT]){[PROFILE_WEIGHT] = sums->new[FUNCTION_SELF], [PROFILE_SAMPLES] = samples});
    return profile.is_time ? read_kind(reading, KIND_SAMPLED_THREAD) : NULL;
}

static struct error *read_waits(struct reading *reading, enum kind kind, const char *has_sql)
{
    struct database *database = reading->database;
    int64_t has_waits;
    TRY(database_read_int(database, has_sql, &has_waits));
    if (has_waits != 1)
        return NULL;
    reading->ledgers->of[kind].whole.is_in_new = true;
    if (kind == KIND_WAIT && sqlite3_exec(database->connection,
                                          database->format_version > 1 ? states_sql : old_states_sql, NULL, NULL, NULL))
        return database_failure(database);
    return read_kind(reading, kind);
}

static struct error *read_recording(struct ledgers *ledgers, struct database *database, const char *const *settings)
{
    SCOPED_BUFFER(name);
    struct reading reading = {ledgers, database, settings, &name};
    TRY(read_samples(&reading));
    TRY(read_kind(&reading, KIND_SLICE));
    TRY(read_kind(&reading, KIND_THREAD));
    TRY(read_waits(&reading, KIND_WAIT, has_waits_sql));
    return ledgers->needs_thread_waits ? read_waits(&reading, KIND_THREAD_WAIT, has_thread_waits_sql) : NULL;
}

/* Moves the figures of the recording at hand into the bases' means. `squares` may be NULL. */
static void file_as_base(struct figures *figures, double *squares, size_t base_count)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double value = figures->new[figure];
        figures->base[figure] += value / (double)base_count;
        if (squares)
            squares[figure] += value * value / (double)base_count;
        figures->new[figure] = 0;
    }
    figures->base_count += figures->is_in_new;
    figures->is_in_new = false;
}

static void file_recording_as_base(struct ledgers *ledgers)
{
    size_t count = ledgers->base_count;
    for (struct ledger *ledger = ledgers->of; ledger < ledgers->of + LEDGER_COUNT; ledger++) {
        VEC_EXTEND_TO(&ledger->squares, count > 1 ? ledger->entries.count * FIGURE_COUNT : 0);
        for (size_t i = 0; i < ledger->entries.count; i++)
            file_as_base(&ledger->entries.items[i], count > 1 ? &ledger->squares.items[i * FIGURE_COUNT] : NULL, count);
        file_as_base(&ledger->whole, NULL, count);
    }
    file_as_base(&ledgers->kernel, NULL, count);
}

/* All must weigh the same event: the one that was asked for, else the new recording's default. */
static struct error *choose_event(const struct diff_request *request, struct buffer *event)
{
    const char *asked = settings_get(request->settings, "event");
    SCOPED_STATEMENT(profile);
    TRY(settings_prepare(request->new, asset_profile_sql, request->settings, &profile));
    bool found = database_next(request->new, profile);
    TRY(database_check(request->new));
    if (asked && !found)
        return error_new("%s: no event is named '%s'; its overview lists them", request->new->name, asked);
    buffer_append(event, found ? column_str(profile, 0) : STR_NULL);
    return NULL;
}

/* Returns whether the substitute took its place. */
static bool substitute(struct ledgers *ledgers, enum kind kind, enum kind other)
{
    const struct figures *whole = &ledgers->of[kind].whole;
    bool has_any = whole->is_in_new || whole->base_count;
    if (ledgers_share(ledgers, kind) || (has_any && !ledgers_share(ledgers, other)))
        return false;
    SWAP(ledgers->of[kind], ledgers->of[other]);
    return true;
}

struct error *ledgers_read(struct ledgers *ledgers, const struct diff_request *request)
{
    ledgers->base_count = request->base_count;
    TRY(choose_event(request, &ledgers->event));
    for (size_t i = 0; i <= request->base_count; i++) {
        int64_t has_waits;
        TRY(database_read_int(i < request->base_count ? request->bases[i] : request->new, has_waits_sql, &has_waits));
        ledgers->needs_thread_waits |= has_waits != 1;
    }
    AUTO_FREE char *event = xasprintf("event=%s", buffer_cstr(&ledgers->event));
    AUTO_FREE const char **with_event = settings_with(request->settings, event);
    AUTO_FREE const char **settings = settings_with(with_event, "limit=-1");
    for (size_t i = 0; i < request->base_count; i++) {
        TRY(read_recording(ledgers, request->bases[i], settings));
        file_recording_as_base(ledgers);
    }
    TRY(read_recording(ledgers, request->new, settings));
    ledgers->has_sampled_threads = substitute(ledgers, KIND_THREAD, KIND_SAMPLED_THREAD);
    substitute(ledgers, KIND_WAIT, KIND_THREAD_WAIT);
    return NULL;
}

void ledgers_free(struct ledgers *ledgers)
{
    for (struct ledger *ledger = ledgers->of; ledger < ledgers->of + LEDGER_COUNT; ledger++) {
        interner_free(&ledger->names);
        VEC_FREE(&ledger->entries);
        VEC_FREE(&ledger->squares);
    }
    buffer_free(&ledgers->event);
    interner_free(&ledgers->kernel_files);
}

double ledgers_deviation(const struct ledgers *ledgers, enum kind kind, size_t entry, int figure)
{
    const struct ledger *ledger = &ledgers->of[kind];
    size_t at = entry * FIGURE_COUNT + (size_t)figure;
    if (at >= ledger->squares.count)
        return 0;
    double mean = ledger->entries.items[entry].base[figure], count = (double)ledgers->base_count;
    return sqrt(fmax(ledger->squares.items[at] - mean * mean, 0) * count / (count - 1));
}
