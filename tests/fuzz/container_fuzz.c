/* Compression, archives and the finding of formats, with no import behind them. */
#include "input/sources.h"
#include "support/fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct workspace workspace = {.folder = getenv("TMPDIR") ?: P_tmpdir, .memory = MIB, .jobs = 1};
    struct sources sources = {.workspace = &workspace};
    error_free(sources_add_stream(&sources, "input", stream_over(str_of(data, size))));
    VEC_FOR_EACH (trace, &sources.traces)
        error_free(stream_skip(trace->stream, UINT64_MAX));
    sources_free(&sources);
    return 0;
}
