#include "analysis/older_file.h"

#include "store/stand_ins.h"
#include "store/store.h"

/*
 * In an older file the table of startups is a large view. The views that are built on it name it many times, which is
 * slow, and more than SQLite 3.54 will compile. Asking for its index has it stored.
 */
static const char startup_pattern[] = "%android_startup%";
static const char startup_index[] = "_android_startup_process_by_row";

struct error *older_file_provide(struct database *database, const char *sql)
{
    if (database->format_version >= DATABASE_FORMAT_VERSION)
        return NULL;
    struct error *error = stand_ins_provide_indexes(database->connection, sql);
    if (!error && sqlite3_strlike(startup_pattern, sql, 0) == 0)
        error = stand_ins_provide_indexes(database->connection, startup_index);
    return error_wrap(error, "%s", database->name);
}
