/*
 * Turns the nested arguments of a track event into a flat list with keys such as `debug.frame.layers[2].id`.
 *
 *     annotations.c   debug annotations, which describe themselves
 *     json.c          those whose value is JSON text
 *     typed.c         messages of the types in types.h
 *     field_rules.c   the fields of those that mean more than their value, one of which is in mojo.c
 *
 * A function that returns a bool says whether it gave an element of an array something, without which that takes no
 * index.
 */
#pragma once

#include "base/wire.h"
#include "formats/perfetto/track_event/types.h"
#include "formats/perfetto/translations.h"
#include "model/args.h"

/* Deeper values are left out, and counted. */
enum { FLATTEN_MAX_DEPTH = 100 };

/* How many elements an array of annotations has. A later array with the same key goes on from there. */
struct array_length {
    arg_key key;
    uint32_t length;
};

/* How often a repeated field has come in a message that is being read. */
struct repetition {
    uint32_t number, count;
};

struct flattener {
    struct reader *reader;
    struct model *model;
    struct args *args;
    const struct translations *translations;
    struct types *types; /* NULL until flattener_types is first called. */

    /* Of the event. */
    struct sequence_state *state;
    int64_t ts;
    row_id utid; /* Or NONE. */
    struct arg_list list;
    VEC(struct array_length) arrays;
    struct map array_places; /* By key. */

    VEC(struct repetition) repetitions; /* A stack, with a run for each message. */
    int depth;
    bool has_failed; /* The rest of the outermost value is to be left out. */
    struct buffer text;
};

/* PARENT.NAME, for a name that is a constant. */
static inline arg_key flattener_key(struct flattener *flattener, arg_key parent, const char *name)
{
    return args_child_named(flattener->args, parent, strings_constant(flattener->model->strings, name));
}

/* annotations.c */

void flattener_free(struct flattener *flattener);

/* Counts a value that cannot be read, and returns false. */
bool flattener_fail(struct flattener *flattener);

/* The place in `arrays` of the array with this key, which is added if it is new. */
size_t flattener_array(struct flattener *flattener, arg_key key);
void flattener_forget_arrays(struct flattener *flattener);

/* Text up to its first NUL, where SQL's own functions would stop. Text that this shortens is counted. */
struct str flattener_cut(struct flattener *flattener, struct str text);

/* The arg value of such text. */
static inline int64_t flattener_text(struct flattener *flattener, struct str text)
{
    return args_text(flattener->args, flattener_cut(flattener, text));
}

/* The same for interned text, or NONE. */
int64_t flattener_interned_text(struct flattener *flattener, enum interned_kind kind, uint64_t iid);

/* A DebugAnnotation, which goes under its own name. */
bool flatten_annotation(struct flattener *flattener, arg_key parent, struct str message);

/* json.c */

bool flatten_json(struct flattener *flattener, arg_key key, struct str text);

/* typed.c */

struct types *flattener_types(struct flattener *flattener);
void flatten_message(struct flattener *flattener, arg_key key, type_id type, struct str message);

/* One field of a message whose repetitions start at `first_repetition`. */
void flatten_field(struct flattener *flattener, arg_key parent, type_id type, const struct wire_field *field,
                   size_t first_repetition);

/* field_rules.c */

/* The fields of TrackEvent that have a rule, or hold one that has. */
enum {
    EVENT_TASK = 5,
    EVENT_LOG_MESSAGE = 21,
    EVENT_LOCATION_IID = 34,
    EVENT_CHROME_ACTIVE_PROCESSES = 49,
    EVENT_ACTIVE_PROCESSES = 1042,
    EVENT_PROCESS_STARTED = 2010,
    EVENT_BINDER_DIED = 2013,
};

struct field_rule {
    const char *type;
    uint32_t number;

    /* Returns whether the field is to be left out of the args. */
    bool (*apply)(struct flattener *flattener, arg_key parent, const struct field_rule *rule,
                  const struct wire_field *field);
    const char *name; /* Of a key that `apply` adds. */
    int kind;         /* An enum interned_kind or an enum translation, for `apply`. */
};

void field_rules_install(struct types *types);

/* Whether a field of TrackEvent says something of a process, and so must be read even if its args are not wanted. */
bool field_describes_process(uint32_t number);

/* mojo.c */

bool mojo_method_rule(struct flattener *flattener, arg_key parent, const struct field_rule *rule,
                      const struct wire_field *field);
