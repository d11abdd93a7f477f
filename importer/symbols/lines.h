/* The lines of a text file, as editors leave them: with a byte order mark, CRLF, CR or no last newline. */
#pragma once

#include "base/stream.h"

/* A longer line is cut here. */
#define LINES_MAX_SIZE (64 * KIB)

#define LINES_HEAD_SIZE 4

/* Refuses UTF-16, given at least the first LINES_HEAD_SIZE bytes of a file that has so many. */
MUST_CHECK struct error *lines_check_encoding(struct str head);

/* Up to the first CR or LF. Each ends a line, so CRLF also makes a blank one. */
struct str lines_first(struct str text);

/* The line has no ending, and is valid until the call returns. */
typedef void line_visitor(void *context, struct str line);

/* Visits every line that is not blank, after checking the encoding. */
MUST_CHECK struct error *lines_visit(struct stream *stream, line_visitor *visit, void *context);

/* Without the blanks at either end. */
struct str lines_trim(struct str text);

/* Takes a word off the front of `rest`, with the blanks around it. */
struct str lines_take_word(struct str *rest);
