#include "cli/commands.h"

#include "base/quantity.h"
#include "base/terminal.h"

#include <stdarg.h>

void command_parse(const struct argp *argp, int argc, char **argv, void *input)
{
    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(argp, argc, argv, 0, NULL, input) != 0)
        out_of_memory(); /* argp ends the program itself for any other fault. */
}

int64_t command_parse_time(const struct argp_state *state, const char *option, const char *text)
{
    int64_t ns = 0;
    if (!quantity_parse_time(str_from(text), &ns))
        argp_error(state, "%s takes a time with a unit (ns, us, ms, s, m or h), such as 1.5s, not '%s'", option, text);
    return ns;
}

uint64_t command_parse_size(const struct argp_state *state, const char *option, const char *text)
{
    uint64_t bytes = 0;
    if (!quantity_parse_size(str_from(text), &bytes))
        argp_error(state, "%s takes a size, such as 64M or 2G, not '%s'", option, text);
    return bytes;
}

int64_t command_parse_count(const struct argp_state *state, const char *option, const char *text)
{
    int64_t count = 0;
    if (!str_to_int(str_from(text), &count) || count < 1 || count > INT32_MAX)
        argp_error(state, "%s takes a whole number above 0, not '%s'", option, text);
    return count;
}

static PRINTF_LIKE(2, 0) void print_line(struct str prefix, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    SCOPED_BUFFER(line);
    buffer_append(&line, prefix);
    terminal_append_safe(&line, str_from(text));
    free(text);
    fprintf(stderr, "%s\n", buffer_cstr(&line));
}

void command_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(STR("tr2sql: warning: "), format, arguments);
    va_end(arguments);
}

void command_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(STR(""), format, arguments);
    va_end(arguments);
}

int command_finish(struct error *error)
{
    if (!error)
        return EXIT_SUCCESS;
    command_say("tr2sql: %s", error->message);
    error_free(error);
    return EXIT_FAILURE;
}
