#include "formats/perf/callchains.h"

#include "formats/perf/reader.h"
#include "model/stacks.h"
#include "symbols/unwind.h"

/* How many of a new stack's inner calls are tried as the first that is new, before all of it is looked up. */
enum { MOST_NEW_CALLS = 4 };

/* What is left of a callchain. */
struct chain {
    struct cursor words;
    unsigned mode;          /* Of the latest address. */
    bool is_return_address; /* The next one is, unless the mode changes. */
};

/* A stack on its way to becoming frames. */
struct walk {
    struct perf_reader *reader;
    const struct perf_context *context;
    const struct perf_sample *sample;
    struct chain chain;
    size_t user_frames;
};

static void push(struct walk *walk, unsigned mode, uint64_t address, bool is_return_address)
{
    row_id frame = perf_frame(walk->reader, walk->context, mode, address, is_return_address);
    VEC_PUSH(&walk->reader->callchains.frames, frame);
    walk->user_frames += mode == PERF_RECORD_MISC_USER;
}

static unsigned mode_after(uint64_t marker)
{
    switch (marker) {
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
    case CONTEXT_USER_DEFERRED:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case PERF_CONTEXT_GUEST:
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

static struct chain chain_of(const struct perf_reader *reader, const struct perf_sample *sample)
{
    return (struct chain){.words = perf_cursor(reader, sample->chain), .mode = sample->cpu_mode};
}

/* Passes any markers and takes the address after them, or returns false. */
static inline bool next_address(struct chain *chain, uint64_t *address)
{
    while (cursor_left(&chain->words)) {
        *address = cursor_u64(&chain->words);
        if (*address < PERF_CONTEXT_MAX)
            return true;
        chain->mode = mode_after(*address);
        chain->is_return_address = false;
    }
    return false;
}

/*
 * Adds the frames for the next address of the callchain, or returns false.
 *
 * In each mode the first address is where the task was stopped, and the others are return addresses. simpleperf and
 * hiperf have moved those back already, and their chains need not start with the sample's own address.
 * An exact address replaces the first, which is where the interrupt landed some instructions later.
 */
static bool walk_step(struct walk *walk)
{
    const struct perf_sample *sample = walk->sample;
    bool is_from_perf = walk->reader->dialect == DIALECT_PERF, is_first = !walk->reader->callchains.frames.count;
    uint64_t address;
    if (!next_address(&walk->chain, &address))
        return false;
    if (is_first && (sample->is_exact || (!is_from_perf && address != sample->ip)))
        push(walk, sample->cpu_mode, sample->ip, false);
    if (!is_first || !sample->is_exact)
        push(walk, walk->chain.mode, address, walk->chain.is_return_address);
    walk->chain.is_return_address = is_from_perf;
    return true;
}

static void walk_chain(struct walk *walk, size_t max_user_frames)
{
    while (walk->user_frames < max_user_frames && walk_step(walk)) {
    }
}

static void start_with_ip(struct walk *walk)
{
    if (!walk->reader->callchains.frames.count && walk->sample->event->fields & PERF_SAMPLE_IP)
        push(walk, walk->sample->cpu_mode, walk->sample->ip, false);
}

/* `--call-graph lbr`: each branch is a call that has not returned. */
static void walk_calls(struct walk *walk)
{
    walk_chain(walk, 1);
    start_with_ip(walk);
    struct cursor branches = perf_cursor(walk->reader, walk->sample->branches);
    while (cursor_left(&branches)) {
        struct cursor branch = cursor_part(&branches, PERF_BRANCH_SIZE);
        uint64_t call = cursor_u64(&branch), target = cursor_u64(&branch);
        if (!walk->user_frames)
            push(walk, PERF_RECORD_MISC_CPUMODE_UNKNOWN, target, false);
        push(walk, PERF_RECORD_MISC_CPUMODE_UNKNOWN, call, false);
        walk->user_frames++;
    }
}

static bool locate(void *state, uint64_t address, struct region *region)
{
    const struct walk *walk = state;
    return perf_locate(walk->reader, walk->context->upid, PERF_RECORD_MISC_USER, address, region);
}

static struct unwind_sample unwind_sample_of(const struct perf_reader *reader, const struct perf_sample *sample)
{
    return (struct unwind_sample){
        .arch = unwind_arch_of(reader->facts.architecture, sample->registers_abi == PERF_SAMPLE_REGS_ABI_32),
        .pid = sample->origin.pid,
        .big_endian = reader->big_endian,
        .register_mask = sample->event->user_registers,
        .registers = sample->registers,
        .stack = sample->stack,
    };
}

static const char *walk_user_stack(struct walk *walk, const struct unwound_stack *guess)
{
    const struct perf_sample *sample = walk->sample;
    struct symbols *symbols = walk->reader->input->symbols;
    walk_chain(walk, SIZE_MAX);
    if (walk->user_frames)
        return NULL;
    if (sample->cpu_mode != PERF_RECORD_MISC_USER)
        start_with_ip(walk);
    struct unwind_process process = {walk->context->upid, locate, walk};
    struct unwind_sample state = unwind_sample_of(walk->reader, sample);
    struct unwound_stack stack =
        guess && unwind_confirm(symbols, &process, guess) ? *guess : unwind(symbols, &process, &state);
    bool has_exact_leaf = sample->is_exact && sample->cpu_mode == PERF_RECORD_MISC_USER;
    for (size_t i = 0; i < stack.count; i++)
        push(walk, PERF_RECORD_MISC_USER, !i && has_exact_leaf ? sample->ip : stack.frames[i].address, false);
    return stack.error;
}

static row_id intern(struct walk *walk)
{
    start_with_ip(walk);
    struct perf_callchains *callchains = &walk->reader->callchains;
    return stacks_intern(walk->reader->model->stacks, callchains->frames.items, callchains->frames.count);
}

/* Stands for the frames that the rest of a chain gives, after an address. Processes get different places in the cache.
 */
static struct digest digest_rest(struct chain chain, int64_t pid)
{
    struct digest digest = hash_digest(cursor_rest(&chain.words));
    return (struct digest){digest.low + (uint64_t)pid, digest.high + chain.mode};
}

static void digest_chain(const struct perf_reader *reader, const struct perf_sample *sample,
                         struct stack_preview *preview)
{
    struct chain chain = chain_of(reader, sample);
    uint64_t leaf;
    if (!next_address(&chain, &leaf))
        leaf = PERF_CONTEXT_MAX;
    struct digest callers = digest_rest(chain, sample->origin.pid);
    uint64_t flags =
        sample->cpu_mode | (sample->event->fields & PERF_SAMPLE_IP) << 8 | (uint64_t)sample->is_exact << 16;
    const uint64_t parts[] = {callers.low, callers.high, leaf, sample->ip, flags};
    *preview = (struct stack_preview){true, hash_digest(str_of(parts, sizeof parts)), callers, leaf, NULL};
}

/* The outer part of a chain. */
struct tail {
    struct digest digest;
    size_t inner_frames; /* How many come before it. */
};

/* Lists the tails after each of the walk's next few addresses, and loads their places in the cache all at once. */
static void foresee_tails(const struct walk *walk, struct tail *tails, size_t count)
{
    const struct stack_cache *cache = &walk->reader->callchains.cache;
    struct chain chain = walk->chain;
    struct cursor rest = chain.words;
    perf_frames_prefetch(walk->reader, walk->context, cursor_rest(&rest));
    uint64_t address;
    for (struct tail *tail = tails; tail < tails + count && next_address(&chain, &address); tail++) {
        tail->digest = digest_rest(chain, walk->sample->origin.pid);
        if (cache->buckets)
            __builtin_prefetch(stack_cache_bucket(cache, (uint32_t)tail->digest.low));
    }
}

/* Most new stacks differ from an earlier one only in their innermost call or two. */
static row_id intern_new_chain(struct walk *walk, struct digest callers)
{
    struct perf_callchains *callchains = &walk->reader->callchains;
    struct stacks *stacks = walk->reader->model->stacks;
    struct tail tails[MOST_NEW_CALLS] = {{.digest = callers}};
    size_t new_tails = 0;
    row_id callsite = NONE;
    while (new_tails < MOST_NEW_CALLS && walk_step(walk)) {
        callsite = stack_cache_find(&callchains->cache, tails[new_tails].digest, walk->context);
        if (callsite != NONE)
            break;
        tails[new_tails++].inner_frames = callchains->frames.count;
        if (new_tails == 1)
            foresee_tails(walk, tails + 1, MOST_NEW_CALLS - 1);
    }
    if (callsite == NONE) {
        walk_chain(walk, SIZE_MAX);
        callsite = intern(walk);
    } else {
        for (size_t i = callchains->frames.count; i--;)
            callsite = stacks_callsite(stacks, callsite, callchains->frames.items[i]);
    }

    row_id caller = callsite;
    for (size_t i = 0, passed = 0; i < new_tails; i++) {
        for (; passed < tails[i].inner_frames; passed++)
            caller = stacks_get_callsite(stacks, caller).parent;
        stack_cache_store(&callchains->cache, tails[i].digest, walk->context, caller);
    }
    return callsite;
}

static row_id intern_chain(struct walk *walk, struct stack_preview preview)
{
    struct perf_callchains *callchains = &walk->reader->callchains;
    if (!preview.has_digests)
        digest_chain(walk->reader, walk->sample, &preview);
    row_id callsite = perf_known_stack(callchains, walk->context, &preview);
    if (callsite == NONE) {
        callsite = intern_new_chain(walk, preview.callers);
        stack_cache_store(&callchains->cache, preview.whole, walk->context, callsite);
    }
    return callsite;
}

static bool has_calls(const struct perf_sample *sample)
{
    return sample->branches.size && sample->event->branch_format & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static bool has_user_stack(const struct perf_sample *sample)
{
    return sample->registers.size && sample->event->fields & PERF_SAMPLE_STACK_USER;
}

void perf_preview_stack(const struct perf_reader *reader, const struct perf_sample *sample,
                        struct stack_preview *preview, struct arena *arena)
{
    if (has_calls(sample))
        return;
    if (has_user_stack(sample)) {
        struct unwind_sample state = unwind_sample_of(reader, sample);
        preview->guess = unwind_guess(reader->input->symbols, &state, arena);
    } else {
        digest_chain(reader, sample, preview);
    }
}

struct perf_stack perf_stack_of(struct perf_reader *reader, const struct perf_context *context,
                                const struct perf_sample *sample, const struct stack_preview *preview)
{
    struct walk walk = {reader, context, sample, chain_of(reader, sample), 0};
    struct perf_stack stack = {0};
    reader->callchains.frames.count = 0;
    if (has_calls(sample)) {
        walk_calls(&walk);
        stack.callsite = intern(&walk);
    } else if (has_user_stack(sample)) {
        stack.unwind_error = walk_user_stack(&walk, preview ? preview->guess : NULL);
        stack.callsite = intern(&walk);
    } else {
        stack.callsite = intern_chain(&walk, preview ? *preview : (struct stack_preview){0});
    }
    return stack;
}

void perf_callchains_free(struct perf_callchains *callchains)
{
    VEC_FREE(&callchains->frames);
    stack_cache_free(&callchains->cache);
}
