/* The lines of a text file, as editors leave them: with a byte order mark, CRLF or no last newline. */
#pragma once

#include "base/stream.h"

/* A longer line is cut here. */
#define LINES_MAX_SIZE (64 * KIB)

/* The line has no ending, and is valid until the call returns. */
typedef void line_visitor(void *context, struct str line);

/* Visits every line that is not blank. */
MUST_CHECK struct error *lines_visit(struct stream *stream, line_visitor *visit, void *context);

/* Without the blanks at either end. */
struct str lines_trim(struct str text);

/* Takes a word off the front of `rest`, with the blanks around it. */
struct str lines_take_word(struct str *rest);
