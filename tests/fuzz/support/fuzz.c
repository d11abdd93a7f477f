#include "support/fuzz.h"

#include "input/import.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

static char *folder, *database, *file;

static void remove_scratch(void)
{
    unlink(database);
    unlink(file);
    rmdir(folder);
}

static void make_scratch(void)
{
    if (folder)
        return;
    folder = xasprintf("%s/tr2sql-fuzz-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
    if (!mkdtemp(folder))
        err(EXIT_FAILURE, "%s", folder);
    database = xasprintf("%s/out.db", folder);
    file = xasprintf("%s/input", folder);
    atexit(remove_scratch);
}

/* A new file each time, because ext4 writes one that was truncated out to the disk. */
static void write_file(const char *path, const uint8_t *data, size_t size)
{
    unlink(path);
    FILE *out = fopen(path, "wb");
    if (!out || (size && fwrite(data, size, 1, out) != 1) || fclose(out) != 0)
        err(EXIT_FAILURE, "%s", path);
}

/* With so little memory, inputs of a fuzzer's size reach the code that spills. */
static struct workspace fresh_workspace(void)
{
    make_scratch();
    write_file(database, NULL, 0);
    return (struct workspace){.folder = folder, .memory = 64 * KIB, .jobs = 1};
}

int fuzz_import(const struct format *format, const uint8_t *data, size_t size)
{
    struct workspace workspace = fresh_workspace();
    struct import_request request = {
        .bytes = size ? str_of(data, size) : STR(""),
        .database = database,
        .database_name = database,
        .workspace = workspace,
        .window = WINDOW_ALL,
        .format = format,
        .symbol_options = {.symfs = folder},
    };
    /* The size chooses the options, so that a plain trace is a valid input. */
    if (size % 8 == 7)
        request.window = (struct window){1000, 1000000};
    struct outcome outcome = {0};
    error_free(import_run(&request, &outcome));
    outcome_free(&outcome);
    return 0;
}

int fuzz_model(void (*use)(struct model *model, struct str bytes), const uint8_t *data, size_t size)
{
    struct workspace workspace = fresh_workspace();
    struct store *store;
    struct error *error = store_open(database, &database_schema, STORE_BULK, &workspace, &store);
    if (error)
        errx(EXIT_FAILURE, "%s", error->message);
    struct model *model = model_create(store, &workspace, WINDOW_ALL);
    use(model, size ? str_of(data, size) : STR(""));
    model_destroy(model);
    store_destroy(store);
    return 0;
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
    make_scratch();
    write_file(file, data, size);
    return file;
}
