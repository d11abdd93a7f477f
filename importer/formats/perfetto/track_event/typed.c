#include "formats/perfetto/fields.h"
#include "formats/perfetto/track_event/flatten.h"
#include "model/stats.h"
#include "model/threads.h"

#include <inttypes.h>

static const struct stat_kind stat_unknown_field = {
    .name = "unknown_extension_fields",
    .severity = STAT_NOTICE,
    .description = "args of track events left out because neither this program nor the trace describes their field",
    .from_trace = true,
};

struct types *flattener_types(struct flattener *flattener)
{
    if (UNLIKELY(!flattener->types)) {
        flattener->types = types_of(flattener->reader);
        field_rules_install(flattener->types);
    }
    return flattener->types;
}

static string_id name_of(struct flattener *flattener, struct member *member)
{
    if (UNLIKELY(!member->interned_name))
        member->interned_name = strings_intern(flattener->model->strings, member->name);
    return member->interned_name;
}

static struct str base64(struct buffer *out, struct str bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    out->size = 0;
    for (; bytes.size; bytes = str_drop(bytes, 3)) {
        size_t count = MIN(bytes.size, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)(uint8_t)bytes.data[i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_append_char(out, (char)(i <= count ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
    return buffer_str(out);
}

/* A value with no name is given as text too, so that a key keeps one type. */
static void add_enum(struct flattener *flattener, arg_key key, type_id type, int32_t number)
{
    struct member *value = types_member(flattener->types, type, (uint32_t)number);
    if (value) {
        args_add_string(flattener->args, &flattener->list, key, name_of(flattener, value));
        return;
    }
    flattener->text.size = 0;
    buffer_printf(&flattener->text, "%" PRId32, number);
    args_add_text(flattener->args, &flattener->list, key, buffer_str(&flattener->text));
}

/* The names of the bits that are set, and then the bits that have none as one number. */
static void add_flags(struct flattener *flattener, arg_key key, const struct member *member, uint64_t bits)
{
    if (member->type == FIELD_INT32)
        bits &= UINT32_MAX;
    uint32_t count = 0;
    for (uint32_t bit = 1; bit; bit <<= 1) {
        struct member *flag = bits & bit ? types_member(flattener->types, member->target, bit) : NULL;
        if (!flag)
            continue;
        args_add_string(flattener->args, &flattener->list, args_element(flattener->args, key, count++),
                        name_of(flattener, flag));
        bits &= ~(uint64_t)bit;
    }
    if (!bits)
        return;
    flattener->text.size = 0;
    buffer_printf(&flattener->text, "0x%" PRIx64, bits);
    args_add_text(flattener->args, &flattener->list, args_element(flattener->args, key, count),
                  buffer_str(&flattener->text));
}

/* Beside `caller_pid` goes `caller_upid`, if that process is known. */
static void add_row_id(struct flattener *flattener, arg_key parent, const struct member *member, int32_t id)
{
    bool is_pid = member->meaning == MEANS_PID;
    struct threads *threads = flattener->model->threads;
    row_id row = is_pid ? threads_find_process(threads, id) : threads_find_thread(threads, id);
    if (row == NONE)
        return;
    struct str ending = is_pid ? STR("pid") : STR("tid");
    bool has_ending = str_ends_with(member->name, ending);
    flattener->text.size = 0;
    buffer_append(&flattener->text, str_take(member->name, member->name.size - (has_ending ? ending.size : 0)));
    buffer_append(&flattener->text, has_ending ? STR("u") : STR("_u"));
    buffer_append(&flattener->text, ending);
    args_add_int(&flattener->list, args_child(flattener->args, parent, buffer_str(&flattener->text)), row);
}

static void add_value(struct flattener *flattener, arg_key key, const struct member *member,
                      const struct wire_field *field)
{
    struct arg_list *list = &flattener->list;
    switch (member->type) {
    case FIELD_INT32:
    case FIELD_SFIXED32:
        args_add_int(list, key, (int32_t)field->value);
        break;
    case FIELD_INT64:
    case FIELD_SFIXED64:
        args_add_int(list, key, (int64_t)field->value);
        break;
    case FIELD_SINT32:
        args_add_int(list, key, wire_zigzag((uint32_t)field->value));
        break;
    case FIELD_SINT64:
        args_add_int(list, key, wire_zigzag(field->value));
        break;
    case FIELD_UINT32:
    case FIELD_FIXED32:
        args_add_uint(list, key, (uint32_t)field->value);
        break;
    case FIELD_UINT64:
    case FIELD_FIXED64:
        args_add_uint(list, key, field->value);
        break;
    case FIELD_BOOL:
        args_add_bool(list, key, field->value);
        break;
    case FIELD_FLOAT:
        args_add_real(list, key, wire_float(field));
        break;
    case FIELD_DOUBLE:
        args_add_real(list, key, wire_double(field));
        break;
    case FIELD_STRING:
        args_add(list, key, ARG_STRING, flattener_text(flattener, field->bytes));
        break;
    case FIELD_BYTES:
        args_add_text(flattener->args, list, key, base64(&flattener->text, field->bytes));
        break;
    case FIELD_ENUM:
        add_enum(flattener, key, member->target, (int32_t)field->value);
        break;
    case FIELD_MESSAGE:
        flatten_message(flattener, key, member->target, field->bytes);
        break;
    case FIELD_GROUP:
        flattener_fail(flattener);
    }
}

static uint32_t next_index(struct flattener *flattener, size_t first_repetition, uint32_t number)
{
    for (size_t i = flattener->repetitions.count; i-- > first_repetition;)
        if (flattener->repetitions.items[i].number == number)
            return flattener->repetitions.items[i].count++;
    VEC_PUSH(&flattener->repetitions, (struct repetition){number, 1});
    return 0;
}

static void add_member(struct flattener *flattener, arg_key parent, struct member *member,
                       const struct wire_field *field, size_t first_repetition)
{
    if (member->rule && member->rule->apply(flattener, parent, member->rule, field))
        return;
    if (member->type == FIELD_MESSAGE && member->target == TYPE_DEBUG_ANNOTATION) {
        flatten_annotation(flattener, parent, field->bytes);
        return;
    }
    arg_key key = args_child_named(flattener->args, parent, name_of(flattener, member));
    if (member->is_repeated)
        key = args_element(flattener->args, key, next_index(flattener, first_repetition, field->number));
    if (member->meaning == MEANS_FLAGS)
        add_flags(flattener, key, member, field->value);
    else
        add_value(flattener, key, member, field);
    if (member->meaning == MEANS_PID || member->meaning == MEANS_TID)
        add_row_id(flattener, parent, member, (int32_t)field->value);
}

static enum wire_type wire_type_of(enum field_type type)
{
    switch (type) {
    case FIELD_DOUBLE:
    case FIELD_FIXED64:
    case FIELD_SFIXED64:
        return WIRE_FIXED64;
    case FIELD_FLOAT:
    case FIELD_FIXED32:
    case FIELD_SFIXED32:
        return WIRE_FIXED32;
    case FIELD_STRING:
    case FIELD_BYTES:
    case FIELD_MESSAGE:
        return WIRE_BYTES;
    default:
        return WIRE_VARINT;
    }
}

void flatten_field(struct flattener *flattener, arg_key parent, type_id type, const struct wire_field *field,
                   size_t first_repetition)
{
    struct member *member = types_member(flattener_types(flattener), type, field->number);
    if (!member) {
        stats_count(flattener->model->stats, &stat_unknown_field);
        return;
    }
    if (!member->is_repeated || field->type != WIRE_BYTES || wire_type_of(member->type) == WIRE_BYTES) {
        add_member(flattener, parent, member, field, first_repetition);
        return;
    }
    struct wire_field element = {.number = field->number, .type = wire_type_of(member->type)};
    for (struct cursor packed = wire_over(field->bytes); cursor_left(&packed);) {
        element.value = packed_next(&packed, element.type);
        if (packed.failed)
            flattener_fail(flattener);
        else
            add_member(flattener, parent, member, &element, first_repetition);
    }
}

void flatten_message(struct flattener *flattener, arg_key key, type_id type, struct str message)
{
    if (flattener->depth >= FLATTEN_MAX_DEPTH) {
        flattener_fail(flattener);
        return;
    }
    if (!message.size)
        args_add(&flattener->list, key, ARG_NULL, 0);
    size_t first_repetition = flattener->repetitions.count;
    flattener->depth++;
    struct cursor cursor = wire_over(message);
    for (struct wire_field field; !flattener->has_failed && wire_next(&cursor, &field);)
        flatten_field(flattener, key, type, &field, first_repetition);
    if (cursor.failed)
        flattener_fail(flattener);
    flattener->depth--;
    flattener->repetitions.count = first_repetition;
}
