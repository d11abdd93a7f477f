#include "formats/perfetto/translations.h"

#include "formats/perfetto/fields.h"

enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };

/* The field of TranslationTable that holds each table, and the map inside that. */
static const struct {
    uint32_t outer, inner;
} places[TRANSLATION_COUNT] = {
    [TRANSLATE_HISTOGRAM] = {1, 1}, [TRANSLATE_USER_ACTION] = {2, 1}, [TRANSLATE_MARK_SITE] = {3, 1},
    [TRANSLATE_MARK] = {3, 2},      [TRANSLATE_SLICE_NAME] = {4, 1},  [TRANSLATE_PROCESS_TRACK_NAME] = {5, 1},
    [TRANSLATE_STUDY] = {6, 1},
};

static void on_translation_table(void *module, const struct packet *packet)
{
    struct translations *translations = module;
    struct strings *strings = reader_model(translations->reader)->strings;
    struct fields tables, fields;
    bool is_sound = fields_split(&tables, packet->payload);
    for (size_t table = 0; table < TRANSLATION_COUNT; table++) {
        BYTES_FOR_EACH (entry, fields_bytes(&tables, places[table].outer), places[table].inner) {
            is_sound &= fields_split(&fields, entry);
            uint64_t key = table < TRANSLATE_SLICE_NAME ? fields_uint(&fields, ENTRY_KEY)
                                                        : strings_intern(strings, fields_bytes(&fields, ENTRY_KEY));
            if (map_get(&translations->tables[table], key) == NONE)
                map_set(&translations->tables[table], key, strings_intern(strings, fields_bytes(&fields, ENTRY_VALUE)));
        }
    }
    if (!is_sound)
        reader_count_damage(translations->reader);
}

static void *create(struct reader *reader)
{
    struct translations *translations = NEW(struct translations);
    translations->reader = reader;
    return translations;
}

static void destroy(void *module)
{
    struct translations *translations = module;
    for (size_t table = 0; table < TRANSLATION_COUNT; table++)
        map_free(&translations->tables[table]);
    free(translations);
}

const struct module translations_module = {
    .create = create,
    .destroy = destroy,
    .handlers = (const struct payload_handler[]){{PAYLOAD_TRANSLATION_TABLE, on_translation_table, NULL}, {0}},
};
