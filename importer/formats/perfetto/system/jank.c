#include "formats/perfetto/system/jank.h"

enum {
    JANK_NONE = 1 << 0,
    JANK_SF_SCHEDULING = 1 << 1,
    JANK_PREDICTION_ERROR = 1 << 2,
    JANK_DISPLAY_HAL = 1 << 3,
    JANK_SF_CPU_DEADLINE = 1 << 4,
    JANK_SF_GPU_DEADLINE = 1 << 5,
    JANK_APP_DEADLINE = 1 << 6,
    JANK_BUFFER_STUFFING = 1 << 7,
    JANK_UNKNOWN = 1 << 8,
    JANK_SF_STUFFING = 1 << 9,
    JANK_DROPPED = 1 << 10,
    JANK_NON_ANIMATING = 1 << 11,
    JANK_APP_RESYNCED_JITTER = 1 << 12,
    JANK_DISPLAY_NOT_ON = 1 << 13,
    JANK_MODE_CHANGE = 1 << 14,
    JANK_POWER_MODE_CHANGE = 1 << 15,

    JANK_OF_DISPLAY =
        JANK_SF_SCHEDULING | JANK_PREDICTION_ERROR | JANK_DISPLAY_HAL | JANK_SF_CPU_DEADLINE | JANK_SF_GPU_DEADLINE,
    JANK_OF_APP = JANK_APP_DEADLINE | JANK_UNKNOWN | JANK_APP_RESYNCED_JITTER,
};

enum { PRESENT_DROPPED = 4 };
enum { SEVERITY_UNKNOWN, SEVERITY_NONE };

/* In the order in which they are listed. */
static const struct {
    uint32_t bit;
    const char *name;
} causes[] = {
    {JANK_SF_SCHEDULING, "SurfaceFlinger Scheduling"},
    {JANK_PREDICTION_ERROR, "Prediction Error"},
    {JANK_DISPLAY_HAL, "Display HAL"},
    {JANK_SF_CPU_DEADLINE, "SurfaceFlinger CPU Deadline Missed"},
    {JANK_SF_GPU_DEADLINE, "SurfaceFlinger GPU Deadline Missed"},
    {JANK_APP_DEADLINE, "App Deadline Missed"},
    {JANK_APP_RESYNCED_JITTER, "App Resynced Jitter"},
    {JANK_BUFFER_STUFFING, "Buffer Stuffing"},
    {JANK_UNKNOWN, "Unknown Jank"},
    {JANK_SF_STUFFING, "SurfaceFlinger Stuffing"},
    {JANK_DROPPED, "Dropped Frame"},
    {JANK_NON_ANIMATING, "Non Animating"},
    {JANK_DISPLAY_NOT_ON, "Display not ON"},
    {JANK_MODE_CHANGE, "ModeChange in progress"},
    {JANK_POWER_MODE_CHANGE, "PowerModeChange in progress"},
};

static const char *const present_names[] = {"Unspecified Present", "On-time Present", "Late Present",
                                            "Early Present",       "Dropped Frame",   "Unknown Present"};
static const char *const severity_names[] = {"Unknown", "None", "Partial", "Full"};
static const char *const prediction_names[] = {"Unspecified Prediction", "Valid Prediction", "Expired Prediction",
                                               "Unknown Prediction"};
static const char *const fence_names[] = {"Unknown", "Latched Signaled", "Latched Unsignaled",
                                          "Delayed Latch Fence Unsignaled"};

/* A value that is not known gets the first name. */
#define NAME_IN(names, value) (names)[(value) < COUNT_OF(names) ? (value) : 0]

struct frame_args {
    struct args *args;
    struct arg_list *list;
    bool is_surface;
};

static void add_text(const struct frame_args *to, const char *key, const char *text)
{
    args_add_text(to->args, to->list, args_constant_key(to->args, key), str_from(text));
}

static void add_int(const struct frame_args *to, const char *key, int64_t value)
{
    args_add_int(to->list, args_constant_key(to->args, key), value);
}

static void add_real(const struct frame_args *to, const char *key, float value)
{
    args_add_real(to->list, args_constant_key(to->args, key), value);
}

static void add_causes(const struct frame_args *to, const char *key, uint32_t jank)
{
    SCOPED_BUFFER(text);
    for (size_t at = 0; at < COUNT_OF(causes); at++) {
        if (jank & causes[at].bit)
            buffer_printf(&text, "%s%s", text.size ? ", " : "", causes[at].name);
    }
    add_text(to, key, !jank ? "Unspecified" : jank == JANK_NONE ? "None" : buffer_cstr(&text));
}

/* Who is to blame. */
static const char *tag_of(bool is_surface, uint32_t jank, uint32_t present)
{
    if (!jank)
        return "Unspecified";
    if (jank & (is_surface ? JANK_OF_APP : JANK_OF_DISPLAY))
        return "Self Jank";
    if (jank & JANK_OF_DISPLAY)
        return "Other Jank";
    if (is_surface && jank == JANK_BUFFER_STUFFING)
        return "Buffer Stuffing";
    if (jank == JANK_SF_STUFFING)
        return "SurfaceFlinger Stuffing";
    if (is_surface ? present == PRESENT_DROPPED : jank == JANK_DROPPED)
        return "Dropped Frame";
    if (jank == JANK_NON_ANIMATING || jank == JANK_DISPLAY_NOT_ON || jank == JANK_POWER_MODE_CHANGE)
        return "Non-perceivable Jank";
    return "No Jank";
}

/* What both kinds of frame have, under different field numbers. */
struct verdict {
    uint32_t present, jank, present_experimental, jank_experimental, severity, prediction;
    bool is_on_time, is_by_gpu;
    float present_delay, score, debug_metadata;
};

#define VERDICT_OF(frame)                                                           \
    (&(struct verdict){                                                             \
        .present = (frame)->present_type,                                           \
        .jank = (frame)->jank_type,                                                 \
        .present_experimental = (frame)->present_type_experimental,                 \
        .jank_experimental = (frame)->jank_type_experimental,                       \
        .severity = (frame)->has_jank_severity_type   ? (frame)->jank_severity_type \
                    : (frame)->jank_type == JANK_NONE ? SEVERITY_NONE               \
                                                      : SEVERITY_UNKNOWN,           \
        .prediction = (frame)->prediction_type,                                     \
        .is_on_time = (frame)->on_time_finish,                                      \
        .is_by_gpu = (frame)->gpu_composition,                                      \
        .present_delay = (frame)->present_delay_millis,                             \
        .score = (frame)->jank_severity_score,                                      \
        .debug_metadata = (frame)->jank_debug_metadata,                             \
    })

static void add_verdict(const struct frame_args *to, const struct verdict *verdict)
{
    add_text(to, "Present type", NAME_IN(present_names, verdict->present));
    add_int(to, "On time finish", verdict->is_on_time);
    add_int(to, "GPU composition", verdict->is_by_gpu);
    add_causes(to, "Jank type", verdict->jank);
    add_text(to, "Jank severity type", NAME_IN(severity_names, verdict->severity));
    add_text(to, "Prediction type", NAME_IN(prediction_names, verdict->prediction));
    add_text(to, "Jank tag", tag_of(to->is_surface, verdict->jank, verdict->present));
    add_real(to, "Jank Severity Score", verdict->score);
    add_real(to, "Present Delay (ms)", verdict->present_delay);
    add_text(to, "Present type (experimental)", NAME_IN(present_names, verdict->present_experimental));
    add_causes(to, "Jank type (experimental)", verdict->jank_experimental);
    add_text(to, "Jank tag (experimental)",
             tag_of(to->is_surface, verdict->jank_experimental, verdict->present_experimental));
    add_real(to, "Jank Metadata (debugging only)", verdict->debug_metadata);
}

void jank_add_display_args(struct args *args, struct arg_list *list, const System__FrameEvent__Display *frame)
{
    struct frame_args to = {args, list, false};
    add_verdict(&to, VERDICT_OF(frame));
    if (frame->has_latched_unsignaled_count)
        add_int(&to, "Latched unsignaled count", frame->latched_unsignaled_count);
    if (frame->has_addressable_unsignaled_latch_count)
        add_int(&to, "Addressable unsignaled latch count", frame->addressable_unsignaled_latch_count);
}

void jank_add_surface_args(struct args *args, struct arg_list *list, const System__FrameEvent__Surface *frame)
{
    struct frame_args to = {args, list, true};
    add_verdict(&to, VERDICT_OF(frame));
    add_text(&to, "Is Buffer?", !frame->has_is_buffer ? "Unspecified" : frame->is_buffer ? "Yes" : "No");
    if (frame->has_latched_fence_state)
        add_text(&to, "Latched fence state", NAME_IN(fence_names, frame->latched_fence_state));
    add_real(&to, "Vsync Resynced Jitter (ms)", frame->vsync_resynced_jitter_millis);
    if (frame->has_animation_time_millis)
        add_real(&to, "Animation Time (ms)", frame->animation_time_millis);
}
