#include "symbols/jit_watch/list.h"

#include "base/cursor.h"

enum {
    INTERFACE_VERSION = 1,
    ANDROID_EXTENSION_SIZE = 32,
    ANDROID_MAGIC_SIZE = 8,
    MAX_ENTRY_SIZE = 44, /* Up to the end of the last field that is read. */
};

enum flavor {
    PLAIN,
    ANDROID_1, /* Adds times, and a seqlock for the whole list. */
    ANDROID_2, /* Adds a seqlock to each entry, and never frees one. */
};

struct descriptor {
    enum flavor flavor;
    uint32_t action, seqlock;
    uint64_t relevant_entry, first_entry;
};

/* With no padding, so that it can be a key. The first five say which object this is. */
struct entry {
    uint64_t address, object, object_size, time, seqlock;
    uint64_t next, previous;
};

struct walk {
    struct jit_list *list;
    struct remote_memory memory;
    struct descriptor descriptor;
    VEC(struct entry) entries; /* Newest first. */
    struct buffer object;
};

static size_t plain_size(const struct jit_abi *abi)
{
    return 2 * sizeof(uint32_t) + 2 * abi->pointer_size;
}

/* A plain descriptor may be followed by anything, or by no memory at all. */
static size_t descriptor_size(const struct jit_list *list)
{
    size_t extended = plain_size(&list->abi) + ANDROID_EXTENSION_SIZE;
    return list->symbol_size >= extended ? extended : plain_size(&list->abi);
}

struct remote_span jit_list_descriptor(const struct jit_list *list, char into[static JIT_DESCRIPTOR_MAX_SIZE])
{
    return (struct remote_span){list->address, descriptor_size(list), into};
}

static uint64_t read_pointer(struct cursor *cursor, const struct jit_abi *abi)
{
    return abi->pointer_size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

static bool parse_descriptor(const struct jit_list *list, const char *bytes, struct descriptor *descriptor)
{
    struct cursor cursor = cursor_over(str_of(bytes, descriptor_size(list)), list->abi.big_endian);
    uint32_t version = cursor_u32(&cursor);
    *descriptor = (struct descriptor){.flavor = PLAIN, .action = cursor_u32(&cursor)};
    descriptor->relevant_entry = read_pointer(&cursor, &list->abi);
    descriptor->first_entry = read_pointer(&cursor, &list->abi);

    struct str magic = cursor_bytes(&cursor, ANDROID_MAGIC_SIZE);
    if (str_equal(magic, STR("Android1")) || str_equal(magic, STR("Android2"))) {
        descriptor->flavor = str_equal(magic, STR("Android1")) ? ANDROID_1 : ANDROID_2;
        cursor_skip(&cursor, 3 * sizeof(uint32_t)); /* Flags, and the sizes of a descriptor and an entry. */
        descriptor->seqlock = cursor_u32(&cursor);
    }
    return version == INTERFACE_VERSION;
}

static bool read_span(const struct walk *walk, struct remote_span span)
{
    return walk->memory.read(walk->memory.state, &span, 1);
}

/* A plain list has no seqlock, but each change leaves a trace in its descriptor. */
static bool is_list_unchanged(const struct walk *walk)
{
    char bytes[JIT_DESCRIPTOR_MAX_SIZE];
    struct descriptor now;
    const struct descriptor *then = &walk->descriptor;
    return read_span(walk, jit_list_descriptor(walk->list, bytes)) && parse_descriptor(walk->list, bytes, &now) &&
           now.seqlock == then->seqlock && now.action == then->action && now.relevant_entry == then->relevant_entry &&
           now.first_entry == then->first_entry;
}

static bool read_entry(const struct walk *walk, uint64_t address, struct entry *entry)
{
    const struct jit_abi *abi = &walk->list->abi;
    enum flavor flavor = walk->descriptor.flavor;
    size_t size_offset = (3 * abi->pointer_size + abi->u64_alignment - 1) / abi->u64_alignment * abi->u64_alignment;
    size_t size = size_offset + sizeof(uint64_t) + (flavor >= ANDROID_1 ? sizeof(uint64_t) : 0) +
                  (flavor == ANDROID_2 ? sizeof(uint32_t) : 0);
    char bytes[MAX_ENTRY_SIZE];
    if (!read_span(walk, (struct remote_span){address, size, bytes}))
        return false;

    struct cursor cursor = cursor_over(str_of(bytes, size), abi->big_endian);
    entry->address = address;
    entry->next = read_pointer(&cursor, abi);
    entry->previous = read_pointer(&cursor, abi);
    entry->object = read_pointer(&cursor, abi);
    cursor_seek(&cursor, size_offset);
    /* The fields that the flavor lacks are past the end, and so read as 0. */
    entry->object_size = cursor_u64(&cursor);
    entry->time = cursor_u64(&cursor);
    entry->seqlock = cursor_u32(&cursor);
    return entry->seqlock % 2 == 0;
}

/* An entry must point back at the one before it. A cycle cannot, where it closes. */
static bool read_entries(struct walk *walk)
{
    struct entry entry = {.next = walk->descriptor.first_entry};
    while (entry.next) {
        uint64_t previous = entry.address;
        if (walk->entries.count == JIT_LIST_MAX_ENTRIES || !read_entry(walk, entry.next, &entry) ||
            entry.previous != previous)
            return false;
        VEC_PUSH(&walk->entries, entry);
    }
    return is_list_unchanged(walk);
}

static struct str identity(const struct entry *entry)
{
    return str_of(entry, offsetof(struct entry, next));
}

static bool is_still_listed(const struct walk *walk, const struct entry *entry)
{
    struct entry now;
    if (walk->descriptor.flavor != ANDROID_2)
        return is_list_unchanged(walk);
    return read_entry(walk, entry->address, &now) && str_equal(identity(&now), identity(entry));
}

/* Returns false if the entry may have been removed while its object was copied. */
static bool visit_entry(struct walk *walk, const struct entry *entry, jit_object_visitor *visit, void *context)
{
    /* Entries with no object mark where a process's own part of the list meets the zygote's. */
    if (!entry->object || !entry->object_size)
        return true;
    size_t size = entry->object_size;
    walk->object.size = 0;
    bool is_read = entry->object_size <= JIT_LIST_MAX_OBJECT_SIZE &&
                   read_span(walk, (struct remote_span){entry->object, size, buffer_extend(&walk->object, size)});
    if (!is_still_listed(walk, entry))
        return false;
    if (is_read)
        visit(context, &(struct jit_object){entry->object, buffer_str(&walk->object), entry->time});
    else
        walk->list->unreadable_count++;
    return true;
}

static bool visit_new_entries(struct walk *walk, jit_object_visitor *visit, void *context)
{
    struct interner seen = {0};
    bool is_whole = true;
    for (size_t i = walk->entries.count; i-- > 0;) {
        const struct entry *entry = &walk->entries.items[i];
        bool is_visited = interner_find(&walk->list->seen, identity(entry)) != NONE;
        if (!is_visited && is_whole)
            is_visited = is_whole = visit_entry(walk, entry, visit, context);
        if (is_visited)
            interner_add(&seen, identity(entry), NULL);
    }
    interner_free(&walk->list->seen);
    walk->list->seen = seen;
    return is_whole;
}

bool jit_list_update(struct jit_list *list, struct remote_memory memory, const char *descriptor,
                     jit_object_visitor *visit, void *context)
{
    struct walk walk = {.list = list, .memory = memory};
    if (!parse_descriptor(list, descriptor, &walk.descriptor))
        return false;
    if (list->is_settled && walk.descriptor.seqlock == list->seqlock)
        return true;
    bool is_whole = walk.descriptor.seqlock % 2 == 0 && read_entries(&walk) && visit_new_entries(&walk, visit, context);
    list->discarded_count += !is_whole;
    list->is_settled = is_whole && walk.descriptor.flavor != PLAIN;
    list->seqlock = walk.descriptor.seqlock;
    VEC_FREE(&walk.entries);
    buffer_free(&walk.object);
    return is_whole;
}

void jit_list_free(struct jit_list *list)
{
    interner_free(&list->seen);
}
