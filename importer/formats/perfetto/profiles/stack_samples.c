/*
 * StackSample: a sample of any profiler. Each of its parts is given in place, interned, or left to the defaults.
 * The primary counter is the sample's event and weight; the followers and the async context become its args.
 */
#include "base/checked.h"
#include "base/proto.h"
#include "formats/perfetto/profiles/callstacks.h"
#include "formats/perfetto/profiles/modules.h"
#include "formats/perfetto/profiles/profiles.pb-c.h"
#include "model/samples.h"
#include "model/threads.h"

#include <inttypes.h>

/* By StackSample.Unit. */
static const char *const units[] = {NULL,          "ns",           "cycles",           "instructions",  "bytes",
                                    "page-faults", "cache-misses", "cache-references", "branch-misses", "count"};

/* By StackSample.Mode. */
static const enum cpu_mode cpu_modes[] = {CPU_MODE_UNKNOWN,    CPU_MODE_USER,       CPU_MODE_KERNEL,
                                          CPU_MODE_HYPERVISOR, CPU_MODE_GUEST_USER, CPU_MODE_GUEST_KERNEL};

struct stack_samples {
    struct reader *reader;
    struct model *model;
    struct callstacks *callstacks;
    struct map session_of_source; /* By sequence and the source's string. */
    struct arg_list args;
};

/* One sample while it is put together. */
struct parts {
    struct stack_samples *samples;
    struct sequence_state *state;
    const Profiles__StackSample *message;
    const Profiles__StackSampleDefaults *defaults; /* Never NULL. */
    struct sample sample;
};

static const void *unpack_interned(const struct parts *parts, enum interned_kind kind, uint64_t iid,
                                   const ProtobufCMessageDescriptor *type)
{
    const struct interned *entry = sequence_interned(parts->state, kind, iid);
    return entry ? reader_unpack(parts->samples->reader, type, entry->message) : NULL;
}

static const Profiles__CounterDescriptor *interned_counter(const struct parts *parts, uint64_t iid)
{
    return unpack_interned(parts, INTERNED_COUNTER_DESCRIPTOR, iid, &profiles__counter_descriptor__descriptor);
}

static int64_t scaled(const Profiles__CounterDescriptor *counter, uint64_t weight)
{
    return wrapping_mul((int64_t)weight, counter && counter->unit_multiplier ? (int64_t)counter->unit_multiplier : 1);
}

static void add_async_context(struct parts *parts, uint64_t id)
{
    struct args *args = parts->samples->model->args;
    struct arg_list *list = &parts->samples->args;
    args_add_uint(list, args_constant_key(args, "async.id"), id);
    const struct interned *entry = sequence_find_interned(parts->state, INTERNED_ASYNC_CONTEXT, id);
    const Profiles__AsyncContext *context =
        entry ? UNPACK(parts->samples->reader, profiles__async_context, entry->message) : NULL;
    if (context && context->has_name)
        args_add_text(args, list, args_constant_key(args, "async.name"), proto_str(context->name));
    if (context && context->has_kind)
        args_add_text(args, list, args_constant_key(args, "async.kind"), proto_str(context->kind));
}

/* A sample of a whole process goes to its main thread, since only a thread ties a sample to a process. */
static void read_task(struct parts *parts)
{
    struct threads *threads = parts->samples->model->threads;
    const Profiles__TaskContext *task = parts->message->task_context;
    if (parts->message->has_task_context_iid)
        task = unpack_interned(parts, INTERNED_TASK_CONTEXT, parts->message->task_context_iid,
                               &profiles__task_context__descriptor);
    if (task && task->has_pid)
        parts->sample.utid = threads_bind(threads, task->has_tid ? task->tid : task->pid, task->pid);
    else if (task && task->has_tid)
        parts->sample.utid = threads_thread(threads, task->tid);
    if (task && task->has_async_id)
        add_async_context(parts, task->async_id);
}

static void read_execution(struct parts *parts)
{
    const Profiles__ExecutionContext *execution = parts->message->execution_context;
    if (parts->message->has_execution_context_iid)
        execution = unpack_interned(parts, INTERNED_EXECUTION_CONTEXT, parts->message->execution_context_iid,
                                    &profiles__execution_context__descriptor);
    if (execution && execution->has_cpu)
        parts->sample.cpu = execution->cpu;
    if (execution && execution->has_mode)
        parts->sample.mode = cpu_modes[(size_t)execution->mode < COUNT_OF(cpu_modes) ? execution->mode : 0];
    else if (str_equal(proto_str(parts->defaults->source), STR(SAMPLE_SOURCE_PERF)))
        parts->sample.mode = CPU_MODE_UNKNOWN;
}

static void read_stack(struct parts *parts)
{
    struct model *model = parts->samples->model;
    struct callstacks *callstacks = parts->samples->callstacks;
    const Profiles__StackSample *message = parts->message;
    struct sample *sample = &parts->sample;
    row_id upid = sample->utid == NONE ? NONE : threads_upid(model->threads, sample->utid);
    if (message->has_callstack_iid)
        sample->callsite = callstacks_interned(callstacks, parts->state, sample->ts, upid, message->callstack_iid);
    else if (message->has_callstack)
        sample->callsite = callstacks_inline(callstacks, proto_str(message->callstack), STR("stack_sample_inline"));
    callstacks_note_owner(callstacks, sample->callsite, upid);

    /* InternedData has no table for these texts, so the number is all that there is. */
    if (message->has_unwind_error_iid)
        sample->unwind_error = strings_printf(model->strings, "unknown(%" PRIu64 ")", message->unwind_error_iid);
    else
        sample->unwind_error = strings_intern(model->strings, PROTO_OPTIONAL_STR(message, unwind_error));
}

static struct str unit_of(const Profiles__CounterDescriptor *counter)
{
    if (!counter || counter->has_unit_str)
        return counter ? proto_str(counter->unit_str) : STR_NULL;
    return (size_t)counter->unit < COUNT_OF(units) ? str_from(units[counter->unit]) : STR_NULL;
}

static void read_primary_counter(struct parts *parts)
{
    struct model *model = parts->samples->model;
    const Profiles__StackSample *message = parts->message;
    const Profiles__CounterDescriptor *counter = message->primary_descriptor;
    if (message->has_primary_descriptor_iid)
        counter = interned_counter(parts, message->primary_descriptor_iid);
    counter = counter ? counter : parts->defaults->primary_descriptor;

    struct str source = proto_str(parts->defaults->source);
    struct str name = counter && counter->name.len ? proto_str(counter->name) : STR("samples");
    if (message->has_primary_weight)
        parts->sample.weight = scaled(counter, message->primary_weight);
    parts->sample.event =
        samples_event(model->samples, name, message->has_primary_weight ? unit_of(counter) : STR("samples"), source);

    uint64_t key = map_pair(sequence_id(parts->state), strings_intern(model->strings, source));
    parts->sample.session = map_get(&parts->samples->session_of_source, key);
    if (parts->sample.session == NONE) {
        parts->sample.session =
            samples_new_session(model->samples, source.size ? source : STR_NULL, unit_of(counter), STR_NULL);
        map_set(&parts->samples->session_of_source, key, parts->sample.session);
    }
}

static const Profiles__CounterDescriptor *follower(const struct parts *parts, size_t position)
{
    const Profiles__StackSample *message = parts->message;
    if (position < message->n_follower_descriptors)
        return message->follower_descriptors[position];
    if (position < message->n_follower_descriptor_iids)
        return interned_counter(parts, message->follower_descriptor_iids[position]);
    return position < parts->defaults->n_follower_descriptors ? parts->defaults->follower_descriptors[position] : NULL;
}

static void read_followers(struct parts *parts)
{
    struct args *args = parts->samples->model->args;
    for (size_t i = 0; i < parts->message->n_follower_weights; i++) {
        const Profiles__CounterDescriptor *counter = follower(parts, i);
        arg_key parent = args_constant_key(args, "follower");
        arg_key key = counter && counter->name.len ? args_child(args, parent, proto_str(counter->name))
                                                   : args_element(args, parent, (uint32_t)i);
        args_add_int(&parts->samples->args, key, scaled(counter, parts->message->follower_weights[i]));
    }
}

static void on_sample(void *module, const struct record *record)
{
    static const Profiles__StackSampleDefaults no_defaults = PROFILES__STACK_SAMPLE_DEFAULTS__INIT;
    struct stack_samples *samples = module;
    struct str defaults = sequence_defaults(record->state, DEFAULTS_STACK_SAMPLE);
    struct parts parts = {
        .samples = samples,
        .state = record->state,
        .message = UNPACK(samples->reader, profiles__stack_sample, record->bytes),
        .defaults = defaults.data ? UNPACK(samples->reader, profiles__stack_sample_defaults, defaults) : NULL,
        .sample = SAMPLE(.ts = record->ts),
    };
    parts.defaults = parts.defaults ? parts.defaults : &no_defaults;
    if (!parts.message || !timeline_wants(&samples->model->timeline, record->ts))
        return;
    read_task(&parts);
    read_execution(&parts);
    read_stack(&parts);
    read_primary_counter(&parts);
    read_followers(&parts);
    parts.sample.arg_set = args_commit(samples->model->args, &samples->args);
    samples_add(samples->model->samples, &parts.sample);
}

static void *create(struct reader *reader)
{
    struct stack_samples *samples = NEW(struct stack_samples);
    *samples =
        (struct stack_samples){.reader = reader, .model = reader_model(reader), .callstacks = callstacks_of(reader)};
    return samples;
}

static void destroy(void *module)
{
    struct stack_samples *samples = module;
    map_free(&samples->session_of_source);
    VEC_FREE(&samples->args);
    free(samples);
}

const struct module stack_samples_module = {
    .create = create,
    .destroy = destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_STACK_SAMPLE, .on_row = on_sample}, {0}},
};
