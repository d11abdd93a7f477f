/* The steps of suspending and resuming the machine. */
#include "formats/perfetto/ftrace/event.h"
#include "model/lanes.h"

static const struct track_blueprint steps_track = {"suspend_resume", TRACK_SLICES, .name = "Suspend/Resume Latency"};
static const struct track_blueprint minimal_track = {"suspend_resume_minimal", TRACK_SLICES,
                                                     .name = "Suspend/Resume Minimal"};

/* A step's cookie is its name. */
static lane_group step_lanes(struct ftrace *ftrace)
{
    return lanes_group(ftrace->model->lanes, &steps_track, NULL, LANES_NEST);
}

static void begin_step(struct ftrace *ftrace, const struct event *event, struct str action, string_id name)
{
    if (str_equal(action, STR("suspend_enter"))) {
        ftrace->suspend_cookie = name;
        ftrace->is_freezing = false;
    } else if (str_equal(action, STR("freeze_processes"))) {
        ftrace->is_freezing = ftrace->suspend_cookie != NONE;
    }
    struct arg_list *args = &ftrace->args;
    args_add_uint(args, ftrace_key(ftrace, "utid"), (uint64_t)event->utid);
    args_add_text(ftrace->model->args, args, ftrace_key(ftrace, "event_type"), STR("Main Kernel Suspend Event"));
    args_add_uint(args, ftrace_key(ftrace, "cpu"), event->cpu);
    args_add(args, ftrace_key(ftrace, "device_name"), ARG_NULL, 0);
    args_add(args, ftrace_key(ftrace, "driver_name"), ARG_NULL, 0);
    args_add(args, ftrace_key(ftrace, "callback_phase"), ARG_NULL, 0);
    track_id lane = lanes_begin(ftrace->model->lanes, step_lanes(ftrace), name, NULL);
    slices_begin(ftrace->model->slices, SLICE_AT(ftrace, event, .track = lane, .name = name));
}

static void end_slice(struct ftrace *ftrace, const struct event *event, int64_t cookie)
{
    track_id lane = lanes_end(ftrace->model->lanes, step_lanes(ftrace), cookie, NULL);
    slices_end(ftrace->model->slices, SLICE_AT(ftrace, event, .track = lane));
}

static void end_step(struct ftrace *ftrace, const struct event *event, struct str action, string_id name)
{
    end_slice(ftrace, event, name);
    /* When freezing fails the kernel thaws, and never reports the end of suspend_enter. */
    bool is_abandoned = ftrace->is_freezing && str_equal(action, STR("thaw_processes"));
    if (is_abandoned)
        end_slice(ftrace, event, ftrace->suspend_cookie);
    if (is_abandoned || str_equal(action, STR("suspend_enter"))) {
        ftrace->suspend_cookie = NONE;
        ftrace->is_freezing = false;
    }
}

static void on_step(struct ftrace *ftrace, const struct event *event)
{
    struct str action = event_text(event, SUSPEND_RESUME__ACTION);
    /* Its value is a CPU, and another than the one that froze the clock may thaw it. */
    int value = str_equal(action, STR("timekeeping_freeze")) ? 0 : (int)event_int(event, SUSPEND_RESUME__VAL);
    string_id name = strings_printf(ftrace->model->strings, "%.*s(%d)", STR_ARG(action), value);
    if (event_uint(event, SUSPEND_RESUME__START))
        begin_step(ftrace, event, action, name);
    else
        end_step(ftrace, event, action, name);
}

static void on_minimal(struct ftrace *ftrace, const struct event *event)
{
    struct slice_event slice = {.ts = event->ts,
                                .track = tracks_intern(ftrace->model->tracks, &minimal_track, NULL),
                                .name = ftrace_string(ftrace, "Suspended")};
    if (event_uint(event, SUSPEND_RESUME_MINIMAL__START))
        slices_begin(ftrace->model->slices, &slice);
    else
        slices_end(ftrace->model->slices, &slice);
}

const struct event_rule suspend_rules[] = {
    {EVENT_SUSPEND_RESUME, .handle = on_step},
    {EVENT_SUSPEND_RESUME_MINIMAL, .handle = on_minimal},
    {0},
};
