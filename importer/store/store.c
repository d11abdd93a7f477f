/* Rows gather in chunks. A full one goes to its table's worker, which gives it to the loader or to SQLite. */
#include "store/store.h"

#include "base/arena.h"
#include "base/pool.h"
#include "base/utf8.h"
#include "store/loader.h"
#include "store/sql.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    CHUNK_ROWS = 8192,
    RECENT_CHUNKS = 8, /* Of a table that expects updates. */
    QUEUED_CHUNKS = 6, /* For each worker. */
};

/* A chunk of a table that expects no updates is sent early once it has this much text. */
#define CHUNK_TEXT (256 * KIB)
/* After sending a chunk with this much text, wait for the worker, so that huge values do not pile up in its queue. */
#define LARGE_CHUNK_TEXT MIB

struct chunk {
    struct table_state *owner;
    struct chunk *next_spare;
    row_id first_id;
    size_t count;
    struct arena text;
    int64_t rows[];
};

struct table_state {
    _Alignas(CACHE_LINE) struct store *store;
    const struct table *table;
    struct worker *worker; /* NULL until it has a row. */
    bool is_closed;
    int64_t row_count;
    struct chunk *filling; /* Or NULL. */
    char *next_row;        /* In it. */

    bool expects_updates;
    struct chunk *recent[RECENT_CHUNKS]; /* By (id / CHUNK_ROWS) % RECENT_CHUNKS. `filling` is among them. */
    struct tuples *late_updates;         /* Of rows that have left them; or NULL. */

    _Atomic(struct chunk *) spare; /* A stack, on which the worker pushes and from which the caller pops. */
};

struct store {
    char *path;
    const struct schema *schema;
    int fd; /* -1 when amending. */

    /* Either the loader takes the rows, from a worker for each table, or SQLite does, from one for all. */
    const struct workspace *workspace;
    struct loader *loader;
    sqlite3 *db;
    struct worker *sql_worker;
    _Atomic(struct error *) error;

    struct table_state tables[];
};

static void keep_error(struct store *store, struct error *error)
{
    error_keep_first(&store->error, error);
}

static void close_database(struct store *store)
{
    sqlite3_close(store->db);
    store->db = NULL;
}

static struct error *set_up_database(struct store *store, enum store_method method, const struct workspace *workspace)
{
    if (method != STORE_AMEND) {
        store->fd = open(store->path, O_RDWR | O_CLOEXEC);
        if (store->fd < 0)
            return error_from_errno("cannot open");
        TRY(file_write_at(store->fd, store->schema->image.data, store->schema->image.size, 0));
    }
    if (method != STORE_BULK)
        return sql_open(store->path, &store->db);
    store->loader = loader_create(store->fd, store->schema, workspace);
    return NULL;
}

struct error *store_open(const char *path, const struct schema *schema, enum store_method method,
                         const struct workspace *workspace, struct store **opened)
{
    struct store *store = xcalloc_aligned(sizeof *store + schema->table_count * sizeof *store->tables);
    store->path = xstrdup(path);
    store->schema = schema;
    store->fd = -1;
    store->workspace = workspace;
    store->sql_worker = worker_create(workspace->pool, QUEUED_CHUNKS);
    for (size_t t = 0; t < schema->table_count; t++) {
        store->tables[t].store = store;
        store->tables[t].table = &schema->tables[t];
    }
    struct error *error = set_up_database(store, method, workspace);
    if (error)
        store_destroy(store);
    *opened = error ? NULL : store;
    return error;
}

static void chunk_free(struct chunk *chunk)
{
    if (chunk)
        arena_free(&chunk->text);
    free(chunk);
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    keep_error(store, error_new("abandoned")); /* So that the workers skip what they still have. */
    worker_destroy(store->sql_worker);
    for (struct table_state *state = store->tables; state < store->tables + store->schema->table_count; state++) {
        if (store->loader)
            worker_destroy(state->worker);
        if (!state->expects_updates)
            chunk_free(state->filling);
        for (size_t i = 0; i < RECENT_CHUNKS; i++)
            chunk_free(state->recent[i]);
        tuples_destroy(state->late_updates);
        for (struct chunk *chunk = state->spare, *next; chunk; chunk = next) {
            next = chunk->next_spare;
            chunk_free(chunk);
        }
    }
    close_database(store);
    loader_destroy(store->loader);
    if (store->fd >= 0)
        close(store->fd);
    error_free(store->error);
    free(store->path);
    free(store);
}

static void write_chunk(void *argument)
{
    struct chunk *chunk = argument;
    struct table_state *state = chunk->owner;
    struct store *store = state->store;
    const char *rows = (const char *)chunk->rows;
    if (!store->error)
        keep_error(store, store->loader
                              ? loader_append(store->loader, (size_t)(state - store->tables), rows, chunk->count)
                              : sql_insert(store->db, state->table, chunk->first_id, rows, chunk->count));
    arena_reset(&chunk->text);
    chunk->next_spare = state->spare;
    while (!atomic_compare_exchange_weak(&state->spare, &chunk->next_spare, chunk)) {
    }
}

static void send(struct chunk **chunk)
{
    if (*chunk)
        worker_give((*chunk)->owner->worker, write_chunk, *chunk);
    *chunk = NULL;
}

static struct chunk **recent_slot(struct table_state *state, row_id id)
{
    return &state->recent[(uint64_t)id / CHUNK_ROWS % RECENT_CHUNKS];
}

__attribute__((noinline)) static void start_chunk(struct table_state *state)
{
    struct store *store = state->store;
    if (!state->worker)
        state->worker = store->loader ? worker_create(store->workspace->pool, QUEUED_CHUNKS) : store->sql_worker;
    struct chunk **slot = state->expects_updates ? recent_slot(state, state->row_count) : &state->filling;
    send(slot);

    struct chunk *chunk = state->spare;
    while (chunk && !atomic_compare_exchange_weak(&state->spare, &chunk, chunk->next_spare)) {
    }
    if (!chunk) {
        chunk = xmalloc(sizeof *chunk + CHUNK_ROWS * state->table->row_size);
        *chunk = (struct chunk){.owner = state};
    }
    chunk->first_id = state->row_count;
    chunk->count = 0;
    *slot = state->filling = chunk;
    state->next_row = (char *)chunk->rows;
}

__attribute__((noinline)) static void keep_text(struct table_state *state, char *row)
{
    SCOPED_BUFFER(repaired);
    for (size_t i = 0; i < state->table->column_count; i++) {
        if (state->table->columns[i].type != CELL_TEXT)
            continue;
        struct str *text = (struct str *)(row + state->table->columns[i].offset);
        if (UNLIKELY(!utf8_is_valid(*text))) {
            repaired.size = 0;
            utf8_append_repaired(&repaired, *text, UTF8_REPLACEMENT);
            *text = buffer_str(&repaired);
        }
        if (UNLIKELY(text->size > STORE_MAX_TEXT)) {
            keep_error(state->store,
                       error_new("a value of %s.%s is longer than the limit of %zu MiB", state->table->name,
                                 state->table->columns[i].name, STORE_MAX_TEXT / MIB));
            *text = STR("");
        }
        *text = arena_copy(&state->filling->text, *text);
    }
    size_t text_size = state->filling->text.size;
    if (text_size <= CHUNK_TEXT || state->expects_updates)
        return;
    send(&state->filling);
    if (text_size > LARGE_CHUNK_TEXT)
        worker_wait(state->worker);
}

void *store_place(struct store *store, size_t table)
{
    struct table_state *state = &store->tables[table];
    if (UNLIKELY(!state->filling || state->filling->count == CHUNK_ROWS))
        start_chunk(state);
    return state->next_row;
}

row_id store_keep(struct store *store, size_t table)
{
    struct table_state *state = &store->tables[table];
    char *row = state->next_row;
    prefetch_to_write(row);
    state->next_row += state->table->row_size;
    state->filling->count++;
    if (state->table->has_text)
        keep_text(state, row);
    return state->row_count++;
}

void store_expect_updates(struct store *store, size_t table)
{
    struct table_state *state = &store->tables[table];
    if (!state->row_count)
        state->expects_updates = true;
}

__attribute__((noinline)) static void update_later(struct table_state *state, row_id id, size_t offset, int64_t value)
{
    if (!state->late_updates)
        state->late_updates = tuples_create(state->store->workspace, UPDATE_WIDTH, UPDATE_VALUE);
    tuples_add(state->late_updates, (const int64_t[]){state - state->store->tables, (int64_t)offset, id, value});
}

void store_update(struct store *store, size_t table, row_id id, size_t offset, int64_t value)
{
    struct table_state *state = &store->tables[table];
    struct chunk *chunk = state->expects_updates ? *recent_slot(state, id) : state->filling;
    if (LIKELY(chunk && id >= chunk->first_id))
        *(int64_t *)((char *)chunk->rows + (size_t)(id - chunk->first_id) * state->table->row_size + offset) = value;
    else
        update_later(state, id, offset, value);
}

int64_t store_row_count(const struct store *store, size_t table)
{
    return store->tables[table].row_count;
}

void store_replace(struct store *store, size_t table)
{
    worker_wait(store->sql_worker);
    keep_error(store, sql_run(store->db, "DELETE FROM \"%w\"", store->schema->tables[table].name));
}

struct error *store_check(struct store *store)
{
    const struct error *error = store->error;
    return UNLIKELY(error) ? error_new("%s", error->message) : NULL;
}

static void close_in_loader(void *argument)
{
    struct table_state *state = argument;
    if (!state->store->error)
        loader_close_table(state->store->loader, (size_t)(state - state->store->tables));
}

void store_close_table(struct store *store, size_t table)
{
    struct table_state *state = &store->tables[table];
    if (state->is_closed || !state->row_count)
        return;
    state->is_closed = true;
    /* Oldest first. */
    for (row_id i = 1; state->expects_updates && i <= RECENT_CHUNKS; i++)
        send(recent_slot(state, state->row_count - 1 + i * CHUNK_ROWS));
    if (state->expects_updates)
        state->filling = NULL;
    send(&state->filling);
    if (store->loader)
        worker_give(state->worker, close_in_loader, state);
}

static struct error *analyse(struct store *store)
{
    for (size_t t = 0; t < store->schema->table_count; t++)
        if (store->tables[t].row_count)
            TRY(sql_analyse(store->db, store->schema->tables[t].name));
    return NULL;
}

struct error *store_finish(struct store *store)
{
    for (size_t t = 0; t < store->schema->table_count; t++)
        store_close_table(store, t);
    for (size_t t = 0; t < store->schema->table_count; t++)
        if (store->tables[t].worker)
            worker_wait(store->tables[t].worker);
    TRY(store_check(store));
    TRY(store->loader ? loader_finish(store->loader) : analyse(store));
    for (struct table_state *state = store->tables; state < store->tables + store->schema->table_count; state++) {
        if (!state->late_updates)
            continue;
        if (!store->db)
            TRY(sql_open(store->path, &store->db));
        TRY(sql_update(store->db, store->schema, state->late_updates));
    }
    if (store->db)
        TRY(sql_commit(store->db));
    close_database(store);
    return NULL;
}
