/* The triggers that started, stopped or snapshotted the recording, as instants. */
#include "base/proto.h"
#include "formats/perfetto/system/system.h"
#include "formats/perfetto/system/system.pb-c.h"
#include "model/metadata.h"
#include "model/slices.h"
#include "model/stats.h"

static const struct stat_kind clone_trigger = {"traced_clone_trigger_timestamp_ns", STAT_INFO, NULL, true};
static const struct track_blueprint trigger_track = {"triggers", TRACK_SLICES, .name = "Trace Triggers"};

static void add_instant(struct model *model, int64_t ts, struct str name, struct arg_list *args)
{
    slices_complete(model->slices,
                    &(struct slice_event){.ts = ts,
                                          .track = tracks_intern(model->tracks, &trigger_track, NULL),
                                          .name = strings_intern(model->strings, name),
                                          .args = args},
                    0);
}

static void on_trigger(void *reader, const struct record *record)
{
    struct model *model = reader_model(reader);
    const System__Trigger *trigger = UNPACK(reader, system__trigger, record->bytes);
    if (!trigger)
        return;
    struct arg_list args = {0};
    if (trigger->has_producer_name)
        args_add_text(model->args, &args, args_constant_key(model->args, "producer_name"),
                      proto_str(trigger->producer_name));
    if (trigger->has_trusted_producer_uid)
        args_add_int(&args, args_constant_key(model->args, "trusted_producer_uid"), trigger->trusted_producer_uid);
    add_instant(model, record->ts, PROTO_OPTIONAL_STR(trigger, trigger_name), &args);
    VEC_FREE(&args);
    if (!metadata_has(model->metadata, STR("trace_trigger")))
        metadata_set_text(model->metadata, STR("trace_trigger"), proto_str(trigger->trigger_name));
}

static void on_clone_trigger(void *reader, const struct record *record)
{
    stats_set_at(reader_model(reader)->stats, &clone_trigger, NONE, record->ts);
    on_trigger(reader, record);
}

/* Chrome may give only a hash of the name. */
static void on_chrome_trigger(void *reader, const struct record *record)
{
    struct model *model = reader_model(reader);
    const System__ChromeTrigger *trigger = UNPACK(reader, system__chrome_trigger, record->bytes);
    if (!trigger)
        return;
    add_instant(model, record->ts, trigger->has_trigger_name ? proto_str(trigger->trigger_name) : STR("chrome_trigger"),
                NULL);
    metadata_set_int(model->metadata, STR("cr-triggered_rule_name_hash"), trigger->trigger_name_hash);
}

const struct module triggers_module = {
    .handlers =
        (const struct payload_handler[]){
            {PAYLOAD_TRIGGER, .on_row = on_trigger},
            {PAYLOAD_CLONE_SNAPSHOT_TRIGGER, .on_row = on_clone_trigger},
            {PAYLOAD_CHROME_TRIGGER, .on_row = on_chrome_trigger},
            {0},
        },
};
