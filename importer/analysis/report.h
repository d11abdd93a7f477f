/* One self-contained page about a database: report/page.html, with the answers of canned queries as JSON inside. */
#pragma once

#include "store/database.h"

/* Every report has this near its start. */
#define REPORT_MARK STR("<meta name=\"generator\" content=\"tr2sql\">")

/* With a `base`, which may be NULL, the page also shows what changed since that recording. */
MUST_CHECK struct error *report_render(struct database *database, struct database *base, struct buffer *page);
