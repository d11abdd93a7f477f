/*
 * Finds the files that a trace names: at their paths, under --symfs, in the --symbols folders and on debuginfod
 * servers. Paths from a trace are untrusted, so only regular files are ever opened, read-only. Several threads may
 * search at once.
 */
#pragma once

#include "base/str.h"
#include "symbols/options.h"

struct locator *locator_create(const struct symbol_options *options);
void locator_destroy(struct locator *locator);
const struct symbol_options *locator_options(const struct locator *locator);

/* A descriptor for the caller to close, or -1 with errno set. It never blocks, and never opens a device. */
int open_regular_file(const char *path);

/* Appends a whole regular file, those in /proc included. False, with errno set, if it fails or is over `limit`. */
bool read_regular_file(const char *path, size_t limit, struct buffer *out);

/* Looks at a candidate, and returns true to end the search. The file may not exist. */
typedef bool locator_visitor(void *context, const char *path);

/* Each of these returns whether a visit ended the search. */

/* A path of the recorded machine: under --symfs if that is given, else as it is. */
bool locator_visit_path(struct locator *locator, struct str path, locator_visitor *visit, void *context);

/* The files in the --symbols folders that have the last part of `path` as their name. */
bool locator_visit_name(struct locator *locator, struct str path, locator_visitor *visit, void *context);

/* Both of those: the folders first. This is the whole search for a file that has no build id. */
bool locator_visit(struct locator *locator, struct str path, locator_visitor *visit, void *context);

/* ELF and panda files with this build id: in the --symbols folders, perf's cache and the system's debug folder. */
bool locator_visit_build_id(struct locator *locator, struct str build_id, locator_visitor *visit, void *context);

/* The file called `name` in perf's cache for this build id. */
bool locator_visit_cache(struct locator *locator, struct str build_id, const char *name, locator_visitor *visit,
                         void *context);

enum download { DOWNLOAD_EXECUTABLE, DOWNLOAD_DEBUG_FILE };

/* A file from a debuginfod server. Does nothing without --debuginfod. */
bool locator_visit_download(struct locator *locator, struct str build_id, enum download what, locator_visitor *visit,
                            void *context);
