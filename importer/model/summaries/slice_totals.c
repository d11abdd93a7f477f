#include "model/summaries/slice_totals.h"

#include "base/checked.h"
#include "model/summaries/tally.h"

struct name_totals {
    int64_t begun, finished;
    int64_t dur, self_dur;
    int64_t thread_count, thread_dur;
};

struct slice_totals {
    struct store *store;
    VEC(struct name_totals) names; /* By string id. */
    struct tally *durations;       /* How many slices have each name and duration. */
};

struct slice_totals *slice_totals_create(struct model *model)
{
    struct slice_totals *totals = NEW(struct slice_totals);
    totals->store = model->store;
    totals->durations = tally_create(model->workspace);
    return totals;
}

void slice_totals_destroy(struct slice_totals *totals)
{
    tally_destroy(totals->durations);
    VEC_FREE(&totals->names);
    free(totals);
}

void slice_totals_begin(struct slice_totals *totals, string_id name)
{
    VEC_EXTEND_TO(&totals->names, (size_t)name + 1);
    totals->names.items[name].begun++;
}

void slice_totals_add(struct slice_totals *totals, const struct finished_slice *slice)
{
    struct name_totals *name = &totals->names.items[slice->name];
    name->finished++;
    name->dur = saturating_add(name->dur, slice->dur);
    name->self_dur = saturating_add(name->self_dur, slice->self_dur);
    if (slice->utid != NONE) {
        name->thread_count++;
        name->thread_dur = saturating_add(name->thread_dur, slice->dur);
    }
    tally_add(totals->durations, &(struct tally_group){.major = slice->name, .minor = slice->dur, .count = 1});
}

/* Reads one name's durations, shortest first. */
struct ranking {
    struct tally *durations;
    int64_t count; /* Of the name's slices. */
    int64_t passed;
    int64_t dur; /* Of the last one passed; NONE before the first. */
};

/* Nearest rank. Each call must ask for a higher percentile, and the last for the 100th. */
static int64_t advance_to(struct ranking *ranking, int64_t percentile)
{
    struct tally_group group;
    while (ranking->passed * 100 < ranking->count * percentile && tally_next(ranking->durations, &group)) {
        ranking->passed += group.count;
        ranking->dur = group.minor;
    }
    return ranking->dur;
}

struct error *slice_totals_finish(struct slice_totals *totals)
{
    VEC_FOR_EACH (name, &totals->names) {
        if (!name->begun)
            continue;
        struct ranking ranking = {.durations = totals->durations, .count = name->finished, .dur = NONE};
        int64_t p50 = advance_to(&ranking, 50);
        int64_t p90 = advance_to(&ranking, 90);
        int64_t p99 = advance_to(&ranking, 99);
        int64_t longest = advance_to(&ranking, 100);
        INSERT(totals->store, slice_summary, .name_id = name - totals->names.items, .count = name->finished,
               .unfinished = name->begun - name->finished, .dur = name->dur, .self_dur = name->self_dur, .p50 = p50,
               .p90 = p90, .p99 = p99, .longest = longest, .thread_count = name->thread_count,
               .thread_dur = name->thread_dur);
    }
    return tally_check(totals->durations);
}
