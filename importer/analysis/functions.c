#include "analysis/functions.h"

#include "symbols/demangle.h"

static const char arg_sql[] =
    "SELECT coalesce(int_value, string_value, real_value) FROM main.args WHERE arg_set_id = ? AND key = ?";

static void look_up_arg(sqlite3_context *context, sqlite3_stmt *lookup, sqlite3_value **arguments)
{
    sqlite3_bind_value(lookup, 1, arguments[0]);
    sqlite3_bind_value(lookup, 2, arguments[1]);
    int status = sqlite3_step(lookup);
    if (status == SQLITE_ROW)
        sqlite3_result_value(context, sqlite3_column_value(lookup, 0));
    else if (status != SQLITE_DONE)
        sqlite3_result_error_code(context, status);
    sqlite3_reset(lookup);
}

static void extract_arg(sqlite3_context *context, int count UNUSED, sqlite3_value **arguments)
{
    struct database *database = sqlite3_user_data(context);
    if (!database->arg_lookup &&
        sqlite3_prepare_v2(database->connection, arg_sql, -1, &database->arg_lookup, NULL) != SQLITE_OK)
        sqlite3_result_error(context, sqlite3_errmsg(database->connection), -1);
    else
        look_up_arg(context, database->arg_lookup, arguments);
}

static void demangle(sqlite3_context *context, int count UNUSED, sqlite3_value **arguments)
{
    const char *symbol = (const char *)sqlite3_value_text(arguments[0]);
    SCOPED_BUFFER(readable);
    if (symbol && demangle_signature(&readable, symbol))
        sqlite3_result_text(context, buffer_cstr(&readable), -1, SQLITE_TRANSIENT);
}

static const struct {
    const char *name;
    int argument_count;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
} functions[] = {
    {"extract_arg", 2, extract_arg},
    {"demangle", 1, demangle},
};

struct error *functions_register(struct database *database)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (sqlite3_create_function(database->connection, functions[i].name, functions[i].argument_count,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, database, functions[i].call, NULL,
                                    NULL) != SQLITE_OK)
            return database_failure(database);
    return NULL;
}
