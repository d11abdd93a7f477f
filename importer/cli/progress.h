/* A progress bar on standard error, which must be a terminal. It appears only once an import has taken a moment. */
#pragma once

#include "input/import.h"

struct progress_bar {
    int64_t start; /* From monotonic_now. */
    bool is_shown;
};

/* For import_request.report. */
void progress_bar_draw(void *bar, const struct import_progress *progress);
void progress_bar_erase(struct progress_bar *bar);
