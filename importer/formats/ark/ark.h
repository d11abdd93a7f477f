/* The .aspt files of ArkCompiler's sampling profiler. Their frames are named later, by symbols/panda.h. */
#pragma once

#include "formats/format.h"

extern const struct format ark_format;

/* Whether --ark-layout takes this: a, b or c, then 32 or 64 or nothing; or 32 or 64 alone. */
bool ark_is_layout(const char *text);
