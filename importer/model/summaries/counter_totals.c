#include "model/summaries/counter_totals.h"

#include "base/checked.h"
#include "model/summaries/tally.h"
#include "model/tracks.h"

#include <math.h>

struct track_totals {
    int64_t count;
    bool has_levels;       /* Whether the time at each value is kept. */
    double min, max, last; /* NaN while there is none. */
    double area;           /* The sum of value times duration. */
    int64_t dur;           /* Of the values that are numbers. */
};

struct counter_totals {
    struct model *model;
    VEC(struct track_totals) tracks; /* By track id. */
    struct tally *levels;            /* Time by track and value. */
};

struct counter_totals *counter_totals_create(struct model *model)
{
    struct counter_totals *totals = NEW(struct counter_totals);
    totals->model = model;
    totals->levels = tally_create(model->workspace);
    return totals;
}

void counter_totals_destroy(struct counter_totals *totals)
{
    tally_destroy(totals->levels);
    VEC_FREE(&totals->tracks);
    free(totals);
}

static bool has_levels(const struct track_blueprint *blueprint)
{
    return !strcmp(blueprint->type, "cpu_frequency") || !strcmp(blueprint->type, "cpu_idle");
}

/* What CAST(value AS INTEGER) gives. */
static int64_t level_of(double value)
{
    if (fabs(value) < 0x1p63)
        return (int64_t)value;
    return value < 0 ? INT64_MIN : INT64_MAX;
}

void counter_totals_add(struct counter_totals *totals, const struct finished_counter *counter)
{
    VEC_EXTEND_TO(&totals->tracks, (size_t)counter->track + 1);
    struct track_totals *track = &totals->tracks.items[counter->track];
    if (!track->count++) {
        track->has_levels = has_levels(tracks_blueprint(totals->model->tracks, counter->track));
        track->min = track->max = NAN;
    }
    double value = track->last = counter->value;
    if (isnan(value))
        return;
    track->min = fmin(track->min, value);
    track->max = fmax(track->max, value);
    if (counter->dur <= 0)
        return;
    track->area += value * (double)counter->dur;
    track->dur = saturating_add(track->dur, counter->dur);
    if (track->has_levels)
        tally_add(
            totals->levels,
            &(struct tally_group){.major = counter->track, .minor = level_of(value), .count = 1, .sum = counter->dur});
}

struct error *counter_totals_finish(struct counter_totals *totals)
{
    struct store *store = totals->model->store;
    VEC_FOR_EACH (track, &totals->tracks) {
        if (track->count)
            INSERT(store, counter_summary, .track_id = track - totals->tracks.items, .count = track->count,
                   .min = track->min, .max = track->max, .last = track->last,
                   .mean = track->dur ? track->area / (double)track->dur : (double)NAN);
    }
    for (struct tally_group level; tally_next(totals->levels, &level);)
        INSERT(store, counter_level, .track_id = level.major, .value = level.minor, .dur = level.sum);
    return tally_check(totals->levels);
}
