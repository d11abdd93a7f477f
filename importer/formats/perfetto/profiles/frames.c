#include "formats/perfetto/profiles/frames.h"

#include "base/proto.h"
#include "model/stacks.h"

/* A Breakpad module id, which is text already. */
enum { TEXT_BUILD_ID_SIZE = 33 };

/* A mapping's name is cut once it is this long. */
#define MAX_PATH_SIZE (64 * KIB)

const struct stat_kind frames_invalid_string = {"stackprofile_invalid_string_id", STAT_ERROR,
                                                "frames and mappings that name a string that the trace lacks", true};
const struct stat_kind frames_invalid_mapping = {"stackprofile_invalid_mapping_id", STAT_ERROR,
                                                 "frames that name a mapping that the trace lacks", true};
const struct stat_kind frames_invalid_frame = {"stackprofile_invalid_frame_id", STAT_ERROR,
                                               "call stacks that name a frame that the trace lacks", true};
const struct stat_kind frames_invalid_callstack = {"stackprofile_invalid_callstack_id", STAT_ERROR,
                                                   "samples that name a call stack that the trace lacks", true};
const struct stat_kind frames_empty_callstack = {"stackprofile_empty_callstack", STAT_ERROR,
                                                 "call stacks with no frames", true};

/* By Frame.Kind. */
static const char *const frame_types[] = {NULL, "native", "kernel", "interpreted", "jit", "gc", "runtime"};

void frames_append_build_id(struct buffer *out, struct str raw)
{
    if (raw.size == TEXT_BUILD_ID_SIZE)
        buffer_append(out, raw);
    else
        buffer_append_hex(out, raw);
}

/* Id 0 stands for no string. Returns false, and counts it, if another is missing. */
static bool find_string(struct model *model, struct string_source strings, enum interned_kind kind, uint64_t iid,
                        struct str *text)
{
    *text = strings.find(strings.context, kind, iid);
    if (text->data || !iid)
        return true;
    stats_count(model->stats, &frames_invalid_string);
    return false;
}

row_id frames_mapping(struct model *model, const Profiles__Mapping *message, struct string_source strings)
{
    struct str text;
    if (!find_string(model, strings, INTERNED_BUILD_ID, message->build_id, &text))
        return NONE;
    SCOPED_BUFFER(build_id);
    frames_append_build_id(&build_id, text);

    SCOPED_BUFFER(path);
    for (size_t i = 0; i < message->n_path_string_ids && path.size < MAX_PATH_SIZE; i++) {
        if (!find_string(model, strings, INTERNED_MAPPING_PATH, message->path_string_ids[i], &text) || !text.data)
            break;
        buffer_append_char(&path, '/');
        buffer_append(&path, str_take(text, MAX_PATH_SIZE));
    }
    struct str name = str_drop(buffer_str(&path), str_starts_with(buffer_str(&path), STR("//")));

    /* traced_perf names the kernel's frames itself, and gives them this mapping. */
    bool is_kernel = str_equal(name, STR("/kernel"));
    return mappings_intern(model->mappings, &(struct mapping){.kind = is_kernel ? MAPPING_KERNEL : MAPPING_IMAGE,
                                                              .name = name,
                                                              .build_id = buffer_str(&build_id),
                                                              .start = message->start,
                                                              .end = message->end,
                                                              .exact_offset = message->exact_offset,
                                                              .start_offset = message->start_offset,
                                                              .load_bias = message->load_bias});
}

static symbol_set one_line(struct stacks *stacks, struct str name, struct str file, int64_t line)
{
    return stacks_symbol_set(stacks, &(struct source_line){name.data ? name : STR(""), file, line, NONE}, 1);
}

row_id frames_source_frame(struct model *model, struct str placeholder, struct str name, struct str file, int64_t line)
{
    return stacks_frame(model->stacks, &(struct frame){.mapping = mappings_placeholder(model->mappings, placeholder),
                                                       .name = name,
                                                       .symbols = one_line(model->stacks, name, file, line)});
}

static struct str type_of(const Profiles__Frame *message)
{
    if (message->has_kind_str)
        return proto_str(message->kind_str);
    return (size_t)message->kind < COUNT_OF(frame_types) ? str_from(frame_types[message->kind]) : STR_NULL;
}

row_id frames_frame(struct model *model, const Profiles__Frame *message, row_id mapping, struct string_source strings)
{
    struct stacks *stacks = model->stacks;
    struct str name, file = STR_NULL, type = type_of(message);
    if (!find_string(model, strings, INTERNED_FUNCTION_NAME, message->function_name_id, &name))
        return NONE;
    if (message->has_source_path_iid)
        find_string(model, strings, INTERNED_SOURCE_PATH, message->source_path_iid, &file);
    int64_t line = message->has_line_number ? message->line_number : NONE;

    row_id id =
        mapping == NONE
            ? frames_source_frame(model, STR(""), name, file, line)
            : stacks_frame(stacks, &(struct frame){.mapping = mapping, .rel_pc = message->rel_pc, .name = name});
    if (type.data || file.data || line != NONE) {
        struct frame frame = stacks_get_frame(stacks, id);
        if (!frame.symbols && (file.data || line != NONE))
            frame.symbols = one_line(stacks, name, file, line);
        if (!frame.type.data)
            frame.type = type;
        stacks_set_frame(stacks, id, &frame);
    }
    return id;
}
