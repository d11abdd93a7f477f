#include "analysis/canned.h"

#include "analysis/older_file.h"
#include "base/spelling.h"

#include <inttypes.h>
#include <math.h>

/* The recorder of each input, as the queries' advice names it. */
static const char recorders_sql[] =
    "SELECT CASE"
    "  WHEN format = 'perf' THEN ifnull((SELECT str_value FROM metadata WHERE name = 'perf_recorder'), 'perf')"
    "  WHEN format = 'perf-script' THEN 'perf'"
    "  WHEN format = 'simpleperf-proto' THEN 'simpleperf'"
    "  WHEN format IN ('systrace', 'trace-dat') THEN 'ftrace'"
    "  ELSE format END "
    "FROM trace_file ORDER BY id";

struct error *canned_find(const char *name, const struct canned_query **query)
{
    struct spelling spelling = {.word = str_from(name)};
    for (*query = canned_queries; (*query)->name; (*query)++) {
        if (strcmp((*query)->name, name) == 0)
            return NULL;
        spelling_consider(&spelling, (*query)->name);
    }
    if (!spelling_is_near(&spelling))
        return error_new("no query is named '%s'; 'tr2sql query --list' shows them all", name);
    return error_new("no query is named '%s'; did you mean '%s'? 'tr2sql query --list' shows them all", name,
                     spelling.nearest);
}

static bool is_choice(const char *word, const char *const *choices)
{
    while (*choices && strcmp(*choices, word) != 0)
        choices++;
    return *choices;
}

static bool is_usable(const struct canned_parameter *parameter, const char *setting)
{
    double number;
    switch (parameter->type) {
    case CANNED_INTEGER:
        return setting_number(setting, &number) && fabs(number) < 0x1p63 && number == (double)(int64_t)number;
    case CANNED_NUMBER:
        return setting_number(setting, &number);
    case CANNED_POSITIVE:
        return setting_number(setting, &number) && number > 0;
    case CANNED_CHOICE:
        return is_choice(setting_value(setting), parameter->choices);
    default:
        return true;
    }
}

static struct error *check_value(const struct canned_parameter *parameter, const char *setting)
{
    if (*setting_value(setting) && !is_usable(parameter, setting))
        return error_new("%s takes %s, not '%s'", parameter->name, parameter->takes, setting_value(setting));
    return setting_check_time(setting);
}

static struct error *check_setting(const struct canned_query *query, const char *setting)
{
    struct spelling spelling = {.word = setting_name(setting)};
    for (const struct canned_parameter *parameter = query->parameters; parameter->name; parameter++) {
        if (setting_is(setting, parameter->name))
            return check_value(parameter, setting);
        spelling_consider(&spelling, parameter->name);
    }
    if (!spelling.nearest || spelling_is_near(&spelling))
        return spelling_verdict(&spelling, query->name, "parameter");
    SCOPED_BUFFER(names);
    for (const struct canned_parameter *parameter = query->parameters; parameter->name; parameter++)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", parameter->name);
    return error_new("%s has no parameter '%.*s'; it takes %s", query->name, STR_ARG(spelling.word),
                     buffer_cstr(&names));
}

struct error *canned_check(const struct canned_query *query, const char *const *settings)
{
    for (; *settings; settings++)
        TRY(check_setting(query, *settings));
    return NULL;
}

struct error *canned_prepare(struct database *database, const char *name, const char *const *settings,
                             sqlite3_stmt **statement)
{
    const struct canned_query *query;
    TRY(canned_find(name, &query));
    TRY(older_file_provide(database, query->sql));
    TRY(settings_prepare(database, query->sql, settings, statement));
    /* Text parameters are bound as text even if they look like numbers, since a name may be all digits. */
    for (const struct canned_parameter *parameter = query->parameters; parameter->name; parameter++) {
        const char *value = settings_get(settings, parameter->name);
        if (parameter->type != CANNED_TEXT || !value)
            continue;
        AUTO_FREE char *marked = xasprintf(":%s", parameter->name);
        sqlite3_bind_text(*statement, sqlite3_bind_parameter_index(*statement, marked), value, -1, SQLITE_TRANSIENT);
    }
    return NULL;
}

/*
 * If `event` is not among the recording's events, appends a sentence that lists them. Appends nothing if it has none.
 */
static struct error *explain_event(struct database *database, const char *event, struct buffer *out)
{
    SCOPED_STATEMENT(statement);
    TRY(database_prepare(database,
                         "SELECT group_concat(name, ', ') FROM sample_event "
                         "HAVING NOT max(name = ?1) AND ?1 NOT IN (SELECT word FROM _event_choice)",
                         &statement));
    sqlite3_bind_text(statement, 1, event, -1, SQLITE_STATIC);
    if (database_next(database, statement))
        buffer_printf(out, "No event is named '%s'. There are: %.*s.", event, STR_ARG(column_str(statement, 0)));
    return database_check(database);
}

static void explain_settings(const struct canned_query *query, const char *const *settings, struct buffer *out)
{
    buffer_append(out, STR("There are some without these parameters."));
    for (const struct canned_parameter *parameter = query->parameters; parameter->name; parameter++)
        if (settings_get(settings, parameter->name))
            buffer_printf(out, " %s: %s", parameter->name, parameter->help);
    if (settings_get(settings, "from") || settings_get(settings, "to"))
        buffer_append(out, STR(" A time with a unit, such as 8s, counts from the start of the trace."));
}

/* Appends the query's advice for the first input whose recorder it has advice for, or else its general advice. */
static struct error *advise(struct database *database, const struct canned_query *query, struct buffer *out)
{
    SCOPED_STATEMENT(inputs);
    TRY(database_prepare(database, recorders_sql, &inputs));
    while (database_next(database, inputs)) {
        for (const struct canned_advice *advice = query->advice; advice->recorder; advice++) {
            if (str_equal(column_str(inputs, 0), str_from(advice->recorder))) {
                buffer_append(out, str_from(advice->text));
                return NULL;
            }
        }
    }
    buffer_append(out, str_from(query->if_empty));
    return database_check(database);
}

/* A recording of one program shows CPUs as nearly idle, however full others kept them. */
static struct error *explain_missing_programs(struct database *database, struct buffer *out)
{
    int64_t lacks_idle;
    TRY(database_read_int(database,
                          "SELECT EXISTS (SELECT * FROM trace_file WHERE format GLOB '*perf' OR format GLOB '*perf-*') "
                          "AND NOT EXISTS (SELECT * FROM _sched WHERE utid IN (SELECT utid FROM thread WHERE is_idle))",
                          &lacks_idle));
    if (lacks_idle)
        buffer_append(out, STR("The trace has no idle time. If it is of chosen programs, the CPUs may have been busier "
                               "than this: `tr2sql record --waits --all` records every program."));
    return NULL;
}

struct error *canned_explain_unknown(struct database *database, const struct canned_query *query, struct buffer *out)
{
    if (strcmp(query->name, "cpu_busy") == 0 || strcmp(query->name, "cpu_load") == 0)
        return explain_missing_programs(database, out);
    if (!*query->without_wakeups)
        return NULL;
    int64_t has_wakeups, unwoken;
    TRY(database_read_int(database, "SELECT are_recorded FROM _wakeups", &has_wakeups));
    TRY(database_read_int(database, "SELECT sum(value) FROM stats WHERE name = 'sched_wakeups_not_recorded'",
                          &unwoken));
    if (!has_wakeups)
        buffer_printf(out, "%s ", query->without_wakeups);
    else if (unwoken > 0)
        buffer_printf(out, "%" PRId64 " sleeps ended with no recorded wake-up, and include the wait for a CPU. ",
                      unwoken);
    else
        return NULL;
    TRY(canned_find("wakeup_latency", &query));
    return advise(database, query, out);
}

struct error *canned_explain_empty(struct database *database, const struct canned_query *query,
                                   const char *const *settings, struct buffer *out)
{
    if (*settings) {
        SCOPED_STATEMENT(unfiltered);
        TRY(database_prepare(database, query->sql, &unfiltered));
        if (database_next(database, unfiltered)) {
            const char *event = settings_get(settings, "event");
            TRY(event ? explain_event(database, event, out) : NULL);
            if (!out->size)
                explain_settings(query, settings, out);
            return NULL;
        }
    }
    TRY(database_check(database));
    return advise(database, query, out);
}

void canned_append_list(struct buffer *out)
{
    int width = 0;
    for (const struct canned_query *query = canned_queries; query->name; query++)
        width = MAX(width, (int)strlen(query->name));
    for (const struct canned_query *query = canned_queries; query->name; query++) {
        buffer_printf(out, "%-*s  %s\n", width, query->name, query->question);
        if (!query->parameters->name)
            continue;
        buffer_printf(out, "%*s   ", width, "");
        for (const struct canned_parameter *parameter = query->parameters; parameter->name; parameter++)
            buffer_printf(out, " %s=", parameter->name);
        buffer_append_char(out, '\n');
    }
}
