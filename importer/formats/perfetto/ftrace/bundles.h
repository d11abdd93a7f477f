/* The read stage: a bundle holds a stretch of one CPU's buffer, and each of its events is queued by itself. */
#pragma once

#include "formats/perfetto/reader.h"

/* The module is a `struct ftrace`. */
void bundles_read(void *module, const struct packet *packet);
