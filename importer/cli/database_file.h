/* The part of cli/output.h that knows how SQLite keeps a database in files. */
#pragma once

#include "base/error.h"
#include "base/str.h"

/* Whether a file that starts so is a tr2sql database. */
bool database_file_matches(struct str head);

/* Copies a database and its journals into the one empty file `to_path`, which is open as `to`. */
MUST_CHECK struct error *database_file_copy(const char *from_path, const char *to_path, int to);

/* Removes the journals that SQLite would apply to a new database at this path. The old one stays whole. */
MUST_CHECK struct error *database_file_remove_side_files(const char *target);
