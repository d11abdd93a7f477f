/*
 * Preloaded into tr2sql, makes one call go wrong. The calls are those that change files, or with -DALLOCATIONS those
 * that allocate.
 *
 *     FAULT_AT      which call, from 1
 *     FAULT_ERRNO   it fails with this; or
 *     FAULT_SIGNAL  the process gets this first
 *     FAULT_COUNT   a file in which to write, at exit, how many calls there were
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic long calls;
static long fault_at, fault_errno, fault_signal;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static __attribute__((constructor)) void start(void)
{
    calls = 0;
    fault_errno = setting("FAULT_ERRNO");
    fault_signal = setting("FAULT_SIGNAL");
    fault_at = setting("FAULT_AT");
}

static __attribute__((destructor)) void write_count(void)
{
    long count = calls;
    const char *path = getenv("FAULT_COUNT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%ld", count);
        fclose(file);
    }
}

static bool fails(void)
{
    if (++calls != fault_at)
        return false;
    if (fault_signal)
        kill(getpid(), (int)fault_signal);
    else
        errno = (int)fault_errno;
    return !fault_signal;
}

#ifdef ALLOCATIONS

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return fails() ? NULL : __libc_realloc(old, size);
}

#else

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
    return fails() ? -1 : syscall(SYS_pwrite64, fd, data, size, offset);
}

int fsync(int fd)
{
    return fails() ? -1 : (int)syscall(SYS_fsync, fd);
}

int rename(const char *from, const char *to)
{
    return fails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

#endif
