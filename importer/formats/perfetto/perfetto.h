/* Perfetto's protobuf traces. reader.h tells how they are read. */
#pragma once

#include "formats/format.h"

extern const struct format perfetto_format;
