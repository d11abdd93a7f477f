#include "formats/pprof/pprof.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_import(&pprof_format, data, size);
}
