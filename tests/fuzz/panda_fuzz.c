/* Asks a panda file for the method at every offset. */
#include "support/fuzz.h"
#include "symbols/panda.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_BUFFER(bytes);
    buffer_append(&bytes, str_of(data, size));
    struct panda_file *panda = panda_open(&bytes);
    for (uint64_t offset = 0; panda && offset <= MIN(size, 4 * KIB); offset++) {
        SCOPED_BUFFER(name);
        if (panda_method_name(panda, offset, &name) != (name.size > 0))
            abort();
    }
    panda_close(panda);
    return 0;
}
