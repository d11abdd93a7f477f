/* The state of a thread as it is unwound, which every way of finding a caller works on. */
#pragma once

#include "base/cursor.h"

enum { MAX_REGISTERS = 32 };

/* The general registers, by their DWARF numbers. */
struct registers {
    uint64_t values[MAX_REGISTERS];
    uint32_t known; /* A bit for each. */
    uint64_t pc;
};

/* The stack as it was sampled. */
struct stack_copy {
    uint64_t start; /* The address of its first byte. */
    struct str bytes;
    bool big_endian;
    unsigned word_bytes;
    unsigned sp; /* The stack pointer's DWARF number. */
};

enum step {
    STEP_DONE,       /* The registers are now the caller's. */
    STEP_OUTERMOST,  /* The function has no caller. */
    STEP_NO_RULE,    /* Nothing says how to find it, or what does cannot be followed. */
    STEP_PAST_COPY,  /* It lies further up the stack than was copied. */
    STEP_BAD_MEMORY, /* It lies outside the stack. */
};

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
    return number < MAX_REGISTERS && registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}

/* Cuts a value to the width of the machine's words. */
static inline uint64_t stack_word(const struct stack_copy *stack, uint64_t value)
{
    return stack->word_bytes == 4 ? (uint32_t)value : value;
}

static inline enum step stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    if (address < stack->start)
        return STEP_BAD_MEMORY;
    struct cursor cursor = cursor_over(stack->bytes, stack->big_endian);
    cursor_skip(&cursor, address - stack->start);
    *value = stack->word_bytes == 4 ? cursor_u32(&cursor) : cursor_u64(&cursor);
    return cursor.failed ? STEP_PAST_COPY : STEP_DONE;
}
