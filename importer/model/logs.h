/* Log messages, from Android's logcat or from a program's own instrumentation. */
#pragma once

#include "base/str.h"
#include "store/table.h"

struct model;

/* Android's numbers. */
enum log_priority {
    LOG_PRIORITY_VERBOSE = 2,
    LOG_PRIORITY_DEBUG,
    LOG_PRIORITY_INFO,
    LOG_PRIORITY_WARN,
    LOG_PRIORITY_ERROR,
    LOG_PRIORITY_FATAL,
};

/* `utid` may be NONE and `tag` STR_NULL. A message outside the import's window is left out. */
void logs_add(struct model *model, int64_t ts, row_id utid, int64_t priority, struct str tag, struct str message);
