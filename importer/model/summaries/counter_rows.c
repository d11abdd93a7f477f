#include "model/summaries/counter_rows.h"

#include "base/checked.h"

struct latest {
    struct finished_counter value;
    bool is_open;
};

struct counter_rows {
    struct store *store;
    VEC(struct latest) tracks;
};

struct counter_rows *counter_rows_create(struct store *store)
{
    struct counter_rows *rows = NEW(struct counter_rows);
    rows->store = store;
    store_expect_updates(store, TABLE_COUNTER);
    return rows;
}

void counter_rows_destroy(struct counter_rows *rows)
{
    VEC_FREE(&rows->tracks);
    free(rows);
}

const struct finished_counter *counter_rows_end(struct counter_rows *rows, row_id track, int64_t ts)
{
    if ((size_t)track >= rows->tracks.count || !rows->tracks.items[track].is_open)
        return NULL;
    rows->tracks.items[track].is_open = false;
    struct finished_counter *value = &rows->tracks.items[track].value;
    value->dur = ts > value->ts ? saturating_add(ts, -value->ts) : 0;
    UPDATE(rows->store, counter, value->id, dur, value->dur);
    return value;
}

void counter_rows_add(struct counter_rows *rows, const struct counter_report *value)
{
    row_id id = INSERT(rows->store, counter, .ts = value->ts, .track_id = value->track, .value = value->value,
                       .arg_set_id = value->arg_set);
    VEC_EXTEND_TO(&rows->tracks, (size_t)value->track + 1);
    rows->tracks.items[value->track] =
        (struct latest){{id, value->track, value->ts, 0, value->value, value->has_levels}, true};
}
