/*
 * The interned data of every sequence, kept until the row stage needs it.
 *
 * What a sequence interns between two clears is a generation. A long trace has too many to hold, so their messages go
 * to a backlog that spills, and a generation is indexed only from its first lookup until it is unloaded.
 */
#pragma once

#include "base/workspace.h"
#include "formats/perfetto/sequence.h"

/* All zeroes but for `workspace` and `budget` is an empty one. */
struct backlog {
    const struct workspace *workspace;
    size_t budget;
    struct buffer tail;   /* What follows the file's bytes. */
    struct buffer window; /* Those that were last read from it. */
    uint64_t file_size, window_offset;
    int fd;              /* Once `file_size` is not 0. */
    struct error *error; /* The first failure of the file, after which entries are missing. */
};

void backlog_free(struct backlog *backlog);

/* Where a message lies in the backlog. Each is preceded there by the extent of its generation's previous one. */
struct extent {
    uint64_t offset, size;
};

/* All zeroes is an empty one. */
struct generation {
    struct extent last;
    struct interned_index *index;
};

/* Adds an InternedData message. For an iid that comes twice, the first entry stays. */
void generation_add(struct generation *generation, struct backlog *backlog, struct str message);
struct interned *generation_find(struct generation *generation, struct backlog *backlog, enum interned_kind kind,
                                 uint64_t iid);

/* Frees the index, with what modules have cached in it. */
void generation_unload(struct generation *generation);
