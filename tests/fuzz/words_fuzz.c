/* Any bytes as a time, a size and a symbol to demangle. */
#include "base/quantity.h"
#include "support/fuzz.h"
#include "symbols/demangle.h"

/* What is printed is rounded to three digits, and must parse again. */
static void check_quantities(struct str text)
{
    int64_t ns;
    uint64_t bytes;
    if (quantity_parse_time(text, &ns) && !quantity_parse_time(str_from(quantity_time(ns / 2).text), &ns))
        abort();
    if (quantity_parse_size(text, &bytes) && !quantity_parse_size(str_from(quantity_size(bytes / 2).text), &bytes))
        abort();
}

static void check_demangler(bool (*demangle)(struct buffer *out, const char *symbol), const char *symbol)
{
    SCOPED_BUFFER(name);
    if (!demangle(&name, symbol) && name.size)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = size ? str_of(data, size) : STR("");
    check_quantities(text);
    AUTO_FREE char *symbol = str_dup(text);
    check_demangler(demangle_name, symbol);
    check_demangler(demangle_signature, symbol);
    return 0;
}
