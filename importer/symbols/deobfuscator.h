/*
 * Gives Java frames back the names that ProGuard or R8 took from them. All zeroes is one that knows no names.
 *
 * Several methods may share one obfuscated name: overloads, and methods that were inlined into one another. A frame's
 * line number, if it has one, chooses among them.
 */
#pragma once

#include "base/interner.h"
#include "store/table.h"

struct stacks;

/* Of methods that were inlined at the same lines, the innermost is added first. */
struct obfuscated_method {
    struct str obfuscated_class, obfuscated_name;
    struct str original_class;
    struct str original_name;      /* If it has a dot it names its own class. */
    int64_t first_line, last_line; /* In the obfuscated code; NONE for no bound. */
    int64_t original_line;         /* Or NONE. */
    bool lines_advance;            /* Each further obfuscated line is a further original one. */
    bool is_inlined;               /* Known to be so, and therefore no name for a frame that has no line. */
};

struct deobfuscator {
    struct interner obfuscated; /* "CLASS.METHOD". */
    VEC(int64_t) latest;        /* For each of those, its last candidate. */
    VEC(struct deobfuscator_candidate) candidates;
    struct interner classes; /* Obfuscated. */
    VEC(uint32_t) original_classes;
    struct interner originals; /* Of both methods and classes. */
    struct buffer scratch;
};

/* The class in a frame's name; empty if it has none. */
struct str deobfuscator_class_of(struct str name);

/* These copy the text. A class alone serves for those of its methods that kept their names. */
void deobfuscator_add_method(struct deobfuscator *deobfuscator, const struct obfuscated_method *method);
void deobfuscator_add_class(struct deobfuscator *deobfuscator, struct str obfuscated, struct str original);

/*
 * Sets the frame's deobfuscated name if its own is known here. Where its line chooses, the frame's symbols become the
 * original methods at that line; where nothing does, the name is all the candidates, joined by " | ".
 */
void deobfuscator_apply(struct deobfuscator *deobfuscator, struct stacks *stacks, row_id frame);
void deobfuscator_free(struct deobfuscator *deobfuscator);
