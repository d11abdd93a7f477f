/* Finds a module's panda file. Its path is that of the file, of a zip that holds classes.abc, or "ZIP!/ENTRY". */
#include "symbols/panda.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY_SEPARATOR STR("!/")
#define DEFAULT_ENTRY STR("classes.abc")
#define READ_SIZE (64 * KIB)

struct search {
    struct arena *paths;
    struct mapped_file *file;
    uint64_t checksum;
    struct str entry;
    struct panda_file *found;
};

/* Positions `archive` at the entry of a zip, or at the whole of any other file, which libarchive calls raw. */
static bool seek_entry(struct archive *archive, struct str name)
{
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN;) {
        if (archive_format(archive) == ARCHIVE_FORMAT_RAW || str_equal(str_from(archive_entry_pathname(entry)), name))
            return true;
    }
    return false;
}

/* Reads until `bytes` has `wanted` of them or the entry ends. False if it is damaged. */
static bool read_entry(struct archive *archive, size_t wanted, struct buffer *bytes)
{
    la_ssize_t got = 1;
    while (got > 0 && bytes->size < wanted) {
        got = archive_read_data(archive, buffer_extend(bytes, READ_SIZE), READ_SIZE);
        bytes->size -= READ_SIZE - (size_t)MAX(got, 0);
    }
    return got >= 0;
}

/* The checksum is compared first, so that little is read of a wrong file, however large. */
static enum symbol_status load(struct search *search, struct archive *archive, int fd)
{
    SCOPED_BUFFER(bytes);
    uint32_t checksum;
    /* The kernel's own files claim to be empty, and reading some of them takes their contents away. */
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_size < PANDA_PREFIX_SIZE ||
        archive_read_open_fd(archive, fd, READ_SIZE) != ARCHIVE_OK || !seek_entry(archive, search->entry) ||
        !read_entry(archive, PANDA_PREFIX_SIZE, &bytes) || !panda_checksum(buffer_str(&bytes), &checksum))
        return SYMBOLS_UNREADABLE;
    if (checksum != search->checksum)
        return SYMBOLS_MISMATCH;
    if (read_entry(archive, PANDA_MAX_SIZE + 1, &bytes) && bytes.size <= PANDA_MAX_SIZE)
        search->found = panda_open(&bytes);
    return search->found ? SYMBOLS_NAMES : SYMBOLS_UNREADABLE;
}

static enum symbol_status try_path(struct search *search, const char *path)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? SYMBOLS_NOT_FOUND : SYMBOLS_UNREADABLE;
    struct archive *archive = archive_read_new();
    if (!archive || archive_read_support_format_zip_seekable(archive) != ARCHIVE_OK ||
        archive_read_support_format_raw(archive) != ARCHIVE_OK)
        out_of_memory();
    enum symbol_status status = load(search, archive, fd);
    archive_read_free(archive);
    close(fd);
    return status;
}

static bool visit(void *state, const char *path)
{
    struct search *search = state;
    enum symbol_status status = try_path(search, path);
    if (status > search->file->status) {
        search->file->status = status;
        search->file->path = arena_copy(search->paths, str_from(path));
    }
    return search->found;
}

struct panda_file *panda_find(struct locator *locator, struct arena *paths, struct mapped_file *file)
{
    struct search search = {.paths = paths, .file = file, .entry = DEFAULT_ENTRY};
    file->status = SYMBOLS_NOT_FOUND;
    if (!file->name.size || !str_to_hex(file->build_id, &search.checksum))
        return NULL;
    struct str path = file->name;
    const char *separator = memmem(path.data, path.size, ENTRY_SEPARATOR.data, ENTRY_SEPARATOR.size);
    if (separator) {
        path = str_take(path, (size_t)(separator - path.data));
        search.entry = str_drop(file->name, path.size + ENTRY_SEPARATOR.size);
    }
    /* People also unpack the zip into a --symbols folder. */
    if (!locator_visit(locator, path, visit, &search) && (separator || !str_ends_with(path, STR(".abc"))))
        locator_visit_name(locator, search.entry, visit, &search);
    if (!search.found)
        locator_visit_build_id(locator, file->build_id, visit, &search);
    file->is_verified = search.found;
    return search.found;
}
