/*
 * Loads the memory that some samples are about to need. A stack that is new takes several lookups in large tables, each
 * of which depends on the one before and would wait for memory. Here every step is taken for all the samples together.
 * It changes nothing, so a wrong guess costs only time.
 */
#pragma once

#include "formats/perf/queue.h"

/* What so many samples need stays in the processor's own cache. */
enum { WARM_UP_MAX = 128 };

void perf_warm_up(const struct perf_reader *reader, const struct perf_turn *turns,
                  const struct sample_preview *previews, size_t count);
