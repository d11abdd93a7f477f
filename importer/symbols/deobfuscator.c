#include "symbols/deobfuscator.h"

#include "base/checked.h"
#include "model/stacks.h"

/* No more of the methods that share a name are considered, which bounds the work for a frame. */
enum { MAX_CANDIDATES = 65536 };

struct deobfuscator_candidate {
    int64_t earlier; /* With the same obfuscated name, or NONE. */
    uint32_t original;
    bool lines_advance, is_inlined;
    int64_t first_line, last_line, original_line;
};

static struct str qualify(struct buffer *out, struct str class, struct str name)
{
    out->size = 0;
    buffer_append(out, class);
    buffer_append_char(out, '.');
    buffer_append(out, name);
    return buffer_str(out);
}

void deobfuscator_add_method(struct deobfuscator *deobfuscator, const struct obfuscated_method *method)
{
    struct buffer *scratch = &deobfuscator->scratch;
    struct str original = method->original_name;
    if (!str_contains(original, STR(".")))
        original = qualify(scratch, method->original_class, original);
    struct deobfuscator_candidate candidate = {.original = interner_add(&deobfuscator->originals, original, NULL),
                                               .lines_advance = method->lines_advance,
                                               .is_inlined = method->is_inlined,
                                               .first_line = method->first_line,
                                               .last_line = method->last_line,
                                               .original_line = method->original_line};
    bool is_new;
    uint32_t number = interner_add(&deobfuscator->obfuscated,
                                   qualify(scratch, method->obfuscated_class, method->obfuscated_name), &is_new);
    if (is_new)
        VEC_PUSH(&deobfuscator->latest, NONE);
    candidate.earlier = deobfuscator->latest.items[number];
    deobfuscator->latest.items[number] = (int64_t)deobfuscator->candidates.count;
    VEC_PUSH(&deobfuscator->candidates, candidate);
}

void deobfuscator_add_class(struct deobfuscator *deobfuscator, struct str obfuscated, struct str original)
{
    bool is_new;
    interner_add(&deobfuscator->classes, obfuscated, &is_new);
    if (is_new)
        VEC_PUSH(&deobfuscator->original_classes, interner_add(&deobfuscator->originals, original, NULL));
}

/* "a.b.c" out of "boolean a.b.c(int)", as old versions of ART name compiled code. */
static struct str without_signature(struct str name)
{
    name = str_until(name, '(');
    const char *space = name.size ? memrchr(name.data, ' ', name.size) : NULL;
    return space ? str_drop(name, (size_t)(space - name.data) + 1) : name;
}

struct str deobfuscator_class_of(struct str name)
{
    name = without_signature(name);
    const char *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    return str_take(name, dot ? (size_t)(dot - name.data) : 0);
}

static int64_t line_of(const struct stacks *stacks, const struct frame *frame)
{
    for (size_t i = 0; i < stacks_line_count(stacks, frame->symbols); i++) {
        int64_t line = stacks_get_line(stacks, frame->symbols, i).line;
        if (line != NONE)
            return line;
    }
    return NONE;
}

static bool covers(const struct deobfuscator_candidate *candidate, int64_t line)
{
    return line != NONE && (candidate->first_line == NONE || line >= candidate->first_line) &&
           (candidate->last_line == NONE || line <= candidate->last_line);
}

static int64_t original_line(const struct deobfuscator_candidate *candidate, int64_t line)
{
    if (!candidate->lines_advance)
        return candidate->original_line;
    return wrapping_add(candidate->original_line, wrapping_sub(line, candidate->first_line));
}

/* Returns false if the frame has no line, or no candidate covers it. */
static bool choose_by_line(const struct deobfuscator *deobfuscator, int64_t latest, struct stacks *stacks,
                           struct frame *frame)
{
    int64_t line = line_of(stacks, frame);
    VEC(struct source_line) chain = {0};
    for (int64_t at = latest, seen = 0; at != NONE && line != NONE && seen < MAX_CANDIDATES; seen++) {
        const struct deobfuscator_candidate *candidate = &deobfuscator->candidates.items[at];
        bool is_inlined = chain.count > 0;
        if (covers(candidate, line))
            VEC_PUSH(&chain, (struct source_line){interner_key(&deobfuscator->originals, candidate->original), STR_NULL,
                                                  original_line(candidate, line), is_inlined});
        at = candidate->earlier;
    }
    if (!chain.count)
        return false;
    frame->deobfuscated_name = chain.items[0].name;
    for (size_t low = 0, high = chain.count - 1; low < high; low++, high--) {
        struct source_line outer = chain.items[low];
        chain.items[low] = chain.items[high];
        chain.items[high] = outer;
    }
    frame->symbols = stacks_symbol_set(stacks, chain.items, chain.count);
    VEC_FREE(&chain);
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(*(const struct str *)a, *(const struct str *)b);
}

static struct str join_candidates(struct deobfuscator *deobfuscator, int64_t latest)
{
    VEC(struct str) names = {0};
    for (int64_t at = latest, seen = 0; at != NONE && seen < MAX_CANDIDATES; seen++) {
        const struct deobfuscator_candidate *candidate = &deobfuscator->candidates.items[at];
        if (!candidate->is_inlined)
            VEC_PUSH(&names, interner_key(&deobfuscator->originals, candidate->original));
        at = candidate->earlier;
    }
    VEC_SORT(&names, compare_names);
    struct buffer *joined = &deobfuscator->scratch;
    joined->size = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (i && str_equal(names.items[i], names.items[i - 1]))
            continue;
        buffer_append(joined, i ? STR(" | ") : STR(""));
        buffer_append(joined, names.items[i]);
    }
    VEC_FREE(&names);
    return buffer_str(joined);
}

/* The name with its class restored, or STR_NULL. */
static struct str rename_class(struct deobfuscator *deobfuscator, struct str name)
{
    struct str class = deobfuscator_class_of(name);
    int64_t number = class.size ? interner_find(&deobfuscator->classes, class) : NONE;
    if (number == NONE)
        return STR_NULL;
    struct str original = interner_key(&deobfuscator->originals, deobfuscator->original_classes.items[number]);
    return qualify(&deobfuscator->scratch, original, str_drop(name, class.size + 1));
}

void deobfuscator_apply(struct deobfuscator *deobfuscator, struct stacks *stacks, row_id id)
{
    struct frame frame = stacks_get_frame(stacks, id);
    struct str name = without_signature(frame.name);
    int64_t number = name.size ? interner_find(&deobfuscator->obfuscated, name) : NONE;
    if (number == NONE)
        frame.deobfuscated_name = rename_class(deobfuscator, name);
    else if (!choose_by_line(deobfuscator, deobfuscator->latest.items[number], stacks, &frame))
        frame.deobfuscated_name = join_candidates(deobfuscator, deobfuscator->latest.items[number]);
    if (frame.deobfuscated_name.data)
        stacks_set_frame(stacks, id, &frame);
}

void deobfuscator_free(struct deobfuscator *deobfuscator)
{
    interner_free(&deobfuscator->obfuscated);
    interner_free(&deobfuscator->classes);
    interner_free(&deobfuscator->originals);
    VEC_FREE(&deobfuscator->latest);
    VEC_FREE(&deobfuscator->candidates);
    VEC_FREE(&deobfuscator->original_classes);
    buffer_free(&deobfuscator->scratch);
}
