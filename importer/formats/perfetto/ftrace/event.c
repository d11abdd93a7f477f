#include "formats/perfetto/ftrace/event.h"

#include "formats/perfetto/ftrace/generic.h"
#include "formats/perfetto/ftrace/switches.h"
#include "model/kernel_events.h"
#include "model/stats.h"
#include "model/threads.h"

#include <inttypes.h>

static const struct stat_kind before_start = {"ftrace_packet_before_tracing_start", STAT_INFO,
                                              "ftrace events left in the kernel's buffers from before tracing started",
                                              false};
static const struct stat_kind early_switch = {"ftrace_switch_before_data_start", STAT_INFO,
                                              "sched_switch events from before every CPU's buffer has data", false};
static const struct stat_kind unknown_event = {"ftrace_unknown_events", STAT_DATA_LOSS,
                                               "ftrace events of a kind whose layout is not known", false};
static const struct stat_kind unknown_field = {"ftrace_unknown_fields", STAT_INFO,
                                               "fields that the layout of their ftrace event lacks", false};

static const struct event_rule *const subjects[] = {
    atrace_rules, binder_rules,  counter_rules, interrupt_rules, memory_rules,
    span_rules,   suspend_rules, syscall_rules, task_rules,
};

static struct event_rule find_rule(uint32_t number)
{
    for (size_t subject = 0; subject < COUNT_OF(subjects); subject++) {
        for (const struct event_rule *rule = subjects[subject]; rule->number; rule++) {
            if (rule->number == number)
                return *rule;
        }
    }
    return (struct event_rule){0};
}

void event_kind_add_field(struct event_kind *kind, unsigned number, enum field_type type, arg_key key)
{
    kind->known |= FIELD_BIT(number);
    kind->types[number] = (uint8_t)type;
    kind->keys[number] = key;
}

static struct event_kind *make_kind(struct ftrace *ftrace, uint32_t number)
{
    const struct event_layout *layout = &event_layouts[number];
    struct event_kind *kind = ARENA_NEW(&ftrace->arena, struct event_kind);
    kind->name = ftrace_string(ftrace, layout->name);
    kind->rule = find_rule(number);
    kind->has_symbols = layout->has_symbols;
    for (size_t at = 0; at < layout->field_count; at++) {
        const struct field_layout *field = &field_layouts[layout->first_field + at];
        event_kind_add_field(kind, field->number, field->type, ftrace_key(ftrace, field->name));
    }
    return kind;
}

const struct event_kind *event_kind_of(struct ftrace *ftrace, uint32_t number)
{
    if (UNLIKELY(number >= EVENT_LIMIT)) {
        int64_t at = map_get(&ftrace->described_kinds, number);
        return at == NONE ? NULL : ftrace->described.items[at];
    }
    if (UNLIKELY(!ftrace->kinds[number]) && event_layouts[number].name[0])
        ftrace->kinds[number] = make_kind(ftrace, number);
    return ftrace->kinds[number];
}

struct str event_symbol(const struct event *event, unsigned field)
{
    const struct interned *symbol =
        sequence_find_interned(event->state, INTERNED_KERNEL_SYMBOL, event_uint(event, field));
    return symbol ? symbol->text : STR_NULL;
}

string_id event_name(struct ftrace *ftrace, const struct event *event, unsigned field)
{
    struct strings *strings = ftrace->model->strings;
    if (event->kind->types[field] != FIELD_SYMBOL)
        return strings_intern(strings, event_text(event, field));
    struct str symbol = event_symbol(event, field);
    return symbol.data ? strings_intern(strings, symbol)
                       : strings_printf(strings, "0x%" PRIx64, event_uint(event, field));
}

void event_add_arg(struct ftrace *ftrace, const struct event *event, unsigned field, arg_key key)
{
    struct arg_list *list = &ftrace->args;
    struct wire_field number = {.value = event_uint(event, field)};
    enum field_type type = event->kind->types[field];
    struct str text = type == FIELD_SYMBOL ? event_symbol(event, field) : event_text(event, field);
    if (type == FIELD_SIGNED)
        args_add_int(list, key, (int64_t)number.value);
    else if (type == FIELD_UNSIGNED || (type == FIELD_SYMBOL && !text.data))
        args_add_uint(list, key, number.value);
    else if (type == FIELD_ZIGZAG)
        args_add_int(list, key, wire_zigzag(number.value));
    else if (type == FIELD_DOUBLE || type == FIELD_FLOAT)
        args_add_real(list, key, type == FIELD_DOUBLE ? wire_double(&number) : wire_float(&number));
    else if (text.data)
        args_add_text(ftrace->model->args, list, key, text);
    else
        args_add(list, key, ARG_NULL, 0);
}

/* What precedes damage is kept. */
static void decode(struct ftrace *ftrace, struct event *event, struct str payload)
{
    if (UNLIKELY(!fields_split(&event->fields, payload)))
        reader_count_damage(ftrace->reader);
    uint64_t unknown = event->fields.present & ~event->kind->known;
    if (UNLIKELY(unknown))
        stats_add(ftrace->model->stats, &unknown_field, __builtin_popcountll(unknown));
    event->fields.present &= event->kind->known;
}

/* `bytes` has the event's number and its payload. A symbol's iid may mean another symbol the next time. */
static void store_event(struct ftrace *ftrace, const struct event *event, struct str bytes)
{
    row_id *set = recent_sets_place(&ftrace->recent_events, bytes);
    if (*set == NONE || event->kind->has_symbols) {
        for (uint64_t left = event->fields.present; left; left &= left - 1) {
            unsigned field = (unsigned)__builtin_ctzll(left);
            event_add_arg(ftrace, event, field, event->kind->keys[field]);
        }
        *set = args_commit(ftrace->model->args, &ftrace->args);
    }
    kernel_events_add(ftrace->model,
                      &(struct kernel_event){event->ts, event->kind->name, event->cpu, event->utid, *set, 0});
}

bool event_is_after_start(struct ftrace *ftrace, const struct record *record)
{
    if (LIKELY(record->trace_ts >= ftrace->start_ts))
        return true;
    stats_count(ftrace->model->stats, &before_start);
    return false;
}

void event_on_record(void *context, const struct record *record)
{
    struct ftrace_cpu *cpu = context;
    struct ftrace *ftrace = cpu->ftrace;
    if (!event_is_after_start(ftrace, record))
        return;
    struct event_header header;
    memcpy(&header, record->bytes.data, sizeof header);

    /* Set one by one, because an initialiser would clear every field. */
    struct event event;
    event.kind = event_kind_of(ftrace, header.number);
    event.ts = record->ts;
    event.cpu = cpu->number;
    event.tid = header.tid;
    event.state = record->state;
    struct str payload = str_drop(record->bytes, sizeof header);
    if (UNLIKELY(!event.kind)) {
        if (header.number == EVENT_SELF_DESCRIBING)
            generic_store_self_describing(ftrace, &event, payload);
        else
            stats_count(ftrace->model->stats, &unknown_event);
        return;
    }
    decode(ftrace, &event, payload);

    bool is_complete = record->trace_ts >= ftrace->complete_ts;
    if (header.number == EVENT_SCHED_SWITCH) {
        if (is_complete)
            switches_on_event(cpu, &event);
        else
            stats_count(ftrace->model->stats, &early_switch);
        return;
    }
    event.utid = threads_thread(ftrace->model->threads, event.tid);
    if (event_is_stored(ftrace, event.ts))
        store_event(ftrace, &event, str_drop(record->bytes, offsetof(struct event_header, number)));
    if (is_complete && event.kind->rule.handle)
        event.kind->rule.handle(ftrace, &event);
}
