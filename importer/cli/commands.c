#include "cli/commands.h"

#include "base/quantity.h"
#include "base/terminal.h"

#include <stdarg.h>

/* argp's own short form of --help is -?, which few would try. */
static error_t parse_short_help(int key, UNUSED char *argument, struct argp_state *state)
{
    if (key == 'h')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    return ARGP_ERR_UNKNOWN;
}

void command_parse(const struct argp *argp, int argc, char **argv, void *input)
{
    static const struct argp_option options[] = {{.key = 'h', .flags = OPTION_HIDDEN}, {0}};
    static const struct argp short_help = {.options = options, .parser = parse_short_help};
    /* A parent without a parser hands `input` to its first child. */
    const struct argp_child children[] = {{.argp = argp}, {.argp = &short_help}, {0}};
    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(&(struct argp){.children = children}, argc, argv, 0, NULL, input) != 0)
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

static PRINTF_LIKE(2, 0) void append_line(struct buffer *lines, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    terminal_append_safe(lines, str_from(text));
    buffer_append_char(lines, '\n');
    free(text);
}

void command_note(struct buffer *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_line(lines, format, arguments);
    va_end(arguments);
}

void command_print(const struct buffer *lines)
{
    fwrite(buffer_str(lines).data, 1, lines->size, stderr);
}

void command_warn(const char *format, ...)
{
    SCOPED_BUFFER(line);
    buffer_append(&line, STR("tr2sql: warning: "));
    va_list arguments;
    va_start(arguments, format);
    append_line(&line, format, arguments);
    va_end(arguments);
    command_print(&line);
}

void command_say(const char *format, ...)
{
    SCOPED_BUFFER(line);
    va_list arguments;
    va_start(arguments, format);
    append_line(&line, format, arguments);
    va_end(arguments);
    command_print(&line);
}

int command_finish(struct error *error)
{
    if (!error)
        return EXIT_SUCCESS;
    command_say("tr2sql: %s", error->message);
    error_free(error);
    return EXIT_FAILURE;
}
