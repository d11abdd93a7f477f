#include "symbols/symbols.h"

#include "model/model.h"
#include "model/stacks.h"
#include "symbols/debuginfod.h"
#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/state.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

static struct error *check_folder(const char *option, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno("%s %s", option, path);
    closedir(folder);
    return NULL;
}

static struct error *check_text_file(const char *option, const char *path)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return error_from_errno("%s %s", option, path);
    char head[LINES_HEAD_SIZE];
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, head, sizeof head));
    struct error *error =
        size < 0 ? error_from_errno("cannot read it") : lines_check_encoding(str_of(head, (size_t)size));
    close(fd);
    return error_wrap(error, "%s %s", option, path);
}

struct error *symbol_options_check(const struct symbol_options *options)
{
    if (options->symfs)
        TRY(check_folder("--symfs", options->symfs));
    for (size_t i = 0; i < options->folder_count; i++)
        TRY(check_folder("--symbols", options->folders[i]));
    if (options->kallsyms)
        TRY(check_text_file("--kallsyms", options->kallsyms));
    if (options->debuginfod) {
        struct debuginfod *debuginfod;
        TRY(error_wrap(debuginfod_open(&debuginfod), "--debuginfod"));
        debuginfod_close(debuginfod);
    }
    return NULL;
}

bool symbol_options_have_empty_kallsyms(const struct symbol_options *options)
{
    SCOPED_BUFFER(text);
    return options->kallsyms && read_regular_file(options->kallsyms, 0, &text);
}

struct symbols *symbols_create(struct model *model, const struct symbol_options *options)
{
    struct symbols *symbols = NEW(struct symbols);
    symbols->model = model;
    symbols->locator = locator_create(options);
    symbols->unwinder = unwinder_create();
    return symbols;
}

struct locator *symbols_locator(struct symbols *symbols)
{
    return symbols->locator;
}

struct binary *symbols_binary(struct symbols *symbols, row_id mapping)
{
    const struct mappings *mappings = symbols->model->mappings;
    size_t file = mappings_file_of(mappings, mapping);
    VEC_EXTEND_TO(&symbols->binaries, file + 1);
    if (!symbols->binaries.items[file])
        symbols->binaries.items[file] = binary_find(symbols->locator, mappings, mapping);
    return symbols->binaries.items[file];
}

unsigned symbols_word_bits(struct symbols *symbols, row_id mapping)
{
    /* The answer is not kept with the binaries, since the mapping's build id may still be to come. */
    struct binary *binary = binary_find(symbols->locator, symbols->model->mappings, mapping);
    const struct elf_file *file = binary_file(binary);
    unsigned bits = !file ? 0 : gelf_getclass(file->elf) == ELFCLASS32 ? 32 : 64;
    binary_close(binary);
    return bits;
}

struct binary *symbols_take_binary(struct symbols *symbols, size_t file)
{
    struct binary *binary = NULL;
    if (file < symbols->binaries.count)
        SWAP(binary, symbols->binaries.items[file]);
    return binary;
}

void symbols_finish(struct symbols *symbols)
{
    /* The unwinder points into the binaries, which the naming pass closes, so it must go first. */
    unwinder_destroy(symbols->unwinder);
    symbols->unwinder = NULL;
    symbols_name_frames(symbols);
    stacks_list_functions(symbols->model->stacks, demangle_name);
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    unwinder_destroy(symbols->unwinder);
    VEC_FOR_EACH (binary, &symbols->binaries)
        binary_close(*binary);
    VEC_FREE(&symbols->binaries);
    locator_destroy(symbols->locator);
    free(symbols);
}
