/* Text from a trace or a database, made safe to print. */
#pragma once

#include "base/str.h"

/*
 * Appends `text` as one line of valid UTF-8 that a terminal only displays. Control characters and those that change
 * the direction of writing become escapes: \n, \t, \r, \x1b, \u202e. Invalid bytes become U+FFFD.
 */
void terminal_append_safe(struct buffer *out, struct str text);
