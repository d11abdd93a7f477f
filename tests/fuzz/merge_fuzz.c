/* An archive of traces of any formats, whose clocks are related and whose events meet in one model. */
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_import(NULL, data, size);
}
