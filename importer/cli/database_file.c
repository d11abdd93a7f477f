#include "cli/database_file.h"

#include "base/cursor.h"
#include "store/store.h"

#include <errno.h>
#include <sqlite3.h>
#include <unistd.h>

#define SQLITE_MAGIC STR("SQLite format 3\0")
enum {
    SQLITE_APPLICATION_ID_OFFSET = 68,
    BUSY_TIMEOUT_MS = 5000,
    PRIMARY_CODE_MASK = 0xff, /* Of an extended result code. */
};

bool database_file_matches(struct str head)
{
    struct cursor cursor = cursor_over(head, true);
    cursor_seek(&cursor, SQLITE_APPLICATION_ID_OFFSET);
    return str_starts_with(head, SQLITE_MAGIC) && cursor_u32(&cursor) == DATABASE_APPLICATION_ID;
}

/* Through SQLite, so that the copy is consistent and has what a -wal file holds. */
static struct error *copy_database(const char *from_path, const char *to_path)
{
    sqlite3 *from = NULL, *to = NULL;
    int status = sqlite3_open_v2(from_path, &from, SQLITE_OPEN_READONLY, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_open_v2(to_path, &to, SQLITE_OPEN_READWRITE, "unix-none");
    if (status == SQLITE_OK)
        status = sqlite3_exec(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    if (status == SQLITE_OK) {
        sqlite3_busy_timeout(from, BUSY_TIMEOUT_MS);
        sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
        status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to);
        sqlite3_backup_finish(backup);
    }
    int cause = 0;
    if ((status & PRIMARY_CODE_MASK) == SQLITE_IOERR && to)
        sqlite3_file_control(to, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    sqlite3_close(from);
    sqlite3_close(to);
    return status == SQLITE_DONE ? NULL
                                 : error_new("cannot copy it: %s", cause ? strerror(cause) : sqlite3_errstr(status));
}

/* A copy of a database in WAL mode is in WAL mode too, by two bytes of its header. A single file is wanted. */
static struct error *leave_wal_mode(int fd)
{
    enum { FILE_VERSIONS_OFFSET = 18, ROLLBACK_JOURNAL = 1 };
    static const uint8_t versions[] = {ROLLBACK_JOURNAL, ROLLBACK_JOURNAL};
    return file_write_at(fd, versions, sizeof versions, FILE_VERSIONS_OFFSET);
}

struct error *database_file_copy(const char *from_path, const char *to_path, int to)
{
    TRY(copy_database(from_path, to_path));
    return leave_wal_mode(to);
}

/* Has SQLite fold its side files into the old database, which then stays whole if we die before the rename. */
static void settle_database(const char *path)
{
    sqlite3 *db;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
        sqlite3_exec(db, "PRAGMA schema_version; PRAGMA wal_checkpoint", NULL, NULL, NULL);
    sqlite3_close(db);
}

struct error *database_file_remove_side_files(const char *target)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *path = xasprintf("%s%s", target, suffixes[i]);
        if (access(path, F_OK) != 0)
            continue;
        settle_database(target);
        if (unlink(path) != 0 && errno != ENOENT)
            return error_from_errno("cannot remove the stale %s", path);
    }
    return NULL;
}
