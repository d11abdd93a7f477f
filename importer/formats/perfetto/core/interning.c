#include "formats/perfetto/core/interning.h"

#include "formats/perfetto/fields.h"

#include <unistd.h>

enum { ENTRY_IID = 1, ENTRY_TEXT = 2 };
enum { DENSE_KINDS = INTERNED_CALLSTACK + 1, DENSE_GAP = 16 };

/* A generation's messages are read newest first, and lie close together. */
#define READ_BEHIND (8 * KIB)

struct entry {
    struct interned interned;
    enum interned_kind kind;
};

/* The entries of one message. */
struct block {
    char *bytes;
    struct entry *entries;
};

struct interned_index {
    VEC(struct entry *) by_iid[DENSE_KINDS]; /* Writers count iids up from 1, and these kinds are in most events. */
    struct map others;                       /* To the address of a struct entry. */
    VEC(struct block) blocks;
};

void backlog_free(struct backlog *backlog)
{
    if (backlog->file_size)
        close(backlog->fd);
    buffer_free(&backlog->tail);
    buffer_free(&backlog->window);
    error_free(backlog->error);
}

static struct error *backlog_spill(struct backlog *backlog)
{
    if (!backlog->file_size)
        TRY(workspace_temporary_file(backlog->workspace, &backlog->fd));
    struct str tail = buffer_str(&backlog->tail);
    backlog->tail.size = 0;
    backlog->file_size += tail.size;
    return error_wrap(file_write_at(backlog->fd, tail.data, tail.size, backlog->file_size - tail.size),
                      "cannot write a temporary file");
}

static struct error *move_window(struct backlog *backlog, struct extent extent)
{
    uint64_t end = extent.offset + extent.size, size = MAX(extent.size, MIN(end, READ_BEHIND));
    backlog->window_offset = end - size;
    backlog->window.size = 0;
    return error_wrap(file_read_at(backlog->fd, buffer_extend(&backlog->window, size), size, end - size),
                      "cannot read a temporary file");
}

/* The caller frees the bytes. NULL if the file has failed. */
static char *backlog_read(struct backlog *backlog, struct extent extent)
{
    bool is_in_file = extent.offset < backlog->file_size;
    if (is_in_file && !backlog->error &&
        (extent.offset < backlog->window_offset ||
         extent.offset + extent.size > backlog->window_offset + backlog->window.size))
        backlog->error = move_window(backlog, extent);
    if (backlog->error)
        return NULL;
    const char *bytes = is_in_file ? backlog->window.data + (extent.offset - backlog->window_offset)
                                   : backlog->tail.data + (extent.offset - backlog->file_size);
    return memcpy(xmalloc(extent.size), bytes, extent.size);
}

static uint64_t key_of(enum interned_kind kind, uint64_t iid)
{
    return iid + kind * UINT64_C(0x9e3779b97f4a7c15);
}

static bool is_entry(const struct wire_field *field)
{
    return field->type == WIRE_BYTES && field->number < INTERNED_KIND_LIMIT;
}

static struct entry *find_entry(const struct interned_index *index, enum interned_kind kind, uint64_t iid)
{
    if (LIKELY((int)kind < DENSE_KINDS && iid < index->by_iid[kind].count && index->by_iid[kind].items[iid]))
        return index->by_iid[kind].items[iid];
    int64_t address = map_get(&index->others, key_of(kind, iid));
    struct entry *entry = address == NONE ? NULL : (struct entry *)(intptr_t)address;
    return entry && entry->kind == kind ? entry : NULL;
}

static void index_entry(struct interned_index *index, struct entry *entry, const struct wire_field *source)
{
    enum interned_kind kind = (enum interned_kind)source->number;
    struct fields fields;
    fields_split(&fields, source->bytes);
    struct str text = fields_bytes(&fields, ENTRY_TEXT);
    *entry = (struct entry){{source->bytes, text.data ? text : STR(""), NONE, NONE}, kind};
    uint64_t iid = fields_uint(&fields, ENTRY_IID);
    if (!fields_has(&fields, ENTRY_IID) || find_entry(index, kind, iid))
        return;
    if ((int)kind < DENSE_KINDS && iid < index->by_iid[kind].count + DENSE_GAP) {
        VEC_EXTEND_TO(&index->by_iid[kind], iid + 1);
        index->by_iid[kind].items[iid] = entry;
    } else {
        map_set(&index->others, key_of(kind, iid), (intptr_t)entry);
    }
}

/* A block's bytes are as the backlog has them: an extent, and then the message. */
static void index_block(struct interned_index *index, struct block *block, size_t size)
{
    struct cursor counting = wire_over(str_drop(str_of(block->bytes, size), sizeof(struct extent)));
    struct cursor cursor = counting;
    size_t count = 0;
    WIRE_FOR_EACH (field, &counting)
        count += is_entry(&field);
    struct entry *entry = block->entries = xreallocarray(NULL, count + 1, sizeof *entry);
    WIRE_FOR_EACH (field, &cursor)
        if (is_entry(&field))
            index_entry(index, entry++, &field);
}

static void load_block(struct interned_index *index, char *bytes, size_t size)
{
    VEC_PUSH(&index->blocks, (struct block){.bytes = bytes});
    index_block(index, &VEC_LAST(&index->blocks), size);
}

__attribute__((noinline)) static void load(struct generation *generation, struct backlog *backlog)
{
    generation->index = NEW(struct interned_index);
    VEC(struct buffer) newest_first = {0};
    char *bytes;
    for (struct extent at = generation->last; at.size && (bytes = backlog_read(backlog, at));) {
        VEC_PUSH(&newest_first, (struct buffer){.data = bytes, .size = at.size});
        memcpy(&at, bytes, sizeof at);
    }
    for (size_t i = newest_first.count; i--;)
        load_block(generation->index, newest_first.items[i].data, newest_first.items[i].size);
    VEC_FREE(&newest_first);
}

void generation_add(struct generation *generation, struct backlog *backlog, struct str message)
{
    if (!message.size || backlog->error)
        return;
    struct extent extent = {backlog->file_size + backlog->tail.size, sizeof extent + message.size};
    buffer_append(&backlog->tail, str_of(&generation->last, sizeof generation->last));
    buffer_append(&backlog->tail, message);
    generation->last = extent;
    if (generation->index)
        load_block(generation->index, backlog_read(backlog, extent), extent.size);
    if (backlog->tail.size > backlog->budget)
        backlog->error = backlog_spill(backlog);
}

struct interned *generation_find(struct generation *generation, struct backlog *backlog, enum interned_kind kind,
                                 uint64_t iid)
{
    if (UNLIKELY(!generation->index))
        load(generation, backlog);
    struct entry *entry = find_entry(generation->index, kind, iid);
    return entry ? &entry->interned : NULL;
}

void generation_unload(struct generation *generation)
{
    struct interned_index *index = generation->index;
    if (!index)
        return;
    VEC_FOR_EACH (block, &index->blocks) {
        free(block->bytes);
        free(block->entries);
    }
    VEC_FREE(&index->blocks);
    for (size_t kind = 0; kind < DENSE_KINDS; kind++)
        VEC_FREE(&index->by_iid[kind]);
    map_free(&index->others);
    free(index);
    generation->index = NULL;
}
