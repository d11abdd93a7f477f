/*
 * The lookups of the kernel and its modules take turns on one worker. The others are opened a group at a time, and the
 * heaviest of a group is started first, so that the other threads do not sit idle at the end while it runs.
 */
#include "symbols/lookup_pool.h"

#include "symbols/kallsyms.h"

#include <stdatomic.h>

enum {
    MAX_AT_ONCE = 4, /* Each may hold a large program's debug information in memory. */
    GROUP_SIZE = 64, /* Their files are mapped together. */
};

struct kernel_lookups {
    struct lookup *all;
    size_t count;
};

struct group {
    struct lookup *lookups[GROUP_SIZE];
    size_t count;
    void (*step)(struct lookup *lookup);
    atomic_size_t next; /* The first that no thread has taken for this step. */
};

static bool is_of_kernel(const struct lookup *lookup)
{
    return lookup_is_of_kernel(mappings_get(lookup->mappings, lookup->mapping));
}

static void run_kernel_lookups(void *argument)
{
    const struct kernel_lookups *lookups = argument;
    struct kernel_symbols kernel = {0};
    for (struct lookup *lookup = lookups->all; lookup < lookups->all + lookups->count; lookup++)
        if (is_of_kernel(lookup))
            lookup_run(lookup, &kernel);
    kallsyms_destroy(kernel.kallsyms);
}

static void take_steps(void *argument)
{
    struct group *group = argument;
    for (size_t i; (i = group->next++) < group->count;)
        group->step(group->lookups[i]);
}

static void step_all(struct pool *pool, struct group *group, void (*step)(struct lookup *lookup))
{
    group->step = step;
    group->next = 0;
    struct worker *workers[MAX_AT_ONCE];
    size_t count = MIN(group->count, MAX_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        workers[i] = worker_create(pool, 1);
        worker_give(workers[i], take_steps, group);
    }
    while (count)
        worker_destroy(workers[--count]);
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE((*(struct lookup *const *)b)->weight, (*(struct lookup *const *)a)->weight);
}

static void run_other(struct lookup *lookup)
{
    lookup_run(lookup, NULL);
}

void lookup_pool_run(struct pool *pool, struct lookup *lookups, size_t count)
{
    if (!count)
        return;
    struct kernel_lookups kernel = {lookups, count};
    struct worker *kernel_worker = worker_create(pool, 1);
    worker_give(kernel_worker, run_kernel_lookups, &kernel);
    for (size_t next = 0; next < count;) {
        struct group group = {0};
        for (; next < count && group.count < GROUP_SIZE; next++)
            if (!is_of_kernel(&lookups[next]))
                group.lookups[group.count++] = &lookups[next];
        step_all(pool, &group, lookup_open);
        qsort(group.lookups, group.count, sizeof(struct lookup *), heaviest_first);
        step_all(pool, &group, run_other);
    }
    worker_destroy(kernel_worker);
}
