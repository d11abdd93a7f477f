/* Reads a stream ahead on a thread of its own, so that decompressing overlaps with parsing. */
#pragma once

#include "input/origin.h"

/*
 * The same bytes as `slow`, which the new stream owns. The thread starts only once the stream proves long. Destroying
 * the stream waits for a read of `slow` to end, so that must not be a pipe.
 */
struct stream *prefetch_open(struct stream *slow, const struct origin *origin);
