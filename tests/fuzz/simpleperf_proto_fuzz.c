#include "formats/simpleperf_proto/simpleperf_proto.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_import(&simpleperf_proto_format, data, size);
}
