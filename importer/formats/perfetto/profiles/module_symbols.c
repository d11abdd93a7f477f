#include "formats/perfetto/profiles/module_symbols.h"

#include "base/interner.h"
#include "base/proto.h"
#include "formats/perfetto/profiles/frames.h"
#include "formats/perfetto/profiles/modules.h"
#include "model/stacks.h"

static const struct stat_kind symbols_unused = {"module_symbols_unused", STAT_INFO,
                                                "symbols in the trace for addresses at which it has no frame", false};

struct symbol_file {
    struct str path, build_id;
    struct map symbols_of_address;
};

struct module_symbols {
    struct reader *reader;
    struct model *model;
    struct interner keys; /* The path, a NUL and the build id. */
    VEC(struct symbol_file) files;
    struct buffer key;
};

static struct str key_of(struct module_symbols *symbols, struct str path, struct str build_id)
{
    symbols->key.size = 0;
    buffer_append(&symbols->key, path);
    buffer_append_char(&symbols->key, '\0');
    buffer_append(&symbols->key, build_id);
    return buffer_str(&symbols->key);
}

static struct symbol_file *file_of(struct module_symbols *symbols, const Profiles__ModuleSymbols *message)
{
    SCOPED_BUFFER(build_id);
    frames_append_build_id(&build_id, proto_str(message->build_id));
    bool is_new;
    uint32_t number =
        interner_add(&symbols->keys, key_of(symbols, proto_str(message->path), buffer_str(&build_id)), &is_new);
    struct str key = interner_key(&symbols->keys, number);
    if (is_new)
        VEC_PUSH(&symbols->files, (struct symbol_file){.path = str_take(key, message->path.len),
                                                       .build_id = str_drop(key, message->path.len + 1)});
    return &symbols->files.items[number];
}

static symbol_set intern_lines(struct module_symbols *symbols, const Profiles__AddressSymbols *address)
{
    struct source_line *lines = arena_alloc(reader_scratch(symbols->reader), address->n_lines * sizeof *lines);
    for (size_t i = 0; i < address->n_lines; i++) {
        const Profiles__Line *line = address->lines[i];
        /* A symbolizer that finds no source gives an empty file and line 0. */
        bool has_file = line->source_file_name.len;
        lines[i] = (struct source_line){proto_str(line->function_name),
                                        has_file ? proto_str(line->source_file_name) : STR_NULL,
                                        has_file && line->has_line_number ? line->line_number : NONE, NONE};
    }
    return stacks_symbol_set(symbols->model->stacks, lines, address->n_lines);
}

static void on_symbols(void *module, const struct packet *packet)
{
    struct module_symbols *symbols = module;
    const Profiles__ModuleSymbols *message = UNPACK(symbols->reader, profiles__module_symbols, packet->payload);
    if (!message)
        return;
    struct symbol_file *file = file_of(symbols, message);
    for (size_t i = 0; i < message->n_address_symbols; i++) {
        const Profiles__AddressSymbols *address = message->address_symbols[i];
        if (address->n_lines)
            map_set(&file->symbols_of_address, address->address, intern_lines(symbols, address));
    }
}

struct str module_symbols_function_at(struct reader *reader, row_id mapping, uint64_t rel_pc)
{
    struct module_symbols *symbols = reader_module(reader, &module_symbols_module);
    const struct stacks *stacks = symbols->model->stacks;
    const struct mapping *described = mappings_get(symbols->model->mappings, mapping);
    int64_t number = interner_find(&symbols->keys, key_of(symbols, described->name, described->build_id));
    int64_t set = number == NONE ? NONE : map_get(&symbols->files.items[number].symbols_of_address, rel_pc);
    if (set == NONE)
        return STR_NULL;
    return stacks_get_line(stacks, (symbol_set)set, stacks_line_count(stacks, (symbol_set)set) - 1).name;
}

static void *create(struct reader *reader)
{
    struct module_symbols *symbols = NEW(struct module_symbols);
    *symbols = (struct module_symbols){.reader = reader, .model = reader_model(reader)};
    return symbols;
}

static void finish(void *module)
{
    struct module_symbols *symbols = module;
    struct model *model = symbols->model;
    VEC_FOR_EACH (file, &symbols->files) {
        int64_t mapped = mappings_find_file(model->mappings, file->path, file->build_id), set;
        uint64_t address;
        for (size_t position = 0; map_next(&file->symbols_of_address, &position, &address, &set);)
            if (mapped == NONE || !stacks_attach_symbols(model->stacks, (size_t)mapped, address, (symbol_set)set))
                stats_count(model->stats, &symbols_unused);
    }
}

static void destroy(void *module)
{
    struct module_symbols *symbols = module;
    VEC_FOR_EACH (file, &symbols->files)
        map_free(&file->symbols_of_address);
    VEC_FREE(&symbols->files);
    interner_free(&symbols->keys);
    buffer_free(&symbols->key);
    free(symbols);
}

const struct module module_symbols_module = {
    .create = create,
    .finish = finish,
    .destroy = destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_MODULE_SYMBOLS, .on_read = on_symbols}, {0}},
};
