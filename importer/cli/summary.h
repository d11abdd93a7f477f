/* What an import says on standard error when it ends. */
#pragma once

#include "input/outcome.h"

/* One warning for each kind of loss. Returns whether there was any. */
bool summary_warn(const struct outcome *outcome);

/* These note lines for command_print. */

/* What the database holds, what was skipped or left without a name, and a command to try next. */
void summary_describe(struct buffer *out, const struct outcome *outcome, const char *database, uint64_t size,
                      int64_t elapsed_ns);

/* A line "time STAGE SECONDS s" for each stage, for the final sync, and for the total. */
void summary_note_timings(struct buffer *out, const struct outcome *outcome, int64_t sync_ns, int64_t elapsed_ns);
