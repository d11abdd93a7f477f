/*
 * What the writers of all formats share: the part of the database that was asked for, and ways to read it.
 *
 * A failure to read or to write is kept, and ends every loop over rows. export_write reports it, so a writer need not
 * check each step. Threads are read when they are first met, so a narrow window reads little else.
 */
#pragma once

#include "analysis/export/export.h"
#include "analysis/export/sink.h"
#include "base/arena.h"
#include "base/map.h"

/* The parameters of every format, as initializers. */
#define EXPORTER_PARAMETERS                                                     \
    {.name = "event"}, {.name = "from"}, {.name = "to"}, {.name = "process"},   \
        {"pid", CANNED_INTEGER, .takes = "a whole number"}, {.name = "thread"}, \
        {"tid", CANNED_INTEGER, .takes = "a whole number"},                     \
    {                                                                           \
        "machine", CANNED_INTEGER, .takes = "a whole number"                    \
    }

/* Whether a row of named_thread or named_track passes the process, thread and machine settings. */
#define EXPORTER_PASSES_SQL                                                                    \
    "(iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)"  \
    " AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)" \
    " AND iif(:machine <> '', machine_id = :machine, TRUE)) IS TRUE"

struct exported_thread {
    int64_t utid, tid, upid, pid, machine; /* upid and pid may be NONE. */
    struct str name, process;              /* Either may be STR_NULL. */
    bool passes;
};

struct exporter {
    struct database *database;
    const char *const *settings;
    struct sink *sink;
    struct buffer *notes;

    int64_t since, until; /* The window; the latter is not part of it. */
    bool is_by_time, is_by_thread;

    /* Whether perf handed over records late, so that ids do not always rise with ts. */
    bool has_late_rows;

    /* Whether rows are best found through the indexes by time, which a file of format version 1 lacks. */
    bool seeks;

    struct map statements; /* By the address of their SQL. */
    struct map threads;    /* By utid, in the arena. */
    struct arena arena;
};

/* Set the first four members, and leave the rest zero. Close it even after a failure. */
MUST_CHECK struct error *exporter_open(struct exporter *exporter);
void exporter_close(struct exporter *exporter);

/* Starts a statement, which is compiled once: `sql` must be static. It may use the settings, :since, :until and :id. */
sqlite3_stmt *exporter_query(struct exporter *exporter, const char *sql, int64_t id);
bool exporter_next(struct exporter *exporter, sqlite3_stmt *rows);

/* exporter_query, then exporter_next: the statement at its first row, or NULL if it has none. */
sqlite3_stmt *exporter_row(struct exporter *exporter, const char *sql, int64_t id);

/* NULL for NONE, and for a thread that the database lacks. */
const struct exported_thread *exporter_thread(struct exporter *exporter, int64_t utid);

/* Whether a row passes the settings. One with no thread (NULL) passes only if they do not choose threads. */
static inline bool exporter_passes(const struct exporter *exporter, const struct exported_thread *thread)
{
    return thread ? thread->passes : !exporter->is_by_thread;
}
