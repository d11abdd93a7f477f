#include "model/summaries/tally.h"

#include "base/checked.h"
#include "base/hash.h"
#include "base/tuples.h"

enum { CACHE_SIZE = 1 << 14, DELAY = 8, KEY_WIDTH = 2, GROUP_WIDTH = 5 };

struct tally {
    struct tally_group *cache; /* A key has one place; a count of 0 marks it free. NULL until the first is added. */
    struct pending {
        struct tally_group part, *place;
    } pending[DELAY]; /* A ring of the latest parts, which wait while their places are fetched from memory. */
    size_t added;
    struct tuples *evicted;
    bool is_reading;
    const int64_t *ahead; /* While reading, the first part of the next group. */
};

struct tally *tally_create(const struct workspace *workspace)
{
    struct tally *tally = NEW(struct tally);
    tally->evicted = tuples_create(workspace, GROUP_WIDTH, KEY_WIDTH);
    return tally;
}

void tally_destroy(struct tally *tally)
{
    tuples_destroy(tally->evicted);
    free(tally->cache);
    free(tally);
}

static struct tally_group group_of(const int64_t *tuple)
{
    return (struct tally_group){tuple[0], tuple[1], tuple[2], tuple[3], tuple[4]};
}

/* Returns false, and does nothing, if the keys differ. */
static bool merge(struct tally_group *group, const struct tally_group *part)
{
    if (group->major != part->major || group->minor != part->minor)
        return false;
    group->count += part->count;
    group->sum = saturating_add(group->sum, part->sum);
    group->max = MAX(group->max, part->max);
    return true;
}

static void evict(struct tally *tally, const struct tally_group *group)
{
    if (group->count)
        tuples_add(tally->evicted, (const int64_t[]){group->major, group->minor, group->count, group->sum, group->max});
}

static inline void settle(struct tally *tally, const struct pending *pending)
{
    if (!pending->place || (pending->place->count && merge(pending->place, &pending->part)))
        return;
    evict(tally, pending->place);
    *pending->place = pending->part;
}

void tally_add(struct tally *tally, const struct tally_group *part)
{
    struct pending *latest = &tally->pending[(tally->added - 1) % DELAY];
    if (latest->place && merge(&latest->part, part))
        return;
    if (UNLIKELY(!tally->cache))
        tally->cache = xcalloc(CACHE_SIZE, sizeof *tally->cache);
    uint64_t hash = hash_int((uint64_t)part->major << 40 ^ (uint64_t)part->minor);
    struct tally_group *place = &tally->cache[hash % CACHE_SIZE];
    __builtin_prefetch(&place->major, 1);
    __builtin_prefetch(&place->max, 1);
    struct pending *oldest = &tally->pending[tally->added++ % DELAY];
    settle(tally, oldest);
    *oldest = (struct pending){{part->major, part->minor, part->count, part->sum, part->max}, place};
}

static void start_reading(struct tally *tally)
{
    for (size_t i = 0; i < DELAY; i++)
        settle(tally, &tally->pending[i]);
    for (size_t i = 0; tally->cache && i < CACHE_SIZE; i++)
        evict(tally, &tally->cache[i]);
    tally->is_reading = true;
    tally->ahead = tuples_next(tally->evicted);
}

bool tally_next(struct tally *tally, struct tally_group *group)
{
    if (!tally->is_reading)
        start_reading(tally);
    if (!tally->ahead)
        return false;
    *group = group_of(tally->ahead);
    while ((tally->ahead = tuples_next(tally->evicted))) {
        struct tally_group part = group_of(tally->ahead);
        if (!merge(group, &part))
            break;
    }
    return true;
}

struct error *tally_check(struct tally *tally)
{
    return tuples_check(tally->evicted);
}
