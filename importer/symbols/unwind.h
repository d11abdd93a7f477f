/*
 * Turns a sample's registers and its copy of the stack into a chain of callers, whatever machine this runs on.
 *
 * Unwinding needs what the process had mapped at the time, which only the thread that feeds the model knows. Other
 * threads can guess ahead of it, from the code that earlier stacks of the process went through. That thread then
 * confirms the guess, which costs much less than unwinding.
 */
#pragma once

#include "base/arena.h"
#include "model/address_spaces.h"
#include "symbols/symbols.h"

enum unwind_arch { UNWIND_UNSUPPORTED, UNWIND_X86_64, UNWIND_I386, UNWIND_ARM64, UNWIND_ARM };

/* From `uname -m` of the recorded machine (empty: this one's) and whether the sampled task was a 32-bit one. */
enum unwind_arch unwind_arch_of(struct str machine, bool is_32_bit);

struct unwind_frame {
    uint64_t address; /* In a caller, one byte before the return address, so nothing more is to be subtracted. */
    uint64_t rel_pc;
    struct unwind_tables *tables; /* Those of the file that it lies in, or NULL. */
};

struct unwind_sample {
    enum unwind_arch arch;
    int64_t pid; /* Only for guessing. */
    bool big_endian;
    uint64_t register_mask; /* perf's sample_regs_user. */
    struct str registers;   /* Eight bytes for each bit of the mask, as recorded. */
    struct str stack;       /* The valid bytes, from the stack pointer up. */
};

/* The sampled process, as it is now. */
struct unwind_process {
    row_id upid; /* For its generated code; may be NONE. */
    bool (*locate)(void *context, uint64_t address, struct region *region);
    void *context;
};

enum { UNWIND_MAX_FRAMES = 1024 };

struct unwound_stack {
    const struct unwind_frame *frames; /* Innermost first. Empty if there is no pc. */
    size_t count;
    const char *error; /* NULL if the thread's entry point was reached; else a constant for `unwind_error`. */
};

/* The frames are valid until the next call. */
struct unwound_stack unwind(struct symbols *symbols, const struct unwind_process *process,
                            const struct unwind_sample *sample);

/* Any thread may call this. Gives NULL if the stack leaves the files that its process is known to have run. */
const struct unwound_stack *unwind_guess(struct symbols *symbols, const struct unwind_sample *sample,
                                         struct arena *arena);

/* Whether `unwind` would give the same, because the process has each frame's code where the guess took it to be. */
bool unwind_confirm(struct symbols *symbols, const struct unwind_process *process, const struct unwound_stack *guess);
