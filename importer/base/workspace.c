#include "base/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct error *workspace_temporary_file(const struct workspace *workspace, int *fd)
{
    *fd = open(workspace->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*fd < 0 && errno == EOPNOTSUPP) {
        /* NFS, FAT and others cannot make a file without a name. */
        AUTO_FREE char *path = xasprintf("%s/.tr2sql-spill-XXXXXX", workspace->folder);
        *fd = mkostemp(path, O_CLOEXEC);
        if (*fd >= 0)
            unlink(path);
    }
    return *fd < 0 ? error_from_errno("cannot make a temporary file in %s", workspace->folder) : NULL;
}

struct error *file_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done)));
        if (wrote < 0)
            return error_from_errno("cannot write");
        done += (size_t)wrote;
    }
    return NULL;
}

struct error *file_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got <= 0)
            return got ? error_from_errno("cannot read") : error_new("cannot read: the file ends early");
        done += (size_t)got;
    }
    return NULL;
}
