/* The names of Chrome's kinds of process and thread, which a trace gives by number. */
#pragma once

#include "base/str.h"

/* STR_NULL for a number that is not known. */
struct str chrome_process_name(uint64_t type);
struct str chrome_thread_name(uint64_t type);

bool chrome_process_is_renderer(uint64_t type);
