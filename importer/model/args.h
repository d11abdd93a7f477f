/*
 * Sets of keys and values, for the view `args`. A caller fills a list of its own, which it can reuse, and commits it:
 *
 *     args_add_int(&list, args_constant_key(args, "ret"), 4);
 *     row_id set = args_commit(args, &list);
 *
 * Equal sets, and equal text values, are found through caches of bounded size, so nearly all are stored once.
 */
#pragma once

#include "model/strings.h"

typedef uint32_t arg_key;

/* The parent of keys at the top: its child "a" is the key "a". */
#define ARG_KEY_ROOT ((arg_key)0)

/* A longer key is cut here, and counted. */
#define ARG_KEY_MAX_SIZE (4 * KIB)

/* The numbers are those of `_arg.type`. */
enum arg_type {
    ARG_INT,
    ARG_STRING,
    ARG_UINT,
    ARG_BOOL,
    ARG_POINTER,
    ARG_JSON,
    ARG_REAL,
    ARG_NULL,
};

struct arg {
    arg_key key;
    uint32_t type; /* An enum arg_type. */
    int64_t value; /* An integer, the bits of a double, or a result of args_text. */
};

/* All zeroes is an empty one; VEC_FREE frees it. */
struct arg_list {
    struct arg *items;
    size_t count, capacity;
};

struct args *args_create(struct model *model);
void args_destroy(struct args *args);

/* A whole key, such as "a.b[2].c". Its flat key is the same without the numbers in brackets. */
arg_key args_key(struct args *args, struct str key);

size_t args_key_count(const struct args *args);

/* Quicker, for text that lives unchanged as long as the program: it is found by its address. */
arg_key args_constant_key(struct args *args, const char *key);

/* PARENT.NAME and PARENT[INDEX]. The forms that take numbers cost one integer lookup. */
arg_key args_child(struct args *args, arg_key parent, struct str name);
arg_key args_child_named(struct args *args, arg_key parent, string_id name);
arg_key args_element(struct args *args, arg_key parent, uint32_t index);

/* For a key whose names may hold brackets of their own: its flat key is to be the text of `flat_key`. */
void args_set_flat_key(struct args *args, arg_key key, arg_key flat_key);

/* The value for an ARG_STRING or ARG_JSON with this text. It may be kept and used again. STR_NULL counts as empty. */
int64_t args_text(struct args *args, struct str text);

/* The same for an interned name, and quicker. */
int64_t args_string(struct args *args, string_id text);

static inline void args_add(struct arg_list *list, arg_key key, enum arg_type type, int64_t value)
{
    VEC_PUSH(list, (struct arg){key, type, value});
}

static inline void args_add_int(struct arg_list *list, arg_key key, int64_t value)
{
    args_add(list, key, ARG_INT, value);
}

static inline void args_add_uint(struct arg_list *list, arg_key key, uint64_t value)
{
    args_add(list, key, ARG_UINT, (int64_t)value);
}

static inline void args_add_bool(struct arg_list *list, arg_key key, bool value)
{
    args_add(list, key, ARG_BOOL, value);
}

static inline void args_add_real(struct arg_list *list, arg_key key, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    args_add(list, key, ARG_REAL, bits);
}

static inline void args_add_text(struct args *args, struct arg_list *list, arg_key key, struct str text)
{
    args_add(list, key, ARG_STRING, args_text(args, text));
}

static inline void args_add_string(struct args *args, struct arg_list *list, arg_key key, string_id text)
{
    args_add(list, key, ARG_STRING, args_string(args, text));
}

/* Short forms, for a key as args_constant_key takes it. */

static inline void args_put_int(struct args *args, struct arg_list *list, const char *key, int64_t value)
{
    args_add_int(list, args_constant_key(args, key), value);
}

static inline void args_put_text(struct args *args, struct arg_list *list, const char *key, struct str text)
{
    args_add_text(args, list, args_constant_key(args, key), text);
}

/* Moves the args of `from`, which may be NULL, to the end of `to`. */
void args_move(struct arg_list *to, struct arg_list *from);

/*
 * Stores the list as a set, empties it, and returns the set's id; NONE if the list is NULL or empty.
 * Where a key comes twice the later value replaces the earlier.
 */
row_id args_commit(struct args *args, struct arg_list *list);

/* The same, but the list keeps its args. */
row_id args_store(struct args *args, struct arg_list *list);

/*
 * args_store in two steps, for a list that is not empty. Finding a set nearly always misses the processor's cache,
 * which costs nothing if other work comes between them.
 */
struct digest args_digest(struct args *args, const struct arg_list *list);
row_id args_store_digested(struct args *args, struct arg_list *list, struct digest digest);

/*
 * Puts off the second step for a slice that is finished as it begins, and so has no other work to do in between. The
 * set is stored, and its id put in the slice's row, just before the next set is, so no id changes. The list may be
 * empty.
 */
void args_store_later(struct args *args, const struct arg_list *list, struct digest digest, row_id slice);

/* Stores that set now, if it is still waiting. */
void args_settle(struct args *args);
