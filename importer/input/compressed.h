/* gzip or zstd around a whole file. */
#pragma once

#include "base/decompress.h"
#include "input/origin.h"

/* What `packed` expands to, up to any damage or cut, which is noted in `origin`. The new stream owns `packed`. */
struct stream *compressed_open(struct stream *packed, enum codec codec, struct origin *origin);
