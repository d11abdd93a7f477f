#include "formats/perf/simpleperf.h"

#include "base/wire.h"
#include "model/jit.h"
#include "model/metadata.h"
#include "model/threads.h"

#include <inttypes.h>

enum file_type { FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX };

/* The fields of an entry of the feature file2, and of its symbols. */
enum { ENTRY_PATH = 1, ENTRY_TYPE, ENTRY_CODE_ADDRESS, ENTRY_SYMBOL, ENTRY_DEX, ENTRY_ELF, ENTRY_MODULE };
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };

#define UNKNOWN_OFFSET UINT64_MAX

static void describe_file(struct perf_file *file, uint64_t type, uint64_t code_address, uint64_t code_offset)
{
    file->code_address = code_address;
    file->code_offset = code_offset;
    if (type == FILE_ELF || type == FILE_MODULE)
        file->addressing = code_offset == UNKNOWN_OFFSET ? ADDRESSING_ELF_MAPPED : ADDRESSING_ELF;
    else
        file->addressing = type == FILE_DEX ? ADDRESSING_FILE_OFFSET : ADDRESSING_RUN_TIME;
}

void simpleperf_read_files(struct perf_reader *reader, struct cursor *body)
{
    while (cursor_left(body)) {
        struct cursor entry = cursor_part(body, cursor_u32(body));
        struct perf_file *file = perf_file(&reader->files, cursor_cstr(&entry), STR_NULL);
        uint32_t type = cursor_u32(&entry);
        uint64_t code_address = cursor_u64(&entry);
        for (uint32_t count = cursor_u32(&entry); count && !entry.failed; count--) {
            uint64_t address = cursor_u64(&entry);
            uint32_t size = cursor_u32(&entry);
            perf_file_add_symbol(&reader->files, file, address, size, cursor_cstr(&entry));
        }
        describe_file(file, type, code_address,
                      cursor_left(&entry) >= sizeof(uint64_t) ? cursor_u64(&entry) : UNKNOWN_OFFSET);
        body->failed |= entry.failed;
    }
}

/* The last field of a message with this number. One that is absent is zero and has no bytes. */
static struct wire_field field_of(struct str message, uint32_t number)
{
    struct wire_field found = {0};
    struct cursor cursor = wire_over(message);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == number)
            found = field;
    }
    return found;
}

static bool read_entry(struct perf_reader *reader, struct str entry)
{
    struct perf_file *file = perf_file(&reader->files, field_of(entry, ENTRY_PATH).bytes, STR_NULL);
    uint64_t type = 0, code_address = 0, code_offset = UNKNOWN_OFFSET;
    struct cursor cursor = wire_over(entry);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == ENTRY_TYPE)
            type = field.value;
        else if (field.number == ENTRY_CODE_ADDRESS)
            code_address = field.value;
        else if (field.number == ENTRY_ELF || field.number == ENTRY_MODULE)
            code_offset = field_of(field.bytes, 1).value;
        else if (field.number == ENTRY_SYMBOL)
            perf_file_add_symbol(&reader->files, file, field_of(field.bytes, SYMBOL_ADDRESS).value,
                                 field_of(field.bytes, SYMBOL_SIZE).value, field_of(field.bytes, SYMBOL_NAME).bytes);
    }
    describe_file(file, type, code_address, code_offset);
    return !cursor.failed;
}

void simpleperf_read_files2(struct perf_reader *reader, struct cursor *body)
{
    while (cursor_left(body)) {
        if (!read_entry(reader, cursor_bytes(body, cursor_u32(body))))
            cursor_fail(body);
    }
}

/* Lines of "name,type,config". */
static void name_events(struct perf_reader *reader, struct str lines)
{
    struct interner keys = {0};
    VEC(struct str) names = {0};
    while (lines.data) {
        struct str line = str_split(&lines, '\n');
        struct str name = str_split(&line, ',');
        int64_t type, config;
        bool is_new = false;
        if (str_to_int(str_split(&line, ','), &type) && str_to_int(line, &config))
            interner_add(&keys, INT_KEY(type, config), &is_new);
        if (is_new)
            VEC_PUSH(&names, name);
    }
    VEC_FOR_EACH (event, &reader->events.list) {
        int64_t number = interner_find(&keys, INT_KEY((*event)->type, (int64_t)(*event)->config));
        if ((uint64_t)number < names.count)
            perf_events_name(&reader->events, *event, names.items[number]);
    }
    interner_free(&keys);
    VEC_FREE(&names);
}

void simpleperf_read_meta_info(struct perf_reader *reader, struct cursor *body)
{
    SCOPED_BUFFER(name);
    while (cursor_left(body) && *body->at) {
        struct str key = cursor_cstr(body), value = cursor_cstr(body);
        bool is_true = str_equal(value, STR("true"));
        if (str_equal(key, STR("event_type_info")))
            name_events(reader, value);
        else if (str_equal(key, STR("trace_offcpu")))
            reader->facts.marks_off_cpu = is_true;
        else if (str_equal(key, STR("system_wide_collection")))
            reader->facts.scope = is_true ? SCOPE_ALL_TASKS : SCOPE_SOME_TASKS;

        bool has_prefix = str_starts_with(key, STR("android_")) || str_starts_with(key, STR("simpleperf_"));
        name.size = 0;
        buffer_append(&name, has_prefix ? STR("") : STR("simpleperf_"));
        buffer_append(&name, key);
        metadata_set_text(reader->model->metadata, buffer_str(&name), value);
    }
}

void simpleperf_on_kernel_symbols(struct perf_reader *reader, struct side_record *record)
{
    struct str text = cursor_bytes(&record->body, cursor_u32(&record->body));
    if (text.size && !perf_kernel(reader)->kallsyms.size)
        perf_kernel(reader)->kallsyms = mappings_keep(reader->model->mappings, text);
}

void simpleperf_on_dso(struct perf_reader *reader, struct side_record *record)
{
    struct perf_files *files = &reader->files;
    uint64_t type = cursor_u64(&record->body), id = cursor_u64(&record->body), code_address = cursor_u64(&record->body);
    struct perf_file *file = perf_file(files, perf_trailing_text(&record->body), STR_NULL);
    describe_file(file, type, code_address, UNKNOWN_OFFSET);
    map_set(&files->by_dso_id, id, interner_find(&files->keys, file->path));
}

void simpleperf_on_symbol(struct perf_reader *reader, struct side_record *record)
{
    struct perf_files *files = &reader->files;
    uint64_t address = cursor_u64(&record->body), size = cursor_u64(&record->body);
    int64_t number = map_get(&files->by_dso_id, cursor_u64(&record->body));
    if (number == NONE)
        cursor_fail(&record->body);
    else
        perf_file_add_symbol(files, files->by_key.items[number], address, size, perf_trailing_text(&record->body));
}

void simpleperf_on_event_ids(struct perf_reader *reader, struct side_record *record)
{
    for (uint64_t count = cursor_u64(&record->body); count && !record->body.failed; count--) {
        uint64_t index = cursor_u64(&record->body), id = cursor_u64(&record->body);
        if (index < reader->events.list.count)
            perf_events_add_id(&reader->events, reader->events.list.items[index], id);
    }
}

void simpleperf_on_unwinding_result(struct perf_reader *reader, struct side_record *record)
{
    static const char *const errors[] = {
        NULL,          "memory_invalid",      "unwind_info",    "unsupported",
        "invalid_map", "max_frames_exceeded", "repeated_frame", "invalid_elf",
    };
    cursor_u64(&record->body); /* The time. */
    cursor_u64(&record->body); /* How long it took. */
    uint64_t code = cursor_u64(&record->body);
    reader->samples.unwind_error = code < COUNT_OF(errors) ? errors[code] : "unknown";
}

void simpleperf_load_symbol_map(struct perf_reader *reader, row_id upid)
{
    AUTO_FREE char *name = xasprintf("perf-%" PRId64 ".map", threads_pid(reader->model->threads, upid));
    struct perf_file *file = perf_find_file(&reader->files, str_from(name));
    if (!file)
        return;
    VEC_FOR_EACH (symbol, &file->symbols.symbols)
        jit_load(reader->model->jit, &(struct jit_code){upid, NONE, symbol->start, symbol->size, .name = symbol->name});
    symbol_table_free(&file->symbols);
}
