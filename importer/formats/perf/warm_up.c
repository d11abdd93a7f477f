#include "formats/perf/warm_up.h"

#include "model/stacks.h"

/* A sample whose stack is not in the cache. */
struct new_stack {
    const struct sample_preview *preview;
    const struct cached_frame *leaf;
    row_id caller;
};

void perf_warm_up(const struct perf_reader *reader, const struct perf_turn *turns,
                  const struct sample_preview *previews, size_t count)
{
    const struct stack_cache *cache = &reader->callchains.cache;
    if (!cache->buckets)
        return;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&turns[i]);
        __builtin_prefetch(stack_cache_bucket(cache, (uint32_t)previews[i].stack.whole.low));
    }

    struct new_stack stacks[WARM_UP_MAX], *end = stacks;
    for (const struct sample_preview *preview = previews; preview < previews + count; preview++) {
        end->preview = preview;
        end += preview->stack.has_digests & (stack_cache_guess(cache, preview->stack.whole) == NONE);
    }
    for (struct new_stack *stack = stacks; stack < end; stack++) {
        const struct sample_preview *preview = stack->preview;
        perf_turn_prefetch(&turns[preview - previews]);
        __builtin_prefetch(stack_cache_bucket(cache, (uint32_t)preview->stack.callers.low));
        stack->leaf = perf_frames_place_of(reader, preview->origin.pid, preview->cpu_mode, preview->stack.leaf);
        __builtin_prefetch(stack->leaf);
    }
    for (struct new_stack *stack = stacks; stack < end; stack++) {
        stack->caller = stack_cache_guess(cache, stack->preview->stack.callers);
        stacks_prefetch_callsite(reader->model->stacks, stack->caller);
    }
    for (const struct new_stack *stack = stacks; stack < end; stack++)
        if (stack->caller != NONE && stack->leaf)
            stacks_prefetch_child(reader->model->stacks, stack->caller, stack->leaf->frame);
}
