/* Where symbols may be looked for. All zeroes is the default: this machine's own files. Everything is borrowed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct symbol_options {
    const char *symfs;          /* --symfs: a folder that stands for the recorded machine's root. */
    const char *const *folders; /* --symbols: searched in depth, by build id and then by name. */
    size_t folder_count;
    const char *kallsyms; /* --kallsyms: a copy of the recorded machine's /proc/kallsyms. */
    bool no_symbols;      /* --no-symbols: name nothing from files. Stacks are still unwound. */
    bool debuginfod;      /* --debuginfod: ask the servers in DEBUGINFOD_URLS for what is not here. */
};

/* Whether the user has said where to look for symbols. */
static inline bool symbol_options_have_sources(const struct symbol_options *options)
{
    return options->symfs || options->folder_count || options->kallsyms || options->debuginfod;
}
