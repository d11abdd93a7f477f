/* Hard and soft interrupts and timers, as slices on tracks of their CPU. */
#include "formats/perfetto/ftrace/event.h"

enum { IRQ_HANDLED = 1 };

static const struct track_blueprint irq_track = {"cpu_irq", TRACK_SLICES, {DIMENSION_CPU}, .name = "Irq Cpu {cpu}"};
static const struct track_blueprint softirq_track = {
    "cpu_softirq", TRACK_SLICES, {DIMENSION_CPU}, .name = "SoftIrq Cpu {cpu}"};
static const struct track_blueprint timer_track = {
    "cpu_hrtimer", TRACK_SLICES, {DIMENSION_CPU}, .name = "Hrtimer Cpu {cpu}"};

/* By vector. */
static const char *const softirq_names[] = {"HI",           "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                            "BLOCK_IOPOLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

/* The rule's detail is the blueprint. */
static struct slice_event slice_of(struct ftrace *ftrace, const struct event *event, string_id name)
{
    const struct track_blueprint *blueprint = event->kind->rule.detail;
    return *SLICE_AT(ftrace, event, .track = tracks_intern(ftrace->model->tracks, blueprint, DIMENSIONS(event->cpu)),
                     .category = ftrace_string(ftrace, blueprint == &timer_track ? "hrtimer" : "irq"), .name = name);
}

static void begin(struct ftrace *ftrace, const struct event *event, string_id name)
{
    struct slice_event slice = slice_of(ftrace, event, name);
    slices_begin(ftrace->model->slices, &slice);
}

static void on_return(struct ftrace *ftrace, const struct event *event)
{
    struct slice_event slice = slice_of(ftrace, event, STRING_NULL);
    slices_end(ftrace->model->slices, &slice);
}

static void on_irq_entry(struct ftrace *ftrace, const struct event *event)
{
    ftrace->text.size = 0;
    buffer_append(&ftrace->text, STR("IRQ ("));
    buffer_append(&ftrace->text, str_until(event_text(event, IRQ_HANDLER_ENTRY__NAME), '\0'));
    buffer_append_char(&ftrace->text, ')');
    begin(ftrace, event, strings_intern(ftrace->model->strings, buffer_str(&ftrace->text)));
}

static void on_irq_exit(struct ftrace *ftrace, const struct event *event)
{
    const char *result = event_int(event, IRQ_HANDLER_EXIT__RET) == IRQ_HANDLED ? "handled" : "unhandled";
    args_add_string(ftrace->model->args, &ftrace->args, ftrace_key(ftrace, "ret"), ftrace_string(ftrace, result));
    on_return(ftrace, event);
}

static void on_local_timer_entry(struct ftrace *ftrace, const struct event *event)
{
    begin(ftrace, event, ftrace_string(ftrace, "IRQ (LocalTimer)"));
}

static void on_softirq_entry(struct ftrace *ftrace, const struct event *event)
{
    uint32_t vector = event_id(event, SOFTIRQ_ENTRY__VEC);
    if (vector < COUNT_OF(softirq_names))
        begin(ftrace, event, ftrace_string(ftrace, softirq_names[vector]));
}

static void on_softirq_exit(struct ftrace *ftrace, const struct event *event)
{
    args_add_int(&ftrace->args, event->kind->keys[SOFTIRQ_EXIT__VEC], event_id(event, SOFTIRQ_EXIT__VEC));
    on_return(ftrace, event);
}

static void on_timer_entry(struct ftrace *ftrace, const struct event *event)
{
    begin(ftrace, event, event_name(ftrace, event, HRTIMER_EXPIRE_ENTRY__FUNCTION));
}

const struct event_rule interrupt_rules[] = {
    {EVENT_IRQ_HANDLER_ENTRY, on_irq_entry, &irq_track},
    {EVENT_IRQ_HANDLER_EXIT, on_irq_exit, &irq_track},
    {EVENT_LOCAL_TIMER_ENTRY, on_local_timer_entry, &irq_track},
    {EVENT_LOCAL_TIMER_EXIT, on_return, &irq_track},
    {EVENT_SOFTIRQ_ENTRY, on_softirq_entry, &softirq_track},
    {EVENT_SOFTIRQ_EXIT, on_softirq_exit, &softirq_track},
    {EVENT_HRTIMER_EXPIRE_ENTRY, on_timer_entry, &timer_track},
    {EVENT_HRTIMER_EXPIRE_EXIT, on_return, &timer_track},
    {0},
};
