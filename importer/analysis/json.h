/* JSON that is also safe on a terminal and inside a <script> element: controls and '<' are escaped. */
#pragma once

#include "store/database.h"

#include <stdio.h>

/* Invalid bytes become U+FFFD. */
void json_append_string(struct buffer *out, struct str text);

/*
 * Steps the statement to its end, and appends an array with one object for each row, a line each. A repeated column
 * name gets ":1", ":2"... If there is a `drain`, the text goes on to it row by row. Returns how many rows there were;
 * database_check tells whether those were all.
 */
size_t json_append_rows(struct buffer *out, struct database *database, sqlite3_stmt *statement, FILE *drain);
