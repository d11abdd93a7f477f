/* A report is the page with the answers to what it will ask. page/embedded.js reads them. */
#include "analysis/report.h"

#include "analysis/assets.h"
#include "analysis/canned.h"
#include "analysis/diff.h"
#include "analysis/function_sums.h"
#include "analysis/json.h"
#include "analysis/view/answers.h"
#include "analysis/view/cards.h"
#include "analysis/view/excerpt.h"
#include "analysis/view/flame.h"

#include <inttypes.h>

#define DATA_PLACE "{{data}}"

/* These keep a page small enough to attach to a bug. */
#define TIMELINE_BUDGET (2 * MIB)
#define FLAME_BUDGET (2 * MIB)
#define THREAD_FLAME_BUDGET (48 * KIB)

enum { MAX_EVENTS = 16, TIME_BUCKETS = 240 };

/* The settings that pick the busiest threads and processes, where there are several. */
static const char busiest_sql[] =
    "WITH weights AS MATERIALIZED (SELECT tid, pid, abs(weight) AS weight FROM _thread_weight JOIN named_thread "
    "USING (utid) WHERE event_id = (SELECT event_id FROM _event_choice WHERE word = :event)) "
    "SELECT * FROM (SELECT 'tids=' || tid FROM weights WHERE (SELECT count(DISTINCT tid) > 1 FROM weights) "
    "GROUP BY tid ORDER BY total(weight) DESC LIMIT 8) UNION ALL "
    "SELECT * FROM (SELECT 'pids=' || pid FROM weights WHERE (SELECT count(DISTINCT pid) > 1 FROM weights) "
    "AND pid IS NOT NULL GROUP BY pid ORDER BY total(weight) DESC LIMIT 4)";

struct report {
    struct database *database, *base;
    struct buffer *out;
    struct call_paths paths, base_paths;
    struct buffer with_data; /* Names of queries, each between spaces. */
};

/* Starts the answer that the page finds under this name and these settings. A brace ends it. */
static void open_answer(struct buffer *out, const char *name, const char *const *scope)
{
    answers_add_item(out);
    buffer_append(out, STR("\n{"));
    answers_add_text(out, "name", name);
    answers_add_key(out, "settings");
    buffer_append_char(out, '[');
    for (; *scope; scope++) {
        answers_add_item(out);
        json_append_string(out, str_from(*scope));
    }
    buffer_append_char(out, ']');
    answers_add_key(out, "answer");
}

/*
 * Adds a query's answer, unless it has no rows. `scope` is NULL, or the setting (such as "event=cycles") by which the
 * page finds this answer among several of the same query.
 */
static struct error *add_answer(struct report *report, const char *query, const char *scope,
                                const char *const *settings)
{
    size_t start = report->out->size, row_count;
    open_answer(report->out, query, SETTINGS(scope));
    TRY(answers_append(report->out, report->database, query, settings, &row_count));
    buffer_append_char(report->out, '}');
    if (!row_count)
        report->out->size = start;
    return NULL;
}

/* Runs SQL on the JSON of an answer that was added from `start` on, which is its parameter ?1. */
static struct error *reread(struct report *report, size_t start, const char *sql, sqlite3_stmt **statement)
{
    struct str added = str_drop(buffer_str(report->out), start);
    added = str_drop(added, str_starts_with(added, STR(",")));
    TRY(database_prepare(report->database, sql, statement));
    sqlite3_bind_text(*statement, 1, added.size ? added.data : NULL, (int)added.size, SQLITE_TRANSIENT);
    return NULL;
}

/* Keeps the names of the queries that have data, so that no time goes into the others. */
static struct error *add_overview(struct report *report)
{
    const size_t start = report->out->size;
    TRY(add_answer(report, "overview", NULL, NO_SETTINGS));
    SCOPED_STATEMENT(names);
    TRY(reread(report, start,
               "SELECT ' logs ' || ifnull(group_concat(value ->> 1, ' '), '') || ' ' "
               "FROM json_each(?1, '$.answer.rows') WHERE value ->> 0 GLOB 'queries on *'",
               &names));
    if (database_next(report->database, names))
        buffer_append(&report->with_data, column_str(names, 0));
    return database_check(report->database);
}

static bool has_data(const struct report *report, const char *query)
{
    AUTO_FREE char *word = xasprintf(" %s ", query);
    return str_contains(buffer_str(&report->with_data), str_from(word));
}

/* What a click shows of the slices in the answer of slowest_slices, which was added from `start` on. */
static struct error *add_slice_details(struct report *report, size_t start)
{
    SCOPED_STATEMENT(ids);
    TRY(reread(report, start, "SELECT value ->> 0 FROM json_each(?1, '$.answer.rows')", &ids));
    while (database_next(report->database, ids)) {
        AUTO_FREE char *id = xasprintf("id=%" PRId64, column_int(ids, 0));
        TRY(add_answer(report, "slice", id, SETTINGS(id)));
        TRY(add_answer(report, "slice_args", id, SETTINGS(id, "limit=30")));
        if (report->database->format_version > 1) /* Version 1 has no index to find them with. */
            TRY(add_answer(report, "flows", id, SETTINGS(id, "limit=10")));
    }
    return database_check(report->database);
}

static bool is_for_each_event(const struct card *card)
{
    return strcmp(card->section, "Profile") == 0;
}

/* Adds the cards that are shown for each event, or, if `event` is NULL, the cards that depend on no event. */
static struct error *add_cards(struct report *report, const char *event)
{
    int64_t duration;
    TRY(database_read_int(report->database, "SELECT ifnull(end_ts - start_ts, 0) FROM trace_bounds", &duration));
    AUTO_FREE char *bucket = xasprintf("bucket_ms=%.6f", ((double)MAX(duration, 0) / TIME_BUCKETS + 1) / 1e6);
    for (const struct card *card = cards; card->query; card++) {
        if (is_for_each_event(card) != (event != NULL) || !has_data(report, card->query))
            continue;
        const size_t start = report->out->size;
        TRY(add_answer(report, card->query, event, SETTINGS(card->limit, bucket, event ?: card->also)));
        if (strcmp(card->query, "slowest_slices") == 0)
            TRY(add_slice_details(report, start));
    }
    return NULL;
}

static struct error *add_flame(struct report *report, bool of_base, const char *const *settings, size_t budget)
{
    struct call_paths *paths = of_base ? &report->base_paths : &report->paths;
    struct database *database = of_base ? report->base : report->database;
    if (!paths->tree.count)
        TRY(call_paths_load(paths, database));
    TRY(call_paths_weigh(paths, database, settings));
    open_answer(report->out, of_base ? "base_flame" : "flame", settings);
    flame_append(report->out, paths, budget);
    buffer_append_char(report->out, '}');
    return NULL;
}

static struct error *add_thread_flames(struct report *report, const char *event)
{
    SCOPED_STATEMENT(busiest);
    TRY(settings_prepare(report->database, busiest_sql, SETTINGS(event), &busiest));
    while (database_next(report->database, busiest))
        TRY(add_flame(report, false, SETTINGS(event, column_str(busiest, 0).data), THREAD_FLAME_BUDGET));
    return database_check(report->database);
}

/*
 * Adds each event's flame graph and cards. The first event gets two thirds of the budget, or all if it is alone, and
 * the others share what is left. MAX_EVENTS limits only sampled events.
 */
static struct error *add_profiles(struct report *report)
{
    enum { NAME, UNIT, SAMPLES, EVENTS_LEFT };
    TRY(function_sums_store(report->database));
    SCOPED_STATEMENT(events);
    TRY(answers_start(report->database, "events", NO_SETTINGS, &events));
    for (size_t budget = FLAME_BUDGET, shown = 0; database_next(report->database, events); shown++) {
        bool is_sampled = column_int(events, SAMPLES) != NONE;
        if (shown >= MAX_EVENTS && is_sampled)
            continue;
        AUTO_FREE char *event = xasprintf("event=%.*s", STR_ARG(column_str(events, NAME)));
        size_t left = (size_t)MIN(MAX(column_int(events, EVENTS_LEFT), 1), MAX_EVENTS);
        size_t share = (shown ? budget / left : left > 1 ? budget * 2 / 3 : budget) / (report->base ? 2 : 1);
        size_t start = report->out->size;
        TRY(add_flame(report, false, SETTINGS(event), share));
        if (report->base)
            TRY(add_flame(report, true, SETTINGS(event), share));
        budget -= MIN(budget, report->out->size - start);
        if (is_sampled)
            TRY(add_cards(report, event));
        if (!shown)
            TRY(add_thread_flames(report, event));
    }
    return database_check(report->database);
}

static struct error *add_changes(struct report *report)
{
    SCOPED_DATABASE(result);
    const struct diff_request request = {&report->base, 1, report->database, SETTINGS("fold_numbers=1", "limit=25"),
                                         NULL};
    TRY(diff_compare(&request, &result));
    SCOPED_STATEMENT(changes);
    TRY(diff_changes(result, NULL, &changes));
    size_t row_count;
    open_answer(report->out, "changes", NO_SETTINGS);
    TRY(answers_append_table(report->out, result, changes, SIZE_MAX, &row_count));
    buffer_append_char(report->out, '}');
    return NULL;
}

static struct error *add_data(struct report *report)
{
    struct buffer *out = report->out;
    buffer_append_char(out, '{');
    TRY(answers_describe(out, report->database, str_basename(str_from(report->database->name)).data));
    answers_add_text(out, "base", report->base ? str_basename(str_from(report->base->name)).data : NULL);
    answers_add_key(out, "answers");
    buffer_append_char(out, '[');
    if (report->base)
        TRY(add_changes(report));
    TRY(add_overview(report));
    if (has_data(report, "jank"))
        TRY(add_answer(report, "janky_frames", NULL, SETTINGS("limit=2000")));
    TRY(add_cards(report, NULL));
    TRY(add_profiles(report));
    buffer_append_char(out, ']');
    TRY(excerpt_add(out, report->database, TIMELINE_BUDGET));
    buffer_append_char(out, '}');
    return NULL;
}

/* Returns the rest of the page, which follows the data. */
static struct str append_page_start(struct buffer *page)
{
    const char *place = strstr(asset_page_html, DATA_PLACE);
    buffer_append(page, str_of(asset_page_html, (size_t)(place - asset_page_html)));
    return str_from(place + strlen(DATA_PLACE));
}

struct error *report_render(struct database *database, struct database *base, const char *scratch_folder,
                            struct buffer *page)
{
    TRY(answers_prepare_timeline(database, scratch_folder));
    struct str rest = append_page_start(page);
    struct report report = {.database = database, .base = base, .out = page};
    struct error *error = add_data(&report);
    buffer_free(&report.with_data);
    call_paths_free(&report.paths);
    call_paths_free(&report.base_paths);
    buffer_append(page, rest);
    return error;
}

void report_render_live(struct buffer *page)
{
    struct str rest = append_page_start(page);
    buffer_append(page, STR("null"));
    buffer_append(page, rest);
}
