#include "symbols/unwind.h"

#include "model/model.h"
#include "symbols/jit_cfi.h"
#include "symbols/seen_code.h"
#include "symbols/state.h"
#include "symbols/unwind_tables.h"

#include <sys/utsname.h>

enum {
    NO_REGISTER = 0xff,
    PERF_ARM64_PC = 32,
    ENTRY_CODE_BYTES = 64, /* A program's entry point makes its one call within this many. */
};

static const struct architecture {
    GElf_Half machine;
    unsigned word_bytes;
    uint64_t pc_mask; /* Leaves out the Thumb bit, and a signature from pointer authentication. */
    uint8_t perf_pc;
    uint8_t sp, fp, link, pc; /* DWARF numbers. `fp` points at the caller's, which the return address follows. */
    unsigned register_count;
    uint8_t perf_numbers[MAX_REGISTERS]; /* By DWARF number. */
} architectures[] = {
    [UNWIND_X86_64] = {EM_X86_64,
                       8,
                       UINT64_MAX,
                       .perf_pc = 8,
                       .sp = 7,
                       .fp = 6,
                       .link = NO_REGISTER,
                       .pc = 16,
                       .register_count = 16,
                       {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23}},
    [UNWIND_I386] = {EM_386,
                     4,
                     UINT32_MAX,
                     .perf_pc = 8,
                     .sp = 4,
                     .fp = 5,
                     .link = NO_REGISTER,
                     .pc = 8,
                     .register_count = 8,
                     {0, 2, 3, 1, 7, 6, 4, 5}},
    [UNWIND_ARM64] = {EM_AARCH64,
                      8,
                      UINT64_MAX >> 16,
                      .perf_pc = PERF_ARM64_PC,
                      .sp = 31,
                      .fp = 29,
                      .link = 30,
                      .pc = NO_REGISTER,
                      .register_count = 32,
                      {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                       16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
    [UNWIND_ARM] = {EM_ARM,
                    4,
                    UINT32_MAX - 1,
                    .perf_pc = 15,
                    .sp = 13,
                    .fp = NO_REGISTER,
                    .link = 14,
                    .pc = 15,
                    .register_count = 15,
                    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}},
};

struct unwinder {
    struct unwind_files files;
    struct seen_code *seen;
    struct jit_cfis generated;
    struct unwind_frame *frames; /* What `unwind` gave last. */
};

/* What an address lies in. */
enum code_kind {
    CODE_IN_FILE,
    CODE_GENERATED, /* Or in any other memory that no file backs. */
    CODE_UNMAPPED,
    CODE_UNSEEN, /* A guess cannot tell. */
};

/* One sample being unwound. */
struct walk {
    struct symbols *symbols;
    const struct unwind_process *process; /* NULL for a guess... */
    const struct seen_ranges *seen;       /* ...which has these instead. */
    int64_t pid;
    uint64_t last_end; /* Of the region that was last added to the seen code. */
    const struct architecture *arch;
    struct stack_copy stack;
    struct registers registers;
    bool is_interrupted; /* The function stopped where it was, and not at a call. */
};

enum unwind_arch unwind_arch_of(struct str machine, bool is_32_bit)
{
    struct utsname host;
    if (!machine.size && uname(&host) == 0)
        machine = str_from(host.machine);
    if (str_starts_with(machine, STR("x86")) ||
        (str_starts_with(machine, STR("i")) && str_ends_with(machine, STR("86"))))
        return is_32_bit ? UNWIND_I386 : UNWIND_X86_64;
    if (str_starts_with(machine, STR("aarch64")) || str_starts_with(machine, STR("arm")))
        return is_32_bit ? UNWIND_ARM : UNWIND_ARM64;
    return UNWIND_UNSUPPORTED;
}

struct unwinder *unwinder_create(void)
{
    struct unwinder *unwinder = NEW(struct unwinder);
    unwinder->seen = seen_code_create();
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    unwind_files_free(&unwinder->files);
    seen_code_destroy(unwinder->seen);
    jit_cfis_free(&unwinder->generated);
    free(unwinder->frames);
    free(unwinder);
}

/* Finding the code at an address. */

/* Sets the range, whose tables are NULL if no file may be used for it. */
static enum code_kind find_mapped_code(struct symbols *symbols, const struct unwind_process *process, uint64_t address,
                                       struct code_range *range)
{
    struct region region;
    if (!process->locate(process->context, address, &region))
        return CODE_UNMAPPED;
    const struct mapping *mapping = mappings_get(symbols->model->mappings, region.mapping);
    if (mapping->kind != MAPPING_FILE)
        return CODE_GENERATED;
    *range = (struct code_range){region.start, region.end, region.offset, NULL};
    if (binary_may_serve(mapping))
        range->tables = unwind_files_open(&symbols->unwinder->files, symbols, region.mapping);
    return CODE_IN_FILE;
}

static struct unwind_frame frame_in(const struct code_range *range, uint64_t address)
{
    return (struct unwind_frame){address, address - range->start + range->offset, range->tables};
}

static enum code_kind find_code(struct walk *walk, uint64_t address, struct unwind_frame *frame)
{
    if (!walk->process) {
        const struct code_range *seen = seen_ranges_find(walk->seen, address);
        if (!seen)
            return CODE_UNSEEN;
        *frame = frame_in(seen, address);
        return CODE_IN_FILE;
    }
    struct code_range range = {0};
    enum code_kind kind = find_mapped_code(walk->symbols, walk->process, address, &range);
    *frame = frame_in(&range, address);
    if (kind == CODE_IN_FILE && range.end != walk->last_end) {
        seen_code_add(walk->symbols->unwinder->seen, walk->pid, range);
        walk->last_end = range.end;
    }
    return kind;
}

/* Finding the caller. */

/* For code that has changed nothing since it was called. */
static enum step step_from_entry(struct walk *walk)
{
    struct registers *registers = &walk->registers;
    if (walk->arch->link != NO_REGISTER) {
        registers->pc = registers->values[walk->arch->link];
        return register_is_known(registers, walk->arch->link) ? STEP_DONE : STEP_NO_RULE;
    }
    uint64_t sp = registers->values[walk->arch->sp];
    register_set(registers, walk->arch->sp, sp + walk->stack.word_bytes);
    return stack_read(&walk->stack, sp, &registers->pc);
}

static enum step step_by_frame_pointer(struct walk *walk)
{
    struct registers *registers = &walk->registers;
    const struct architecture *arch = walk->arch;
    if (!register_is_known(registers, arch->fp))
        return STEP_NO_RULE;
    uint64_t fp = registers->values[arch->fp], caller_fp, word = arch->word_bytes;
    if (fp < registers->values[arch->sp] || fp % word || stack_read(&walk->stack, fp, &caller_fp) != STEP_DONE ||
        stack_read(&walk->stack, fp + word, &registers->pc) != STEP_DONE || !registers->pc)
        return STEP_NO_RULE;
    /* What else the function saved, and where, is not known. */
    registers->known = 0;
    register_set(registers, arch->fp, caller_fp);
    register_set(registers, arch->sp, fp + 2 * word);
    return STEP_DONE;
}

static enum step step_at_site(struct walk *walk, struct unwind_tables *tables, const struct unwind_site *site)
{
    bool was_interrupted = walk->is_interrupted;
    walk->is_interrupted = site->rules && cfi_is_signal_frame(site->rules);
    if (site->rules)
        return cfi_step(site->rules, &walk->stack, &walk->registers);

    /* Some linkers describe neither their stubs nor the entry point. */
    bool is_in_stub = unwind_tables_has_stub_at(tables, site->address);
    if (was_interrupted && is_in_stub)
        return step_from_entry(walk);
    uint64_t entry = tables->file->header.e_entry & walk->arch->pc_mask;
    if (entry && site->address - entry < ENTRY_CODE_BYTES && !is_in_stub && !was_interrupted)
        return STEP_OUTERMOST;
    if (!tables->exidx.entries.size)
        return step_by_frame_pointer(walk);
    return unwind_tables_step_by_exidx(tables, site->address, &walk->stack, &walk->registers, &walk->is_interrupted);
}

static enum step step_in_generated_code(struct walk *walk, uint64_t address)
{
    walk->is_interrupted = false;
    struct jit_place place;
    if (!jit_find(walk->symbols->model->jit, walk->process->upid, address, &place) || !place.eh_frame.size ||
        walk->stack.big_endian)
        return step_by_frame_pointer(walk);
    struct cfi *cfi = jit_cfis_get(&walk->symbols->unwinder->generated, &place, walk->arch->machine);
    const struct cfi_rules *rules = cfi_find(cfi, JIT_CFI_CODE_START + address - place.start);
    return rules ? cfi_step(rules, &walk->stack, &walk->registers) : step_by_frame_pointer(walk);
}

/* Returns what is wrong with the file, or NULL if it has set `result`. */
static const char *step_in_file(struct walk *walk, const struct unwind_frame *frame, enum step *result)
{
    struct unwind_tables *tables = frame->tables;
    if (!tables || !tables->file)
        return "missing_file";
    if (tables->file->header.e_machine != walk->arch->machine)
        return "invalid_elf";
    const struct unwind_site *site = unwind_files_site(&walk->symbols->unwinder->files, tables, frame->rel_pc);
    if (!site->is_loaded)
        return "invalid_elf";
    *result = step_at_site(walk, tables, site);
    return NULL;
}

/* Moves the registers on to the caller of `frame`, whose pc is 0 if there is none. Returns why not, or NULL. */
static const char *step(struct walk *walk, const struct unwind_frame *frame, enum code_kind kind)
{
    static const char *const errors[] = {
        [STEP_NO_RULE] = "unwind_info", [STEP_PAST_COPY] = "stack_truncated", [STEP_BAD_MEMORY] = "memory_invalid"};
    if (kind == CODE_UNMAPPED)
        return "invalid_map";
    if (walk->arch->pc != NO_REGISTER)
        register_set(&walk->registers, walk->arch->pc, walk->registers.pc);
    enum step result = kind == CODE_GENERATED ? step_in_generated_code(walk, frame->address) : STEP_DONE;
    const char *error = kind == CODE_IN_FILE ? step_in_file(walk, frame, &result) : NULL;
    if (error)
        return error;
    if (result == STEP_OUTERMOST)
        walk->registers.pc = 0;
    /* The call overwrote the caller's own return address. */
    if (!walk->is_interrupted && walk->arch->link != NO_REGISTER)
        walk->registers.known &= ~(1U << walk->arch->link);
    return errors[result];
}

/* The whole stack. */

static bool read_register(const struct unwind_sample *sample, unsigned perf_number, uint64_t *value)
{
    uint64_t bit = (uint64_t)1 << perf_number;
    struct cursor cursor = cursor_over(sample->registers, sample->big_endian);
    cursor_array(&cursor, (uint64_t)__builtin_popcountll(sample->register_mask & (bit - 1)), sizeof *value);
    *value = cursor_u64(&cursor);
    return sample->register_mask & bit && !cursor.failed;
}

/* Returns whether the sample has a program counter. */
static bool start_walk(struct walk *walk, const struct unwind_sample *sample)
{
    const struct architecture *arch = walk->arch = &architectures[sample->arch];
    walk->stack = (struct stack_copy){
        .bytes = sample->stack, .big_endian = sample->big_endian, .word_bytes = arch->word_bytes, .sp = arch->sp};
    for (unsigned number = 0; number < arch->register_count; number++) {
        uint64_t value;
        if (read_register(sample, arch->perf_numbers[number], &value))
            register_set(&walk->registers, number, stack_word(&walk->stack, value));
    }
    walk->stack.start = walk->registers.values[arch->sp];
    if (!register_is_known(&walk->registers, arch->sp))
        walk->stack.bytes = STR("");
    walk->is_interrupted = true;
    walk->pid = sample->pid;

    /* A 64-bit kernel gives a 32-bit task's program counter under its own number. */
    return (sample->arch == UNWIND_ARM && read_register(sample, PERF_ARM64_PC, &walk->registers.pc)) ||
           read_register(sample, arch->perf_pc, &walk->registers.pc);
}

/* `frames` has room for UNWIND_MAX_FRAMES. A guess that has to give up gives no frames. */
static struct unwound_stack walk_stack(struct walk *walk, const struct unwind_sample *sample,
                                       struct unwind_frame *frames)
{
    if (sample->arch == UNWIND_UNSUPPORTED)
        return (struct unwound_stack){.error = "bad_arch"};
    if (!start_walk(walk, sample))
        return (struct unwound_stack){.error = "no_registers"};
    const struct architecture *arch = walk->arch;
    struct registers *registers = &walk->registers;
    for (size_t count = 0; count < UNWIND_MAX_FRAMES;) {
        uint64_t pc = registers->pc &= arch->pc_mask, sp = registers->values[arch->sp];
        struct unwind_frame *frame = &frames[count];
        enum code_kind kind = find_code(walk, pc - !walk->is_interrupted, frame);
        if (kind == CODE_UNSEEN)
            return (struct unwound_stack){0};
        /* A return address in no mapping is taken to be false. The sampled address always gets a frame. */
        if (kind != CODE_UNMAPPED || !count)
            count++;

        const char *error = step(walk, frame, kind);
        if (!error && (registers->pc & arch->pc_mask) == pc && registers->values[arch->sp] == sp)
            error = "repeated_frame";
        if (error || !registers->pc)
            return (struct unwound_stack){frames, count, error};
    }
    return (struct unwound_stack){frames, UNWIND_MAX_FRAMES, "max_frames_exceeded"};
}

struct unwound_stack unwind(struct symbols *symbols, const struct unwind_process *process,
                            const struct unwind_sample *sample)
{
    struct unwinder *unwinder = symbols->unwinder;
    if (!unwinder->frames)
        unwinder->frames = xmalloc(UNWIND_MAX_FRAMES * sizeof *unwinder->frames);
    return walk_stack(&(struct walk){.symbols = symbols, .process = process}, sample, unwinder->frames);
}

const struct unwound_stack *unwind_guess(struct symbols *symbols, const struct unwind_sample *sample,
                                         struct arena *arena)
{
    struct seen_ranges seen;
    seen_code_copy(symbols->unwinder->seen, sample->pid, &seen);
    struct unwind_frame frames[UNWIND_MAX_FRAMES];
    struct unwound_stack stack = walk_stack(&(struct walk){.symbols = symbols, .seen = &seen}, sample, frames);
    if (!stack.count)
        return NULL;
    size_t size = stack.count * sizeof *frames;
    stack.frames = memcpy(arena_alloc(arena, size), frames, size);
    return memcpy(arena_alloc(arena, sizeof stack), &stack, sizeof stack);
}

bool unwind_confirm(struct symbols *symbols, const struct unwind_process *process, const struct unwound_stack *guess)
{
    for (const struct unwind_frame *guessed = guess->frames; guessed < guess->frames + guess->count; guessed++) {
        struct code_range range;
        if (find_mapped_code(symbols, process, guessed->address, &range) != CODE_IN_FILE ||
            range.tables != guessed->tables || frame_in(&range, guessed->address).rel_pc != guessed->rel_pc)
            return false;
    }
    return true;
}
