#include "formats/simpleperf_proto/files.h"

#include "base/proto.h"
#include "model/stacks.h"
#include "model/stats.h"

static const struct stat_kind file_missing = {"simpleperf_missing_file_mapping", STAT_DATA_LOSS,
                                              "frames in a file that the report does not list", true};

/* By execution type. The last is for ART's own functions. */
static const char *const frame_types[] = {"native", "interpreted", "jit", "runtime"};

struct report_file {
    struct str path;
    struct str *symbols;
    size_t symbol_count;
};

void report_files_add(struct report_files *files, const Simpleperf__File *file)
{
    struct report_file kept = {.path = arena_copy(&files->text, proto_str(file->path)), .symbol_count = file->n_symbol};
    kept.symbols = arena_alloc(&files->text, file->n_symbol * sizeof *kept.symbols);
    for (size_t i = 0; i < file->n_symbol; i++) {
        /* Old reports have only the demangled names. */
        bool has_mangled = i < file->n_mangled_symbol && file->mangled_symbol[i].len;
        kept.symbols[i] = arena_copy(&files->text, proto_str(has_mangled ? file->mangled_symbol[i] : file->symbol[i]));
    }
    map_set(&files->file_of_id, file->id, (int64_t)files->files.count);
    VEC_PUSH(&files->files, kept);
}

static bool is_kernel(struct str path)
{
    return str_equal(path, STR("[kernel.kallsyms]")) || str_ends_with(path, STR(".ko"));
}

static row_id new_frame(const struct report_files *files, struct model *model, const Simpleperf__Frame *given)
{
    int64_t position = map_get(&files->file_of_id, given->file_id);
    struct report_file file = position == NONE ? (struct report_file){.path = STR("")} : files->files.items[position];
    if (position == NONE)
        stats_count(model->stats, &file_missing);
    struct frame frame = {.mapping = mappings_placeholder(model->mappings, file.path), .rel_pc = given->vaddr_in_file};
    if (given->symbol_id >= 0 && (size_t)given->symbol_id < file.symbol_count)
        frame.name = file.symbols[given->symbol_id];
    if (is_kernel(file.path))
        frame.type = STR("kernel");
    else if (given->has_execution_type && (size_t)given->execution_type < COUNT_OF(frame_types))
        frame.type = str_from(frame_types[given->execution_type]);
    return stacks_frame(model->stacks, &frame);
}

row_id report_files_frame(struct report_files *files, struct model *model, const Simpleperf__Frame *frame)
{
    bool is_new;
    uint32_t number = interner_add(
        &files->frame_keys,
        INT_KEY((int64_t)frame->vaddr_in_file, frame->file_id, frame->symbol_id, frame->execution_type), &is_new);
    if (is_new) {
        row_id id = new_frame(files, model, frame);
        VEC_PUSH(&files->frames, id);
    }
    return files->frames.items[number];
}

void report_files_free(struct report_files *files)
{
    arena_free(&files->text);
    VEC_FREE(&files->files);
    map_free(&files->file_of_id);
    interner_free(&files->frame_keys);
    VEC_FREE(&files->frames);
}
