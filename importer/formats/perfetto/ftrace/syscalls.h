/* System calls, as slices on their thread's track. */
#pragma once

#include "formats/perfetto/ftrace/event.h"

/*
 * Ends the write(2) that the event's thread is in, if there is one. A program marks the start and the end of an atrace
 * slice in two different writes, so that slice could not otherwise nest with them.
 */
void syscalls_cut_write(struct ftrace *ftrace, const struct event *event);
