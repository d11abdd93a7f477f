#include "cli/result_options.h"

#include "cli/commands.h"

enum {
    OPTION_CSV = 0x1000,
    OPTION_JSON,
};

static const struct argp_option options[] = {
    {"csv", OPTION_CSV, .doc = "Print CSV, with a line of column names"},
    {"json", OPTION_JSON, .doc = "Print JSON: an array of objects"},
    {0},
};

static error_t parse_option(int key, char *text UNUSED, struct argp_state *state)
{
    if (key != OPTION_CSV && key != OPTION_JSON)
        return ARGP_ERR_UNKNOWN;
    enum print_format *format = state->input, asked = key == OPTION_CSV ? PRINT_CSV : PRINT_JSON;
    if (*format != PRINT_TABLE && *format != asked)
        argp_error(state, "choose one of --csv and --json");
    *format = asked;
    return 0;
}

const struct argp result_format_argp = {.options = options, .parser = parse_option};

const char *const *result_parse_settings(struct argp_state *state)
{
    char **settings = state->argv + state->next;
    for (char **setting = settings; *setting; setting++)
        if (!strchr(*setting, '='))
            argp_error(state, "'%s' is not of the form PARAMETER=VALUE", *setting);
    return (const char *const *)settings;
}

int result_usage_error(struct error *error)
{
    command_finish(error);
    return EXIT_USAGE;
}
