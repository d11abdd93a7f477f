#include "input/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

enum { TAR_MAGIC_OFFSET = 257 };

struct bundle {
    struct archive *archive;
    struct stream *stream;
    struct origin *origin;
    struct error *failure; /* Of the stream, which libarchive's callback cannot return. */
    bool saw_end;          /* libarchive asked for bytes past the last. */
    bool is_broken;        /* Nothing more can be read. */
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
    return str_starts_with(head, STR("PK\3\4")) || str_starts_with(head, STR("PK\5\6")) ||
           str_starts_with(tar_magic, STR("ustar\00000")) || str_starts_with(tar_magic, STR("ustar  \0"));
}

static la_ssize_t supply(struct archive *archive, void *state, const void **data)
{
    struct bundle *bundle = state;
    struct str bytes;
    bundle->failure = error_first(bundle->failure, stream_peek(bundle->stream, 1, &bytes));
    if (bundle->failure) {
        archive_set_error(archive, EIO, "%s", bundle->failure->message);
        return ARCHIVE_FATAL;
    }
    stream_advance(bundle->stream, bytes.size);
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

static struct error *finish(struct bundle *bundle)
{
    /* A tar ends with blocks of zeroes. libarchive does without them, and so overlooks a cut between two members. */
    if ((archive_format(bundle->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR && bundle->saw_end)
        bundle->origin->is_cut = true;
    return stream_skip(bundle->stream, UINT64_MAX); /* A checksum around the archive comes last. */
}

static struct error *visit_all(struct bundle *bundle, bundle_visitor *visit, void *state)
{
    int status = archive_read_open(bundle->archive, bundle, NULL, supply, NULL);
    if (status != ARCHIVE_OK)
        return note_status(bundle, status);
    for (size_t count = 0; !bundle->is_broken;) {
        struct archive_entry *entry;
        status = archive_read_next_header(bundle->archive, &entry);
        if (status == ARCHIVE_EOF)
            return finish(bundle);
        /* After a damaged header of a tar, libarchive tries each block in turn. Those are no entries. */
        if (status != ARCHIVE_RETRY && count++ == BUNDLE_MAX_ENTRIES)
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
    error_free(bundle.failure);
    return error;
}
