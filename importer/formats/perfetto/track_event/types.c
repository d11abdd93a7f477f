#include "formats/perfetto/track_event/types.h"

/* A type, or a member of the type before it. */
struct known {
    const char *name, *target;
    int32_t number;
    uint8_t type, meaning;
    bool is_repeated, is_type;
};

#define MESSAGE(text) {.name = text, .is_type = true},
#define ENUM MESSAGE
#define VALUE(value, text) {.name = text, .number = value},
#define ONE(field, text, kind, of) {.name = text, .number = field, .type = FIELD_##kind, .target = of},
#define MANY(field, text, kind, of) \
    {.name = text, .number = field, .type = FIELD_##kind, .target = of, .is_repeated = true},
#define PID(field, text) {.name = text, .number = field, .type = FIELD_INT32, .meaning = MEANS_PID},
#define FLAGS(field, text, of) \
    {.name = text, .number = field, .type = FIELD_INT32, .target = of, .meaning = MEANS_FLAGS},

static const struct known known_types[] = {
#include "formats/perfetto/track_event/known_types.def"
};

static struct str without_dot(struct str name)
{
    return str_starts_with(name, STR(".")) ? str_drop(name, 1) : name;
}

type_id types_intern(struct types *types, struct str name)
{
    return interner_add(&types->names, without_dot(name), NULL);
}

type_id types_define(struct types *types, struct str name)
{
    type_id type = types_intern(types, name);
    map_set(&types->defined, type, true);
    return type;
}

type_id types_find(const struct types *types, struct str name)
{
    int64_t type = interner_find(&types->names, without_dot(name));
    return type == NONE || map_get(&types->defined, (uint64_t)type) == NONE ? TYPE_NONE : (type_id)type;
}

void types_add_member(struct types *types, type_id type, uint32_t number, struct member member)
{
    if (types_member(types, type, number))
        return;
    map_set(&types->members, map_pair(type, number), (int64_t)types->list.count);
    VEC_PUSH(&types->list, member);
}

void types_add_built_in(struct types *types)
{
    /* In the order of their constants. */
    types_intern(types, STR(""));
    types_define(types, STR("perfetto.protos.TrackEvent"));
    types_define(types, STR("perfetto.protos.DebugAnnotation"));

    type_id owner = TYPE_NONE;
    for (const struct known *known = known_types; known < known_types + COUNT_OF(known_types); known++) {
        if (known->is_type) {
            owner = types_define(types, str_from(known->name));
            continue;
        }
        struct member member = {
            .name = str_from(known->name),
            .type = known->type,
            .meaning = known->meaning,
            .is_repeated = known->is_repeated,
            .target = known->target ? types_intern(types, str_from(known->target)) : TYPE_NONE,
        };
        types_add_member(types, owner, (uint32_t)known->number, member);
    }
}

void types_free(struct types *types)
{
    interner_free(&types->names);
    map_free(&types->defined);
    map_free(&types->members);
    VEC_FREE(&types->list);
    arena_free(&types->arena);
}
