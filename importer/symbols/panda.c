#include "symbols/panda.h"

#include "base/cursor.h"
#include "base/utf8.h"

#define MAGIC STR("PANDA\0\0\0")

enum {
    VERSION_OFFSET = 12,
    LAST_OLD_STATIC_VERSION = 5,
    FIRST_DYNAMIC_VERSION = 1 << 24,
    REGION_SIZE = 40,
    MAX_NAME_SIZE = 65536,
};

enum form_id { FORM_OLD_STATIC, FORM_NEW_STATIC, FORM_DYNAMIC, FORM_COUNT };

/* The header has three forms. Each table is given by a count and an offset, which stand at these places. */
static const struct form {
    uint32_t header_size, classes_at, regions_at;
} forms[FORM_COUNT] = {
    [FORM_OLD_STATIC] = {64, 32, 56},
    [FORM_NEW_STATIC] = {72, 32, 64},
    [FORM_DYNAMIC] = {60, 28, 52},
};

struct table_place {
    uint32_t count, offset;
};

/* The methods from `start` up to `end` name their class by its position in `classes`. */
struct region {
    uint32_t start, end;
    struct table_place classes;
};

struct panda_file {
    struct buffer bytes;
    uint32_t header_size;
    VEC(struct region) regions; /* By rising start. */
};

static struct cursor cursor_at(const struct panda_file *panda, uint64_t offset)
{
    struct cursor cursor = cursor_over(buffer_str(&panda->bytes), false);
    cursor_seek(&cursor, offset);
    return cursor;
}

static struct table_place read_place(struct cursor *cursor)
{
    uint32_t count = cursor_u32(cursor);
    return (struct table_place){count, cursor_u32(cursor)};
}

static struct table_place place_at(const struct panda_file *panda, uint32_t offset)
{
    struct cursor cursor = cursor_at(panda, offset);
    return read_place(&cursor);
}

static enum form_id form_of_version(const struct panda_file *panda)
{
    struct cursor cursor = cursor_at(panda, VERSION_OFFSET);
    cursor.big_endian = true;
    uint32_t version = cursor_u32(&cursor);
    return version >= FIRST_DYNAMIC_VERSION    ? FORM_DYNAMIC
           : version > LAST_OLD_STATIC_VERSION ? FORM_NEW_STATIC
                                               : FORM_OLD_STATIC;
}

/* Development builds do not keep to the version numbers, so the tables count for more. 0 means impossible. */
static int rank_form(const struct panda_file *panda, enum form_id id)
{
    const struct form *form = &forms[id];
    struct table_place regions = place_at(panda, form->regions_at);
    if (!regions.count || regions.offset < form->header_size ||
        regions.offset + (uint64_t)regions.count * REGION_SIZE > panda->bytes.size)
        return 0;
    bool classes_follow_header = place_at(panda, form->classes_at).offset == form->header_size;
    return 1 + (id == form_of_version(panda)) + 2 * classes_follow_header;
}

static int by_start(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

static void read_regions(struct panda_file *panda, const struct form *form)
{
    struct table_place place = place_at(panda, form->regions_at);
    for (uint64_t i = 0; i < place.count; i++) {
        struct cursor cursor = cursor_at(panda, place.offset + i * REGION_SIZE);
        struct region region;
        region.start = cursor_u32(&cursor);
        region.end = cursor_u32(&cursor);
        region.classes = read_place(&cursor);
        if (region.start < region.end)
            VEC_PUSH(&panda->regions, region);
    }
    VEC_SORT(&panda->regions, by_start);
}

bool panda_checksum(struct str head, uint32_t *checksum)
{
    struct cursor cursor = cursor_over(str_drop(head, MAGIC.size), false);
    *checksum = cursor_u32(&cursor);
    return str_starts_with(head, MAGIC) && !cursor.failed;
}

struct panda_file *panda_open(struct buffer *bytes)
{
    struct panda_file *panda = NEW(struct panda_file);
    panda->bytes = *bytes;
    *bytes = (struct buffer){0};
    enum form_id best = FORM_OLD_STATIC;
    for (enum form_id id = 0; id < FORM_COUNT; id++)
        if (rank_form(panda, id) > rank_form(panda, best))
            best = id;
    if (!str_starts_with(buffer_str(&panda->bytes), MAGIC) || !rank_form(panda, best)) {
        panda_close(panda);
        return NULL;
    }
    panda->header_size = forms[best].header_size;
    read_regions(panda, &forms[best]);
    return panda;
}

void panda_close(struct panda_file *panda)
{
    if (!panda)
        return;
    buffer_free(&panda->bytes);
    VEC_FREE(&panda->regions);
    free(panda);
}

/* A string is a length in UTF-16 units, which is of no use here, and then text up to a NUL. STR_NULL if it is not. */
static struct str string_at(const struct panda_file *panda, uint32_t offset)
{
    struct cursor cursor = cursor_at(panda, offset);
    cursor_varint(&cursor);
    cursor = cursor_part(&cursor, MIN(cursor_left(&cursor), MAX_NAME_SIZE));
    struct str text = cursor_cstr(&cursor);
    return cursor.failed || offset < panda->header_size ? STR_NULL : text;
}

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 10, SURROGATE_SIZE = 3 };

/* The ten bits of the surrogate of this kind at the start of `text`, or -1. */
static int surrogate_bits(struct str text, int kind)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (text.size < SURROGATE_SIZE || bytes[0] != 0xed || (bytes[1] & 0xc0) != 0x80 || (bytes[2] & 0xc0) != 0x80)
        return -1;
    int bits = (0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f)) - kind;
    return bits >= 0 && bits < 1 << SURROGATE_BITS ? bits : -1;
}

/* Modified UTF-8 writes U+0000 as two bytes, and what lies above U+FFFF as a pair of surrogates. */
static void append_modified_utf8(struct buffer *out, struct str text)
{
    while (text.size) {
        int high = surrogate_bits(text, HIGH_SURROGATE);
        int low = surrogate_bits(str_drop(text, SURROGATE_SIZE), LOW_SURROGATE);
        if (high >= 0 && low >= 0) {
            utf8_append_code_point(out, (uint32_t)(0x10000 + (high << SURROGATE_BITS | low)));
            text = str_drop(text, 2 * SURROGATE_SIZE);
        } else if (str_starts_with(text, STR("\xc0\x80"))) {
            buffer_append_char(out, '\0');
            text = str_drop(text, 2);
        } else {
            buffer_append_char(out, *text.data);
            text = str_drop(text, 1);
        }
    }
}

static int compare_with_region(const void *key, const void *item)
{
    const uint64_t *offset = key;
    const struct region *region = item;
    return *offset < region->start ? -1 : *offset >= region->end;
}

static struct str class_descriptor(const struct panda_file *panda, uint64_t method, uint16_t class_index)
{
    const struct region *region = !panda->regions.count ? NULL
                                                        : bsearch(&method, panda->regions.items, panda->regions.count,
                                                                  sizeof *region, compare_with_region);
    if (!region || class_index >= region->classes.count)
        return STR_NULL;
    struct cursor entry = cursor_at(panda, region->classes.offset + (uint64_t)class_index * sizeof(uint32_t));
    return string_at(panda, cursor_u32(&entry));
}

bool panda_method_name(const struct panda_file *panda, uint64_t offset, struct buffer *out)
{
    struct cursor method = cursor_at(panda, offset);
    uint16_t class_index = cursor_u16(&method);
    cursor_u16(&method); /* The prototype. */
    struct str name = string_at(panda, cursor_u32(&method));
    struct str descriptor = class_descriptor(panda, offset, class_index);
    if (method.failed || offset < panda->header_size || !name.size || !str_ends_with(descriptor, STR(";")))
        return false;
    append_modified_utf8(out, str_take(descriptor, descriptor.size - 1));
    buffer_append(out, STR("::"));
    append_modified_utf8(out, name);
    return true;
}
