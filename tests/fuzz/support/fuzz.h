/*
 * What the fuzz targets share. A target NAME_fuzz.c defines LLVMFuzzerTestOneInput. It starts from what `seeds()` in
 * seeds/NAME.py yields, and from findings/NAME/, where a small input is kept for each fault that was mended.
 */
#pragma once

#include "formats/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Runs a whole import of the bytes, reading no binary of this machine for names. With a NULL format, it is found from
 * the content. A refusal is no finding. Returns 0, as a target must.
 */
int fuzz_import(const struct format *format, const uint8_t *data, size_t size);

/* Calls `use` with an empty model, which is then destroyed: for a parser that is not a format. */
int fuzz_model(void (*use)(struct model *model, struct str bytes), const uint8_t *data, size_t size);

/* The path of a file that holds these bytes until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
