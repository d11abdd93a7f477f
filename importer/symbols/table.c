#include "symbols/table.h"

enum {
    PAGE_BYTES = 4096,
    MAX_NESTING = 16, /* Real symbols nest two or three deep. The limit keeps a lookup quick in any file. */
};

static size_t leading_underscores(struct str name)
{
    size_t count = 0;
    while (count < name.size && name.data[count] == '_')
        count++;
    return count;
}

/* By address, and at one address the best name first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    const int preferences[] = {
        COMPARE(!a->size, !b->size),
        COMPARE(b->binding, a->binding),
        COMPARE(leading_underscores(a->name), leading_underscores(b->name)),
        COMPARE(b->name.size, a->name.size),
        COMPARE(a->enclosing, b->enclosing),
    };
    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        if (preferences[i])
            return preferences[i];
    return 0;
}

static bool covers(const struct symbol *symbol, uint64_t address)
{
    return address - symbol->start < symbol->size;
}

/* `after` is the position of a symbol plus one, as `enclosing` is; so is the result. 0 stands for none. */
static size_t find_covering(const struct symbol *symbols, size_t after, uint64_t address)
{
    for (int level = 0; after && level < MAX_NESTING; level++, after = symbols[after - 1].enclosing)
        if (covers(&symbols[after - 1], address))
            return after;
    return 0;
}

static uint64_t implied_size(const struct symbol *symbol, const struct symbol *next)
{
    uint64_t end = next ? next->start : (symbol->start / PAGE_BYTES + 2) * PAGE_BYTES;
    if (symbol->limit && (!next || symbol->limit < end))
        end = MAX(symbol->limit, symbol->start);
    return end - symbol->start;
}

void symbol_table_seal(struct symbol_table *table)
{
    struct symbol *symbols = table->symbols.items;
    bool is_sorted = true;
    for (size_t i = 0; i < table->symbols.count; i++) {
        symbols[i].enclosing = (uint32_t)i; /* Until they are sorted, it breaks ties. */
        is_sorted &= !i || symbols[i - 1].start <= symbols[i].start;
    }
    if (!is_sorted)
        VEC_SORT(&table->symbols, compare_symbols);

    size_t count = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (!count || symbols[count - 1].start != symbols[i].start)
            symbols[count++] = symbols[i];
        else if (compare_symbols(&symbols[i], &symbols[count - 1]) < 0)
            symbols[count - 1] = symbols[i];
    }
    table->symbols.count = count;

    for (size_t i = 0; i < count; i++) {
        struct symbol *symbol = &symbols[i];
        symbol->enclosing = (uint32_t)find_covering(symbols, i, symbol->start);
        if (symbol->size)
            continue;
        symbol->size = implied_size(symbol, i + 1 < count ? symbol + 1 : NULL);
        if (symbol->enclosing) {
            /* A label in a function ends with that function. */
            const struct symbol *outer = &symbols[symbol->enclosing - 1];
            symbol->size = MIN(symbol->size, outer->size - (symbol->start - outer->start));
        }
    }
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbols = table->symbols.items;
    size_t low = 0, high = table->symbols.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    size_t after = find_covering(symbols, low, address);
    return after ? &symbols[after - 1] : NULL;
}

void symbol_table_free(struct symbol_table *table)
{
    VEC_FREE(&table->symbols);
}
