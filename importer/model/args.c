#include "model/args.h"

#include "base/digest_cache.h"
#include "base/interner.h"
#include "model/stats.h"

/* Of the workspace's memory. */
enum { SET_CACHE_SHARE = 16, TEXT_CACHE_SHARE = 32 };

/* In the low half of a key of `derived`: this is an element's index, not a child's name. */
#define ELEMENT_BIT ((uint32_t)1 << 31)

static const struct stat_kind stat_key_too_long = {"arg_key_too_long", STAT_DATA_LOSS,
                                                   "keys of args that were cut at 4 KiB", false};

struct key_state {
    arg_key flat_key; /* ARG_KEY_ROOT unless it was given. */
    row_id row;       /* NONE until a stored set uses the key: many are only steps on the way to others. */
    uint64_t set;     /* The serial number of the last set that had the key... */
    size_t position;  /* ...and its place there. */
};

/* A key is its number in `keys` plus one. */
struct args {
    struct model *model;
    struct interner keys;
    VEC(struct key_state) states; /* By key. */
    struct map derived;           /* From a key and a name or an index to a key. */
    struct map constants;         /* From an address to a key. */
    VEC(int64_t) string_texts;    /* By string_id: the id in `_text` plus one, or 0. */
    struct digest_cache sets, texts;
    uint64_t set_serial;
    struct buffer scratch;

    /* The set that args_store_later was last given. Its list is empty once it has been stored. */
    struct {
        struct arg_list list;
        struct digest digest;
        row_id slice;
    } late;
};

struct args *args_create(struct model *model)
{
    struct args *args = NEW(struct args);
    args->model = model;
    VEC_PUSH(&args->states, (struct key_state){.row = NONE});
    digest_cache_init(&args->sets, model->workspace->memory / SET_CACHE_SHARE);
    digest_cache_init(&args->texts, model->workspace->memory / TEXT_CACHE_SHARE);
    return args;
}

void args_destroy(struct args *args)
{
    interner_free(&args->keys);
    VEC_FREE(&args->states);
    map_free(&args->derived);
    map_free(&args->constants);
    VEC_FREE(&args->string_texts);
    digest_cache_free(&args->sets);
    digest_cache_free(&args->texts);
    buffer_free(&args->scratch);
    VEC_FREE(&args->late.list);
    free(args);
}

arg_key args_key(struct args *args, struct str key)
{
    bool is_new;
    uint32_t number = interner_add(&args->keys, str_take(key, ARG_KEY_MAX_SIZE), &is_new);
    if (is_new)
        VEC_PUSH(&args->states, (struct key_state){.row = NONE});
    if (UNLIKELY(key.size > ARG_KEY_MAX_SIZE))
        stats_count(args->model->stats, &stat_key_too_long);
    return number + 1;
}

size_t args_key_count(const struct args *args)
{
    return args->keys.keys.count;
}

arg_key args_constant_key(struct args *args, const char *key)
{
    int64_t found = map_get(&args->constants, (uintptr_t)key);
    if (UNLIKELY(found == NONE)) {
        found = args_key(args, str_from(key));
        map_set(&args->constants, (uintptr_t)key, found);
    }
    return (arg_key)found;
}

static struct str key_text(const struct args *args, arg_key key)
{
    return key == ARG_KEY_ROOT ? STR("") : interner_key(&args->keys, key - 1);
}

static struct buffer *start_path(struct args *args, arg_key parent)
{
    args->scratch.size = 0;
    buffer_append(&args->scratch, key_text(args, parent));
    return &args->scratch;
}

arg_key args_child(struct args *args, arg_key parent, struct str name)
{
    struct buffer *path = start_path(args, parent);
    if (parent != ARG_KEY_ROOT)
        buffer_append_char(path, '.');
    buffer_append(path, name);
    return args_key(args, buffer_str(path));
}

arg_key args_child_named(struct args *args, arg_key parent, string_id name)
{
    int64_t found = map_get(&args->derived, map_pair(parent, name));
    if (UNLIKELY(found == NONE)) {
        found = args_child(args, parent, strings_get(args->model->strings, name));
        map_set(&args->derived, map_pair(parent, name), found);
    }
    return (arg_key)found;
}

arg_key args_element(struct args *args, arg_key parent, uint32_t index)
{
    int64_t found = map_get(&args->derived, map_pair(parent, index | ELEMENT_BIT));
    if (UNLIKELY(found == NONE)) {
        buffer_printf(start_path(args, parent), "[%u]", index);
        found = args_key(args, buffer_str(&args->scratch));
        map_set(&args->derived, map_pair(parent, index | ELEMENT_BIT), found);
    }
    return (arg_key)found;
}

void args_set_flat_key(struct args *args, arg_key key, arg_key flat_key)
{
    if (args->states.items[key].flat_key != flat_key)
        args_settle(args);
    args->states.items[key].flat_key = flat_key;
}

int64_t args_text(struct args *args, struct str text)
{
    struct store *store = args->model->store;
    text = text.data ? strings_limit(args->model->strings, text) : STR("");
    int64_t known = digest_cache_find_or_add(&args->texts, hash_digest(text), store_row_count(store, TABLE_TEXT));
    return known != NONE ? known : INSERT(store, text, .text = text);
}

int64_t args_string(struct args *args, string_id text)
{
    VEC_EXTEND_TO(&args->string_texts, (size_t)text + 1);
    int64_t *id_after = &args->string_texts.items[text];
    if (UNLIKELY(!*id_after))
        *id_after = args_text(args, strings_get(args->model->strings, text)) + 1;
    return *id_after - 1;
}

/* `from` is not empty. */
static void append_list(struct arg_list *to, const struct arg_list *from)
{
    VEC_RESERVE(to, to->count + from->count);
    memcpy(to->items + to->count, from->items, from->count * sizeof *from->items);
    to->count += from->count;
}

void args_move(struct arg_list *to, struct arg_list *from)
{
    if (!from || !from->count)
        return;
    append_list(to, from);
    from->count = 0;
}

/* The size of the "[123]" at the start of `s`, or 0. */
static size_t index_size(struct str s)
{
    size_t size = 1;
    while (*s.data == '[' && size < s.size && s.data[size] >= '0' && s.data[size] <= '9')
        size++;
    return size > 1 && size < s.size && s.data[size] == ']' ? size + 1 : 0;
}

static row_id write_key(struct args *args, arg_key key)
{
    struct str text = key_text(args, key);
    arg_key given = args->states.items[key].flat_key;
    struct buffer *flat = start_path(args, given);
    for (struct str rest = text; rest.size && given == ARG_KEY_ROOT;) {
        size_t skipped = index_size(rest);
        if (!skipped)
            buffer_append_char(flat, *rest.data);
        rest = str_drop(rest, MAX(skipped, 1));
    }
    return INSERT(args->model->store, arg_key, .key = text, .flat_key = buffer_str(flat));
}

static void drop_repeated_keys(struct args *args, struct arg_list *list)
{
    uint64_t set = ++args->set_serial;
    size_t kept = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        struct key_state *state = &args->states.items[list->items[i].key];
        if (LIKELY(state->set != set)) {
            state->set = set;
            state->position = kept++;
        }
        if (UNLIKELY(state->position != i))
            list->items[state->position] = list->items[i];
    }
    list->count = kept;
}

static void write_set(struct args *args, const struct arg_list *list, row_id set)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct arg *arg = &list->items[i];
        struct key_state *state = &args->states.items[arg->key];
        if (UNLIKELY(state->row == NONE))
            state->row = write_key(args, arg->key);
        double real = __builtin_nan("");
        if (arg->type == ARG_REAL)
            memcpy(&real, &arg->value, sizeof real);
        INSERT(args->model->store, arg, .arg_set_id = set, .position = (int64_t)i, .key_id = state->row,
               .type = arg->type, .value = arg->type >= ARG_REAL ? 0 : arg->value, .real_value = real);
    }
}

/* The list is hashed with any repeated keys still in it, so only a new set pays for removing them. */
struct digest args_digest(struct args *args, const struct arg_list *list)
{
    struct digest digest = hash_digest(str_of(list->items, list->count * sizeof *list->items));
    digest_cache_prefetch(&args->sets, digest);
    return digest;
}

static row_id store_set(struct args *args, struct arg_list *list, struct digest digest)
{
    row_id fresh = store_row_count(args->model->store, TABLE_ARG);
    row_id known = digest_cache_find_or_add(&args->sets, digest, fresh);
    if (known != NONE)
        return known;
    drop_repeated_keys(args, list);
    write_set(args, list, fresh);
    return fresh;
}

void args_settle(struct args *args)
{
    if (!args->late.list.count)
        return;
    UPDATE(args->model->store, slice, args->late.slice, arg_set_id,
           store_set(args, &args->late.list, args->late.digest));
    args->late.list.count = 0;
}

row_id args_store_digested(struct args *args, struct arg_list *list, struct digest digest)
{
    args_settle(args);
    return store_set(args, list, digest);
}

void args_store_later(struct args *args, const struct arg_list *list, struct digest digest, row_id slice)
{
    args_settle(args);
    if (!list->count)
        return;
    append_list(&args->late.list, list);
    args->late.digest = digest;
    args->late.slice = slice;
}

row_id args_store(struct args *args, struct arg_list *list)
{
    return list && list->count ? args_store_digested(args, list, args_digest(args, list)) : NONE;
}

row_id args_commit(struct args *args, struct arg_list *list)
{
    row_id set = args_store(args, list);
    if (list)
        list->count = 0;
    return set;
}
