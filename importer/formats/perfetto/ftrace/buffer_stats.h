/* What the recorder says of the kernel's buffers, once when tracing starts and once when it ends. */
#pragma once

#include "formats/perfetto/reader.h"

/* The module is a `struct ftrace`. */
void buffer_stats_read(void *module, const struct packet *packet);
