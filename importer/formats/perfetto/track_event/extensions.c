/* ExtensionDescriptor packets: types in protobuf's own descriptor format, which may add fields to TrackEvent. */
#include "base/decompress.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/track_event/types.h"

enum { EXTENSION_SET = 1, EXTENSION_SET_GZIP = 2 };
enum { SET_FILE = 1 };
enum { FILE_PACKAGE = 2 };
enum { DESCRIPTOR_NAME = 1, DESCRIPTOR_MEMBER = 2 }; /* Of a message and of an enum. */
enum { VALUE_NUMBER = 2 };
enum { FIELD_EXTENDEE = 2, FIELD_NUMBER = 3, FIELD_LABEL = 4, FIELD_TYPE = 5, FIELD_TYPE_NAME = 6, FIELD_OPTIONS = 8 };
enum { LABEL_REPEATED = 3 };
enum { OPTION_FLAGS_ENUM = 73921, OPTION_IS_PID = 73922, OPTION_IS_TID = 73923 };

enum { MAX_NAME_SIZE = 1024 }; /* Of a full name, which also bounds how deep types nest. */
#define MAX_SET_SIZE (64 * MIB)

/* Where a file and a message keep the same three lists. */
struct layout {
    uint32_t messages, enums, extensions;
};

static const struct layout file_layout = {4, 5, 7}, message_layout = {3, 4, 6};

struct extensions {
    struct types types;
    struct reader *reader;
    struct buffer scope; /* The full name of what is being read. */
    struct buffer candidate;
    bool is_adding_members; /* A set is read twice, since a field may name a type that comes after it. */
    bool is_damaged;
};

/* A name without a leading dot is looked for in each scope from the innermost. */
static type_id resolve(struct extensions *extensions, struct str name)
{
    struct str scope = buffer_str(&extensions->scope);
    for (size_t size = scope.size; size && name.size && name.size < MAX_NAME_SIZE && name.data[0] != '.'; size--) {
        if (size < scope.size && scope.data[size] != '.')
            continue;
        extensions->candidate.size = 0;
        buffer_printf(&extensions->candidate, "%.*s.%.*s", STR_ARG(str_take(scope, size)), STR_ARG(name));
        type_id type = types_find(&extensions->types, buffer_str(&extensions->candidate));
        if (type != TYPE_NONE)
            return type;
    }
    return name.size ? types_intern(&extensions->types, name) : TYPE_NONE;
}

static void add_member(struct extensions *extensions, type_id owner, uint32_t number, struct member member)
{
    if (types_member(&extensions->types, owner, number))
        return;
    member.name = member.name.data ? arena_copy(&extensions->types.arena, member.name) : STR("");
    types_add_member(&extensions->types, owner, number, member);
}

static void read_options(struct extensions *extensions, struct str options, struct member *member)
{
    struct cursor cursor = wire_over(options);
    WIRE_FOR_EACH (option, &cursor) {
        if (option.number == OPTION_IS_PID && option.value) {
            member->meaning = MEANS_PID;
        } else if (option.number == OPTION_IS_TID && option.value) {
            member->meaning = MEANS_TID;
        } else if (option.number == OPTION_FLAGS_ENUM && member->type != FIELD_MESSAGE) {
            member->meaning = MEANS_FLAGS;
            member->target = resolve(extensions, option.bytes);
        }
    }
}

/* With TYPE_NONE for an owner it is an extension, which names its own. */
static void read_field(struct extensions *extensions, type_id owner, struct str message)
{
    struct fields fields;
    extensions->is_damaged |= !fields_split(&fields, message);
    uint64_t type = fields_uint(&fields, FIELD_TYPE);
    if (!extensions->is_adding_members || type < FIELD_DOUBLE || type > FIELD_SINT64)
        return;
    struct member member = {
        .name = fields_bytes(&fields, DESCRIPTOR_NAME),
        .type = (enum field_type)type,
        .is_repeated = fields_uint(&fields, FIELD_LABEL) == LABEL_REPEATED,
        .target = resolve(extensions, fields_bytes(&fields, FIELD_TYPE_NAME)),
    };
    read_options(extensions, fields_bytes(&fields, FIELD_OPTIONS), &member);
    if (owner == TYPE_NONE)
        owner = resolve(extensions, fields_bytes(&fields, FIELD_EXTENDEE));
    if (owner != TYPE_NONE)
        add_member(extensions, owner, (uint32_t)fields_uint(&fields, FIELD_NUMBER), member);
}

static void read_enum_value(struct extensions *extensions, type_id owner, struct str message)
{
    struct fields fields;
    extensions->is_damaged |= !fields_split(&fields, message);
    add_member(extensions, owner, (uint32_t)fields_uint(&fields, VALUE_NUMBER),
               (struct member){.name = fields_bytes(&fields, DESCRIPTOR_NAME)});
}

/* Appends the name in a field of the message to the scope, or returns false if that would grow too long. */
static bool enter(struct extensions *extensions, struct str message, uint32_t number)
{
    struct str name = STR("");
    struct cursor cursor = wire_over(message);
    next_bytes(&cursor, number, &name);
    if (extensions->scope.size + name.size >= MAX_NAME_SIZE) {
        extensions->is_damaged = true;
        return false;
    }
    if (extensions->scope.size || number == DESCRIPTOR_NAME)
        buffer_append_char(&extensions->scope, '.');
    buffer_append(&extensions->scope, name);
    return true;
}

static void read_contents(struct extensions *extensions, struct str message, const struct layout *layout);

static void read_type(struct extensions *extensions, struct str message, bool is_enum)
{
    size_t outer = extensions->scope.size;
    if (!enter(extensions, message, DESCRIPTOR_NAME))
        return;
    type_id type = types_define(&extensions->types, buffer_str(&extensions->scope));
    BYTES_FOR_EACH (member, message, DESCRIPTOR_MEMBER) {
        if (is_enum)
            read_enum_value(extensions, type, member);
        else if (type != TYPE_NONE)
            read_field(extensions, type, member);
    }
    if (!is_enum)
        read_contents(extensions, message, &message_layout);
    extensions->scope.size = outer;
}

static void read_contents(struct extensions *extensions, struct str message, const struct layout *layout)
{
    struct cursor cursor = wire_over(message);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == layout->messages || field.number == layout->enums)
            read_type(extensions, field.bytes, field.number == layout->enums);
        else if (field.number == layout->extensions)
            read_field(extensions, TYPE_NONE, field.bytes);
    }
    extensions->is_damaged |= cursor.failed;
}

static void read_set(struct extensions *extensions, struct str set)
{
    for (int pass = 0; pass < 2; pass++) {
        extensions->is_adding_members = pass;
        BYTES_FOR_EACH (file, set, SET_FILE) {
            extensions->scope.size = 0;
            if (enter(extensions, file, FILE_PACKAGE))
                read_contents(extensions, file, &file_layout);
        }
    }
}

static void on_extension_descriptor(void *module, const struct packet *packet)
{
    struct extensions *extensions = module;
    types_of(extensions->reader);
    struct fields fields;
    extensions->is_damaged = !fields_split(&fields, packet->payload);
    read_set(extensions, fields_bytes(&fields, EXTENSION_SET));
    if (fields_has(&fields, EXTENSION_SET_GZIP)) {
        SCOPED_BUFFER(set);
        struct error *error =
            decompress_all(CODEC_DEFLATE, fields_bytes(&fields, EXTENSION_SET_GZIP), MAX_SET_SIZE, &set);
        read_set(extensions, buffer_str(&set));
        extensions->is_damaged |= error != NULL;
        error_free(error);
    }
    if (extensions->is_damaged)
        reader_count_damage(extensions->reader);
}

static void *create(struct reader *reader)
{
    struct extensions *extensions = NEW(struct extensions);
    extensions->reader = reader;
    return extensions;
}

static void destroy(void *module)
{
    struct extensions *extensions = module;
    types_free(&extensions->types);
    buffer_free(&extensions->scope);
    buffer_free(&extensions->candidate);
    free(extensions);
}

const struct module types_module = {
    .create = create,
    .destroy = destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_EXTENSION_DESCRIPTOR, on_extension_descriptor, NULL}, {0}},
};

struct types *types_of(struct reader *reader)
{
    struct extensions *extensions = reader_module(reader, &types_module);
    if (!extensions->types.list.count)
        types_add_built_in(&extensions->types);
    return &extensions->types;
}
