/*
 * Plays ART: keeps a JIT list and a dex list as ART does, and changes them on the commands of standard input.
 * FLAVOR is 0 for the plain GDB interface, and 1 or 2 for Android1 or Android2. Each command is answered by a line.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

struct entry {
    struct entry *next, *previous;
    char *object;
    uint64_t size;
#if FLAVOR >= 1
    uint64_t time;
#endif
#if FLAVOR >= 2
    uint32_t seqlock;
#endif
};

struct descriptor {
    uint32_t version, action;
    struct entry *relevant, *first;
#if FLAVOR >= 1
    char magic[8];
    uint32_t flags, descriptor_size, entry_size, seqlock;
    uint64_t time;
#endif
};

#if FLAVOR >= 1
#define EMPTY                                                                                              \
    {                                                                                                      \
        1, 0, NULL, NULL, {'A', 'n', 'd', 'r', 'o', 'i', 'd', '0' + FLAVOR}, 0, sizeof(struct descriptor), \
            sizeof(struct entry), 0, 1                                                                     \
    }
#else
#define EMPTY            \
    {                    \
        1, 0, NULL, NULL \
    }
#endif

/* Built with -fno-toplevel-reorder, so that these stay apart. */
struct descriptor __jit_debug_descriptor = EMPTY;
char gap[4 << 20] = {1};
struct descriptor __dex_debug_descriptor = EMPTY;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct file {
    char *data;
    size_t size;
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void tick(struct descriptor *list)
{
#if FLAVOR >= 1
    __atomic_add_fetch(&list->seqlock, 1, __ATOMIC_SEQ_CST);
#endif
}

static uint64_t add(struct descriptor *list, struct entry *entry, struct file object)
{
    pthread_mutex_lock(&lock);
    tick(list);
    uint64_t time = now();
    entry->next = list->first;
    entry->previous = NULL;
    entry->object = object.data;
    entry->size = object.size;
#if FLAVOR >= 1
    entry->time = list->time = time;
#endif
#if FLAVOR >= 2
    __atomic_store_n(&entry->seqlock, (entry->seqlock | 1) + 1, __ATOMIC_SEQ_CST);
#endif
    if (list->first)
        list->first->previous = entry;
    list->first = list->relevant = entry;
    list->action = 1;
    tick(list);
    pthread_mutex_unlock(&lock);
    return time;
}

static void unlink_entry(struct descriptor *list, struct entry *entry)
{
    pthread_mutex_lock(&lock);
    tick(list);
    *(entry->previous ? &entry->previous->next : &list->first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
#if FLAVOR >= 2
    __atomic_add_fetch(&entry->seqlock, 1, __ATOMIC_SEQ_CST);
#endif
    list->relevant = entry;
    list->action = 2;
    tick(list);
    pthread_mutex_unlock(&lock);
}

static struct file map_file(const char *path, size_t offset)
{
    int fd = open(path, O_RDONLY);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        exit(1);
    close(fd);
    return (struct file){data + offset, size - offset};
}

static struct file copy_of(struct file file)
{
    return (struct file){memcpy(malloc(file.size), file.data, file.size), file.size};
}

/* Lists and unlists one object for ever. While it is unlisted, the first letter of its symbol "listed" is an X. */
static void *churn(void *argument)
{
    struct file object = *(struct file *)argument;
    volatile char *letter = memmem(object.data, object.size, "listed", 6);
    struct entry entry = {0};
    for (;;) {
        *letter = 'l';
        add(&__jit_debug_descriptor, &entry, object);
        usleep(1);
        unlink_entry(&__jit_debug_descriptor, &entry);
        *letter = 'X';
        usleep(1);
    }
}

static void obey(const char *command, const char *path, size_t offset)
{
    static struct file churned;
    static struct entry *last;
    struct descriptor *jit = &__jit_debug_descriptor, *dex = &__dex_debug_descriptor;
    struct file file = *path ? map_file(path, offset) : (struct file){NULL, 0};
    uint64_t time = 0;
    if (!strcmp(command, "jit") || !strcmp(command, "boundary")) {
        time = add(jit, calloc(1, sizeof(struct entry)), file);
    } else if (!strcmp(command, "dex") || !strcmp(command, "dex_in_memory")) {
        file = strcmp(command, "dex") ? copy_of(file) : file;
        time = add(dex, calloc(1, sizeof(struct entry)), file);
    } else if (!strcmp(command, "churn")) {
        churned = copy_of(file);
        pthread_create(&(pthread_t){0}, NULL, churn, &churned);
    } else if (!strcmp(command, "tick")) {
        tick(dex);
    } else if (!strcmp(command, "cycle")) {
        for (last = jit->first; last->next;)
            last = last->next;
        last->next = jit->first;
    } else if (!strcmp(command, "mend")) {
        last->next = NULL;
    } else if (!strcmp(command, "hide")) {
        prctl(PR_SET_DUMPABLE, 0);
    }
    printf("%" PRIuPTR " %" PRIu64 "\n", (uintptr_t)file.data, time);
    fflush(stdout);
}

int main(void)
{
    /* Under Yama only an ancestor could read this process otherwise. */
    prctl(PR_SET_PTRACER, (unsigned long)getppid());
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        char command[32] = "", path[4096] = "";
        size_t offset = 0;
        sscanf(line, "%31s %4095s %zu", command, path, &offset);
        obey(command, path, offset);
    }
    return 0;
}
