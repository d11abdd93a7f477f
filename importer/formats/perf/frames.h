/* Turns a run-time address into a frame, by what its process or the kernel has mapped there now. */
#pragma once

#include "model/address_spaces.h"

struct perf_reader;

/* Whose addresses these are. */
struct perf_context {
    row_id upid;
    uint64_t user_version, kernel_version, jit_version; /* While these are the same, so are the frames. */
};

struct cached_frame {
    uint64_t address;
    uint64_t tag; /* Everything else that the frame depends on; never 0. */
    row_id frame;
};

/* Remembers the latest frames. All zeroes is an empty one. */
struct perf_frames {
    struct cached_frame *cache;
};

/* For a process, which may be NONE, at a time that is no earlier than at the call before. */
struct perf_context perf_context_at(struct perf_reader *reader, row_id upid, int64_t ts);

/* `mode` is PERF_RECORD_MISC_KERNEL or one of its kin. An address in no mapping gets a frame too. */
row_id perf_frame(struct perf_reader *reader, const struct perf_context *context, unsigned mode, uint64_t address,
                  bool is_return_address);

/* Makes perf_frame quicker for the callers in user code that a callchain lists, by loading their places at once. */
void perf_frames_prefetch(struct perf_reader *reader, const struct perf_context *context, struct str chain);

/* For prefetching: where the frame for a sampled address would be remembered now, or NULL. */
const struct cached_frame *perf_frames_place_of(const struct perf_reader *reader, int64_t pid, unsigned mode,
                                                uint64_t address);

/* The mode for an address that was recorded without one. */
unsigned perf_mode_of_address(struct perf_reader *reader, row_id upid, uint64_t address);

/* Finds what is mapped at an address of the host's kernel or of a process. */
bool perf_locate(struct perf_reader *reader, row_id upid, unsigned mode, uint64_t address, struct region *region);
void perf_frames_free(struct perf_frames *frames);
