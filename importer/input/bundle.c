#include "input/bundle.h"

#include "base/cursor.h"
#include "base/map.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#define ZIP_END_MAGIC STR("PK\5\6")

enum {
    TAR_MAGIC_OFFSET = 257,

    /* A zip ends with a record that counts its entries, and a comment. */
    ZIP_END_COUNT_OFFSET = 10,
    ZIP_END_COMMENT_SIZE_OFFSET = 20,
    ZIP_END_SIZE = 22,
    ZIP_END_MAX_SIZE = ZIP_END_SIZE + UINT16_MAX,
};

struct bundle {
    struct archive *archive;
    struct stream *stream;
    struct origin *origin;
    struct error *failure; /* Of the stream, which libarchive's callback cannot return. */
    bool saw_end;          /* libarchive asked for bytes past the last. */
    bool is_broken;        /* Nothing more can be read. */
    size_t entry_count;
    struct buffer tail; /* The last bytes that were taken: enough to hold the end of a zip. */
};

struct member {
    struct bundle *bundle;
    struct str block; /* What is left of libarchive's latest. */
    int64_t block_offset, position;
    bool ended;
};

bool bundle_sniff(struct str head)
{
    struct str tar_magic = str_drop(head, TAR_MAGIC_OFFSET);
    return str_starts_with(head, STR("PK\3\4")) || str_starts_with(head, ZIP_END_MAGIC) ||
           str_starts_with(tar_magic, STR("ustar\00000")) || str_starts_with(tar_magic, STR("ustar  \0"));
}

static void take(struct bundle *bundle, struct str bytes)
{
    stream_advance(bundle->stream, bytes.size);
    struct buffer *tail = &bundle->tail;
    if (tail->size > 2 * (size_t)ZIP_END_MAX_SIZE) {
        memcpy(tail->data, tail->data + tail->size - ZIP_END_MAX_SIZE, ZIP_END_MAX_SIZE);
        tail->size = ZIP_END_MAX_SIZE;
    }
    buffer_append(tail, bytes);
}

static la_ssize_t supply(struct archive *archive, void *state, const void **data)
{
    struct bundle *bundle = state;
    struct str bytes;
    bundle->failure = error_first(bundle->failure, stream_peek(bundle->stream, 1, &bytes));
    if (bundle->failure) {
        archive_set_error(archive, EIO, "%s", bundle->failure->message);
        return -1;
    }
    take(bundle, bytes);
    bundle->saw_end = !bytes.size;
    *data = bytes.data;
    return (la_ssize_t)bytes.size;
}

/* Sorts a bad status of libarchive's: a failure of the stream is returned, and damage or a cut is noted. */
static struct error *note_status(struct bundle *bundle, int status)
{
    bundle->is_broken |= status == ARCHIVE_FATAL;
    if (bundle->failure)
        return error_new("%s", bundle->failure->message);
    const char *cause = archive_error_string(bundle->archive) ?: "no reason given";
    if (bundle->is_broken && bundle->saw_end)
        bundle->origin->is_cut = true;
    else
        bundle->origin->damage = error_first(bundle->origin->damage, error_new("damaged archive (%s)", cause));
    return NULL;
}

/* archive_read_data would be simpler, but it throws away what it has read when it meets a cut. */
static struct error *next_block(struct member *member)
{
    const void *data = NULL;
    size_t size = 0;
    la_int64_t offset = member->position;
    int status = archive_read_data_block(member->bundle->archive, &data, &size, &offset);
    member->ended = status != ARCHIVE_OK;
    if (status >= ARCHIVE_WARN) {
        member->block = str_of(data, size);
        member->block_offset = MAX(offset, member->position);
    }
    return status < ARCHIVE_OK ? note_status(member->bundle, status) : NULL;
}

static struct error *member_read(void *state, char *into, size_t size, size_t *got)
{
    struct member *member = state;
    while (!member->ended && !member->block.size && member->position >= member->block_offset)
        TRY(next_block(member));
    if (member->position < member->block_offset) { /* A hole in a sparse file. */
        *got = MIN(size, (uint64_t)(member->block_offset - member->position));
        memset(into, 0, *got);
    } else {
        *got = MIN(size, member->block.size);
        memcpy(into, member->block.data ?: "", *got);
        member->block = str_drop(member->block, *got);
    }
    member->position += (int64_t)*got;
    return origin_expand(member->bundle->origin, *got);
}

static struct error *visit_entry(struct bundle *bundle, struct archive_entry *entry, bundle_visitor *visit, void *state)
{
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return NULL;
    AUTO_FREE char *name = xstrdup(archive_entry_pathname(entry) ?: "(unnamed)");
    if (archive_entry_is_data_encrypted(entry))
        return error_new("%s: it is encrypted; unpack the archive first", name);
    struct member member = {.bundle = bundle};
    struct stream_source source = {.read = member_read, .state = &member, .fd = -1};
    return error_wrap(visit(state, name, stream_create(source)), "%s", name);
}

/* How many entries a zip says that it has, modulo 2^16; or NONE if its end is lost or leaves that to Zip64. */
static int64_t zip_listed_count(struct str tail)
{
    for (size_t size = ZIP_END_SIZE; size <= MIN(tail.size, ZIP_END_MAX_SIZE); size++) {
        struct str end = str_drop(tail, tail.size - size);
        struct cursor cursor = cursor_over(end, false);
        cursor_seek(&cursor, ZIP_END_COMMENT_SIZE_OFFSET);
        if (!str_starts_with(end, ZIP_END_MAGIC) || cursor_u16(&cursor) != size - ZIP_END_SIZE)
            continue;
        cursor_seek(&cursor, ZIP_END_COUNT_OFFSET);
        uint16_t count = cursor_u16(&cursor);
        return count == UINT16_MAX ? NONE : count;
    }
    return NONE;
}

static struct error *finish(struct bundle *bundle)
{
    struct origin *origin = bundle->origin;
    bool is_tar = (archive_format(bundle->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    /* A tar ends with blocks of zeroes. libarchive does without them, and so overlooks a cut between two members. */
    origin->is_cut |= is_tar && bundle->saw_end;

    /* A checksum around the archive comes last. */
    struct str rest;
    do {
        TRY(stream_peek(bundle->stream, 1, &rest));
        take(bundle, rest);
    } while (rest.size);

    /* Reading a zip as a stream, libarchive passes over a damaged header, and gives entries that were deleted. */
    int64_t listed = is_tar ? NONE : zip_listed_count(buffer_str(&bundle->tail));
    if (listed != NONE && listed != (uint16_t)bundle->entry_count)
        origin->damage = error_first(origin->damage, error_new("damaged archive (it lists %d entries and holds %zu)",
                                                               (int)listed, bundle->entry_count));
    return NULL;
}

static struct error *visit_all(struct bundle *bundle, bundle_visitor *visit, void *state)
{
    int status = archive_read_open(bundle->archive, bundle, NULL, supply, NULL);
    if (status != ARCHIVE_OK)
        return note_status(bundle, status);
    while (!bundle->is_broken) {
        struct archive_entry *entry;
        status = archive_read_next_header(bundle->archive, &entry);
        if (status == ARCHIVE_EOF)
            return finish(bundle);
        /* After a damaged header of a tar, libarchive tries each block in turn. Those are no entries. */
        if (status != ARCHIVE_RETRY && bundle->entry_count++ == BUNDLE_MAX_ENTRIES)
            return error_new("the archive has more than %d entries, which is the limit", BUNDLE_MAX_ENTRIES);
        TRY(status == ARCHIVE_OK || status == ARCHIVE_WARN ? visit_entry(bundle, entry, visit, state)
                                                           : note_status(bundle, status));
    }
    return NULL;
}

struct error *bundle_read(struct stream *stream, struct origin *origin, bundle_visitor *visit, void *state)
{
    struct bundle bundle = {.archive = archive_read_new(), .stream = stream, .origin = origin};
    if (!bundle.archive || archive_read_support_format_tar(bundle.archive) != ARCHIVE_OK ||
        archive_read_support_format_zip_streamable(bundle.archive) != ARCHIVE_OK)
        out_of_memory();
    struct error *error = visit_all(&bundle, visit, state);
    archive_read_free(bundle.archive);
    buffer_free(&bundle.tail);
    error_free(bundle.failure);
    return error;
}
