#include "model/tracks.h"

#include "base/interner.h"
#include "model/cpus.h"
#include "model/gpus.h"

#include <inttypes.h>

static const struct track_blueprint thread_execution = {
    .type = "thread_execution",
    .holds = TRACK_SLICES,
    .dimensions = {DIMENSION_UTID},
};

enum { NO_NUMBER = -1, RECENT_TRACKS = 256 };

/* A trace can have millions of tracks, so the numbers are short. Each may be NO_NUMBER. */
struct track_state {
    struct track columns;
    const struct track_blueprint *blueprint;
    const int64_t *dimensions;
    int32_t utid, group, lane;
    int32_t ugpu;
};

/* A track of one dimension that was found lately, as those of a CPU are for every event. */
struct recent_track {
    const struct track_blueprint *blueprint;
    int64_t dimension;
    row_id machine;
    track_id track;
};

struct tracks {
    struct model *model;
    VEC(struct track_state) states; /* By track. */
    struct interner keys;           /* Of the tracks that are no lanes: machine and type, and the dimensions' values. */
    VEC(uint32_t) of_keys;          /* The track of each. */
    VEC(uint32_t) of_threads;       /* By utid: the id of its own track plus one, or 0. */
    struct buffer name;
    struct recent_track recent[RECENT_TRACKS];
};

static row_id or_none(int32_t number)
{
    return number == NO_NUMBER ? NONE : number;
}

struct tracks *tracks_create(struct model *model)
{
    struct tracks *tracks = NEW(struct tracks);
    tracks->model = model;
    return tracks;
}

void tracks_destroy(struct tracks *tracks)
{
    interner_free(&tracks->keys);
    VEC_FREE(&tracks->states);
    VEC_FREE(&tracks->of_keys);
    VEC_FREE(&tracks->of_threads);
    buffer_free(&tracks->name);
    free(tracks);
}

static size_t dimension_count(const struct track_blueprint *blueprint)
{
    size_t count = 0;
    while (count < TRACK_MAX_DIMENSIONS && blueprint->dimensions[count].name)
        count++;
    return count;
}

struct str tracks_key(struct tracks *tracks, const struct track_blueprint *blueprint, const int64_t *dimensions,
                      int64_t key[static TRACK_MAX_DIMENSIONS + 1])
{
    size_t count = dimensions ? dimension_count(blueprint) : 0;
    key[0] =
        (int64_t)map_pair((uint32_t)tracks->model->machine, strings_constant(tracks->model->strings, blueprint->type));
    for (size_t i = 0; i < count; i++)
        key[1 + i] = dimensions[i];
    return str_of(key, (1 + count) * sizeof *key);
}

static const int64_t *dimensions_of(const struct tracks *tracks, track_id track)
{
    return tracks->states.items[track].dimensions;
}

static int64_t dimension_of_type(const struct tracks *tracks, track_id track, enum dimension_type type)
{
    const struct track_blueprint *blueprint = tracks_blueprint(tracks, track);
    for (size_t i = 0, count = dimension_count(blueprint); i < count; i++)
        if (blueprint->dimensions[i].type == type)
            return dimensions_of(tracks, track)[i];
    return NONE;
}

static void append_dimension(struct tracks *tracks, track_id track, struct str name)
{
    const struct track_blueprint *blueprint = tracks_blueprint(tracks, track);
    for (size_t i = 0, count = dimension_count(blueprint); i < count; i++) {
        int64_t value = dimensions_of(tracks, track)[i];
        if (!str_equal(str_from(blueprint->dimensions[i].name), name))
            continue;
        if (blueprint->dimensions[i].type == DIMENSION_TYPE_STRING)
            buffer_append(&tracks->name, strings_get(tracks->model->strings, (string_id)value));
        else
            buffer_printf(&tracks->name, "%" PRId64, value);
    }
}

static string_id compute_name(struct tracks *tracks, track_id track, const char *pattern)
{
    if (!pattern)
        return STRING_NULL;
    tracks->name.size = 0;
    for (struct str rest = str_from(pattern); rest.data;) {
        buffer_append(&tracks->name, str_split(&rest, '{'));
        if (rest.data)
            append_dimension(tracks, track, str_split(&rest, '}'));
    }
    return strings_intern(tracks->model->strings, buffer_str(&tracks->name));
}

track_id tracks_add_lane(struct tracks *tracks, const struct track_blueprint *blueprint, struct str key, row_id group,
                         int64_t lane)
{
    if (tracks->states.count == INT32_MAX)
        out_of_memory();
    track_id track = (track_id)tracks->states.count;
    VEC_PUSH(&tracks->states, (struct track_state){.columns = {.parent = NONE, .source_arg_set = NONE},
                                                   .blueprint = blueprint,
                                                   .dimensions = (const int64_t *)key.data + 1,
                                                   .group = (int32_t)group,
                                                   .lane = (int32_t)lane});
    struct track_state *state = &VEC_LAST(&tracks->states);
    state->utid = (int32_t)MAX(dimension_of_type(tracks, track, DIMENSION_TYPE_UTID), NO_NUMBER);
    state->columns.name = compute_name(tracks, track, blueprint->name);
    state->columns.unit = strings_constant(tracks->model->strings, blueprint->unit);
    int64_t cpu = dimension_of_type(tracks, track, DIMENSION_TYPE_CPU);
    if (cpu != NONE)
        cpus_register(tracks->model->cpus, cpu);
    int64_t gpu = dimension_of_type(tracks, track, DIMENSION_TYPE_GPU);
    state->ugpu = (int32_t)(gpu == NONE ? NO_NUMBER : MAX(gpus_intern(tracks->model->gpus, (uint32_t)gpu), NO_NUMBER));
    return track;
}

track_id tracks_intern_new(struct tracks *tracks, const struct track_blueprint *blueprint, const int64_t *dimensions,
                           bool *was_made)
{
    int64_t key[TRACK_MAX_DIMENSIONS + 1];
    bool is_new;
    uint32_t number = interner_add(&tracks->keys, tracks_key(tracks, blueprint, dimensions, key), &is_new);
    if (UNLIKELY(is_new)) {
        track_id track = tracks_add_lane(tracks, blueprint, interner_key(&tracks->keys, number), NO_NUMBER, NO_NUMBER);
        VEC_PUSH(&tracks->of_keys, (uint32_t)track);
    }
    if (was_made)
        *was_made = is_new;
    return tracks->of_keys.items[number];
}

track_id tracks_intern(struct tracks *tracks, const struct track_blueprint *blueprint, const int64_t *dimensions)
{
    if (!dimensions || !blueprint->dimensions[0].name || blueprint->dimensions[1].name)
        return tracks_intern_new(tracks, blueprint, dimensions, NULL);
    row_id machine = tracks->model->machine;
    struct recent_track *recent =
        &tracks->recent[(hash_slot((uintptr_t)blueprint) + (uint64_t)*dimensions) % RECENT_TRACKS];
    if (UNLIKELY(recent->blueprint != blueprint || recent->dimension != *dimensions || recent->machine != machine))
        *recent = (struct recent_track){blueprint, *dimensions, machine,
                                        tracks_intern_new(tracks, blueprint, dimensions, NULL)};
    return recent->track;
}

track_id tracks_of_thread(struct tracks *tracks, row_id utid)
{
    VEC_EXTEND_TO(&tracks->of_threads, (size_t)utid + 1);
    uint32_t *id_after = &tracks->of_threads.items[utid];
    if (UNLIKELY(!*id_after))
        *id_after = (uint32_t)tracks_intern(tracks, &thread_execution, DIMENSIONS(utid)) + 1;
    return *id_after - 1;
}

size_t tracks_count(const struct tracks *tracks)
{
    return tracks->states.count;
}

struct track *tracks_get(struct tracks *tracks, track_id track)
{
    return &tracks->states.items[track].columns;
}

const struct track_blueprint *tracks_blueprint(const struct tracks *tracks, track_id track)
{
    return tracks->states.items[track].blueprint;
}

void tracks_describe(struct tracks *tracks, track_id track, struct str description)
{
    if (!description.data)
        return;
    struct arg_list list = {0};
    args_put_text(tracks->model->args, &list, "description", description);
    tracks_get(tracks, track)->source_arg_set = args_commit(tracks->model->args, &list);
    VEC_FREE(&list);
}

row_id tracks_utid(const struct tracks *tracks, track_id track)
{
    return or_none(tracks->states.items[track].utid);
}

row_id tracks_upid(const struct tracks *tracks, track_id track)
{
    return dimension_of_type(tracks, track, DIMENSION_TYPE_UPID);
}

/* `dimensions` points into the track's key. The word before them has the machine in its high half. */
static row_id machine_of(const struct track_state *state)
{
    return state->dimensions[-1] >> 32;
}

static row_id store_dimensions(struct tracks *tracks, track_id track, struct arg_list *list)
{
    struct args *args = tracks->model->args;
    const struct track_state *state = &tracks->states.items[track];
    const int64_t *values = dimensions_of(tracks, track);
    size_t count = dimension_count(state->blueprint);
    for (size_t i = 0; i < count; i++) {
        const struct dimension *dimension = &state->blueprint->dimensions[i];
        arg_key key = args_constant_key(args, dimension->name);
        if (dimension->type != DIMENSION_TYPE_STRING)
            args_add_int(list, key, values[i]);
        else if (values[i] != STRING_NULL)
            args_add_string(args, list, key, (string_id)values[i]);
    }
    if (state->ugpu != NO_NUMBER)
        args_put_int(args, list, "ugpu", state->ugpu);
    if (state->group != NO_NUMBER)
        args_add_int(list, args_constant_key(args, "track_compressor_idx"), state->lane);
    return args_commit(args, list);
}

void tracks_finish(struct tracks *tracks)
{
    struct model *model = tracks->model;
    struct arg_list list = {0};
    for (track_id track = 0; track < (track_id)tracks->states.count; track++) {
        const struct track_state *state = &tracks->states.items[track];
        row_id dimensions = store_dimensions(tracks, track, &list);
        INSERT(model->store, track, .name_id = state->columns.name,
               .type_id = strings_constant(model->strings, state->blueprint->type), .unit_id = state->columns.unit,
               .holds = state->blueprint->holds, .dimension_arg_set_id = dimensions,
               .source_arg_set_id = state->columns.source_arg_set, .utid = or_none(state->utid),
               .upid = tracks_upid(tracks, track), .cpu = dimension_of_type(tracks, track, DIMENSION_TYPE_CPU),
               .parent_id = state->columns.parent, .track_group_id = or_none(state->group),
               .machine_id = machine_of(state));
        if (state->ugpu != NO_NUMBER)
            INSERT(model->store, track_gpu, .track_id = track, .ugpu = state->ugpu);
    }
    VEC_FREE(&list);
}
