/*
 * Every track of every format. A kind of track is one constant:
 *
 *     static const struct track_blueprint irq_track = {
 *         .type = "cpu_irq", .holds = TRACK_SLICES, .dimensions = {DIMENSION_CPU}, .name = "Irq Cpu {cpu}"};
 *
 *     track_id track = tracks_intern(model->tracks, &irq_track, DIMENSIONS(cpu));
 *
 * A track is identified by its machine, its type and the values of its dimensions. Its row is written at the end.
 */
#pragma once

#include "model/args.h"

typedef row_id track_id;

/* The numbers are those of `_track.holds`. */
enum track_content {
    TRACK_SLICES,
    TRACK_COUNTERS,
    TRACK_STATES,
};

/* What a dimension's value is. A utid, upid or CPU also fills the track's column of that name. */
enum dimension_type {
    DIMENSION_TYPE_INT,
    DIMENSION_TYPE_STRING, /* A string_id. */
    DIMENSION_TYPE_UTID,
    DIMENSION_TYPE_UPID,
    DIMENSION_TYPE_CPU, /* Registers the CPU. */
    DIMENSION_TYPE_GPU, /* Registers the GPU, and adds the dimension `ugpu`. */
};

struct dimension {
    const char *name;
    enum dimension_type type;
};

/* clang-format off */
#define DIMENSION_INT(name) {name, DIMENSION_TYPE_INT}
#define DIMENSION_STRING(name) {name, DIMENSION_TYPE_STRING}
#define DIMENSION_UTID {"utid", DIMENSION_TYPE_UTID}
#define DIMENSION_UPID {"upid", DIMENSION_TYPE_UPID}
#define DIMENSION_CPU {"cpu", DIMENSION_TYPE_CPU}
#define DIMENSION_GPU {"gpu", DIMENSION_TYPE_GPU}
/* clang-format on */

enum { TRACK_MAX_DIMENSIONS = 8 };

/* It must outlive the model. Blueprints that have the same type must have the same dimensions. */
struct track_blueprint {
    const char *type;
    enum track_content holds;
    struct dimension dimensions[TRACK_MAX_DIMENSIONS];
    const char *name; /* {DIMENSION} stands for that one's value. NULL if there is none, or if the caller gives it. */
    const char *unit; /* May be NULL. */
};

/* The values of a blueprint's dimensions, in its order. A blueprint that has none takes NULL. */
#define DIMENSIONS(...) ((const int64_t[TRACK_MAX_DIMENSIONS]){__VA_ARGS__})

/* The columns that a caller may set at any time. */
struct track {
    string_id name, unit;
    track_id parent;
    row_id source_arg_set;
};

struct tracks *tracks_create(struct model *model);
void tracks_finish(struct tracks *tracks);
void tracks_destroy(struct tracks *tracks);

/* `was_made`, which may be NULL, says whether the track was made by this call, and so is still to be described. */
track_id tracks_intern_new(struct tracks *tracks, const struct track_blueprint *blueprint, const int64_t *dimensions,
                           bool *was_made);

track_id tracks_intern(struct tracks *tracks, const struct track_blueprint *blueprint, const int64_t *dimensions);

/* A thread's own track, of type thread_execution, which all formats share. */
track_id tracks_of_thread(struct tracks *tracks, row_id utid);

/*
 * For model/lanes.h: a new track, with the lane's number as a further dimension. `key` is from tracks_key, and must
 * last as long as the model.
 */
track_id tracks_add_lane(struct tracks *tracks, const struct track_blueprint *blueprint, struct str key, row_id group,
                         int64_t lane);

size_t tracks_count(const struct tracks *tracks);

/* Valid until the next track is made. */
struct track *tracks_get(struct tracks *tracks, track_id track);
const struct track_blueprint *tracks_blueprint(const struct tracks *tracks, track_id track);

/* Gives the track one source arg, `description`, unless the text is STR_NULL. */
void tracks_describe(struct tracks *tracks, track_id track, struct str description);

/* The value of the track's dimension of that kind, or NONE. */
row_id tracks_utid(const struct tracks *tracks, track_id track);
row_id tracks_upid(const struct tracks *tracks, track_id track);

/* The bytes that identify a blueprint's track, written to `key`. */
struct str tracks_key(struct tracks *tracks, const struct track_blueprint *blueprint, const int64_t *dimensions,
                      int64_t key[static TRACK_MAX_DIMENSIONS + 1]);
