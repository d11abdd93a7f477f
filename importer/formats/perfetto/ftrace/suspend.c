/* The steps of suspending and resuming the machine, and each of its devices. */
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

/* What a step is. All but the first are STR_NULL unless it is a device's. */
struct step {
    struct str type, device, driver, phase;
};

static void add_text(struct ftrace *ftrace, const char *key, struct str text)
{
    if (text.data)
        args_add_text(ftrace->model->args, &ftrace->args, ftrace_key(ftrace, key), text);
    else
        args_add(&ftrace->args, ftrace_key(ftrace, key), ARG_NULL, 0);
}

static void begin_slice(struct ftrace *ftrace, const struct event *event, string_id name, const struct step *step)
{
    args_add_uint(&ftrace->args, ftrace_key(ftrace, "utid"), (uint64_t)event->utid);
    add_text(ftrace, "event_type", step->type);
    args_add_uint(&ftrace->args, ftrace_key(ftrace, "cpu"), event->cpu);
    add_text(ftrace, "device_name", step->device);
    add_text(ftrace, "driver_name", step->driver);
    add_text(ftrace, "callback_phase", step->phase);
    track_id lane = lanes_begin(ftrace->model->lanes, step_lanes(ftrace), name, NULL);
    slices_begin(ftrace->model->slices, SLICE_AT(ftrace, event, .track = lane, .name = name));
}

static void begin_step(struct ftrace *ftrace, const struct event *event, struct str action, string_id name)
{
    if (str_equal(action, STR("suspend_enter"))) {
        ftrace->suspend_cookie = name;
        ftrace->is_freezing = false;
    } else if (str_equal(action, STR("freeze_processes"))) {
        ftrace->is_freezing = ftrace->suspend_cookie != NONE;
    }
    begin_slice(ftrace, event, name, &(struct step){.type = STR("Main Kernel Suspend Event")});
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

/* The kernel's PM_EVENT_ codes. Callbacks that it does not describe are those of one phase. */
static const struct transition {
    int64_t code;
    const char *name, *undescribed_phase;
} transitions[] = {
    {0x01, "freeze", NULL},       {0x02, "suspend", "prepare"}, {0x04, "hibernate", NULL}, {0x08, "quiesce", NULL},
    {0x10, "resume", "complete"}, {0x20, "thaw", NULL},         {0x40, "restore", NULL},   {0x80, "recover", NULL},
};

/* Such as "suspend:late", from a description such as "late bus ". */
static struct str phase_of(struct buffer *out, int64_t code, struct str description)
{
    static const char *const phases[] = {"early", "late", "noirq"};
    struct transition transition = {.name = "(unknown PM event)"};
    for (size_t at = 0; at < COUNT_OF(transitions); at++)
        if (transitions[at].code == code)
            transition = transitions[at];
    const char *phase = description.size ? NULL : transition.undescribed_phase;
    for (size_t at = 0; at < COUNT_OF(phases); at++)
        if (str_starts_with(description, str_from(phases[at])))
            phase = phases[at];
    out->size = 0;
    buffer_printf(out, "%s%s%s", transition.name, phase ? ":" : "", phase ? phase : "");
    return buffer_str(out);
}

static string_id callback_name(struct ftrace *ftrace, struct str device, struct str driver)
{
    return strings_printf(ftrace->model->strings, "%.*s %.*s", STR_ARG(device), STR_ARG(driver));
}

static struct str text_or_empty(const struct event *event, unsigned field)
{
    struct str text = event_text(event, field);
    return text.data ? text : STR("");
}

static void on_callback_start(struct ftrace *ftrace, const struct event *event)
{
    struct step step = {
        .type = STR("Device PM Suspend Event"),
        .device = text_or_empty(event, DEVICE_PM_CALLBACK_START__DEVICE),
        .driver = text_or_empty(event, DEVICE_PM_CALLBACK_START__DRIVER),
        .phase = phase_of(&ftrace->text, event_int(event, DEVICE_PM_CALLBACK_START__EVENT),
                          text_or_empty(event, DEVICE_PM_CALLBACK_START__PM_OPS)),
    };
    begin_slice(ftrace, event, callback_name(ftrace, step.device, step.driver), &step);
}

static void on_callback_end(struct ftrace *ftrace, const struct event *event)
{
    end_slice(ftrace, event,
              callback_name(ftrace, event_text(event, DEVICE_PM_CALLBACK_END__DEVICE),
                            event_text(event, DEVICE_PM_CALLBACK_END__DRIVER)));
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
    {EVENT_DEVICE_PM_CALLBACK_START, .handle = on_callback_start},
    {EVENT_DEVICE_PM_CALLBACK_END, .handle = on_callback_end},
    {0},
};
