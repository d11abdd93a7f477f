#include "analysis/canned.h"

#include "analysis/spelling.h"

/* The queries cast these, so that a word would quietly become 0. */
static const char *const numeric_parameters[] = {"bucket_ms", "cpu", "limit", "min_pct", "pid", "tid", "unfinished"};

struct error *canned_find(const char *name, const struct canned_query **query)
{
    struct spelling spelling = {.word = str_from(name)};
    for (*query = canned_queries; (*query)->name; (*query)++) {
        if (strcmp((*query)->name, name) == 0)
            return NULL;
        spelling_consider(&spelling, (*query)->name);
    }
    return error_new("no query is named '%s'; did you mean '%s'? 'tr2sql query --list' shows them all", name,
                     spelling.nearest);
}

/* The help of `by` ends with its choices, as "A or B."; the queries take any other word for the default. */
static bool is_choice(const char *word, const char *help)
{
    AUTO_FREE char *as_first = xasprintf(" %s or ", word);
    AUTO_FREE char *as_last = xasprintf(" or %s.", word);
    return !strchr(word, ' ') && (strstr(help, as_first) || strstr(help, as_last));
}

static struct error *check_value(const struct canned_parameter *parameter, const char *setting)
{
    const char *value = setting_value(setting);
    if (!*value)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(numeric_parameters); i++)
        if (setting_is(setting, numeric_parameters[i]) && !setting_is_number(setting))
            return error_new("%s takes a number, not '%s'", parameter->name, value);
    if (setting_is(setting, "by") && !is_choice(value, parameter->help))
        return error_new("by cannot be '%s': %s", value, parameter->help);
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
    return spelling_verdict(&spelling, query->name, "parameter");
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
    return settings_prepare(database, query->sql, settings, statement);
}

/* Appends nothing if the event is there, or none is. */
static struct error *explain_event(struct database *database, const char *event, struct buffer *out)
{
    SCOPED_STATEMENT(statement);
    TRY(database_prepare(database, "SELECT group_concat(name, ', ') FROM sample_event HAVING NOT max(name = ?)",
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
    buffer_append(out, str_from(query->if_empty));
    return database_check(database);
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
