/* The options that say where symbols are: --symfs, --symbols, --kallsyms and the rest, for import and symbolize. */
#pragma once

#include <argp.h>

struct symbol_options;

/*
 * A child parser. Its parent sets `state->child_inputs[i]` to a zeroed `struct symbol_options` at ARGP_KEY_INIT, and
 * later passes that to symbol_options_release.
 */
extern const struct argp symbol_options_argp;
void symbol_options_release(struct symbol_options *options);
