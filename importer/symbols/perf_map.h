/* Perf maps, /tmp/perf-PID.map: a line of text, "START SIZE NAME", for each piece of generated code. No times. */
#pragma once

#include "base/stream.h"
#include "store/table.h"

struct model;

/* Whether text that starts so is a perf map: most of its lines parse. */
bool perf_map_sniff(struct str head);

/* Adds the code to the process, or with NONE to every process. Lines that do not parse are counted. */
MUST_CHECK struct error *perf_map_read(struct model *model, struct stream *stream, row_id upid);
