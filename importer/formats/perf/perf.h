/* perf.data, as Linux perf, Android's simpleperf and OpenHarmony's hiperf write it. */
#pragma once

#include "formats/format.h"

extern const struct format perf_format;
