#include "formats/perf/tracepoints.h"

#include "formats/perf/reader.h"
#include "model/stats.h"

#include <event-parse.h>
#include <regex.h>

#define TRACING_MAGIC STR("\x17\x08\x44tracing")
#define MAX_LAYOUT_SIZE (64 * KIB)

/* A line of a layout as kernels write it, such as "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;". */
#define NAME "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE NAME "( " NAME "| ?\\*(const)?)*"
#define PLAIN_FIELD TYPE " " NAME "(\\[[-A-Za-z0-9_ +*()]*\\])?"
#define DYNAMIC_FIELD "__(data|rel)_loc " TYPE "\\[\\] " NAME
#define FIELD_LINE "^\tfield:(" PLAIN_FIELD "|" DYNAMIC_FIELD ");\toffset:[0-9]+;\tsize:[0-9]+;(\tsigned:[01];)?$"

static const struct stat_kind odd_field = {"perf_tracepoint_fields_skipped", STAT_NOTICE,
                                           "fields of tracepoints whose declaration could not be read", false};
static const struct stat_kind cut_array = {"perf_tracepoint_arrays_cut", STAT_NOTICE,
                                           "arrays in tracepoints that were too long to keep whole", false};

/* An old file has the layout of every tracepoint, so each is parsed only when an event needs it. */
struct tracepoint_layout {
    struct str system, text;
    struct tracepoint *parsed;
};

static struct str text_before(struct str text, struct str part)
{
    const char *found = memmem(text.data, text.size, part.data, part.size);
    return found ? str_take(text, (size_t)(found - text.data)) : text;
}

/* What follows the first `label`. */
static struct str text_after(struct str text, struct str label)
{
    return str_drop(text, text_before(text, label).size + label.size);
}

static void read_layouts(struct perf_tracepoints *tracepoints, struct cursor *data, struct str system)
{
    system = arena_copy(&tracepoints->arena, system);
    for (uint32_t count = cursor_u32(data); count && !data->failed; count--) {
        /* The rest is C code that prints the fields, which is of no use here and the hardest part to parse. */
        struct str text = text_before(cursor_bytes(data, cursor_u64(data)), STR("\nprint fmt:"));
        struct str id_text = str_until(text_after(text, STR("\nID: ")), '\n');
        int64_t id;
        if (text.size > MAX_LAYOUT_SIZE || !str_to_int(id_text, &id))
            continue;
        map_set(&tracepoints->by_id, (uint64_t)id, (int64_t)tracepoints->layouts.count);
        VEC_PUSH(&tracepoints->layouts,
                 (struct tracepoint_layout){system, arena_copy(&tracepoints->arena, text), NULL});
    }
}

void perf_read_tracing_data(struct perf_reader *reader, struct cursor *body)
{
    struct perf_tracepoints *tracepoints = &reader->tracepoints;
    if (!str_equal(cursor_bytes(body, TRACING_MAGIC.size), TRACING_MAGIC))
        cursor_fail(body);
    cursor_cstr(body); /* The version. */
    tracepoints->big_endian = body->big_endian = cursor_u8(body);
    tracepoints->long_size = cursor_u8(body) == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
    cursor_u32(body); /* The size of a page. */
    for (int header = 0; header < 2; header++) {
        cursor_cstr(body);
        cursor_skip(body, cursor_u64(body));
    }
    read_layouts(tracepoints, body, STR("ftrace"));
    for (uint32_t count = cursor_u32(body); count && !body->failed; count--)
        read_layouts(tracepoints, body, cursor_cstr(body));
}

static bool is_size_of_number(size_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/*
 * 0 if it is not known. libtraceevent takes the last number between the brackets for an array's length, even of
 * [2 * 4], and where it has no length it knows only the types u8 to s64.
 */
static uint32_t element_size_of(const struct perf_tracepoints *tracepoints, const struct tep_format_field *field)
{
    const char *brackets = strchr(field->type, '[');
    if (!brackets)
        return 0;
    bool is_computed = strpbrk(brackets, "+-*");
    if (field->flags & TEP_FIELD_IS_LONG && (is_computed || !field->arraylen))
        return strstr(field->type, "long long") ? sizeof(uint64_t) : tracepoints->long_size;
    return is_computed ? 0 : field->elementsize;
}

static struct tracepoint_field convert_field(struct perf_reader *reader, const struct tep_format_field *from)
{
    struct tracepoint_field field = {
        .name = arena_copy(&reader->tracepoints.arena, str_from(from->name)),
        .offset = (uint32_t)from->offset,
        .size = (uint32_t)from->size,
        .element_size = element_size_of(&reader->tracepoints, from),
        .is_signed = from->flags & TEP_FIELD_IS_SIGNED,
    };
    field.key = args_key(reader->model->args, field.name);
    if (from->flags & TEP_FIELD_IS_DYNAMIC)
        field.place = from->flags & TEP_FIELD_IS_RELATIVE ? PLACE_RELATIVE : PLACE_DYNAMIC;
    /* A dynamic field's size is that of its locator, also where it has no brackets, as a cpumask_t. */
    bool is_array = from->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
    /* libtraceevent takes arrays of u8 for text too, but they are addresses and the like. */
    if (is_array && from->flags & TEP_FIELD_IS_STRING && strstr(from->type, "char") && !strstr(from->type, "unsigned"))
        field.kind = FIELD_TEXT;
    else if (is_array)
        field.kind = field.element_size > 1 && is_size_of_number(field.element_size) ? FIELD_NUMBERS : FIELD_BYTES;
    else if (is_size_of_number(field.size))
        field.kind = from->flags & TEP_FIELD_IS_POINTER ? FIELD_POINTER : FIELD_NUMBER;
    else
        field.kind = str_equal(str_from(from->type), STR("char")) ? FIELD_TEXT : FIELD_BYTES;
    return field;
}

static struct tracepoint *convert_event(struct perf_reader *reader, const struct tracepoint_layout *layout,
                                        const struct tep_event *event)
{
    struct arena *arena = &reader->tracepoints.arena;
    struct tracepoint *tracepoint = ARENA_NEW(arena, struct tracepoint);
    struct str event_name = str_until(text_after(layout->text, STR("name: ")), '\n');
    AUTO_FREE char *name = xasprintf("%.*s:%.*s", STR_ARG(layout->system), STR_ARG(event_name));
    tracepoint->name = arena_copy(arena, str_from(name));
    size_t count = 0;
    for (const struct tep_format_field *field = event->format.fields; field; field = field->next)
        count++;
    tracepoint->fields = arena_alloc(arena, (count + 1) * sizeof *tracepoint->fields);
    for (const struct tep_format_field *field = event->format.fields; field; field = field->next)
        tracepoint->fields[tracepoint->field_count++] = convert_field(reader, field);
    return tracepoint;
}

/* A kernel that clang built marks pointers to user memory with one. */
static char *without_attribute(struct str line)
{
    struct str before = text_before(line, STR(" __attribute__(("));
    struct str after = text_after(str_drop(line, before.size), STR("))"));
    return xasprintf("%.*s%.*s", STR_ARG(before), STR_ARG(after));
}

/* libtraceevent trusts its input, so it gets only the event's own well-formed fields, in a frame of ours. */
static void append_checked_layout(struct perf_reader *reader, struct str layout, struct buffer *out)
{
    regex_t pattern;
    if (regcomp(&pattern, FIELD_LINE, REG_EXTENDED | REG_NOSUB))
        out_of_memory();
    buffer_append(out, STR("name: event\nID: 1\nformat:\n\tfield:int common;\toffset:0;\tsize:4;\tsigned:1;\n\n"));
    for (struct str lines = text_after(layout, STR("\n\n")); lines.size;) {
        AUTO_FREE char *line = without_attribute(str_split(&lines, '\n'));
        if (!strstr(line, "__attribute__") && regexec(&pattern, line, 0, NULL, 0) == 0)
            buffer_printf(out, "%s\n", line);
        else if (*line)
            stats_count(reader->model->stats, &odd_field);
    }
    buffer_append(out, STR("\nprint fmt: \"\"\n"));
    regfree(&pattern);
}

static struct tracepoint *parse_layout(struct perf_reader *reader, const struct tracepoint_layout *layout)
{
    SCOPED_BUFFER(text);
    append_checked_layout(reader, layout->text, &text);
    struct tep_handle *parser = tep_alloc();
    if (!parser)
        out_of_memory();
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_long_size(parser, reader->tracepoints.long_size);
    struct tep_event *event = NULL;
    bool is_parsed = tep_parse_format(parser, &event, text.data, text.size, "system") == TEP_ERRNO__SUCCESS;
    struct tracepoint *tracepoint = is_parsed ? convert_event(reader, layout, event) : NULL;
    tep_free(parser);
    return tracepoint;
}

struct tracepoint *perf_find_tracepoint(struct perf_reader *reader, uint64_t id)
{
    int64_t index = map_get(&reader->tracepoints.by_id, id);
    struct tracepoint_layout *layout = index == NONE ? NULL : &reader->tracepoints.layouts.items[index];
    if (layout && layout->text.data) {
        layout->parsed = parse_layout(reader, layout);
        layout->text = STR_NULL;
    }
    return layout ? layout->parsed : NULL;
}

/* The bytes of a field's value. The cursor has failed if the sample lacks them. */
static struct cursor value_of(const struct perf_tracepoints *tracepoints, const struct tracepoint_field *field,
                              struct str raw)
{
    struct cursor cursor = cursor_over(raw, tracepoints->big_endian);
    cursor_seek(&cursor, field->offset);
    if (field->place == PLACE_FIXED)
        return cursor_part(&cursor, field->size ? field->size : cursor_left(&cursor));
    uint32_t location = cursor_u32(&cursor);
    cursor_seek(&cursor, (location & UINT16_MAX) + (field->place == PLACE_RELATIVE ? cursor_offset(&cursor) : 0));
    return cursor_part(&cursor, location >> 16);
}

static int64_t read_number(struct cursor *value, size_t size, bool is_signed)
{
    switch (size) {
    case 1:
        return is_signed ? (int64_t)(int8_t)cursor_u8(value) : (int64_t)cursor_u8(value);
    case 2:
        return is_signed ? (int64_t)(int16_t)cursor_u16(value) : (int64_t)cursor_u16(value);
    case 4:
        return is_signed ? (int64_t)(int32_t)cursor_u32(value) : (int64_t)cursor_u32(value);
    default:
        return (int64_t)cursor_u64(value);
    }
}

static void add_arg(struct perf_reader *reader, const struct tracepoint_field *field, struct cursor value)
{
    struct perf_tracepoints *tracepoints = &reader->tracepoints;
    struct args *args = reader->model->args;
    enum arg_type type = field->is_signed ? ARG_INT : ARG_UINT;
    switch (field->kind) {
    case FIELD_NUMBER:
        args_add(&tracepoints->args, field->key, type, read_number(&value, field->size, field->is_signed));
        break;
    case FIELD_POINTER:
        args_add(&tracepoints->args, field->key, ARG_POINTER, read_number(&value, field->size, false));
        break;
    case FIELD_TEXT:
        args_add_text(args, &tracepoints->args, field->key, perf_trailing_text(&value));
        break;
    case FIELD_NUMBERS:
        for (uint32_t i = 0; i < TRACEPOINT_MAX_ELEMENTS && cursor_left(&value) >= field->element_size; i++)
            args_add(&tracepoints->args, args_element(args, field->key, i), type,
                     read_number(&value, field->element_size, field->is_signed));
        if (cursor_left(&value) >= field->element_size)
            stats_count(reader->model->stats, &cut_array);
        break;
    case FIELD_BYTES:
        tracepoints->text.size = 0;
        buffer_append_hex(&tracepoints->text, cursor_rest(&value));
        args_add_text(args, &tracepoints->args, field->key, buffer_str(&tracepoints->text));
        break;
    }
}

row_id perf_tracepoint_args(struct perf_reader *reader, const struct tracepoint *tracepoint, struct str raw)
{
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        struct cursor value = value_of(&reader->tracepoints, &tracepoint->fields[i], raw);
        if (!value.failed)
            add_arg(reader, &tracepoint->fields[i], value);
    }
    return args_commit(reader->model->args, &reader->tracepoints.args);
}

static const struct tracepoint_field *find_field(const struct tracepoint *tracepoint, struct str name)
{
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        if (str_equal(tracepoint->fields[i].name, name))
            return &tracepoint->fields[i];
    }
    return NULL;
}

int64_t perf_tracepoint_number(const struct perf_tracepoints *tracepoints, const struct tracepoint *tracepoint,
                               struct str raw, struct str name)
{
    const struct tracepoint_field *field = find_field(tracepoint, name);
    if (!field || field->kind != FIELD_NUMBER)
        return NONE;
    struct cursor value = value_of(tracepoints, field, raw);
    int64_t number = read_number(&value, field->size, field->is_signed);
    return value.failed ? NONE : number;
}

struct str perf_tracepoint_text(const struct perf_tracepoints *tracepoints, const struct tracepoint *tracepoint,
                                struct str raw, struct str name)
{
    const struct tracepoint_field *field = find_field(tracepoint, name);
    if (!field || field->kind != FIELD_TEXT)
        return STR_NULL;
    struct cursor value = value_of(tracepoints, field, raw);
    return value.failed ? STR_NULL : perf_trailing_text(&value);
}

void perf_tracepoints_free(struct perf_tracepoints *tracepoints)
{
    VEC_FREE(&tracepoints->layouts);
    map_free(&tracepoints->by_id);
    arena_free(&tracepoints->arena);
    VEC_FREE(&tracepoints->args);
    buffer_free(&tracepoints->text);
}
