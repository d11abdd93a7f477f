#include "formats/perfetto/ftrace/generic.h"

#include "base/proto.h"
#include "formats/perfetto/ftrace/ftrace.pb-c.h"
#include "model/counters.h"
#include "model/kernel_events.h"
#include "model/stats.h"
#include "model/threads.h"

static const struct stat_kind bad_descriptor = {"ftrace_generic_descriptor_errors", STAT_ERROR,
                                                "layouts of ftrace events that cannot be used", false};
static const struct stat_kind bad_track_event = {"kernel_trackevent_format_error", STAT_ERROR,
                                                 "kernel track events that lack a field or have an unknown type",
                                                 false};

/* By the numbers of protobuf's FieldDescriptorProto.Type. */
static const enum field_type field_types[] = {
    [1] = FIELD_DOUBLE,  [2] = FIELD_FLOAT,    [3] = FIELD_SIGNED,    [4] = FIELD_UNSIGNED,
    [5] = FIELD_SIGNED,  [6] = FIELD_UNSIGNED, [7] = FIELD_UNSIGNED,  [8] = FIELD_SIGNED,
    [9] = FIELD_TEXT,    [12] = FIELD_TEXT,    [13] = FIELD_UNSIGNED, [14] = FIELD_SIGNED,
    [15] = FIELD_SIGNED, [16] = FIELD_SIGNED,  [17] = FIELD_ZIGZAG,   [18] = FIELD_ZIGZAG,
};

/* A tracepoint whose fields have certain names is a "kernel track event": a slice or a counter value. */
enum scope { SCOPE_THREAD, SCOPE_PROCESS, SCOPE_CPU, SCOPE_CUSTOM };

struct track_event_fields {
    uint8_t type, slice_name, track_name, counter_value, scope_value; /* 0 for one that it lacks. */
    enum scope scope;
};

#define KERNEL_TRACK(type, holds, owner)                                                                               \
    {                                                                                                                  \
        "kernel_trackevent_" type, holds, {owner, DIMENSION_STRING("tracepoint"), DIMENSION_STRING("name")}, "{name}", \
            NULL                                                                                                       \
    }

static const struct track_blueprint slice_tracks[] = {
    [SCOPE_THREAD] = KERNEL_TRACK("thread_slice", TRACK_SLICES, DIMENSION_UTID),
    [SCOPE_PROCESS] = KERNEL_TRACK("process_slice", TRACK_SLICES, DIMENSION_UPID),
    [SCOPE_CPU] = KERNEL_TRACK("cpu_slice", TRACK_SLICES, DIMENSION_CPU),
    [SCOPE_CUSTOM] = KERNEL_TRACK("custom_slice", TRACK_SLICES, DIMENSION_INT("scope")),
};

static const struct track_blueprint counter_tracks[] = {
    [SCOPE_THREAD] = KERNEL_TRACK("thread_counter", TRACK_COUNTERS, DIMENSION_UTID),
    [SCOPE_PROCESS] = KERNEL_TRACK("process_counter", TRACK_COUNTERS, DIMENSION_UPID),
    [SCOPE_CPU] = KERNEL_TRACK("cpu_counter", TRACK_COUNTERS, DIMENSION_CPU),
    [SCOPE_CUSTOM] = KERNEL_TRACK("custom_counter", TRACK_COUNTERS, DIMENSION_INT("scope")),
};

static track_id track_of(struct ftrace *ftrace, const struct event *event, const struct track_blueprint *by_scope)
{
    const struct track_event_fields *fields = event->kind->rule.detail;
    int64_t owner = fields->scope == SCOPE_THREAD ? event->utid : event_int(event, fields->scope_value);
    if (fields->scope == SCOPE_PROCESS)
        owner = threads_process(ftrace->model->threads, (uint32_t)owner);
    string_id name = fields->track_name ? event_name(ftrace, event, fields->track_name) : event->kind->name;
    return tracks_intern(ftrace->model->tracks, &by_scope[fields->scope], DIMENSIONS(owner, event->kind->name, name));
}

static bool lacks(const struct event *event, unsigned field)
{
    return field && !event_has(event, field);
}

static void on_slice(struct ftrace *ftrace, const struct event *event)
{
    const struct track_event_fields *fields = event->kind->rule.detail;
    char type = (char)event_uint(event, fields->type);
    if (lacks(event, fields->track_name) || lacks(event, fields->scope_value) || lacks(event, fields->slice_name) ||
        (type != 'B' && type != 'E' && type != 'I')) {
        stats_count(ftrace->model->stats, &bad_track_event);
        return;
    }
    struct slice_event slice = {.ts = event->ts, .track = track_of(ftrace, event, slice_tracks)};
    if (type == 'E') {
        slices_end(ftrace->model->slices, &slice);
        return;
    }
    slice.name = event_name(ftrace, event, fields->slice_name);
    if (type == 'B')
        slices_begin(ftrace->model->slices, &slice);
    else
        slices_complete(ftrace->model->slices, &slice, 0);
}

static void on_counter(struct ftrace *ftrace, const struct event *event)
{
    const struct track_event_fields *fields = event->kind->rule.detail;
    if (lacks(event, fields->track_name) || lacks(event, fields->scope_value) || lacks(event, fields->counter_value))
        stats_count(ftrace->model->stats, &bad_track_event);
    else
        counters_add(ftrace->model->counters, track_of(ftrace, event, counter_tracks), event->ts,
                     (double)event_int(event, fields->counter_value));
}

static void recognise_field(struct track_event_fields *fields, struct str name, enum field_type type, uint8_t number)
{
    bool is_integer = type == FIELD_SIGNED || type == FIELD_UNSIGNED;
    if (type == FIELD_TEXT && str_equal(name, STR("slice_name"))) {
        fields->slice_name = number;
    } else if (type == FIELD_TEXT && str_equal(name, STR("track_name"))) {
        fields->track_name = number;
    } else if (is_integer && str_equal(name, STR("track_event_type"))) {
        fields->type = number;
    } else if (is_integer && str_equal(name, STR("counter_value"))) {
        fields->counter_value = number;
    } else if (is_integer && str_starts_with(name, STR("scope_"))) {
        fields->scope_value = number;
        fields->scope = str_equal(name, STR("scope_tgid"))  ? SCOPE_PROCESS
                        : str_equal(name, STR("scope_cpu")) ? SCOPE_CPU
                                                            : SCOPE_CUSTOM;
    }
}

static struct event_kind *make_kind(struct ftrace *ftrace, const Ftrace__GenericDescriptor__Layout *layout)
{
    struct event_kind *kind = ARENA_NEW(&ftrace->arena, struct event_kind);
    struct track_event_fields *fields = ARENA_NEW(&ftrace->arena, struct track_event_fields);
    kind->name = strings_intern(ftrace->model->strings, proto_str(layout->name));
    for (size_t at = 0; at < layout->n_field; at++) {
        const Ftrace__GenericDescriptor__Layout__Field *field = layout->field[at];
        /* Its values are counted as unknown fields. */
        if (!field->number || field->number >= FIELDS_LIMIT || field->type >= COUNT_OF(field_types) ||
            !field_types[field->type])
            continue;
        event_kind_add_field(kind, field->number, field_types[field->type],
                             args_key(ftrace->model->args, proto_str(field->name)));
        recognise_field(fields, proto_str(field->name), field_types[field->type], (uint8_t)field->number);
    }
    kind->rule.detail = fields;
    kind->rule.handle = fields->type && fields->slice_name ? on_slice : fields->counter_value ? on_counter : NULL;
    return kind;
}

void generic_add_layout(struct ftrace *ftrace, struct str descriptor)
{
    const Ftrace__GenericDescriptor *generic = UNPACK(ftrace->reader, ftrace__generic_descriptor, descriptor);
    if (!generic || map_get(&ftrace->described_kinds, generic->field_id) != NONE)
        return;
    if (generic->field_id < EVENT_FIRST_DESCRIBED || !generic->event_descriptor ||
        ftrace->described.count == GENERIC_MAX_LAYOUTS) {
        stats_count(ftrace->model->stats, &bad_descriptor);
        return;
    }
    struct event_kind *kind = make_kind(ftrace, generic->event_descriptor);
    map_set(&ftrace->described_kinds, generic->field_id, (int64_t)ftrace->described.count);
    VEC_PUSH(&ftrace->described, kind);
}

void generic_store_self_describing(struct ftrace *ftrace, const struct event *event, struct str payload)
{
    struct model *model = ftrace->model;
    row_id utid = threads_thread(model->threads, event->tid);
    if (!event_is_stored(ftrace, event->ts))
        return;
    const Ftrace__SelfDescribingEvent *generic = UNPACK(ftrace->reader, ftrace__self_describing_event, payload);
    if (!generic)
        return;
    for (size_t at = 0; at < generic->n_field; at++) {
        const Ftrace__SelfDescribingEvent__Field *field = generic->field[at];
        arg_key key = args_key(model->args, proto_str(field->name));
        if (field->has_int_value || field->has_uint_value)
            args_add_int(&ftrace->args, key, field->has_int_value ? field->int_value : (int64_t)field->uint_value);
        else if (field->has_str_value)
            args_add_text(model->args, &ftrace->args, key, proto_str(field->str_value));
    }
    string_id name = strings_intern(model->strings, proto_str(generic->event_name));
    kernel_events_add(
        model, &(struct kernel_event){event->ts, name, event->cpu, utid, args_commit(model->args, &ftrace->args), 0});
}
