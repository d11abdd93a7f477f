#include "analysis/canned.h"
#include "analysis/script.h"
#include "cli/commands.h"
#include "cli/result_options.h"
#include "store/sql.h"

#include <sys/stat.h>

enum {
    OPTION_LIST = 0x100,
    OPTION_SHOW,
    OPTION_PERFETTO,
};

struct request {
    bool list, is_perfetto;
    const char *shown;
    const char *database;
    const char *query;
    const char *const *settings;
    enum print_format format;
};

static const struct argp_option options[] = {
    {"list", OPTION_LIST, .doc = "List the canned queries, with their questions and parameters"},
    {"show", OPTION_SHOW, "NAME", .doc = "Print a canned query's SQL, which explains its parameters"},
    {"perfetto", OPTION_PERFETTO,
     .doc = "Run the SQL as trace_processor would: as PerfettoSQL, over tables with exactly its columns. "
            "A PERFETTO statement, a macro or a span join implies this"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->format;
        return 0;
    case OPTION_LIST:
        request->list = true;
        return 0;
    case OPTION_SHOW:
        request->shown = text;
        return 0;
    case OPTION_PERFETTO:
        request->is_perfetto = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num >= 2)
            return ARGP_ERR_UNKNOWN;
        *(state->arg_num ? &request->query : &request->database) = text;
        return 0;
    case ARGP_KEY_ARGS:
        request->settings = result_parse_settings(state);
        return 0;
    case ARGP_KEY_END:
        if (!request->query && !request->list && !request->shown)
            argp_error(state, "a database and a query are needed; try 'tr2sql query DB overview'");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "DB NAME|SQL|FILE [PARAMETER=VALUE...]\n--list\n--show NAME",
    .doc = "Runs a canned query, SQL text or a file of SQL ('-' is standard input) on a database, read-only."
           "\vfrom= and to= take a time since the start of the trace, such as 8s, or a timestamp in nanoseconds. "
           "SQL may call trace_processor's functions, such as extract_arg, percentile and ancestor_slice.",
    .children = (const struct argp_child[]){{.argp = &result_format_argp}, {0}},
};

static struct error *print_answer(const struct request *request, const struct canned_query *query,
                                  struct database *database, sqlite3_stmt *statement, size_t *row_count)
{
    if (request->format != PRINT_TABLE)
        return print_rows(stdout, request->format, database, statement, row_count);
    if (strcmp(query->name, "folded") == 0)
        return print_rows(stdout, PRINT_LINES, database, statement, row_count);
    struct weights weights;
    TRY(weights_find(database, query, request->settings, &weights));
    return print_weighed_table(stdout, &weights, database, statement, row_count);
}

static struct error *run_canned(const struct request *request, const struct canned_query *query)
{
    SCOPED_DATABASE(database);
    TRY(database_open(request->database, &database));
    /* SQLite sorts in runs of this size. The canned queries sort much, and small runs stay in the processor's cache. */
    TRY(sql_run(database->connection, "PRAGMA cache_size = -2048"));
    SCOPED_STATEMENT(statement);
    TRY(canned_prepare(database, query->name, request->settings, &statement));
    size_t row_count;
    TRY(print_answer(request, query, database, statement, &row_count));
    SCOPED_BUFFER(advice);
    TRY(row_count ? canned_explain_unknown(database, query, &advice)
                  : canned_explain_empty(database, query, request->settings, &advice));
    if (!row_count || advice.size)
        command_say("%s%s", row_count ? "" : "No rows. ", buffer_cstr(&advice));
    return NULL;
}

static struct error *run_sql(const struct request *request, const char *sql)
{
    SCOPED_DATABASE(database);
    TRY(database_open(request->database, &database));
    const struct script_output output = {stdout, request->format, command_say, command_warn};
    return script_run(database, sql, request->is_perfetto, request->settings, &output);
}

static struct error *run_file(const struct request *request)
{
    SCOPED_BUFFER(sql);
    TRY(script_read(request->query, &sql));
    return run_sql(request, buffer_cstr(&sql));
}

static bool is_file(const char *word)
{
    struct stat status;
    return strcmp(word, "-") == 0 || str_ends_with(str_from(word), STR(".sql")) ||
           (stat(word, &status) == 0 && !S_ISDIR(status.st_mode));
}

/* A canned query's name means that query, even where a file has it too. */
static int run_query(const struct request *request)
{
    const struct canned_query *query;
    struct error *unknown = canned_find(request->query, &query);
    if (!unknown) {
        struct error *misuse = canned_check(query, request->settings);
        return misuse ? result_usage_error(misuse) : command_finish(run_canned(request, query));
    }
    bool in_file = is_file(request->query);
    if (!in_file && !strpbrk(request->query, " \t\n(*;"))
        return result_usage_error(unknown);
    error_free(unknown);
    return command_finish(in_file ? run_file(request) : run_sql(request, request->query));
}

static int show_query(const char *name)
{
    const struct canned_query *query;
    struct error *unknown = canned_find(name, &query);
    if (unknown)
        return result_usage_error(unknown);
    fputs(query->sql, stdout);
    return EXIT_SUCCESS;
}

static int list_queries(void)
{
    SCOPED_BUFFER(list);
    canned_append_list(&list);
    fputs(buffer_cstr(&list), stdout);
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    struct request request = {.settings = NO_SETTINGS};
    /* SQL that starts with a comment is no option. Blanking the comment keeps argp from taking it for one. */
    for (int i = 1; i < argc; i++)
        if (str_starts_with(str_from(argv[i]), STR("--")) && strchr(argv[i], '\n'))
            memset(argv[i], ' ', strcspn(argv[i], "\n"));
    command_parse(&parser, argc, argv, &request);
    return request.list ? list_queries() : request.shown ? show_query(request.shown) : run_query(&request);
}

const struct command query_command = {"query", "Ask a database a canned question, or run SQL", run};
