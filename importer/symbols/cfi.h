/* One step of unwinding by DWARF call frame information: from a function's registers to its caller's. */
#pragma once

#include "symbols/binary.h"
#include "symbols/registers.h"

/* The rules of one binary. libdw works them out for an address, and they are kept here. */
struct cfi *cfi_create(struct binary *binary);

/* Accepts NULL. */
void cfi_destroy(struct cfi *cfi);

/* The rules at an address of the binary, from .eh_frame or else .debug_frame; or NULL. They last as long as `cfi`. */
const struct cfi_rules *cfi_find(struct cfi *cfi, uint64_t address);

/* Whether the function is the trampoline of a signal handler, whose caller was interrupted and made no call. */
bool cfi_is_signal_frame(const struct cfi_rules *rules);

/* Rules never change, so any thread may follow them. */
enum step cfi_step(const struct cfi_rules *rules, const struct stack_copy *stack, struct registers *registers);
