/* The slices and counters that programs and drivers mark: as text in `print`, or as the fields of a vendor's event. */
#include "base/utf8.h"
#include "formats/perfetto/ftrace/marker.h"
#include "formats/perfetto/ftrace/syscalls.h"
#include "formats/perfetto/system/shared_tracks.h"
#include "formats/perfetto/translations.h"
#include "model/counters.h"
#include "model/lanes.h"
#include "model/stats.h"
#include "model/threads.h"

/* Instants on a named track all take this cookie and never give it back, so they have a lane to themselves. */
#define INSTANTS_COOKIE (INT64_MIN + 1)

static const struct stat_kind bad_marker = {"systrace_parse_failure", STAT_ERROR,
                                            "trace markers that are not in atrace's form", false};

#define NAMED_OF_PROCESS {DIMENSION_UPID, DIMENSION_STRING("name")}, .name = "{name}"

static const struct track_blueprint async_track = {"atrace_async_slice", TRACK_SLICES, NAMED_OF_PROCESS};
static const struct track_blueprint named_track = {"atrace_async_slice_for_track", TRACK_SLICES, NAMED_OF_PROCESS};
static const struct track_blueprint counter_track = {"atrace_counter", TRACK_COUNTERS, NAMED_OF_PROCESS};
static const struct track_blueprint screen_track = {"screen_state", TRACK_COUNTERS, .name = "ScreenState"};
static const struct track_blueprint battery_track = {
    "battery_stats", TRACK_COUNTERS, {DIMENSION_STRING("counter_key")}, .name = "{counter_key}"};
static const struct track_blueprint device_track = {"android_device_state", TRACK_SLICES, .name = "DeviceStateChanged"};
static const struct track_blueprint kill_track = {"android_lmk", TRACK_SLICES, {DIMENSION_UPID}, .name = "LMK"};

static string_id intern(struct ftrace *ftrace, struct str text)
{
    return strings_intern(ftrace->model->strings, text);
}

static string_id slice_name(struct ftrace *ftrace, const struct marker *marker)
{
    string_id name = intern(ftrace, marker->name);
    return translate(ftrace->translations, TRANSLATE_SLICE_NAME, name, name);
}

static row_id process_of(struct ftrace *ftrace, const struct marker *marker)
{
    return threads_process(ftrace->model->threads, marker->pid);
}

/* Android's low memory killer has killed a process. */
static void add_kill(struct ftrace *ftrace, int64_t ts, row_id upid)
{
    track_id track = tracks_intern(ftrace->model->tracks, &kill_track, DIMENSIONS(upid));
    slices_complete(ftrace->model->slices,
                    &(struct slice_event){.ts = ts, .track = track, .name = ftrace_string(ftrace, "mem.lmk")}, 0);
}

/* From a slice named "lmk,PID,REASON,OOM_SCORE,...". */
static void add_described_kill(struct ftrace *ftrace, int64_t ts, struct str name)
{
    struct model *model = ftrace->model;
    struct str fields[4];
    for (size_t at = 0; at < COUNT_OF(fields); at++)
        fields[at] = str_split(&name, ',');
    int64_t pid, score;
    if (!str_to_int(fields[1], &pid) || !str_to_int(fields[3], &score))
        return;
    row_id upid = threads_process(model->threads, (uint32_t)pid);
    counters_add(model->counters, tracks_intern(model->tracks, &oom_score_track, DIMENSIONS(upid)), ts, (double)score);
    add_kill(ftrace, ts, upid);
}

static void add_thread_slice(struct ftrace *ftrace, const struct event *event, const struct marker *marker)
{
    struct model *model = ftrace->model;
    row_id utid = marker->pid ? threads_bind(model->threads, event->tid, marker->pid) : event->utid;
    struct slice_event slice = {.ts = event->ts, .track = tracks_of_thread(model->tracks, utid)};
    if (marker->phase == MARKER_END) {
        slices_end(model->slices, &slice);
        return;
    }
    slice.name = slice_name(ftrace, marker);
    if (marker->phase == MARKER_INSTANT) {
        slices_complete(model->slices, &slice, 0);
        return;
    }
    slices_begin(model->slices, &slice);
    if (str_starts_with(marker->name, STR("lmk,")))
        add_described_kill(ftrace, event->ts, marker->name);
}

/* Drivers give any pid with a counter, so it says nothing of the thread that wrote it. */
static void add_counter(struct ftrace *ftrace, const struct event *event, const struct marker *marker)
{
    struct model *model = ftrace->model;
    string_id name = intern(ftrace, marker->name);
    track_id track;
    if (str_equal(marker->name, STR("ScreenState"))) {
        track = tracks_intern(model->tracks, &screen_track, NULL);
    } else if (str_starts_with(marker->name, STR("battery_stats."))) {
        track = tracks_intern(model->tracks, &battery_track, DIMENSIONS(name));
    } else {
        /* Its value is the victim's pid, and 0 afterwards. */
        if (str_equal(marker->name, STR("kill_one_process")) && (uint32_t)marker->value)
            add_kill(ftrace, event->ts, threads_process(model->threads, (uint32_t)marker->value));
        track = tracks_intern(model->tracks, &counter_track, DIMENSIONS(process_of(ftrace, marker), name));
        args_add_uint(&ftrace->args, ftrace_key(ftrace, "utid"), (uint64_t)event->utid);
    }
    counters_add_with_args(model->counters, track, event->ts, (double)marker->value, &ftrace->args);
}

/* These do not nest: Android repeats the begin of a wake lock, and ends it once. */
static void add_async_slice(struct ftrace *ftrace, const struct event *event, const struct marker *marker)
{
    struct model *model = ftrace->model;
    string_id name = intern(ftrace, marker->name);
    lane_group group =
        lanes_group(model->lanes, &async_track, DIMENSIONS(process_of(ftrace, marker), name), LANES_DO_NOT_NEST);
    if (marker->phase == MARKER_ASYNC_END) {
        track_id lane = lanes_end(model->lanes, group, marker->value, NULL);
        args_add_int(&ftrace->args, ftrace_key(ftrace, "legacy_unnestable_begin_count"),
                     map_get(&ftrace->async_begin_counts, (uint64_t)lane));
        args_add_int(&ftrace->args, ftrace_key(ftrace, "legacy_unnestable_last_begin_ts"),
                     map_get(&ftrace->async_begin_times, (uint64_t)lane));
        slices_end(model->slices, SLICE_AT(ftrace, event, .track = lane));
        return;
    }
    track_id lane = lanes_begin(model->lanes, group, marker->value, NULL);
    int64_t count = map_get(&ftrace->async_begin_counts, (uint64_t)lane);
    map_set(&ftrace->async_begin_counts, (uint64_t)lane, count == NONE ? 1 : count + 1);
    map_set(&ftrace->async_begin_times, (uint64_t)lane, MAX(event->ts, NONE + 1));
    if (slices_find_open(model->slices, lane, STRING_NULL, STRING_NULL).serial != NONE)
        return;
    args_add_int(&ftrace->args, ftrace_key(ftrace, "cookie"), marker->value);
    slices_begin(model->slices, SLICE_AT(ftrace, event, .track = lane, .name = slice_name(ftrace, marker)));
}

static void add_track_slice(struct ftrace *ftrace, const struct event *event, const struct marker *marker)
{
    struct model *model = ftrace->model;
    struct slice_event slice = *SLICE_AT(ftrace, event, .name = slice_name(ftrace, marker));
    if (marker->phase == MARKER_TRACK_INSTANT && str_equal(marker->track, STR("DeviceStateChanged"))) {
        slice.track = tracks_intern(model->tracks, &device_track, NULL);
        slices_complete(model->slices, &slice, 0);
        return;
    }
    row_id upid = process_of(ftrace, marker);
    lane_group group =
        lanes_group(model->lanes, &named_track, DIMENSIONS(upid, intern(ftrace, marker->track)), LANES_NEST);
    bool is_end = marker->phase == MARKER_TRACK_END;
    args_add_uint(&ftrace->args, ftrace_key(ftrace, is_end ? "end_utid" : "utid"), (uint64_t)event->utid);
    if (is_end) {
        slice.track = lanes_end(model->lanes, group, marker->value, NULL);
        slices_end(model->slices, &slice);
    } else if (marker->phase == MARKER_TRACK_BEGIN) {
        slice.track = lanes_begin(model->lanes, group, marker->value, NULL);
        slices_begin(model->slices, &slice);
    } else {
        slice.track = lanes_begin(model->lanes, group, INSTANTS_COOKIE, NULL);
        slices_complete(model->slices, &slice, 0);
    }
}

static void add_marker(struct ftrace *ftrace, const struct event *event, const struct marker *marker)
{
    switch (marker->phase) {
    case MARKER_BEGIN:
    case MARKER_END:
    case MARKER_INSTANT:
        add_thread_slice(ftrace, event, marker);
        return;
    case MARKER_COUNTER:
        add_counter(ftrace, event, marker);
        return;
    case MARKER_ASYNC_BEGIN:
    case MARKER_ASYNC_END:
        add_async_slice(ftrace, event, marker);
        return;
    case MARKER_TRACK_BEGIN:
    case MARKER_TRACK_END:
    case MARKER_TRACK_INSTANT:
        add_track_slice(ftrace, event, marker);
        return;
    }
}

static void on_print(struct ftrace *ftrace, const struct event *event)
{
    syscalls_cut_write(ftrace, event);
    struct str text = event_text(event, PRINT__BUF);
    /* The kernel cuts long markers, even in the middle of a character. */
    if (UNLIKELY(!utf8_is_valid(text))) {
        ftrace->text.size = 0;
        utf8_append_repaired(&ftrace->text, text, STR(""));
        text = buffer_str(&ftrace->text);
    }
    struct marker marker;
    if (marker_parse(text, &marker))
        add_marker(ftrace, event, &marker);
    else if (!str_starts_with(text, STR("trace_event_clock_sync:")))
        stats_count(ftrace->model->stats, &bad_marker);
}

/* The fields of a vendor's event; 0 for one that it lacks. The phase is a letter, or else a flag for a begin. */
struct marker_fields {
    uint8_t pid, name, phase, is_begin, value;
    bool has_false_pids; /* Its slices claim a process that their thread is not in. */
};

static void add_vendor_marker(struct ftrace *ftrace, const struct event *event, char phase)
{
    const struct marker_fields *fields = event->kind->rule.detail;
    if (phase != MARKER_BEGIN && phase != MARKER_END && phase != MARKER_INSTANT && phase != MARKER_COUNTER) {
        stats_count(ftrace->model->stats, &bad_marker);
        return;
    }
    add_marker(ftrace, event,
               &(struct marker){
                   .phase = (enum marker_phase)phase,
                   .pid = fields->has_false_pids && phase != MARKER_COUNTER ? 0 : event_id(event, fields->pid),
                   .name = event_text(event, fields->name),
                   .value = event_int(event, fields->value),
               });
}

static void on_vendor_marker(struct ftrace *ftrace, const struct event *event)
{
    const struct marker_fields *fields = event->kind->rule.detail;
    char phase = (char)event_uint(event, fields->phase);
    if (!phase && event_has(event, fields->is_begin))
        phase = event_uint(event, fields->is_begin) ? MARKER_BEGIN : MARKER_END;
    add_vendor_marker(ftrace, event, phase);
}

/* Its phase is a set of flags. */
static void on_zero(struct ftrace *ftrace, const struct event *event)
{
    enum { ZERO_BEGIN = 1, ZERO_END = 2, ZERO_COUNTER = 4 };
    uint64_t flags = event_uint(event, ZERO__FLAG);
    add_vendor_marker(ftrace, event,
                      (char)(flags & ZERO_BEGIN     ? MARKER_BEGIN
                             : flags & ZERO_END     ? MARKER_END
                             : flags & ZERO_COUNTER ? MARKER_COUNTER
                                                    : 0));
}

#define FIELDS(event, name_field, ...) \
    (&(const struct marker_fields){.pid = event##__PID, .name = event##__##name_field, __VA_ARGS__})

#define VENDOR(event, name_field, phase_field, ...)                                                          \
    {                                                                                                        \
        EVENT_##event, on_vendor_marker,                                                                     \
            FIELDS(event, name_field, .phase = event##__##phase_field, .value = event##__VALUE, __VA_ARGS__) \
    }

const struct event_rule atrace_rules[] = {
    {EVENT_PRINT, .handle = on_print},
    {EVENT_ZERO, on_zero, FIELDS(ZERO, NAME, .value = ZERO__VALUE)},
    {EVENT_TRACING_MARK_WRITE, on_vendor_marker,
     FIELDS(TRACING_MARK_WRITE, TRACE_NAME, .is_begin = TRACING_MARK_WRITE__TRACE_BEGIN)},
    VENDOR(SDE_TRACING_MARK_WRITE, TRACE_NAME, TRACE_TYPE, .is_begin = SDE_TRACING_MARK_WRITE__TRACE_BEGIN),
    VENDOR(SAMSUNG_TRACING_MARK_WRITE, TRACE_NAME, TRACE_TYPE, ),
    VENDOR(DPU_TRACING_MARK_WRITE, NAME, TYPE, .has_false_pids = true),
    VENDOR(G2D_TRACING_MARK_WRITE, NAME, TYPE, ),
    VENDOR(MALI_TRACING_MARK_WRITE, NAME, TYPE, ),
    VENDOR(LWIS_TRACING_MARK_WRITE, FUNC_NAME, TYPE, ),
    VENDOR(PANEL_WRITE_GENERIC, NAME, TYPE, ),
    {0},
};
