#include "cli/progress.h"

#include "base/monotonic.h"
#include "base/quantity.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { QUIET_NS = 200000000, BAR_WIDTH = 30, DEFAULT_COLUMNS = 80 };

static const char *const activities[STAGE_COUNT] = {
    [STAGE_OPEN] = "Opening",          [STAGE_READ] = "Reading",          [STAGE_EVENTS] = "Importing",
    [STAGE_SYMBOLS] = "Naming frames", [STAGE_SUMMARIES] = "Summarising", [STAGE_INDEXES] = "Indexing",
};

/* A line that wrapped could not be erased. */
static size_t usable_columns(void)
{
    struct winsize size;
    return (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_COLUMNS) - 1u;
}

void progress_bar_draw(void *state, const struct import_progress *progress)
{
    struct progress_bar *bar = state;
    if (monotonic_now() - bar->start < QUIET_NS)
        return;
    SCOPED_BUFFER(line);
    buffer_printf(&line, "%-10s", activities[progress->stage]);
    if (progress->fraction >= 0) {
        double fraction = MIN(progress->fraction, 1);
        buffer_append_char(&line, '[');
        for (int i = 0; i < BAR_WIDTH; i++)
            buffer_append_char(&line, i + 1 <= fraction * BAR_WIDTH ? '#' : '-');
        buffer_printf(&line, "] %3d%%", (int)(fraction * 100));
    } else if (progress->stage <= STAGE_EVENTS) {
        buffer_printf(&line, "%s so far", quantity_size(progress->bytes_read).text);
    }
    struct str shown = str_take(buffer_str(&line), usable_columns());
    fprintf(stderr, ERASE_LINE "%.*s", STR_ARG(shown));
    bar->is_shown = true;
}

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->is_shown)
        fputs(ERASE_LINE, stderr);
    bar->is_shown = false;
}
