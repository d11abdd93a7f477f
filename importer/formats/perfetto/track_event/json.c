#include "formats/perfetto/track_event/flatten.h"

#include <yajl/yajl_parse.h>

/* An object or an array that is open. The value itself is at the bottom, as the one member of neither. */
struct container {
    arg_key key;
    arg_key member;     /* The key of the value that comes next, but for an array. */
    int64_t array;      /* A place in the flattener's arrays, or NONE. */
    size_t args_before; /* How long the list was when it opened. */
};

struct json {
    struct flattener *flattener;
    size_t depth;
    struct container open[FLATTEN_MAX_DEPTH];
};

static arg_key next_key(const struct json *json)
{
    const struct container *top = &json->open[json->depth];
    const struct flattener *flattener = json->flattener;
    return top->array == NONE ? top->member
                              : args_element(flattener->args, top->key, flattener->arrays.items[top->array].length);
}

static void count_element(struct json *json)
{
    if (json->open[json->depth].array != NONE)
        json->flattener->arrays.items[json->open[json->depth].array].length++;
}

/* Like all the callbacks, it returns whether the parser is to go on. */
static int add(struct json *json, enum arg_type type, int64_t value)
{
    args_add(&json->flattener->list, next_key(json), type, value);
    count_element(json);
    return true;
}

static int on_boolean(void *context, int value)
{
    return add(context, ARG_BOOL, value != 0);
}

static int on_number(void *context, const char *digits, size_t size)
{
    struct json *json = context;
    int64_t value;
    if (str_to_int(str_of(digits, size), &value))
        return add(json, ARG_INT, value);
    struct buffer *text = &json->flattener->text;
    text->size = 0;
    buffer_append(text, str_of(digits, size));
    double real = strtod(buffer_cstr(text), NULL);
    memcpy(&value, &real, sizeof value);
    return add(json, ARG_REAL, value);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    struct json *json = context;
    return add(json, ARG_STRING, flattener_text(json->flattener, str_of(text, size)));
}

static int on_key(void *context, const unsigned char *name, size_t size)
{
    struct json *json = context;
    struct container *top = &json->open[json->depth];
    top->member = args_child(json->flattener->args, top->key, str_of(name, size));
    return true;
}

static int open_container(struct json *json, bool is_array)
{
    if (json->depth + 1 == FLATTEN_MAX_DEPTH)
        return false;
    arg_key key = next_key(json);
    json->open[++json->depth] = (struct container){
        .key = key,
        .array = is_array ? (int64_t)flattener_array(json->flattener, key) : NONE,
        .args_before = json->flattener->list.count,
    };
    return true;
}

static int on_object(void *context)
{
    return open_container(context, false);
}

static int on_array(void *context)
{
    return open_container(context, true);
}

static int on_close(void *context)
{
    struct json *json = context;
    if (json->open[json->depth--].args_before < json->flattener->list.count)
        count_element(json);
    return true;
}

static const yajl_callbacks callbacks = {
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

bool flatten_json(struct flattener *flattener, arg_key key, struct str text)
{
    struct json json;
    json.flattener = flattener;
    json.depth = 0;
    json.open[0] = (struct container){.member = key, .array = NONE};
    size_t args_before = flattener->list.count;

    yajl_handle parser = yajl_alloc(&callbacks, NULL, &json);
    if (!parser)
        out_of_memory();
    /* Text is repaired on its way to the database. */
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool is_valid = text.size && yajl_parse(parser, (const unsigned char *)text.data, text.size) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    if (is_valid)
        return flattener->list.count > args_before;
    flattener->list.count = args_before;
    return flattener_fail(flattener);
}
