/*
 * A jitdump file or a perf map as an input in its own right. Alone it fills only jit_code; beside a recording it does
 * what --jit does.
 */
#pragma once

#include "formats/format.h"

extern const struct format jit_code_format;
