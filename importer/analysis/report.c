#include "analysis/report.h"

#include "analysis/assets.h"
#include "analysis/canned.h"
#include "analysis/diff.h"
#include "analysis/json.h"
#include "base/map.h"

#include <inttypes.h>

#define DATA_PLACE "{{data}}"

/* The flame graphs share this many bytes, which keeps a page small enough to attach to a bug. */
#define FLAME_BUDGET (3 * MIB)
#define FINEST_FLAME_PCT 0.05
#define COARSEST_FLAME_PCT 25.0

#define COUNTER_LIMIT "limit=200"

enum {
    MAX_PROFILES = 16,
    MAX_COUNTER_SERIES = 18,
    MAX_SERIES_OF_ONE_NAME = 3,
    TIME_BUCKETS = 240,
};

/* The queries whose rows go into the page as they are, each with its limit. */
static const struct {
    const char *query, *limit;
} tables[] = {
    {"overview", "limit="},
    {"data_loss", "limit=-1"},
    {"missing_symbols", "limit=10"},
    {"off_cpu", "limit=50"},
    {"heap", "limit=50"},
    {"slice_stats", "limit=200"},
    {"slice_states", "limit=50"},
    {"cpu_time", "limit=50"},
    {"thread_states", "limit=50"},
    {"counter_stats", COUNTER_LIMIT},
    {"memory", "limit=50"},
    {"startup", "limit=20"},
    {"jank", "limit=50"},
    {"late_frames", "limit=100"},
};

struct report {
    struct database *database, *base;
    struct buffer *out;
    int64_t start_ts, end_ts; /* NONE if the trace has no times. */
};

/* Starts a member of the object that is open. */
static void add_key(struct buffer *out, const char *key)
{
    buffer_printf(out, "%s\"%s\":", str_ends_with(buffer_str(out), STR("{")) ? "" : ",\n", key);
}

/* Starts an object in the array that is open. */
static void open_item(struct buffer *out)
{
    buffer_append(out, str_ends_with(buffer_str(out), STR("[")) ? STR("{") : STR(",\n{"));
}

static void add_text(struct buffer *out, const char *key, struct str text)
{
    add_key(out, key);
    json_append_string(out, text);
}

static struct error *add_rows(struct buffer *out, const char *key, struct database *database, sqlite3_stmt *statement,
                              size_t *row_count)
{
    add_key(out, key);
    *row_count = json_append_rows(out, database, statement, NULL);
    return database_check(database);
}

static struct error *add_answer(struct report *report, const char *query, const char *const *settings)
{
    SCOPED_STATEMENT(statement);
    TRY(canned_prepare(report->database, query, settings, &statement));
    size_t row_count;
    return add_rows(report->out, query, report->database, statement, &row_count);
}

/* Leaves out ever larger nodes until the rest fit the budget. */
static struct error *add_flame(struct buffer *out, const char *key, struct database *database, const char *event,
                               size_t budget, bool *has_data)
{
    size_t start = out->size, row_count;
    double min_pct = FINEST_FLAME_PCT;
    for (;;) {
        AUTO_FREE char *coarseness = xasprintf("min_pct=%g", min_pct);
        SCOPED_STATEMENT(statement);
        TRY(canned_prepare(database, "flame_graph", SETTINGS(event, coarseness), &statement));
        add_key(out, key);
        buffer_printf(out, "{\"min_pct\":%g", min_pct);
        TRY(add_rows(out, "nodes", database, statement, &row_count));
        buffer_append_char(out, '}');
        if (out->size - start <= budget || min_pct >= COARSEST_FLAME_PCT)
            break;
        min_pct *= out->size - start > 2 * budget ? 4 : 2;
        out->size = start;
    }
    *has_data = row_count > 0;
    return NULL;
}

static struct error *add_profile(struct report *report, sqlite3_stmt *event, size_t budget, bool *has_data)
{
    struct buffer *out = report->out;
    AUTO_FREE char *setting = xasprintf("event=%.*s", STR_ARG(column_str(event, 0)));
    size_t start = out->size;
    open_item(out);
    add_text(out, "event", column_str(event, 0));
    add_text(out, "unit", column_str(event, 1));
    TRY(add_flame(out, "flame", report->database, setting, budget, has_data));
    if (!*has_data) {
        out->size = start;
        return NULL;
    }
    bool base_has_data, is_sampled = column_int(event, 2);
    if (report->base)
        TRY(add_flame(out, "base_flame", report->base, setting, budget, &base_has_data));
    if (is_sampled) {
        TRY(add_answer(report, "top_functions", SETTINGS(setting, "limit=100")));
        TRY(add_answer(report, "top_threads", SETTINGS(setting, "limit=30")));
    }
    buffer_append_char(out, '}');
    return NULL;
}

static struct error *add_profiles(struct report *report)
{
    struct database *database = report->database;
    int64_t event_count;
    TRY(database_read_int(database, "SELECT count(DISTINCT name) FROM sample_event", &event_count));
    size_t budget = FLAME_BUDGET, shown = 0, passed_over = 0;
    SCOPED_STATEMENT(events);
    TRY(database_prepare(database, asset_events_sql, &events));
    add_key(report->out, "profiles");
    buffer_append_char(report->out, '[');
    for (int64_t left = MIN(event_count, MAX_PROFILES); database_next(database, events); left--) {
        if (shown >= MAX_PROFILES && column_int(events, 2)) {
            passed_over++;
            continue;
        }
        /* One share is kept back for those that follow. */
        size_t share = budget / (size_t)(MAX(left, 1) + 1), start = report->out->size;
        bool has_data;
        TRY(add_profile(report, events, report->base ? share / 2 : share, &has_data));
        budget -= MIN(share, report->out->size - start);
        shown += has_data;
    }
    buffer_printf(report->out, "],\"events_left_out\":%zu", passed_over);
    return database_check(database);
}

static struct error *add_cpu_load(struct report *report)
{
    double bucket_ms = MAX(((double)report->end_ts - (double)report->start_ts) / TIME_BUCKETS / 1e6, 1e-3);
    AUTO_FREE char *setting = xasprintf("bucket_ms=%.6f", bucket_ms + 1e-6);
    return add_answer(report, "cpu_load", SETTINGS(setting));
}

static int column_named(sqlite3_stmt *statement, const char *name)
{
    int column = 0;
    while (column < sqlite3_column_count(statement) && sqlite3_stricmp(sqlite3_column_name(statement, column), name))
        column++;
    return column;
}

static struct error *add_series(struct report *report, int64_t track)
{
    SCOPED_STATEMENT(series);
    TRY(database_prepare(report->database, asset_counter_series_sql, &series));
    sqlite3_bind_int64(series, sqlite3_bind_parameter_index(series, ":track"), track);
    sqlite3_bind_int(series, sqlite3_bind_parameter_index(series, ":buckets"), TIME_BUCKETS);
    open_item(report->out);
    buffer_printf(report->out, "\"track_id\":%" PRId64, track);
    size_t row_count;
    TRY(add_rows(report->out, "points", report->database, series, &row_count));
    buffer_append_char(report->out, '}');
    return NULL;
}

/* The values of cpuidle are codes, which have no shape. */
static bool is_worth_drawing(sqlite3_stmt *stats, struct map *counts_by_name)
{
    struct str name = column_str(stats, column_named(stats, "name"));
    double min = sqlite3_column_double(stats, column_named(stats, "min"));
    double max = sqlite3_column_double(stats, column_named(stats, "max"));
    if (min >= max || str_equal(name, STR("cpuidle")))
        return false;
    uint64_t key = hash_bytes(name);
    int64_t count = MAX(map_get(counts_by_name, key), 0) + 1;
    map_set(counts_by_name, key, count);
    return count <= MAX_SERIES_OF_ONE_NAME;
}

/* Draws the counters that were set most often. */
static struct error *add_counter_series(struct report *report)
{
    SCOPED_STATEMENT(stats);
    TRY(canned_prepare(report->database, "counter_stats", SETTINGS(COUNTER_LIMIT), &stats));
    struct map counts_by_name __attribute__((cleanup(map_free))) = {0};
    add_key(report->out, "counter_series");
    buffer_append_char(report->out, '[');
    for (size_t count = 0; count < MAX_COUNTER_SERIES && database_next(report->database, stats);) {
        if (is_worth_drawing(stats, &counts_by_name)) {
            TRY(add_series(report, column_int(stats, column_named(stats, "track_id"))));
            count++;
        }
    }
    buffer_append_char(report->out, ']');
    return database_check(report->database);
}

static struct error *add_timelines(struct report *report)
{
    TRY(database_read_int(report->database, "SELECT start_ts FROM trace_bounds", &report->start_ts));
    TRY(database_read_int(report->database, "SELECT end_ts FROM trace_bounds", &report->end_ts));
    if (report->start_ts == NONE || report->end_ts == NONE)
        return NULL;
    buffer_printf(report->out, ",\n\"start_ts\":%" PRId64 ",\"end_ts\":%" PRId64 ",\"buckets\":%d", report->start_ts,
                  report->end_ts, TIME_BUCKETS);
    TRY(add_cpu_load(report));
    return add_counter_series(report);
}

static struct error *add_changes(struct report *report)
{
    SCOPED_DATABASE(result);
    TRY(diff_compare(report->base, report->database, NO_SETTINGS, &result));
    SCOPED_STATEMENT(changes);
    TRY(diff_changes(result, NULL, SETTINGS("limit=25"), &changes));
    add_text(report->out, "base", str_basename(str_from(report->base->name)));
    size_t row_count;
    return add_rows(report->out, "changes", result, changes, &row_count);
}

static struct error *add_data(struct report *report)
{
    buffer_append_char(report->out, '{');
    add_text(report->out, "title", str_basename(str_from(report->database->name)));
    add_text(report->out, "version", STR(TR2SQL_VERSION));
    if (report->base)
        TRY(add_changes(report));
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        TRY(add_answer(report, tables[i].query, SETTINGS(tables[i].limit)));
    TRY(add_profiles(report));
    TRY(add_timelines(report));
    buffer_append_char(report->out, '}');
    return NULL;
}

struct error *report_render(struct database *database, struct database *base, struct buffer *page)
{
    const char *place = strstr(asset_page_html, DATA_PLACE);
    buffer_append(page, str_of(asset_page_html, (size_t)(place - asset_page_html)));
    TRY(add_data(&(struct report){.database = database, .base = base, .out = page}));
    buffer_append(page, str_from(place + strlen(DATA_PLACE)));
    return NULL;
}
