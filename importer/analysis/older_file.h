/* Some SQL needs more from a database of an older format version than the stand-ins that opening it has made. */
#pragma once

#include "store/database.h"

/* Call it before compiling `sql`. It makes what that needs in temporary storage, and does nothing for today's files. */
MUST_CHECK struct error *older_file_provide(struct database *database, const char *sql);
