/* TranslationTable packets, which give back the names that a recording hashed or obfuscated. */
#pragma once

#include "formats/perfetto/reader.h"
#include "model/strings.h"

enum translation {
    TRANSLATE_HISTOGRAM,
    TRANSLATE_USER_ACTION,
    TRANSLATE_MARK_SITE,
    TRANSLATE_MARK,
    TRANSLATE_STUDY,
    TRANSLATE_SLICE_NAME, /* This and the next are keyed by string_id, and the others by hash. */
    TRANSLATE_PROCESS_TRACK_NAME,
    TRANSLATION_COUNT,
};

/* The state of translations_module. */
struct translations {
    struct reader *reader;
    struct map tables[TRANSLATION_COUNT];
};

extern const struct module translations_module;

static inline string_id translate(const struct translations *translations, enum translation table, uint64_t key,
                                  string_id otherwise)
{
    int64_t name = map_get(&translations->tables[table], key);
    return name == NONE ? otherwise : (string_id)name;
}
