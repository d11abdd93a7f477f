/* One step of unwinding by the exception tables of 32-bit ARM, which most of its files have in place of .eh_frame. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/registers.h"

/* The section .ARM.exidx: for each function, two words that give its address and how to leave it. */
struct exidx {
    const struct elf_file *file;
    uint64_t address;
    struct str entries;
};

/* It has no entries if the file is NULL or lacks the section. */
struct exidx exidx_of(const struct elf_file *file);

/* The tables describe a function's body only, so the step may be wrong from inside its prologue or epilogue. */
enum step exidx_step(const struct exidx *exidx, uint64_t address, const struct stack_copy *stack,
                     struct registers *registers, bool *is_signal_frame);
