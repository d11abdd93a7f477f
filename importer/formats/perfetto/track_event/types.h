/* The protobuf types by which an event's arguments are decoded: those built in, and those that the trace describes. */
#pragma once

#include "base/interner.h"
#include "formats/perfetto/reader.h"
#include "model/strings.h"

/* As FieldDescriptorProto numbers them. */
enum field_type {
    FIELD_DOUBLE = 1,
    FIELD_FLOAT,
    FIELD_INT64,
    FIELD_UINT64,
    FIELD_INT32,
    FIELD_FIXED64,
    FIELD_FIXED32,
    FIELD_BOOL,
    FIELD_STRING,
    FIELD_GROUP,
    FIELD_MESSAGE,
    FIELD_BYTES,
    FIELD_UINT32,
    FIELD_ENUM,
    FIELD_SFIXED32,
    FIELD_SFIXED64,
    FIELD_SINT32,
    FIELD_SINT64,
};

enum field_meaning {
    MEANS_NOTHING_MORE,
    MEANS_PID,
    MEANS_TID,
    MEANS_FLAGS, /* Its bits are values of the enum `target`. */
};

/* A message or an enum. One that is only mentioned has a number too, and no members. */
typedef uint32_t type_id;

enum { TYPE_NONE, TYPE_TRACK_EVENT, TYPE_DEBUG_ANNOTATION };

/* A field of a message, or a value of an enum, which has only a name. */
struct member {
    struct str name;
    string_id interned_name; /* Once it has been used. */
    enum field_type type;
    enum field_meaning meaning;
    bool is_repeated;
    type_id target;
    const struct field_rule *rule; /* What is special about it, or NULL: see field_rules.c. */
};

struct types {
    struct interner names; /* Full names, without the leading dot. */
    struct map defined;    /* The types that are more than mentioned. */
    struct map members;    /* By type and number, to a place in `list`. */
    VEC(struct member) list;
    struct arena arena;
};

/* Holds the built-in types. It is also the state of types_module, which reads ExtensionDescriptor packets. */
struct types *types_of(struct reader *reader);
extern const struct module types_module;

type_id types_intern(struct types *types, struct str name);

/* TYPE_NONE unless the type is defined. */
type_id types_find(const struct types *types, struct str name);

/* Valid until a member is added. */
static inline struct member *types_member(const struct types *types, type_id type, uint32_t number)
{
    int64_t place = map_get(&types->members, map_pair(type, number));
    return place == NONE ? NULL : &types->list.items[place];
}

/* For extensions.c. */
type_id types_define(struct types *types, struct str name);

/* The first member with a number stays. The name must last as long as the types. */
void types_add_member(struct types *types, type_id type, uint32_t number, struct member member);
void types_add_built_in(struct types *types);
void types_free(struct types *types);
