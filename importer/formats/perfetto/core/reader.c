/* The format's entry points, and the life of the modules. */
#include "formats/perfetto/core/core.h"

#include "base/proto.h"
#include "formats/perfetto/ftrace/ftrace.h"
#include "formats/perfetto/gpu/gpu.h"
#include "formats/perfetto/perfetto.h"
#include "formats/perfetto/power/power.h"
#include "formats/perfetto/profiles/profiles.h"
#include "formats/perfetto/system/system.h"
#include "formats/perfetto/track_event/track_event.h"
#include "formats/perfetto/translations.h"
#include "model/metadata.h"
#include "model/stats.h"

/* Of the reader's memory, for interned data that waits for the row stage. */
enum { BACKLOG_SHARE = 16 };

/* Of the host's memory, for each guest. Its records are in the host's sorter, so it needs little. */
enum { GUEST_SHARE = 32 };

static const struct module *const common_modules[] = {&translations_module, NULL};
static const struct module *const ftrace_modules[] = {&ftrace_module, NULL};

/* Lists that end with NULL. */
static const struct module *const *const module_lists[] = {
    common_modules, system_modules, power_modules, gpu_modules, ftrace_modules, profile_modules, track_event_modules,
};

static const struct stat_kind stat_damaged_packets = {
    .name = "damaged_packets",
    .severity = STAT_DATA_LOSS,
    .description = "packets that could not be decoded",
};

static const struct stat_kind stat_sequence_losses = {
    .name = "sequence_packet_loss",
    .severity = STAT_DATA_LOSS,
    .description = "gaps in the packets of programs whose buffer the trace does not name",
};

static void add_module(struct reader *reader, const struct module *module)
{
    void *state = module->create ? module->create(reader) : reader;
    VEC_PUSH(&reader->modules, (struct module_instance){module, state});
    for (const struct payload_handler *handler = module->handlers; handler && handler->kind; handler++) {
        struct route *route = &reader->routes[handler->kind];
        *route = (struct route){.handler = handler, .module = state};
        if (handler == module->handlers)
            route->prepare = module->prepare;
        if (handler->on_row)
            route->channel = reader_add_channel(reader, RANK_PACKETS, handler->on_row, state);
    }
}

static struct reader *new_reader(const struct format_input *input, size_t memory, struct clocks *clocks)
{
    struct reader *reader = NEW(struct reader);
    struct model *model = reader->model = input->model;
    reader->input = input;
    reader->machine = model->machine;
    reader->memory = memory;
    reader->clocks = clocks;
    reader->sequences.stats = model->stats;
    reader->sequences.backlog = (struct backlog){.workspace = model->workspace, .budget = memory / BACKLOG_SHARE};
    return reader;
}

static void add_modules(struct reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(module_lists); i++)
        for (const struct module *const *module = module_lists[i]; *module; module++)
            add_module(reader, *module);
}

struct reader *reader_create_guest(struct reader *host)
{
    struct reader *guest = new_reader(host->input, host->memory / GUEST_SHARE, clocks_create());
    guest->host = host;
    guest->default_clock = host->default_clock;
    guest->latest_ts = host->latest_ts;
    clocks_select(guest->clocks, CLOCK_ID_BOOTTIME);
    queue_init_guest(guest);
    add_modules(guest);
    return guest;
}

static void end_reading(struct reader *reader)
{
    timing_finish(reader);
    VEC_FOR_EACH (instance, &reader->modules)
        if (instance->module->end_reading)
            instance->module->end_reading(instance->state);
    unread_finish(reader);
    uint64_t losses = sequences_unreported_losses(&reader->sequences);
    if (losses)
        stats_add(reader->model->stats, &stat_sequence_losses, (int64_t)losses);
}

static struct error *open_trace(const struct format_input *input, void **opened)
{
    struct reader *reader = *opened = new_reader(input, input->memory, input->clocks);
    queue_init(&reader->queue, input->model->workspace, input->memory);
    add_modules(reader);
    metadata_set_text(reader->model->metadata, STR("trace_type"), STR("proto"));
    TRY(framing_read(reader, input->stream));
    metadata_set_int(reader->model->metadata, STR("trace_size_bytes"), (int64_t)stream_offset(input->stream));
    machines_visit(reader, end_reading);
    queue_seal(&reader->queue);
    return reader_check(reader);
}

static struct error *run_trace(void *reader, int64_t until, int64_t *next_ts)
{
    return queue_run(reader, until, next_ts);
}

static void finish_reader(struct reader *reader)
{
    VEC_FOR_EACH (instance, &reader->modules)
        if (instance->module->finish)
            instance->module->finish(instance->state);
    if (reader->host)
        guest_clocks_write(reader);
}

static struct error *finish_trace(void *reader)
{
    machines_visit(reader, finish_reader);
    return reader_check(reader);
}

static void destroy_reader(struct reader *reader)
{
    for (size_t i = reader->modules.count; i--;)
        if (reader->modules.items[i].module->destroy)
            reader->modules.items[i].module->destroy(reader->modules.items[i].state);
    if (reader->waiting)
        sorter_destroy(reader->waiting);
    if (reader->host)
        clocks_destroy(reader->clocks);
    VEC_FREE(&reader->guests);
    map_free(&reader->clock_leads);
    VEC_FREE(&reader->modules);
    VEC_FREE(&reader->unread);
    map_free(&reader->unread_numbers);
    queue_free(&reader->queue);
    sequences_free(&reader->sequences);
    arena_free(&reader->scratch);
    error_free(reader->error);
    free(reader);
}

static void close_trace(void *state)
{
    struct reader *host = state;
    VEC_FOR_EACH (guest, &host->guests)
        if (*guest)
            destroy_reader(*guest);
    destroy_reader(host);
}

static double trace_progress(const void *state)
{
    const struct queue *queue = &((const struct reader *)state)->queue;
    return queue->total ? (double)queue->taken / (double)queue->total : 1;
}

const struct format perfetto_format = {
    .name = "perfetto",
    .sniff = framing_sniff,
    .open = open_trace,
    .run = run_trace,
    .finish = finish_trace,
    .close = close_trace,
    .progress = trace_progress,
};

void reader_fail(struct reader *reader, struct error *error)
{
    reader->error = error_first(reader->error, error);
}

static struct error *check_files(struct reader *reader)
{
    struct error *kept = reader->error ? reader->error : reader->sequences.backlog.error;
    if (kept)
        return error_new("%s", kept->message);
    return reader->waiting ? sorter_check(reader->waiting) : NULL;
}

struct error *reader_check(struct reader *reader)
{
    TRY(check_files(reader));
    VEC_FOR_EACH (guest, &reader->guests)
        if (*guest)
            TRY(check_files(*guest));
    TRY(sorter_check(reader->queue.sorter));
    return store_check(reader->model->store);
}

struct model *reader_model(const struct reader *reader)
{
    return reader->model;
}

const struct format_input *reader_input(const struct reader *reader)
{
    return reader->input;
}

void *reader_module(const struct reader *reader, const struct module *module)
{
    VEC_FOR_EACH (instance, &reader->modules)
        if (instance->module == module)
            return instance->state;
    return NULL;
}

struct arena *reader_scratch(struct reader *reader)
{
    reader->has_used_scratch = true;
    return &reader->scratch;
}

void *reader_unpack(struct reader *reader, const struct ProtobufCMessageDescriptor *type, struct str bytes)
{
    void *message = proto_unpack(reader_scratch(reader), type, bytes);
    if (!message)
        reader_count_damage(reader);
    return message;
}

void reader_count_damage(struct reader *reader)
{
    stats_count(reader->model->stats, &stat_damaged_packets);
}

int64_t reader_timeline_ts(const struct reader *reader, int64_t trace_ts)
{
    return format_time(reader->input, trace_ts);
}

uint64_t reader_sequence_losses(struct reader *reader, uint32_t id)
{
    struct sequence *sequence = sequences_find(&reader->sequences, id);
    if (!sequence)
        return 0;
    uint64_t losses = sequence->losses - sequence->reported_losses;
    sequence->reported_losses = sequence->losses;
    return losses;
}
