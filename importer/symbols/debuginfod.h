/* A client of debuginfod servers. Its library brings in libcurl and is slow to load, so it is loaded only here. */
#pragma once

#include "base/error.h"
#include "symbols/locator.h"

struct debuginfod;

/* Fails if the library is not installed or DEBUGINFOD_URLS names no server. Nothing is sent yet. */
MUST_CHECK struct error *debuginfod_open(struct debuginfod **debuginfod);

/* Accepts NULL. */
void debuginfod_close(struct debuginfod *debuginfod);

/* The file's path in the client's cache, for the caller to free; or NULL. */
char *debuginfod_fetch(struct debuginfod *debuginfod, struct str build_id, enum download what);
