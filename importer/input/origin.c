#include "input/origin.h"

#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    int fd;
    struct origin *origin;
};

struct origin *origin_create(struct read_listener listener)
{
    struct origin *origin = NEW(struct origin);
    origin->size = NONE;
    origin->listener = listener;
    return origin;
}

void origin_destroy(struct origin *origin)
{
    error_free(origin->damage);
    free(origin);
}

static struct error *file_read(void *state, char *into, size_t size, size_t *got)
{
    struct file *file = state;
    ssize_t count;
    while ((count = read(file->fd, into, size)) < 0) {
        if (errno == EAGAIN) /* A parent may have left standard input non-blocking. */
            poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return error_from_errno("cannot read it");
    }
    *got = (size_t)count;
    if (file->origin) {
        file->origin->bytes_read += *got;
        origin_tick(file->origin);
    }
    return NULL;
}

static void file_close(void *state)
{
    struct file *file = state;
    close(file->fd);
    free(file);
}

struct stream *origin_open(struct origin *origin, int fd)
{
    struct stat status;
    bool is_whole_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
    if (is_whole_file)
        posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    if (origin)
        origin->size = is_whole_file ? status.st_size : NONE;
    struct file *file = NEW(struct file);
    *file = (struct file){fd, origin};
    return stream_create((struct stream_source){file_read, file_close, file, is_whole_file ? fd : -1});
}

struct error *origin_expand(struct origin *origin, size_t size)
{
    origin->bytes_expanded += size;
    if (origin->bytes_expanded > ORIGIN_EXPANSION_ALLOWANCE &&
        origin->bytes_expanded / ORIGIN_MAX_EXPANSION > origin->bytes_read)
        return error_new("it expands to more than %d times its size, which is the limit; if it is a real trace, "
                         "unpack it first",
                         ORIGIN_MAX_EXPANSION);
    return NULL;
}
