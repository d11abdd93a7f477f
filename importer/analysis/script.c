#include "analysis/script.h"

#include "analysis/older_file.h"
#include "base/interner.h"
#include "base/spelling.h"
#include "base/utf8.h"
#include "dialect/functions.h"
#include "dialect/missing.h"
#include "dialect/perfetto.h"
#include "store/stand_ins.h"

#include <stdio.h>

#define MAX_SCRIPT_SIZE (16 * MIB)

static struct error *read_text(FILE *file, struct buffer *sql)
{
    for (int c, before = EOF; (c = getc_unlocked(file)) != EOF; before = c) {
        if (c == '\0')
            return error_new("this is not SQL in UTF-8: it holds a NUL byte, as UTF-16 does");
        if (sql->size == MAX_SCRIPT_SIZE)
            return error_new("a file of SQL may have at most %zu MiB", MAX_SCRIPT_SIZE / MIB);
        if (c != '\n' || before != '\r')
            buffer_append_char(sql, (char)(c == '\r' ? '\n' : c));
        if (str_equal(buffer_str(sql), UTF8_BYTE_ORDER_MARK))
            sql->size = 0;
    }
    return ferror(file) ? error_from_errno("cannot read it") : NULL;
}

struct error *script_read(const char *path, struct buffer *sql)
{
    if (strcmp(path, "-") == 0)
        return error_wrap(read_text(stdin, sql), "standard input");
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno("%s", path);
    struct error *error = read_text(file, sql);
    fclose(file);
    return error_wrap(error, "%s", path);
}

static struct error *describe_failure(struct database *database, const char *sql, const char *start)
{
    int offset = sqlite3_error_offset(database->connection);
    if (offset < 0 || !strchr(sql, '\n'))
        return database_failure(database);
    size_t line = 1;
    for (const char *c = sql; *c && c < start + offset; c++)
        line += *c == '\n';
    return error_new("line %zu of the SQL: %s", line, sqlite3_errmsg(database->connection));
}

/* Whether only space, comments and semicolons are left. */
static bool is_finished(struct database *database, const char *rest)
{
    SCOPED_STATEMENT(next);
    return sqlite3_prepare_v2(database->connection, rest, -1, &next, NULL) == SQLITE_OK && !next;
}

static void collect_parameters(sqlite3_stmt *statement, struct interner *names)
{
    for (int index = 1; index <= sqlite3_bind_parameter_count(statement); index++) {
        const char *marked = sqlite3_bind_parameter_name(statement, index);
        if (marked)
            interner_add(names, str_from(marked + 1), NULL);
    }
}

static struct error *check_settings(const char *const *settings, const struct interner *names)
{
    for (; *settings; settings++) {
        struct spelling spelling = {.word = setting_name(*settings)};
        for (size_t i = 0; i < names->keys.count; i++)
            spelling_consider(&spelling, interner_key(names, i).data);
        TRY(spelling_verdict(&spelling, "this SQL", "parameter"));
    }
    return NULL;
}

static struct error *run_to_last(struct database *database, const char *sql, const char *const *settings,
                                 struct interner *names, sqlite3_stmt **statement)
{
    for (const char *start = sql, *rest;; start = rest) {
        while (sqlite3_prepare_v2(database->connection, start, -1, statement, &rest) != SQLITE_OK)
            if (!stand_ins_give_way(database->connection))
                return missing_explain(describe_failure(database, sql, start));
        if (!*statement)
            return error_new("there is no statement in this SQL");
        collect_parameters(*statement, names);
        TRY(settings_bind(database, *statement, settings));
        if (is_finished(database, rest))
            return NULL;
        if (database_next(database, *statement))
            return error_new("only the last statement may give rows");
        TRY(database_check(database));
        sqlite3_finalize(*statement);
    }
}

struct error *script_start(struct database *database, const char *sql, const char *const *settings,
                           sqlite3_stmt **statement)
{
    struct routines *routines;
    TRY(functions_register(database->connection, &routines));
    database->work_limit = 0;
    struct interner names = {0};
    struct error *error = run_to_last(database, sql, settings, &names, statement);
    if (!error)
        error = check_settings(settings, &names);
    interner_free(&names);
    return error;
}

struct run {
    struct database *database;
    const char *const *settings;
    const struct script_output *output;
    bool has_shown;
};

static struct error *bind(void *context, sqlite3_stmt *statement)
{
    struct run *run = context;
    return settings_bind(run->database, statement, run->settings);
}

static struct error *show(void *context, sqlite3_stmt *statement, bool is_last)
{
    struct run *run = context;
    const struct script_output *output = run->output;
    if (output->format == PRINT_JSON && !is_last)
        return sqlite_drain(statement);
    if (run->has_shown)
        fputc('\n', output->file);
    size_t row_count;
    TRY(print_rows(output->file, output->format, run->database, statement, &row_count));
    if (!row_count && output->format == PRINT_TABLE)
        output->say("No rows.");
    run->has_shown = true;
    return NULL;
}

static void warn(void *context, const char *message)
{
    ((struct run *)context)->output->warn("%s", message);
}

/* A mistyped setting must be found before the first result is printed, so the text is searched for parameters. */
static struct error *check_settings_in_text(const char *const *settings, struct str sql)
{
    struct interner names = {0};
    for (struct token token; (token = token_next(&sql)).kind != TOKEN_END;)
        if (token.kind == TOKEN_PARAMETER)
            interner_add(&names, str_drop(token.text, 1), NULL);
    struct error *error = check_settings(settings, &names);
    interner_free(&names);
    return error;
}

static struct error *run_perfetto(struct run *run, struct str sql)
{
    TRY(check_settings_in_text(run->settings, sql));
    run->database->work_limit = 0;
    TRY(perfetto_run(run->database->connection, sql, &(struct perfetto_host){run, bind, show, warn}));
    if (!run->has_shown && run->output->format == PRINT_JSON)
        fputs("[]\n", run->output->file);
    return NULL;
}

struct error *script_run(struct database *database, const char *sql, bool is_perfetto, const char *const *settings,
                         const struct script_output *output)
{
    struct run run = {database, settings, output, false};
    TRY(older_file_provide(database, sql));
    if (is_perfetto || perfetto_is_needed(str_from(sql)))
        return run_perfetto(&run, str_from(sql));
    SCOPED_STATEMENT(statement);
    TRY(script_start(database, sql, settings, &statement));
    return show(&run, statement, true);
}
