#include "formats/perfetto/ftrace/syscalls.h"

#include "formats/perfetto/ftrace/syscall_names.h"
#include "model/stats.h"

/* Higher numbers, and the -1 with which sigreturn exits, get no slice. */
enum { SYSCALL_LIMIT = 550 };

static const struct stat_kind cut_write = {"truncated_sys_write_duration", STAT_INFO,
                                           "write calls shown as ending at the atrace marker that they wrote", false};

#define NAMES(table)                                  \
    {                                                 \
        (table)[0], COUNT_OF(table), sizeof(table)[0] \
    }

static const struct {
    const char *first;
    size_t count, width;
} names_by_architecture[] = {
    [ARCHITECTURE_UNKNOWN] = {0},
    [ARCHITECTURE_ARM32] = NAMES(syscalls_arm32),
    [ARCHITECTURE_ARM64] = NAMES(syscalls_arm64),
    [ARCHITECTURE_X86] = NAMES(syscalls_x86),
    [ARCHITECTURE_X86_64] = NAMES(syscalls_x86_64),
};

/* STRING_NULL for a number that gets no slice. */
static string_id name_of(struct ftrace *ftrace, uint32_t number)
{
    if (number >= SYSCALL_LIMIT)
        return STRING_NULL;
    int64_t known = map_get(&ftrace->syscall_names, number);
    if (LIKELY(known != NONE))
        return (string_id)known;
    __auto_type names = &names_by_architecture[ftrace->recording->architecture];
    const char *text = number < names->count ? names->first + number * names->width : "";
    struct strings *strings = ftrace->model->strings;
    string_id name = *text ? strings_printf(strings, "sys_%s", text) : strings_printf(strings, "sys_%u", number);
    map_set(&ftrace->syscall_names, number, name);
    return name;
}

static void add_call_args(struct ftrace *ftrace, const struct event *event)
{
    /* Linux passes six. */
    enum { MAX_ARGS = 16 };
    arg_key array = event->kind->keys[SYS_ENTER__ARGS];
    struct values values = fields_values(&event->fields, SYS_ENTER__ARGS, WIRE_VARINT);
    uint64_t value;
    for (uint32_t at = 0; at < MAX_ARGS && values_next(&values, &value); at++)
        args_add_uint(&ftrace->args, args_element(ftrace->model->args, array, at), value);
}

static void on_enter(struct ftrace *ftrace, const struct event *event)
{
    string_id name = name_of(ftrace, event_id(event, SYS_ENTER__ID));
    if (name == STRING_NULL)
        return;
    add_call_args(ftrace, event);
    const struct slice_event *slice =
        SLICE_AT(ftrace, event, .track = tracks_of_thread(ftrace->model->tracks, event->utid), .name = name);
    if (name == ftrace_string(ftrace, "sys_rt_sigreturn"))
        slices_complete(ftrace->model->slices, slice, 0);
    else
        slices_begin(ftrace->model->slices, slice);
    if (name == ftrace_string(ftrace, "sys_write"))
        map_set(&ftrace->writing_threads, (uint64_t)event->utid, true);
}

static void end_call(struct ftrace *ftrace, const struct event *event, string_id name)
{
    slices_end(ftrace->model->slices,
               SLICE_AT(ftrace, event, .track = tracks_of_thread(ftrace->model->tracks, event->utid), .name = name));
}

static bool leave_write(struct ftrace *ftrace, row_id utid)
{
    return ftrace->writing_threads.count && map_remove(&ftrace->writing_threads, (uint64_t)utid) != NONE;
}

static void on_return(struct ftrace *ftrace, const struct event *event)
{
    string_id name = name_of(ftrace, event_id(event, SYS_EXIT__ID));
    if (name == STRING_NULL || (name == ftrace_string(ftrace, "sys_write") && !leave_write(ftrace, event->utid)))
        return;
    if (event_has(event, SYS_EXIT__RET))
        event_add_arg(ftrace, event, SYS_EXIT__RET, event->kind->keys[SYS_EXIT__RET]);
    end_call(ftrace, event, name);
}

void syscalls_cut_write(struct ftrace *ftrace, const struct event *event)
{
    if (!leave_write(ftrace, event->utid))
        return;
    stats_count(ftrace->model->stats, &cut_write);
    end_call(ftrace, event, ftrace_string(ftrace, "sys_write"));
}

const struct event_rule syscall_rules[] = {
    {EVENT_SYS_ENTER, .handle = on_enter},
    {EVENT_SYS_EXIT, .handle = on_return},
    {0},
};
