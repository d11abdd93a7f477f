/* The timeline has one connection, whose cache stays warm. Every other request opens one of its own. */
#include "analysis/view/routes.h"

#include "analysis/canned.h"
#include "analysis/older_file.h"
#include "analysis/script.h"
#include "analysis/view/answers.h"
#include "analysis/view/flame.h"
#include "analysis/view/picture.h"
#include "base/workspace.h"
#include "dialect/perfetto.h"

#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>

#define FLAME_BUDGET (4 * MIB)

enum { ROWS_SHOWN = 1000, STEPS_BETWEEN_CHECKS = 20000 };

struct routes {
    const char *path, *title, *scratch_folder;
    struct stat identity;
    pthread_mutex_t timeline_lock;
    struct database *timeline;
};

struct call {
    const struct routes *routes;
    const struct route_request *request;
    struct route_reply *reply;
    struct database *database;
    bool is_csv;
};

static struct error *about(struct call *call)
{
    buffer_append_char(&call->reply->body, '{');
    TRY(answers_describe(&call->reply->body, call->database, call->routes->title));
    buffer_append_char(&call->reply->body, '}');
    return NULL;
}

static struct error *tracks(struct call *call)
{
    size_t row_count;
    return answers_append(&call->reply->body, call->database, "tracks", call->request->settings, &row_count);
}

static struct error *read_integer(const struct call *call, const char *name, int64_t *value)
{
    return str_to_int(str_from(settings_get(call->request->settings, name)), value)
               ? NULL
               : error_new("%s takes a whole number", name);
}

static struct error *draw(struct picture *picture, const struct picture_request *request, struct buffer *out)
{
    buffer_append(out, STR("{\"strips\":{"));
    TRY(picture_draw(picture, request, out));
    buffer_append(out, STR("},\n\"labels\":"));
    picture_append_labels(picture, out);
    buffer_append_char(out, '}');
    return NULL;
}

static struct error *strips(struct call *call)
{
    int64_t ids[PICTURE_MAX_STRIPS];
    struct picture_request request = {.strips = ids, .budget = PICTURE_BUDGET};
    TRY(read_integer(call, "from", &request.from));
    TRY(read_integer(call, "to", &request.to));
    TRY(read_integer(call, "pixels", &request.pixels));
    request.pixels = MIN(MAX(request.pixels, 1), PICTURE_MAX_PIXELS);
    for (struct str rest = str_from(settings_get(call->request->settings, "ids")); rest.data;)
        if (request.strip_count == COUNT_OF(ids) || !str_to_int(str_split(&rest, ','), &ids[request.strip_count++]))
            return error_new("ids takes up to %d numbers joined by commas", PICTURE_MAX_STRIPS);
    struct picture *picture;
    struct error *error = picture_create(call->database, &picture) ?: draw(picture, &request, &call->reply->body);
    picture_destroy(picture);
    return error;
}

static struct error *flame(struct call *call)
{
    struct call_paths paths __attribute__((cleanup(call_paths_free))) = {0};
    TRY(call_paths_load(&paths, call->database));
    TRY(call_paths_weigh(&paths, call->database, call->request->settings));
    flame_append(&call->reply->body, &paths, FLAME_BUDGET);
    return NULL;
}

/* It goes to a file first, so that a failure halfway is told and gives no file that looks complete. */
static struct error *write_csv(struct call *call, sqlite3_stmt *statement)
{
    struct route_reply *reply = call->reply;
    int fd;
    TRY(workspace_temporary_file(&(struct workspace){.folder = call->routes->scratch_folder}, &fd));
    reply->type = "text/csv; charset=utf-8";
    reply->file = fdopen(fd, "w+");
    if (!reply->file)
        out_of_memory();
    size_t row_count;
    TRY(print_rows(reply->file, PRINT_CSV, call->database, statement, &row_count));
    return fflush(reply->file) || ferror(reply->file) ? error_from_errno("cannot write the CSV") : NULL;
}

static struct error *query(struct call *call)
{
    const char *name = strchr(call->request->route, '/') + 1;
    const char *const *settings = call->request->settings;
    if (!call->is_csv) {
        size_t row_count;
        return answers_append(&call->reply->body, call->database, name, settings, &row_count);
    }
    SCOPED_STATEMENT(statement);
    TRY(answers_start(call->database, name, settings, &statement));
    return write_csv(call, statement);
}

/* A canned query with settings that a person typed: they are checked, and an empty answer is explained. */
static struct error *form(struct call *call)
{
    const struct canned_query *canned;
    const char *const *settings = call->request->settings;
    TRY(canned_find(strchr(call->request->route, '/') + 1, &canned));
    TRY(canned_check(canned, settings));
    SCOPED_STATEMENT(statement);
    TRY(canned_prepare(call->database, canned->name, settings, &statement));
    if (call->is_csv)
        return write_csv(call, statement);
    struct buffer *out = &call->reply->body;
    size_t row_count;
    TRY(answers_append_table(out, call->database, statement, ROWS_SHOWN, &row_count));
    SCOPED_BUFFER(note);
    TRY(row_count ? canned_explain_unknown(call->database, canned, &note)
                  : canned_explain_empty(call->database, canned, settings, &note));
    answers_add_note(out, buffer_cstr(&note));
    return NULL;
}

static struct error *bind_settings(void *context, sqlite3_stmt *statement)
{
    struct call *call = context;
    return settings_bind(call->database, statement, call->request->settings);
}

static struct error *show_last(void *context, sqlite3_stmt *statement, bool is_last)
{
    struct call *call = context;
    size_t row_count;
    if (!is_last)
        return sqlite_drain(statement);
    return call->is_csv ? write_csv(call, statement)
                        : answers_append_table(&call->reply->body, call->database, statement, ROWS_SHOWN, &row_count);
}

static void ignore_warning(UNUSED void *context, UNUSED const char *message)
{
}

static struct error *sql(struct call *call)
{
    const char *text = call->request->sql;
    TRY(older_file_provide(call->database, text));
    if (strchr(call->request->route, '/') || perfetto_is_needed(str_from(text))) {
        const struct perfetto_host host = {call, bind_settings, show_last, ignore_warning};
        TRY(perfetto_run(call->database->connection, str_from(text), &host));
        return call->reply->body.size || call->reply->file ? NULL : error_new("no statement gives rows");
    }
    SCOPED_STATEMENT(statement);
    TRY(script_start(call->database, text, call->request->settings, &statement));
    return show_last(call, statement, true);
}

/* A name that ends in a slash is followed by that of a query. */
static const struct route {
    const char *name;
    struct error *(*answer)(struct call *call);
    bool is_for_timeline, has_csv;
} route_list[] = {
    {"about", about, .is_for_timeline = true},
    {"tracks", tracks, .is_for_timeline = true},
    {"strips", strips, .is_for_timeline = true},
    {"flame", flame, .has_csv = false},
    {"query/", query, .has_csv = true},
    {"form/", form, .has_csv = true},
    {"sql", sql, .has_csv = true},
    {"sql/perfetto", sql, .has_csv = true},
};

static int has_hung_up(void *context)
{
    const struct call *call = context;
    return poll(&(struct pollfd){.fd = call->request->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

/* Other pragmas that take a value can reach beyond the connection, to files or to the whole process. */
static bool is_harmless_pragma(const char *name)
{
    static const char *const patterns[] = {"table_*info",   "table_list", "index_*",
                                           "foreign_key_*", "*_check",    "legacy_alter_table"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (sqlite3_strglob(patterns[i], name) == 0)
            return true;
    return false;
}

/*
 * Refuses ATTACH, which VACUUM INTO also uses, and pragmas that set anything unsafe. store/database.h has already made
 * the connection read-only and turned extensions off.
 */
static int authorize(UNUSED void *context, int action, const char *name, const char *value, UNUSED const char *schema,
                     UNUSED const char *view)
{
    bool is_refused = action == SQLITE_ATTACH || (action == SQLITE_PRAGMA && value && !is_harmless_pragma(name));
    return is_refused ? SQLITE_DENY : SQLITE_OK;
}

static struct error *run(const struct route *route, struct call *call, struct database *database)
{
    call->database = database;
    sqlite3_progress_handler(database->connection, STEPS_BETWEEN_CHECKS, has_hung_up, call);
    struct error *error = route->answer(call);
    sqlite3_progress_handler(database->connection, 0, NULL, NULL);
    return error;
}

static struct error *run_apart(const struct route *route, struct call *call)
{
    const struct routes *routes = call->routes;
    struct stat now;
    if (stat(routes->path, &now) != 0 || now.st_dev != routes->identity.st_dev || now.st_ino != routes->identity.st_ino)
        return error_new("%s: has been replaced or removed; start tr2sql view again", routes->title);
    SCOPED_DATABASE(database);
    TRY(database_open(routes->path, &database));
    free(database->name);
    database->name = xstrdup(routes->title);
    sqlite3_set_authorizer(database->connection, authorize, NULL);
    return run(route, call, database);
}

static const struct route *find_route(struct str asked)
{
    for (const struct route *route = route_list; route < route_list + COUNT_OF(route_list); route++) {
        struct str name = str_from(route->name);
        if (str_ends_with(name, STR("/")) ? str_starts_with(asked, name) : str_equal(asked, name))
            return route;
    }
    return NULL;
}

struct error *routes_answer(struct routes *routes, const struct route_request *request, struct route_reply *reply)
{
    struct str asked = str_from(request->route);
    const bool is_csv = str_ends_with(asked, STR(".csv"));
    asked.size -= is_csv ? strlen(".csv") : 0;
    const struct route *route = find_route(asked);
    if (!route || (is_csv && !route->has_csv))
        return NULL;
    AUTO_FREE char *name = str_dup(asked);
    struct call call = {routes, &(struct route_request){name, request->settings, request->sql, request->socket}, reply,
                        .is_csv = is_csv};
    reply->type = "application/json";
    if (!route->is_for_timeline)
        return run_apart(route, &call);
    pthread_mutex_lock(&routes->timeline_lock);
    struct error *error = run(route, &call, routes->timeline);
    pthread_mutex_unlock(&routes->timeline_lock);
    return error;
}

struct error *routes_open(const char *path, const char *title, const char *scratch_folder, struct routes **result)
{
    struct routes *routes = *result = NEW(struct routes);
    *routes = (struct routes){path, title, scratch_folder, .timeline_lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(database_open(path, &routes->timeline));
    if (stat(path, &routes->identity) != 0)
        return error_from_errno("%s", path);
    return answers_prepare_timeline(routes->timeline, scratch_folder);
}

void routes_close(struct routes *routes)
{
    database_close(routes->timeline);
    free(routes);
}
