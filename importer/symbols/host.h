/* Facts about the machine that this runs on, to tell whether it is the one that was recorded. */
#pragma once

#include "base/str.h"

/* Whether `uname -r` prints this. */
bool host_has_release(struct str release);

/* Appends the running kernel's build id in hex, or nothing if it is not known. */
void host_kernel_build_id(struct buffer *out);

/* The ELF image that the kernel has mapped into this process; empty if there is none. */
struct str host_vdso(void);
