/* The events of the kernel's tracer, and what it says of its own buffers. */
#pragma once

#include "formats/perfetto/reader.h"

extern const struct module ftrace_module;
