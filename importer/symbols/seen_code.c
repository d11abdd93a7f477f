#include "symbols/seen_code.h"

#include <pthread.h>

enum { PROCESS_PLACES = 256 };

struct seen_process {
    int64_t pid;
    struct seen_ranges ranges;
};

struct seen_code {
    pthread_mutex_t lock;
    struct seen_process *processes[PROCESS_PLACES]; /* A pid has one place, which it takes from the one before. */
};

struct seen_code *seen_code_create(void)
{
    struct seen_code *seen = NEW(struct seen_code);
    pthread_mutex_init(&seen->lock, NULL);
    return seen;
}

void seen_code_destroy(struct seen_code *seen)
{
    for (size_t i = 0; i < PROCESS_PLACES; i++)
        free(seen->processes[i]);
    pthread_mutex_destroy(&seen->lock);
    free(seen);
}

static void add_range(struct seen_ranges *ranges, struct code_range range)
{
    size_t kept = 0;
    for (size_t i = ranges->count == SEEN_RANGES_MAX; i < ranges->count; i++)
        if (ranges->items[i].end <= range.start || ranges->items[i].start >= range.end)
            ranges->items[kept++] = ranges->items[i];
    ranges->items[kept] = range;
    ranges->count = kept + 1;
}

void seen_code_add(struct seen_code *seen, int64_t pid, struct code_range range)
{
    pthread_mutex_lock(&seen->lock);
    struct seen_process **process = &seen->processes[(uint64_t)pid % PROCESS_PLACES];
    if (!*process)
        *process = NEW(struct seen_process);
    if ((*process)->pid != pid)
        (*process)->ranges.count = 0;
    (*process)->pid = pid;
    add_range(&(*process)->ranges, range);
    pthread_mutex_unlock(&seen->lock);
}

void seen_code_copy(struct seen_code *seen, int64_t pid, struct seen_ranges *copy)
{
    pthread_mutex_lock(&seen->lock);
    const struct seen_process *process = seen->processes[(uint64_t)pid % PROCESS_PLACES];
    copy->count = process && process->pid == pid ? process->ranges.count : 0;
    if (copy->count)
        memcpy(copy->items, process->ranges.items, copy->count * sizeof *copy->items);
    pthread_mutex_unlock(&seen->lock);
}

const struct code_range *seen_ranges_find(const struct seen_ranges *ranges, uint64_t address)
{
    for (const struct code_range *range = ranges->items; range < ranges->items + ranges->count; range++)
        if (address >= range->start && address < range->end)
            return range;
    return NULL;
}
