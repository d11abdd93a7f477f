/*
 * pprof's profile.proto. Each sample type is an event, and a sample gives one row for each, with its labels as args.
 * There are no times and no threads.
 */
#pragma once

#include "formats/format.h"

extern const struct format pprof_format;
