/*
 * SQL that the user wrote: any number of statements, of which the last gives the rows. The others can make temporary
 * tables and views. It may call two functions that trace_processor has:
 *
 *     extract_arg(arg_set_id, key)   the value of one arg, or NULL
 *     demangle(name)                 the readable form of a C++ or Rust symbol, or NULL if it has none
 */
#pragma once

#include "analysis/settings.h"

/* Reads a file, or standard input for "-", without its byte-order mark and with plain line ends. */
MUST_CHECK struct error *script_read(const char *path, struct buffer *sql);

/*
 * Runs every statement but the last, which it gives ready to step, with no limit on work. A setting that no statement
 * has a parameter for is an error. The statement is to be finalized even after a failure.
 */
MUST_CHECK struct error *script_start(struct database *database, const char *sql, const char *const *settings,
                                      sqlite3_stmt **statement);
