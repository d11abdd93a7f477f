/* What `query` and `diff` parse alike: --csv and --json, and the settings that end the command line. */
#pragma once

#include "analysis/print.h"

#include <argp.h>

/* A child parser, whose input is an enum print_format. */
extern const struct argp result_format_argp;

/* For ARGP_KEY_ARGS: takes all that is left, or ends the program if any of it is no PARAMETER=VALUE. */
const char *const *result_parse_settings(struct argp_state *state);

/* Prints and frees the error, and returns EXIT_USAGE. */
int result_usage_error(struct error *error);
