/*
 * An .aspt file is a bare run of module and sample records, copied from the writer's memory. Nothing in it says how
 * wide a pointer is or how large a frame, so the layout is found by trying each.
 */
#pragma once

#include "base/cursor.h"

enum {
    ARK_MAX_FRAMES = 100,
    ARK_MAX_PATH = 4096,
    ARK_MAX_RECORD_SIZE = 8192,
};

/* What a frame has in place of a module's key. */
enum {
    ARK_KEY_BRIDGE = 1,  /* Between interpreted and compiled code. */
    ARK_KEY_DYNAMIC = 2, /* A frame of the JavaScript runtime. */
};

enum ark_status { ARK_UNDECLARED, ARK_RUNNING, ARK_SUSPENDED, ARK_STATUS_COUNT };

struct ark_layout {
    const char *name;
    unsigned pointer_size, frame_size;
};

enum ark_record_kind {
    ARK_MODULE,
    ARK_SAMPLE,
    ARK_CUT, /* The bytes end first. */
    ARK_INVALID,
};

struct ark_record {
    /* A module. */
    uint64_t key;
    uint32_t checksum;
    struct str path;

    /* A sample. */
    uint32_t thread;
    enum ark_status status;
    size_t frame_count;
    struct str frames;
};

struct ark_frame {
    uint64_t method; /* Its offset in the module's file. */
    uint64_t key;
};

enum ark_record_kind ark_read_record(const struct ark_layout *layout, struct cursor *cursor, struct ark_record *record);

/* Position 0 is the innermost. */
struct ark_frame ark_frame_at(const struct ark_layout *layout, const struct ark_record *sample, size_t position);

/* How well a layout explains the start of a file. */
struct ark_fit {
    const struct ark_layout *layout;
    size_t size; /* Of the whole, valid records. */
    size_t modules;
    size_t known_frames; /* Those whose key is a module's, or special. */
};

/* The best of the layouts that `wanted` allows: all if it is NULL. `layout` is NULL if it allows none. */
struct ark_fit ark_best_fit(struct str head, const char *wanted);
