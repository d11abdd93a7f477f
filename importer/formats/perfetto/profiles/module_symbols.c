/* ModuleSymbols: the functions and source lines at addresses of one file, which is known by its path and build id. */
#include "base/proto.h"
#include "formats/perfetto/profiles/frames.h"
#include "formats/perfetto/profiles/late_names.h"
#include "formats/perfetto/profiles/modules.h"
#include "model/stacks.h"

static const struct stat_kind symbols_unused = {"module_symbols_unused", STAT_INFO,
                                                "symbols in the trace for addresses at which it has no frame", false};

static symbol_set symbols_at(struct stacks *stacks, struct arena *scratch, const Profiles__AddressSymbols *address)
{
    struct source_line *lines = arena_alloc(scratch, address->n_lines * sizeof *lines);
    for (size_t i = 0; i < address->n_lines; i++) {
        const Profiles__Line *line = address->lines[i];
        lines[i] = (struct source_line){proto_str(line->function_name), proto_str(line->source_file_name),
                                        line->line_number, NONE};
    }
    return stacks_symbol_set(stacks, lines, address->n_lines);
}

static void attach(struct model *model, struct arena *scratch, const Profiles__ModuleSymbols *module)
{
    SCOPED_BUFFER(build_id);
    frames_append_build_id(&build_id, proto_str(module->build_id));
    int64_t file = mappings_find_file(model->mappings, proto_str(module->path), buffer_str(&build_id));
    for (size_t i = 0; i < module->n_address_symbols; i++) {
        const Profiles__AddressSymbols *address = module->address_symbols[i];
        if (!address->n_lines)
            continue;
        if (file == NONE || !stacks_attach_symbols(model->stacks, (size_t)file, address->address,
                                                   symbols_at(model->stacks, scratch, address)))
            stats_count(model->stats, &symbols_unused);
    }
}

static void finish(void *module)
{
    struct late_names *names = module;
    VEC_FOR_EACH(payload, &names->payloads) {
        const Profiles__ModuleSymbols *symbols =
            late_names_unpack(names, &profiles__module_symbols__descriptor, *payload);
        if (symbols)
            attach(reader_model(names->reader), &names->scratch, symbols);
    }
}

const struct module module_symbols_module = {
    .create = late_names_create,
    .finish = finish,
    .destroy = late_names_destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_MODULE_SYMBOLS, .on_read = late_names_keep}, {0}},
};
