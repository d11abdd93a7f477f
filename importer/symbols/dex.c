#include "symbols/dex.h"

#include "base/cursor.h"

/* Places in the header, each of a count or size that is followed by an offset. */
enum {
    HEADER_STRING_IDS = 0x38,
    HEADER_TYPE_IDS = 0x40,
    HEADER_FIELD_IDS = 0x50,
    HEADER_METHOD_IDS = 0x58,
    HEADER_CLASS_DEFS = 0x60,
    HEADER_DATA = 0x68,
};

enum {
    STRING_ID_SIZE = 4,
    TYPE_ID_SIZE = 4,
    FIELD_ID_SIZE = 8,
    METHOD_ID_SIZE = 8,
    CLASS_DEF_SIZE = 32,
    CLASS_DEF_DATA = 24, /* Where a class definition has the offset of its members. */

    CODE_UNIT_SIZE = 2,
    CODE_ITEM_UNIT_COUNT = 12,

    /* A compact code item has its count of units above five flags. One says that more of it precedes the item. */
    COMPACT_COUNT_SHIFT = 5,
    COMPACT_HAS_LONG_COUNT = 1 << 4,
};

#define MAX_NAME_SIZE (4 * KIB)

struct id_table {
    uint32_t count, offset;
    size_t item_size;
};

struct dex {
    struct str file;
    bool is_compact;
    uint64_t data_base; /* What offsets of strings, members and code count from. */
    struct id_table strings, types, methods, classes;
    uint64_t members_left; /* Each is defined once, so a file that lists more is looping over shared bytes. */
    struct buffer name;
    dex_method_visitor *visit;
    void *context;
};

static struct cursor at_offset(const struct dex *dex, uint64_t offset)
{
    struct cursor cursor = cursor_over(dex->file, false);
    cursor_seek(&cursor, offset);
    return cursor;
}

/* Returns false if the table does not lie inside the file. */
static bool read_table(const struct dex *dex, size_t place, size_t item_size, struct id_table *table)
{
    struct cursor header = at_offset(dex, place);
    table->count = cursor_u32(&header);
    table->offset = cursor_u32(&header);
    table->item_size = item_size;
    return !header.failed && table->offset + (uint64_t)table->count * item_size <= dex->file.size;
}

static struct cursor item(const struct dex *dex, const struct id_table *table, uint64_t index)
{
    return at_offset(dex, index < table->count ? table->offset + index * table->item_size : UINT64_MAX);
}

/* STR_NULL if it is damaged. */
static struct str string_at(const struct dex *dex, uint32_t index)
{
    struct cursor id = item(dex, &dex->strings, index);
    struct cursor data = at_offset(dex, dex->data_base + cursor_u32(&id));
    cursor_varint(&data); /* Its length in UTF-16. */
    return id.failed || data.failed ? STR_NULL : str_until(str_take(cursor_rest(&data), MAX_NAME_SIZE), '\0');
}

static bool name_method(struct dex *dex, uint64_t index)
{
    struct cursor method = item(dex, &dex->methods, index);
    struct cursor type = item(dex, &dex->types, cursor_u16(&method));
    cursor_u16(&method); /* The prototype. */
    struct str class = string_at(dex, cursor_u32(&type)), name = string_at(dex, cursor_u32(&method));
    if (method.failed || type.failed || !class.data || !name.data)
        return false;
    if (str_starts_with(class, STR("L")))
        class = str_until(str_drop(class, 1), ';');
    dex->name.size = 0;
    for (size_t i = 0; i < class.size; i++)
        buffer_append_char(&dex->name, (char)(class.data[i] == '/' ? '.' : class.data[i]));
    buffer_append_char(&dex->name, '.');
    buffer_append(&dex->name, name);
    return true;
}

/* Leaves the cursor at the first instruction. */
static uint64_t read_unit_count(const struct dex *dex, struct cursor *code)
{
    if (!dex->is_compact) {
        cursor_skip(code, CODE_ITEM_UNIT_COUNT);
        return cursor_u32(code);
    }
    struct cursor before = at_offset(dex, cursor_offset(code) - sizeof(uint32_t));
    cursor_u16(code); /* The counts of registers. */
    uint16_t packed = cursor_u16(code);
    uint64_t high = cursor_u16(&before), low = cursor_u16(&before);
    return (uint64_t)(packed >> COMPACT_COUNT_SHIFT) + (packed & COMPACT_HAS_LONG_COUNT ? high << 16 | low : 0);
}

static bool visit_method(struct dex *dex, uint64_t index, uint32_t code_offset)
{
    struct cursor code = at_offset(dex, dex->data_base + code_offset);
    uint64_t size = read_unit_count(dex, &code) * CODE_UNIT_SIZE;
    if (code.failed || size > cursor_left(&code) || !name_method(dex, index))
        return false;
    dex->visit(dex->context, cursor_offset(&code), size, buffer_str(&dex->name));
    return true;
}

/* Each method has the change in index since the one before, its flags, and the offset of its code or 0. */
static bool visit_method_list(struct dex *dex, struct cursor *members, uint64_t count)
{
    bool is_sound = true;
    for (uint64_t index = 0; count; count--) {
        index += cursor_varint(members);
        cursor_varint(members);
        uint32_t code_offset = (uint32_t)cursor_varint(members);
        if (code_offset)
            is_sound &= visit_method(dex, index, code_offset);
    }
    return is_sound;
}

static bool visit_class(struct dex *dex, uint32_t index)
{
    struct cursor class = item(dex, &dex->classes, index);
    cursor_skip(&class, CLASS_DEF_DATA);
    uint32_t offset = cursor_u32(&class);
    if (!offset)
        return true;
    struct cursor members = at_offset(dex, dex->data_base + offset);
    uint64_t field_count = (uint32_t)cursor_varint(&members);
    field_count += (uint32_t)cursor_varint(&members);
    uint64_t direct_count = (uint32_t)cursor_varint(&members), virtual_count = (uint32_t)cursor_varint(&members);
    if (field_count + direct_count + virtual_count > dex->members_left)
        return false;
    dex->members_left -= field_count + direct_count + virtual_count;
    for (; field_count; field_count--) {
        cursor_varint(&members);
        cursor_varint(&members);
    }
    bool is_sound = visit_method_list(dex, &members, direct_count);
    return visit_method_list(dex, &members, virtual_count) && is_sound && !members.failed;
}

static bool read_header(struct dex *dex)
{
    dex->is_compact = str_starts_with(dex->file, STR("cdex"));
    struct id_table fields;
    if (!(dex->is_compact || str_starts_with(dex->file, STR("dex\n"))) ||
        !read_table(dex, HEADER_STRING_IDS, STRING_ID_SIZE, &dex->strings) ||
        !read_table(dex, HEADER_TYPE_IDS, TYPE_ID_SIZE, &dex->types) ||
        !read_table(dex, HEADER_FIELD_IDS, FIELD_ID_SIZE, &fields) ||
        !read_table(dex, HEADER_METHOD_IDS, METHOD_ID_SIZE, &dex->methods) ||
        !read_table(dex, HEADER_CLASS_DEFS, CLASS_DEF_SIZE, &dex->classes))
        return false;
    dex->members_left = (uint64_t)fields.count + dex->methods.count;
    struct cursor data_offset = at_offset(dex, HEADER_DATA + sizeof(uint32_t));
    dex->data_base = dex->is_compact ? cursor_u32(&data_offset) : 0;
    return true;
}

bool dex_visit_methods(struct str file, dex_method_visitor *visit, void *context)
{
    struct dex dex = {.file = file, .visit = visit, .context = context};
    if (!read_header(&dex))
        return false;
    bool is_sound = true;
    for (uint32_t class = 0; class < dex.classes.count; class ++)
        is_sound &= visit_class(&dex, class);
    buffer_free(&dex.name);
    return is_sound;
}
