/* Chrome names the method of a mojo message by the address of a function
 * `NAMESPACE::INTERFACE::METHOD_Sym::IPCStableHash`. */
#include "formats/perfetto/fields.h"
#include "formats/perfetto/profiles/profiles.h"
#include "formats/perfetto/track_event/flatten.h"

enum { LOCATION_MAPPING = 2, LOCATION_REL_PC = 3 };

static struct str without_suffix(struct str text, struct str suffix)
{
    return str_ends_with(text, suffix) ? str_take(text, text.size - suffix.size) : text;
}

/* `NAMESPACE.INTERFACE`, or the whole of a name that has too few parts. */
static struct str interface_of(struct buffer *out, struct str symbol)
{
    size_t last = 0, before_last = 0;
    out->size = 0;
    for (struct str rest = symbol; rest.size;) {
        bool is_separator = str_starts_with(rest, STR("::"));
        if (is_separator) {
            before_last = last;
            last = out->size;
        }
        buffer_append(out, is_separator ? STR(".") : str_take(rest, 1));
        rest = str_drop(rest, is_separator ? 2 : 1);
    }
    return before_last ? str_take(buffer_str(out), before_last) : symbol;
}

static void add_names(struct flattener *flattener, arg_key parent, struct str symbol)
{
    struct str method = without_suffix(without_suffix(symbol, STR("()")), STR("_Sym::IPCStableHash"));
    args_add_text(flattener->args, &flattener->list, flattener_key(flattener, parent, "mojo_method_name"), method);

    /* A tag that Chrome wrote itself is the field before this one, and stays. */
    arg_key tag = flattener_key(flattener, parent, "mojo_interface_tag");
    size_t count = flattener->list.count;
    if (count < 2 || flattener->list.items[count - 2].key != tag)
        args_add_text(flattener->args, &flattener->list, tag, interface_of(&flattener->text, symbol));
}

bool mojo_method_rule(struct flattener *flattener, arg_key parent, UNUSED const struct field_rule *rule,
                      const struct wire_field *field)
{
    const struct interned *entry = sequence_interned(flattener->state, INTERNED_UNSYMBOLIZED_LOCATION, field->value);
    if (!entry)
        return false;
    struct fields location;
    fields_split(&location, entry->message);
    uint64_t rel_pc = fields_uint(&location, LOCATION_REL_PC);
    row_id mapping = profiles_mapping(flattener->reader, flattener->state, fields_uint(&location, LOCATION_MAPPING));
    if (mapping == NONE)
        return false;
    struct str symbol = profiles_function_at(flattener->reader, mapping, rel_pc);
    if (symbol.data) {
        add_names(flattener, parent, symbol);
        return true;
    }
    arg_key key = flattener_key(flattener, flattener_key(flattener, parent, "mojo_interface_method"), "native_symbol");
    args_add_uint(&flattener->list, flattener_key(flattener, key, "mapping_id"), (uint64_t)mapping);
    args_add_uint(&flattener->list, flattener_key(flattener, key, "rel_pc"), rel_pc);
    return true;
}
