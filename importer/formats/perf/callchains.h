/* A sample's stack: from its callchain, from the CPU's record of calls, or by unwinding its copy of the stack. */
#pragma once

#include "formats/perf/frames.h"
#include "formats/perf/layout.h"
#include "formats/perf/stack_cache.h"

struct perf_callchains {
    VEC(row_id) frames; /* Of the stack in hand, innermost first. */
    struct stack_cache cache;
};

struct perf_stack {
    row_id callsite;          /* NONE only if the sample has no address at all. */
    const char *unwind_error; /* A constant, or NULL. */
};

/* What can be worked out for a stack with no ids. All zeroes is nothing. */
struct stack_preview {
    bool has_digests;
    struct digest whole, callers;      /* Of the sample's callchain, and of what follows its first address. */
    uint64_t leaf;                     /* That address. */
    const struct unwound_stack *guess; /* Or NULL. */
};

/* Any thread may call it. A guess is kept in the arena. */
void perf_preview_stack(const struct perf_reader *reader, const struct perf_sample *sample,
                        struct stack_preview *preview, struct arena *arena);

/* The callsite of a previewed callchain that has come before, or NONE. */
static inline row_id perf_known_stack(const struct perf_callchains *callchains, const struct perf_context *context,
                                      const struct stack_preview *preview)
{
    return preview->has_digests ? stack_cache_find(&callchains->cache, preview->whole, context) : NONE;
}

/* `preview` may be NULL. */
struct perf_stack perf_stack_of(struct perf_reader *reader, const struct perf_context *context,
                                const struct perf_sample *sample, const struct stack_preview *preview);
void perf_callchains_free(struct perf_callchains *callchains);
