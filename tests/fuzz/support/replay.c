/* Stands in for libFuzzer's main: runs the target once on each file named. */
#include "support/fuzz.h"

#include "symbols/locator.h"

#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        SCOPED_BUFFER(bytes);
        if (!read_regular_file(argv[i], 64 * MIB, &bytes))
            err(EXIT_FAILURE, "%s", argv[i]);
        /* A block of just this size, so that a sanitizer sees a read past its end. */
        AUTO_FREE uint8_t *exact = memcpy(xmalloc(bytes.size), buffer_str(&bytes).data, bytes.size);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(exact, bytes.size);
    }
    return EXIT_SUCCESS;
}
