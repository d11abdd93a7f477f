/* What Chrome says of itself and of the recording, for the table `metadata`. */
#pragma once

#include "formats/perfetto/reader.h"

extern const struct module chrome_metadata_module;
