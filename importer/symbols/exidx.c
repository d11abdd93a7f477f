/* The format is that of "Exception Handling ABI for the Arm Architecture", sections 6, 7 and 10. */
#include "symbols/exidx.h"

enum {
    SP = 13,
    LR = 14,
    PC = 15,
    ENTRY_BYTES = 8,
    CANNOT_UNWIND = 1,
    MAX_INSTRUCTION_BYTES = 3 + 255 * 4,
};

/* The top bit of a word marks the compact model; without it, the rest is an offset from the word's own address. */
#define COMPACT 0x80000000U

struct exidx exidx_of(const struct elf_file *file)
{
    GElf_Shdr header;
    if (!file || !elf_file_section(file, ".ARM.exidx", &header))
        return (struct exidx){0};
    return (struct exidx){file, header.sh_addr, elf_file_section_bytes(file, ".ARM.exidx")};
}

static uint32_t follow_offset(uint64_t address, uint32_t word)
{
    return (uint32_t)address + ((word & ~COMPACT) | (word << 1 & COMPACT));
}

static uint32_t index_word(const struct exidx *exidx, size_t offset)
{
    struct cursor cursor = cursor_over(str_drop(exidx->entries, offset), elf_file_is_big_endian(exidx->file));
    return cursor_u32(&cursor);
}

/* How many entries start at or before the address. */
static size_t count_up_to(const struct exidx *exidx, uint64_t address)
{
    size_t low = 0, high = exidx->entries.size / ENTRY_BYTES;
    while (low < high) {
        size_t middle = low + (high - low) / 2, offset = middle * ENTRY_BYTES;
        if (follow_offset(exidx->address + offset, index_word(exidx, offset)) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Instructions are packed into words, from the most significant byte down. */
struct program {
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    size_t size;
};

static void append_low_bytes(struct program *program, uint32_t word, unsigned count)
{
    while (count--)
        program->bytes[program->size++] = (uint8_t)(word >> count * 8);
}

static bool read_program(const struct exidx *exidx, uint64_t address, struct program *program)
{
    size_t count = count_up_to(exidx, address), offset = count * ENTRY_BYTES - ENTRY_BYTES / 2;
    uint32_t word = count ? index_word(exidx, offset) : CANNOT_UNWIND;
    if (word == CANNOT_UNWIND)
        return false;

    struct str extension = STR("");
    if (!(word & COMPACT))
        extension = elf_file_bytes_at(exidx->file, follow_offset(exidx->address + offset, word));
    struct cursor table = cursor_over(extension, elf_file_is_big_endian(exidx->file));
    if (!(word & COMPACT))
        word = cursor_u32(&table);

    unsigned more_words = 0;
    if (!(word & COMPACT)) {
        /* That was a personality routine. Those of gcc and clang are followed by a count and instructions. */
        word = cursor_u32(&table);
        more_words = word >> 24;
        append_low_bytes(program, word, 3);
    } else if (word >> 24 == COMPACT >> 24) {
        append_low_bytes(program, word, 3);
    } else {
        more_words = word >> 16 & 0xff;
        append_low_bytes(program, word, 2);
    }
    while (more_words--)
        append_low_bytes(program, cursor_u32(&table), 4);
    return !table.failed;
}

static void move_sp(struct registers *registers, uint64_t bytes)
{
    registers->values[SP] = (uint32_t)(registers->values[SP] + bytes);
}

/* `mask` has a bit for each register. */
static enum step pop(const struct stack_copy *stack, struct registers *registers, unsigned mask)
{
    uint64_t address = registers->values[SP];
    move_sp(registers, 4 * (uint64_t)__builtin_popcount(mask));
    for (unsigned number = 0; number <= PC; number++) {
        if (!(mask >> number & 1))
            continue;
        uint64_t value;
        enum step step = stack_read(stack, address, &value);
        if (step != STEP_DONE)
            return step;
        register_set(registers, number, value);
        address += 4;
    }
    return mask ? STEP_DONE : STEP_NO_RULE;
}

/* The bytes that an instruction pops into floating-point and other registers that do not matter here, or 0. */
static unsigned bytes_skipped(uint8_t code, struct cursor *rest)
{
    switch (code) {
    case 0xb3:
        return ((cursor_u8(rest) & 0xfU) + 1) * 8 + 4;
    case 0xb8 ... 0xbf:
        return ((code & 7U) + 1) * 8 + 4;
    case 0xc0 ... 0xc5:
    case 0xd0 ... 0xd7:
        return ((code & 7U) + 1) * 8;
    case 0xc6:
    case 0xc8:
    case 0xc9:
        return ((cursor_u8(rest) & 0xfU) + 1) * 8;
    case 0xc7:
        return 4 * (unsigned)__builtin_popcount(cursor_u8(rest) & 0xfU);
    default:
        return 0;
    }
}

static enum step execute(struct cursor *program, const struct stack_copy *stack, struct registers *registers)
{
    uint8_t code = cursor_u8(program);
    switch (code) {
    case 0x00 ... 0x3f:
        move_sp(registers, code * 4U + 4);
        return STEP_DONE;
    case 0x40 ... 0x7f:
        move_sp(registers, -((uint64_t)(code & 0x3f) * 4 + 4));
        return STEP_DONE;
    case 0x80 ... 0x8f: /* Pop r4 to r15 by a mask. */
        return pop(stack, registers, ((code & 0xfU) << 8 | cursor_u8(program)) << 4);
    case 0x90 ... 0x9f: /* Take the stack pointer from a register. */
        registers->values[SP] = registers->values[code & 0xf];
        return register_is_known(registers, code & 0xfU) ? STEP_DONE : STEP_NO_RULE;
    case 0xa0 ... 0xaf: /* Pop r4 and up to seven more, and perhaps r14. */
        return pop(stack, registers, ((2U << (code & 7)) - 1) << 4 | (code & 8 ? 1U << LR : 0));
    case 0xb0: /* Finish. */
        cursor_rest(program);
        return STEP_DONE;
    case 0xb1: /* Pop r0 to r3 by a mask. */
        return pop(stack, registers, cursor_u8(program) & 0xfU);
    case 0xb2:
        move_sp(registers, 0x204 + cursor_varint(program) * 4);
        return STEP_DONE;
    default: {
        unsigned bytes = bytes_skipped(code, program);
        move_sp(registers, bytes);
        return bytes ? STEP_DONE : STEP_NO_RULE;
    }
    }
}

enum step exidx_step(const struct exidx *exidx, uint64_t address, const struct stack_copy *stack,
                     struct registers *registers, bool *is_signal_frame)
{
    struct program program;
    program.size = 0;
    if (!read_program(exidx, address, &program))
        return STEP_NO_RULE;

    registers->known &= ~(1U << PC);
    struct cursor cursor = cursor_over(str_of(program.bytes, program.size), false);
    while (cursor_left(&cursor)) {
        enum step step = execute(&cursor, stack, registers);
        if (step != STEP_DONE)
            return step;
    }
    /* Only a signal's trampoline restores the program counter itself. */
    *is_signal_frame = register_is_known(registers, PC);
    unsigned source = *is_signal_frame ? PC : LR;
    registers->pc = registers->values[source];
    return !cursor.failed && register_is_known(registers, source) ? STEP_DONE : STEP_NO_RULE;
}
