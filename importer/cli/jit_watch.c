/* tr2sql jit-watch: polls a process until it ends or a signal comes. */
#include "base/str.h"
#include "cli/commands.h"
#include "symbols/jit_watch/watch.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>

enum { OPTION_INTERVAL = 256, OPTION_FORCE };
enum { NS_PER_SECOND = 1000000000, DEFAULT_INTERVAL = NS_PER_SECOND / 50 };

struct request {
    pid_t pid;
    const char *path;
    int64_t interval;
    bool force;
};

static const struct argp_option options[] = {
    {"interval", OPTION_INTERVAL, "TIME", 0, "How long to wait between looks (default 20ms)", 0},
    {"force", OPTION_FORCE, NULL, 0, "Replace OUT.dump even if it is some other kind of file", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    int64_t pid = 0;
    switch (key) {
    case OPTION_INTERVAL:
        request->interval = command_parse_time(state, "--interval", text);
        if (request->interval <= 0)
            argp_error(state, "--interval must be more than 0");
        return 0;
    case OPTION_FORCE:
        request->force = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num > 0)
            request->path = text;
        else if (str_to_int(str_from(text), &pid) && pid > 0 && pid <= INT_MAX)
            request->pid = (pid_t)pid;
        else
            argp_error(state, "PID must be the number of a process");
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != 2)
            argp_error(state, "give a PID and OUT.dump");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "PID OUT.dump",
    .doc = "Record the code that a running process registers through the GDB JIT interface, as LLVM and ART do, and "
           "ART's dex files. It runs until the process ends or it is interrupted, and never stops the process."
           "\vRecord samples meanwhile with 'perf record -k mono -p PID', then import with "
           "'tr2sql --jit OUT.dump perf.data out.db'.",
};

/* The signals stay blocked and are taken between polls, so that a last one sees everything up to then. */
static struct error *watch_to_the_end(struct jit_watch *watch, const sigset_t *signals, int64_t interval)
{
    struct timespec pause = {.tv_sec = interval / NS_PER_SECOND, .tv_nsec = interval % NS_PER_SECOND};
    for (bool is_interrupted = false;; is_interrupted = sigtimedwait(signals, NULL, &pause) > 0) {
        bool is_alive;
        TRY(jit_watch_poll(watch, &is_alive));
        if (!is_alive || is_interrupted)
            return NULL;
    }
}

static void report(const struct request *request, struct jit_watch_totals totals)
{
    if (!totals.found_descriptor)
        command_warn("no library of process %d has a __jit_debug_descriptor or a __dex_debug_descriptor", request->pid);
    if (totals.skipped_count)
        command_warn("entries that could not be read, or are not sound ELF or dex files: %" PRIu64,
                     totals.skipped_count);
    if (totals.is_behind)
        command_warn("at the last look a list was changing or broken, so its newest entries may be missing");
    command_say("%s: %" PRIu64 " functions, %" PRIu64 " dex files; %" PRIu64 " walks of a changing list thrown away",
                request->path, totals.function_count, totals.dex_file_count, totals.discarded_count);
}

static int run(int argc, char **argv)
{
    struct request request = {.interval = DEFAULT_INTERVAL};
    command_parse(&parser, argc, argv, &request);

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    struct jit_watch *watch;
    struct error *error = jit_watch_open(request.pid, request.path, request.force, &watch);
    if (error)
        return command_finish(error);
    error = watch_to_the_end(watch, &signals, request.interval);
    if (!error)
        report(&request, jit_watch_totals(watch));
    jit_watch_close(watch);
    return command_finish(error);
}

const struct command jit_watch_command = {"jit-watch", "Record a live process's JIT and dex code", run};
