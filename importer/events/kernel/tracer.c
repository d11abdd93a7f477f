#include "events/kernel/subject.h"
#include "model/kernel_events.h"

const struct stat_kind stat_kernel_events_lost = {
    "ftrace_events_lost", STAT_DATA_LOSS, "events that the kernel dropped or overwrote before they were read", true};
const struct stat_kind stat_kernel_times_in_ticks = {
    "ftrace_times_in_ticks", STAT_NOTICE, "events whose clock only counts, so that their times are not nanoseconds",
    false};

static size_t count_subjects(void)
{
    size_t count = 0;
    while (subjects[count])
        count++;
    return count;
}

struct tracer *tracer_create(struct model *model, const struct tracer_source *source)
{
    struct tracer *tracer = NEW(struct tracer);
    tracer->model = model;
    tracer->source = *source;
    tracer->states = arena_alloc(&tracer->arena, count_subjects() * sizeof *tracer->states);
    for (size_t at = 0; subjects[at]; at++) {
        size_t size = subjects[at]->state_size;
        tracer->states[at] = size ? memset(arena_alloc(&tracer->arena, size), 0, size) : NULL;
    }
    return tracer;
}

void tracer_finish(struct tracer *tracer)
{
    for (size_t at = 0; subjects[at]; at++) {
        if (subjects[at]->finish)
            subjects[at]->finish(tracer, tracer->states[at]);
    }
}

void tracer_destroy(struct tracer *tracer)
{
    if (!tracer)
        return;
    for (size_t at = 0; subjects[at]; at++) {
        if (subjects[at]->free_state)
            subjects[at]->free_state(tracer->states[at]);
    }
    VEC_FREE(&tracer->kinds);
    interner_free(&tracer->kind_names);
    arena_free(&tracer->arena);
    VEC_FREE(&tracer->args);
    buffer_free(&tracer->text);
    free(tracer);
}

void *tracer_state(const struct tracer *tracer, const struct subject *subject)
{
    size_t at = 0;
    while (subjects[at] != subject)
        at++;
    return tracer->states[at];
}

bool tracer_name_fits(struct str name, const char *names)
{
    for (struct str choices = str_from(names); choices.data;) {
        struct str choice = str_split(&choices, '|');
        if (str_ends_with(choice, STR("*")) ? str_starts_with(name, str_until(choice, '*')) : str_equal(name, choice))
            return true;
    }
    return false;
}

static bool find_rule(const struct tracer *tracer, struct event_kind *kind, struct str name)
{
    for (size_t at = 0; subjects[at]; at++) {
        for (const struct event_rule *rule = subjects[at]->rules; rule->event; rule++) {
            if (tracer_name_fits(name, rule->event)) {
                kind->rule = rule;
                kind->state = tracer->states[at];
                return true;
            }
        }
    }
    return false;
}

struct event_kind *tracer_new_kind(struct tracer *tracer, struct str system, struct str name)
{
    struct event_kind *kind = ARENA_NEW(&tracer->arena, struct event_kind);
    kind->name = strings_intern(tracer->model->strings, name);
    AUTO_FREE char *qualified = xasprintf("%.*s_%.*s", STR_ARG(system), STR_ARG(name));
    if (!find_rule(tracer, kind, str_from(qualified)) && !find_rule(tracer, kind, name))
        kind->rule = &fallback_rule;
    VEC_PUSH(&tracer->kinds, kind);
    interner_add(&tracer->kind_names, name, NULL);
    return kind;
}

void tracer_add_field(struct tracer *tracer, struct event_kind *kind, unsigned position, struct str name,
                      enum field_type type)
{
    kind->known |= (uint64_t)1 << position;
    kind->types[position] = (uint8_t)type;
    kind->keys[position] = args_key(tracer->model->args, name);
    kind->has_symbols |= type == FIELD_SYMBOL;
    for (size_t at = 0; at < RULE_MAX_FIELDS; at++) {
        if (!kind->positions[at] && tracer_name_fits(name, kind->rule->fields[at]))
            kind->positions[at] = (uint8_t)position;
    }
}

void tracer_store(struct tracer *tracer, const struct kernel_event *event, struct str bytes)
{
    if (!tracer_stores(tracer, event->ts))
        return;
    row_id *set = recent_sets_place(&tracer->recent, recent_key_of(bytes));
    /* The same number may stand for another symbol the next time. */
    if (*set == NONE || event->kind->has_symbols) {
        for (uint64_t left = event->present; left; left &= left - 1) {
            unsigned position = (unsigned)__builtin_ctzll(left);
            tracer_add_arg(tracer, event, position, event->kind->keys[position]);
        }
        *set = args_commit(tracer->model->args, &tracer->args);
    }
    tracer_store_with_args(tracer, event, *set);
}

void tracer_store_with_args(struct tracer *tracer, const struct kernel_event *event, row_id arg_set)
{
    kernel_events_add(tracer->model, &(struct recorded_event){event->ts, event->kind->name, event->cpu, event->utid,
                                                              arg_set, event->flags});
}

void tracer_apply(struct tracer *tracer, const struct kernel_event *event)
{
    if (!event->kind->is_muted)
        event->kind->rule->handle(tracer, event);
}
