#include "formats/perfetto/core/interning.h"

#include "base/wire.h"

#include <unistd.h>

enum { ENTRY_IID = 1, ENTRY_TEXT = 2 };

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
    struct map entries; /* To the address of a struct entry. */
    VEC(struct block) blocks;
};

void archive_free(struct archive *archive)
{
    if (archive->file_size)
        close(archive->fd);
    buffer_free(&archive->tail);
    error_free(archive->error);
}

static struct error *archive_spill(struct archive *archive)
{
    if (!archive->file_size)
        TRY(workspace_temporary_file(archive->workspace, &archive->fd));
    struct str tail = buffer_str(&archive->tail);
    archive->tail.size = 0;
    archive->file_size += tail.size;
    return error_wrap(file_write_at(archive->fd, tail.data, tail.size, archive->file_size - tail.size),
                      "cannot write a temporary file");
}

/* The caller frees the bytes. NULL if the file has failed. */
static char *archive_read(struct archive *archive, struct extent extent)
{
    if (archive->error)
        return NULL;
    char *bytes = xmalloc(extent.size);
    if (extent.offset >= archive->file_size)
        return memcpy(bytes, archive->tail.data + (extent.offset - archive->file_size), extent.size);
    archive->error =
        error_wrap(file_read_at(archive->fd, bytes, extent.size, extent.offset), "cannot read a temporary file");
    if (!archive->error)
        return bytes;
    free(bytes);
    return NULL;
}

static uint64_t key_of(enum interned_kind kind, uint64_t iid)
{
    return iid + kind * UINT64_C(0x9e3779b97f4a7c15);
}

static bool is_entry(const struct wire_field *field)
{
    return field->type == WIRE_BYTES && field->number < INTERNED_KIND_LIMIT;
}

static void index_entry(struct interned_index *index, struct entry *entry, const struct wire_field *source)
{
    *entry = (struct entry){{source->bytes, STR(""), NONE, NONE}, (enum interned_kind)source->number};
    bool has_iid = false;
    uint64_t key = 0;
    struct cursor cursor = wire_over(source->bytes);
    WIRE_FOR_EACH (field, &cursor) {
        if (field.number == ENTRY_IID) {
            key = key_of(entry->kind, field.value);
            has_iid = true;
        } else if (field.number == ENTRY_TEXT && field.type == WIRE_BYTES) {
            entry->interned.text = field.bytes;
        }
    }
    if (has_iid && map_get(&index->entries, key) == NONE)
        map_set(&index->entries, key, (intptr_t)entry);
}

/* A block's bytes are as the archive has them: an extent, and then the message. */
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

static void load(struct generation *generation, struct archive *archive)
{
    generation->index = NEW(struct interned_index);
    VEC(struct buffer) newest_first = {0};
    char *bytes;
    for (struct extent at = generation->last; at.size && (bytes = archive_read(archive, at));) {
        VEC_PUSH(&newest_first, (struct buffer){.data = bytes, .size = at.size});
        memcpy(&at, bytes, sizeof at);
    }
    for (size_t i = newest_first.count; i--;)
        load_block(generation->index, newest_first.items[i].data, newest_first.items[i].size);
    VEC_FREE(&newest_first);
}

void generation_add(struct generation *generation, struct archive *archive, struct str message)
{
    if (!message.size || archive->error)
        return;
    struct extent extent = {archive->file_size + archive->tail.size, sizeof extent + message.size};
    buffer_append(&archive->tail, str_of(&generation->last, sizeof generation->last));
    buffer_append(&archive->tail, message);
    generation->last = extent;
    if (generation->index)
        load_block(generation->index, archive_read(archive, extent), extent.size);
    if (archive->tail.size > archive->budget)
        archive->error = archive_spill(archive);
}

struct interned *generation_find(struct generation *generation, struct archive *archive, enum interned_kind kind,
                                 uint64_t iid)
{
    if (UNLIKELY(!generation->index))
        load(generation, archive);
    int64_t address = map_get(&generation->index->entries, key_of(kind, iid));
    if (address == NONE)
        return NULL;
    struct entry *entry = (struct entry *)(intptr_t)address;
    return entry->kind == kind ? &entry->interned : NULL;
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
    map_free(&index->entries);
    free(index);
    generation->index = NULL;
}
