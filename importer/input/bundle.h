/* A tar or zip archive, read once from start to end through libarchive, so that it may be piped or cut short. */
#pragma once

#include "input/origin.h"

enum { BUNDLE_MAX_ENTRIES = 100000 };

bool bundle_sniff(struct str head);

/* Takes over `member`, and destroys it before it returns. */
typedef struct error *bundle_visitor(void *state, const char *name, struct stream *member);

/* Visits each regular file up to any damage or cut, which is noted in `origin`. Errors name the member. */
MUST_CHECK struct error *bundle_read(struct stream *stream, struct origin *origin, bundle_visitor *visit, void *state);
