#include "symbols/locator.h"

#include "base/interner.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/panda.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_CHUNK_BYTES = 64 * KIB,
    BUILD_ID_KEY_DIGITS = 16, /* The shortest id in use, so that a padded or cut one has the same key. */
};

/* Lists of files by some key. */
struct file_index {
    struct interner keys;
    VEC(struct file_list { VEC(const char *) paths; }) lists;
    bool is_built;
};

struct locator {
    const struct symbol_options *options;
    pthread_mutex_t lock;                   /* Held to build an index, which never changes again, and to download. */
    struct file_index by_name, by_build_id; /* Of the --symbols folders, each built when it is first needed. */
    struct arena paths;
    struct debuginfod *debuginfod;
};

int open_regular_file(const char *path)
{
    /* Merely opening a device can have effects, so look first; and again after, in case the path has changed. */
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (S_ISREG(status.st_mode)) {
        int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
            return fd;
        close(fd);
    }
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return -1;
}

static bool read_all(int fd, size_t limit, struct buffer *out)
{
    struct stat status;
    size_t start = out->size;
    bool fits = fstat(fd, &status) == 0 && (uint64_t)status.st_size <= limit;
    if (fits) {
        /* Growing a large buffer step by step would touch much more memory. */
        buffer_extend(out, (size_t)status.st_size + READ_CHUNK_BYTES);
        out->size = start;
    }
    for (; fits; fits = out->size - start <= limit) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer_extend(out, READ_CHUNK_BYTES), READ_CHUNK_BYTES));
        out->size -= READ_CHUNK_BYTES - (size_t)MAX(count, 0);
        if (count <= 0)
            return count == 0;
    }
    errno = EFBIG;
    return false;
}

bool read_regular_file(const char *path, size_t limit, struct buffer *out)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return false;
    bool is_read = read_all(fd, limit, out);
    int cause = errno;
    close(fd);
    errno = cause;
    return is_read;
}

struct locator *locator_create(const struct symbol_options *options)
{
    struct locator *locator = NEW(struct locator);
    locator->options = options;
    pthread_mutex_init(&locator->lock, NULL);
    return locator;
}

static void index_free(struct file_index *index)
{
    interner_free(&index->keys);
    VEC_FOR_EACH (list, &index->lists)
        VEC_FREE(&list->paths);
    VEC_FREE(&index->lists);
}

void locator_destroy(struct locator *locator)
{
    index_free(&locator->by_name);
    index_free(&locator->by_build_id);
    arena_free(&locator->paths);
    debuginfod_close(locator->debuginfod);
    pthread_mutex_destroy(&locator->lock);
    free(locator);
}

const struct symbol_options *locator_options(const struct locator *locator)
{
    return locator->options;
}

static void index_add(struct file_index *index, struct str key, const char *path)
{
    uint32_t number = interner_add(&index->keys, key, NULL);
    VEC_EXTEND_TO(&index->lists, number + 1);
    VEC_PUSH(&index->lists.items[number].paths, path);
}

static bool index_visit(const struct file_index *index, struct str key, locator_visitor *visit, void *context)
{
    int64_t number = interner_find(&index->keys, key);
    if (number == NONE)
        return false;
    VEC_FOR_EACH (path, &index->lists.items[number].paths)
        if (visit(context, *path))
            return true;
    return false;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* In order of name, so that the same folders always give the same answer. Links are followed, but not in circles. */
static void index_folder(struct locator *locator, const char *folder)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        struct str path = arena_copy(&locator->paths, str_from(entry->fts_path));
        index_add(&locator->by_name, str_basename(path), path.data);
    }
    fts_close(walk);
}

static const struct file_index *files_by_name(struct locator *locator)
{
    pthread_mutex_lock(&locator->lock);
    for (size_t i = 0; !locator->by_name.is_built && i < locator->options->folder_count; i++)
        index_folder(locator, locator->options->folders[i]);
    locator->by_name.is_built = true;
    pthread_mutex_unlock(&locator->lock);
    return &locator->by_name;
}

/* That of an ELF file, or the checksum of a panda file; nothing for any other. */
static void append_build_id(const char *path, struct buffer *out)
{
    struct elf_file *file = elf_file_open(path);
    if (file) {
        buffer_append(out, file->build_id);
        elf_file_close(file);
        return;
    }
    int fd = open_regular_file(path);
    if (fd < 0)
        return;
    char head[PANDA_PREFIX_SIZE];
    uint32_t checksum;
    if (read(fd, head, sizeof head) == sizeof head && panda_checksum(str_of(head, sizeof head), &checksum))
        buffer_printf(out, "%08x", checksum);
    close(fd);
}

static void index_build_ids(struct file_index *index, const struct file_index *names)
{
    VEC_FOR_EACH (list, &names->lists) {
        VEC_FOR_EACH (path, &list->paths) {
            SCOPED_BUFFER(build_id);
            append_build_id(*path, &build_id);
            if (build_id.size)
                index_add(index, str_take(buffer_str(&build_id), BUILD_ID_KEY_DIGITS), *path);
        }
    }
    index->is_built = true;
}

static const struct file_index *files_by_build_id(struct locator *locator)
{
    const struct file_index *names = files_by_name(locator);
    pthread_mutex_lock(&locator->lock);
    if (!locator->by_build_id.is_built)
        index_build_ids(&locator->by_build_id, names);
    pthread_mutex_unlock(&locator->lock);
    return &locator->by_build_id;
}

bool locator_visit_path(struct locator *locator, struct str path, locator_visitor *visit, void *context)
{
    if (!path.size || memchr(path.data, '\0', path.size))
        return false;
    const char *root = locator->options->symfs;
    AUTO_FREE char *full = xasprintf("%s%s%.*s", root ? root : "", root && *path.data != '/' ? "/" : "", STR_ARG(path));
    return visit(context, full);
}

bool locator_visit_name(struct locator *locator, struct str path, locator_visitor *visit, void *context)
{
    return index_visit(files_by_name(locator), str_basename(path), visit, context);
}

bool locator_visit(struct locator *locator, struct str path, locator_visitor *visit, void *context)
{
    return locator_visit_name(locator, path, visit, context) || locator_visit_path(locator, path, visit, context);
}

/* A build id becomes part of paths and URLs, so it must be no more than hex digits. */
static bool is_plain_build_id(struct str build_id)
{
    for (size_t i = 0; i < build_id.size; i++)
        if (!isxdigit((unsigned char)build_id.data[i]))
            return false;
    return build_id.size > 2;
}

/* Old recorders pad the ids of 8 and 16 bytes to 20. */
static struct str without_padding(struct str build_id)
{
    while (build_id.size > BUILD_ID_KEY_DIGITS && str_ends_with(build_id, STR("00000000")))
        build_id.size -= strlen("00000000");
    return build_id;
}

static bool visit_in_cache(const char *cache, struct str build_id, const char *name, locator_visitor *visit,
                           void *context)
{
    AUTO_FREE char *path =
        xasprintf("%s/.build-id/%.2s/%.*s/%s", cache, build_id.data, STR_ARG(str_drop(build_id, 2)), name);
    return visit(context, path);
}

bool locator_visit_cache(struct locator *locator, struct str build_id, const char *name, locator_visitor *visit,
                         void *context)
{
    if (!is_plain_build_id(build_id))
        return false;
    /* perf keeps its cache in .debug, under the home folder or under --symfs. */
    const char *homes[] = {locator->options->symfs, getenv("HOME")};
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        if (!homes[i])
            continue;
        AUTO_FREE char *cache = xasprintf("%s/.debug", homes[i]);
        struct str unpadded = without_padding(build_id);
        if (visit_in_cache(cache, build_id, name, visit, context) ||
            (unpadded.size < build_id.size && visit_in_cache(cache, unpadded, name, visit, context)))
            return true;
    }
    return false;
}

bool locator_visit_build_id(struct locator *locator, struct str build_id, locator_visitor *visit, void *context)
{
    if (!is_plain_build_id(build_id))
        return false;
    AUTO_FREE char *packaged = xasprintf("/usr/lib/debug/.build-id/%.2s/%.*s.debug", build_id.data,
                                         STR_ARG(str_drop(without_padding(build_id), 2)));
    return index_visit(files_by_build_id(locator), str_take(build_id, BUILD_ID_KEY_DIGITS), visit, context) ||
           locator_visit_cache(locator, build_id, "elf", visit, context) ||
           locator_visit_cache(locator, build_id, "debug", visit, context) ||
           locator_visit_path(locator, str_from(packaged), visit, context);
}

bool locator_visit_download(struct locator *locator, struct str build_id, enum download what, locator_visitor *visit,
                            void *context)
{
    if (!locator->options->debuginfod || !is_plain_build_id(build_id))
        return false;
    pthread_mutex_lock(&locator->lock);
    /* symbol_options_check has reported any failure to open it. */
    if (!locator->debuginfod)
        error_free(debuginfod_open(&locator->debuginfod));
    AUTO_FREE char *path =
        locator->debuginfod ? debuginfod_fetch(locator->debuginfod, without_padding(build_id), what) : NULL;
    pthread_mutex_unlock(&locator->lock);
    return path && visit(context, path);
}
