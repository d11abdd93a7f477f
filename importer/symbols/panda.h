/* The names of methods in ArkCompiler's panda (.abc) files. */
#pragma once

#include "base/arena.h"
#include "model/mappings.h"
#include "symbols/locator.h"

/* A larger file is not read. */
#define PANDA_MAX_SIZE (256 * MIB)

struct panda_file;

/*
 * Looks for the panda file, plain or in a zip, whose checksum is the build id of `file`, and sets the status and path
 * of that. The path is kept in `paths`. Returns NULL if none can be used.
 */
struct panda_file *panda_find(struct locator *locator, struct arena *paths, struct mapped_file *file);

/* Takes over the contents of `bytes`. Returns NULL if they are no panda file. */
struct panda_file *panda_open(struct buffer *bytes);
void panda_close(struct panda_file *panda);

/* The checksum that a file which starts so states. False if it is no panda file. */
enum { PANDA_PREFIX_SIZE = 12 };
bool panda_checksum(struct str head, uint32_t *checksum);

/* Appends "Lpkg/Class::method" for the method at this offset, or appends nothing and returns false. */
bool panda_method_name(const struct panda_file *panda, uint64_t offset, struct buffer *out);
