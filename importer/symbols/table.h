/* Names for ranges of addresses: add them all, seal, then look up. All zeroes is an empty table. */
#pragma once

#include "base/str.h"

struct symbol {
    uint64_t start;
    uint64_t size;   /* 0 if not known: then it runs to the next symbol, or to `limit` if that is sooner. */
    uint64_t limit;  /* With no size. 0 if not known: then the last symbol ends with the page after its own. */
    struct str name; /* Borrowed. */
    enum symbol_binding { SYMBOL_WEAK = -1, SYMBOL_LOCAL, SYMBOL_GLOBAL } binding;
    uint32_t enclosing; /* Set by sealing. */
};

struct symbol_table {
    VEC(struct symbol) symbols;
};

static inline void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
    VEC_PUSH(&table->symbols, symbol);
}

/* Of several names for one address it keeps the one that perf would. */
void symbol_table_seal(struct symbol_table *table);

/* The innermost symbol that covers the address, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_free(struct symbol_table *table);
