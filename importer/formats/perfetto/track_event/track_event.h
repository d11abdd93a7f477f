/*
 * Track events, which programs write through Perfetto's SDK, and the packets that go with them.
 *
 *     descriptors.c   the tracks that events name by uuid, which hierarchy.c turns into the model's tracks
 *     owners.c        what descriptors say of threads and processes
 *     queueing.c      an event at the read stage: its time, and the sums that it adds to
 *     events.c        an event at the row stage, with legacy.c for the phases of Chrome's older format
 *     flatten.h       its arguments, by the types of types.h
 */
#pragma once

#include "formats/perfetto/reader.h"

/* Up to a NULL. */
extern const struct module *const track_event_modules[];
