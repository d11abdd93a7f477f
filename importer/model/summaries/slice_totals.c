#include "model/summaries/slice_totals.h"

#include "base/checked.h"
#include "model/summaries/folded_names.h"
#include "model/summaries/tally.h"

enum { BLOCK_SLICES = 1024 };

struct name_totals {
    int64_t begun, finished;
    int64_t dur, self_dur;
    int64_t thread_count, thread_dur;
    int64_t group; /* Of folded names, or NONE. Set by slice_totals_fold. */
};

struct slice_totals {
    struct store *store;
    VEC(struct name_totals) names; /* In the order in which they first began. */
    VEC(uint32_t) places;          /* By string id: the place in `names` plus one, or 0. */
    struct tally *durations;       /* How many slices have each name and duration. */

    row_id begun;           /* How many slices. */
    int64_t min_ts, max_ts; /* Of those in the last block. */

    struct folded_names folded_names;
    VEC(struct name_totals) groups; /* By the numbers that `folded_names` gives. */
    struct tally *group_durations;
};

struct slice_totals *slice_totals_create(struct model *model)
{
    struct slice_totals *totals = NEW(struct slice_totals);
    totals->store = model->store;
    totals->durations = tally_create(model->workspace);
    totals->group_durations = tally_create(model->workspace);
    return totals;
}

void slice_totals_destroy(struct slice_totals *totals)
{
    tally_destroy(totals->durations);
    tally_destroy(totals->group_durations);
    folded_names_free(&totals->folded_names);
    VEC_FREE(&totals->names);
    VEC_FREE(&totals->places);
    VEC_FREE(&totals->groups);
    free(totals);
}

/* NULL if no slice has this name. */
static struct name_totals *totals_of(const struct slice_totals *totals, size_t name)
{
    uint32_t place_after = totals->places.items[name];
    return place_after ? &totals->names.items[place_after - 1] : NULL;
}

static void write_block(const struct slice_totals *totals)
{
    row_id last = totals->begun - 1;
    INSERT(totals->store, slice_block, .first_id = last - last % BLOCK_SLICES, .last_id = last,
           .min_ts = totals->min_ts, .max_ts = totals->max_ts);
}

static void add_to_block(struct slice_totals *totals, int64_t ts)
{
    bool is_first = totals->begun++ % BLOCK_SLICES == 0;
    totals->min_ts = is_first ? ts : MIN(totals->min_ts, ts);
    totals->max_ts = is_first ? ts : MAX(totals->max_ts, ts);
    if (totals->begun % BLOCK_SLICES == 0)
        write_block(totals);
}

void slice_totals_begin(struct slice_totals *totals, string_id name, int64_t ts)
{
    add_to_block(totals, ts);
    VEC_EXTEND_TO(&totals->places, (size_t)name + 1);
    if (UNLIKELY(!totals->places.items[name])) {
        VEC_PUSH(&totals->names, (struct name_totals){0});
        totals->places.items[name] = (uint32_t)totals->names.count;
    }
    totals->names.items[totals->places.items[name] - 1].begun++;
}

void slice_totals_add(struct slice_totals *totals, const struct finished_slice *slice)
{
    struct name_totals *name = &totals->names.items[totals->places.items[slice->name] - 1];
    name->finished++;
    name->dur = saturating_add(name->dur, slice->dur);
    name->self_dur = saturating_add(name->self_dur, slice->self_dur);
    if (slice->utid != NONE) {
        name->thread_count++;
        name->thread_dur = saturating_add(name->thread_dur, slice->dur);
    }
    tally_add(totals->durations, &(struct tally_group){.major = slice->name, .minor = slice->dur, .count = 1});
}

void slice_totals_fold(struct slice_totals *totals, struct model *model)
{
    for (string_id id = 0; id < totals->places.count; id++) {
        struct name_totals *name = totals_of(totals, id);
        if (!name)
            continue;
        name->group = folded_names_add(&totals->folded_names, model, id);
        if (name->group == NONE)
            continue;
        VEC_EXTEND_TO(&totals->groups, (size_t)name->group + 1);
        struct name_totals *group = &totals->groups.items[name->group];
        group->begun += name->begun;
        group->finished += name->finished;
        group->dur = saturating_add(group->dur, name->dur);
        group->self_dur = saturating_add(group->self_dur, name->self_dur);
    }
}

struct percentiles {
    int64_t p50, p90, p99, longest; /* By nearest rank; NONE if no slice finished. */
};

/* Takes one name's durations, which come shortest first, and passes them on to its group if it has one. */
static struct percentiles take_durations(struct slice_totals *totals, struct tally *durations, int64_t count,
                                         int64_t group)
{
    struct percentiles found = {NONE, NONE, NONE, NONE};
    struct tally_group equal;
    for (int64_t passed = 0; passed < count && tally_next(durations, &equal); passed += equal.count) {
        if (passed * 100 < count * 50)
            found.p50 = equal.minor;
        if (passed * 100 < count * 90)
            found.p90 = equal.minor;
        if (passed * 100 < count * 99)
            found.p99 = equal.minor;
        found.longest = equal.minor;
        if (group != NONE)
            tally_add(totals->group_durations,
                      &(struct tally_group){.major = group, .minor = equal.minor, .count = equal.count});
    }
    return found;
}

struct error *slice_totals_finish(struct slice_totals *totals)
{
    if (totals->begun % BLOCK_SLICES)
        write_block(totals);
    for (string_id id = 0; id < totals->places.count; id++) {
        const struct name_totals *name = totals_of(totals, id);
        if (!name)
            continue;
        struct percentiles of = take_durations(totals, totals->durations, name->finished, name->group);
        INSERT(totals->store, slice_summary, .name_id = id, .count = name->finished,
               .unfinished = name->begun - name->finished, .dur = name->dur, .self_dur = name->self_dur, .p50 = of.p50,
               .p90 = of.p90, .p99 = of.p99, .longest = of.longest, .thread_count = name->thread_count,
               .thread_dur = name->thread_dur);
    }
    VEC_FOR_EACH (group, &totals->groups) {
        struct percentiles of = take_durations(totals, totals->group_durations, group->finished, NONE);
        INSERT(totals->store, folded_summary,
               .group_id = totals->folded_names.first_names.items[group - totals->groups.items],
               .count = group->finished, .unfinished = group->begun - group->finished, .dur = group->dur,
               .self_dur = group->self_dur, .p50 = of.p50, .p90 = of.p90, .p99 = of.p99, .longest = of.longest);
    }
    return error_first(tally_check(totals->durations), tally_check(totals->group_durations));
}
