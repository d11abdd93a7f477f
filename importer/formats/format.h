/*
 * What a format is to the rest of the program. An import opens every input, runs the readers in turn so that the model
 * sees one timeline, and then finishes each.
 *
 * A function returns an error only if nothing useful can come of the input, or if the machine failed. Damage and a cut
 * are counted in the model's stats. The caller puts the input's name before the message.
 */
#pragma once

#include "base/stream.h"
#include "model/model.h"
#include "model/time_map.h"

/* How much of an input `sniff` is shown, unless the input is shorter. */
#define FORMAT_HEAD_SIZE (64 * KIB)

/* The most that `sniff` is shown, when a format's `needs_longer_head` asks for more. */
#define FORMAT_LONG_HEAD_SIZE (32 * MIB)

/* What the command line tells the formats. */
struct format_options {
    bool no_ftrace_raw;
    const char *ark_layout; /* As given, or NULL to find it from the content. */
};

/* It lasts, with all that it points to, until the reader is closed. */
struct format_input {
    struct model *model;
    struct symbols *symbols;
    struct jit_files *jit_files;
    const struct format_options *options;
    struct stream *stream;
    const char *name;  /* As given, or as in its archive. */
    const char *path;  /* Of the file, or of the directory whose `data` file this is; NULL for a pipe or a member. */
    int64_t size;      /* Of the stream; NONE if that is known only at its end. */
    bool is_directory; /* As `perf record --threads` writes. */
    size_t memory;     /* What the reader may use to sort: its share of the workspace's. */
    struct clocks *clocks; /* This input's own. After `open` they must say all that the input does about its clock. */
    struct time_map time_map; /* From that clock to the timeline's. Set between `open` and `run`. */

    /* For a reader that leaves its stream to a worker: the reader's own thread calls this often, to show progress. */
    void (*tick)(void *importer);

    /* For formats/embedded.h. `embed` takes over the file. */
    const struct format_input *outer; /* The input that this one was inside, or NULL. */
    struct error *(*embed)(const struct format_input *outer, const char *format, int fd, uint64_t size);
    void *importer;
};

/* Every time goes through this on its way to the model. */
static inline int64_t format_time(const struct format_input *input, int64_t ts)
{
    return time_map_apply(&input->time_map, ts);
}

struct format {
    const char *name; /* For --format and trace_file.format. */
    bool has_no_times;

    /* Whether an input that starts so is of this format. */
    bool (*sniff)(struct str head);

    /* Whether it might be, so that `sniff` should be shown more. May be NULL. */
    bool (*needs_longer_head)(struct str head);

    /* Reads as much as is needed to know the clock and the first event. `close` is called if `*reader` was set. */
    struct error *(*open)(const struct format_input *input, void **reader);

    /*
     * Gives the model the events up to and including time `until` on the timeline, and sets `*next_ts` to the time of
     * the first one left, or NONE at the end. It is called first with INT64_MIN, to learn when the input starts. A
     * format without times gives everything at the first call.
     */
    struct error *(*run)(void *reader, int64_t until, int64_t *next_ts);

    /* What had to wait for the end of every input. May be NULL. */
    struct error *(*finish)(void *reader);
    void (*close)(void *reader);

    /* How far `run` has come, from 0 to 1, for a reader whose `open` takes the whole stream. May be NULL. */
    double (*progress)(const void *reader);
};
