#include "formats/ark/records.h"

#include "base/map.h"

#include <strings.h>

/* A record that starts with this as a pointer is a module. With 64 bits too, only four of its bytes are 0xff. */
#define MODULE_MARK UINT32_MAX

/* A frame starts with the method and the key. B adds a bytecode offset, and C a pointer and a size as well. */
static const struct ark_layout layouts[] = {
    {"a64", 8, 16}, {"b64", 8, 24}, {"c64", 8, 40}, {"a32", 4, 8}, {"b32", 4, 12}, {"c32", 4, 20},
};

static uint64_t read_pointer(const struct ark_layout *layout, struct cursor *cursor)
{
    return layout->pointer_size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

static enum ark_record_kind read_module(const struct ark_layout *layout, struct cursor *cursor,
                                        struct ark_record *module)
{
    module->key = read_pointer(layout, cursor);
    module->checksum = cursor_u32(cursor);
    uint64_t length = read_pointer(layout, cursor);
    if (!cursor->failed && (!module->key || length > ARK_MAX_PATH))
        return ARK_INVALID;
    module->path = cursor_bytes(cursor, length);
    return cursor->failed ? ARK_CUT : ARK_MODULE;
}

static enum ark_record_kind read_sample(const struct ark_layout *layout, struct cursor *cursor,
                                        struct ark_record *sample)
{
    sample->thread = cursor_u32(cursor);
    uint32_t status = cursor_u32(cursor);
    uint64_t count = read_pointer(layout, cursor);
    if (!cursor->failed && (status >= ARK_STATUS_COUNT || !count || count > ARK_MAX_FRAMES))
        return ARK_INVALID;
    sample->status = (enum ark_status)status;
    sample->frame_count = count;
    sample->frames = cursor_array(cursor, count, layout->frame_size);
    return cursor->failed ? ARK_CUT : ARK_SAMPLE;
}

enum ark_record_kind ark_read_record(const struct ark_layout *layout, struct cursor *cursor, struct ark_record *record)
{
    struct cursor ahead = *cursor;
    if (read_pointer(layout, &ahead) != MODULE_MARK)
        return read_sample(layout, cursor, record);
    *cursor = ahead;
    return read_module(layout, cursor, record);
}

struct ark_frame ark_frame_at(const struct ark_layout *layout, const struct ark_record *sample, size_t position)
{
    struct cursor cursor = cursor_over(str_drop(sample->frames, position * layout->frame_size), false);
    uint64_t method = read_pointer(layout, &cursor);
    return (struct ark_frame){method, read_pointer(layout, &cursor)};
}

/* A module may follow its use, so keys are gathered first. */
static struct ark_fit measure_fit(const struct ark_layout *layout, struct str head)
{
    struct ark_fit fit = {.layout = layout};
    struct map keys = {0};
    struct ark_record record;
    enum ark_record_kind kind;
    for (struct cursor cursor = cursor_over(head, false);
         (kind = ark_read_record(layout, &cursor, &record)) < ARK_CUT;) {
        fit.size = cursor_offset(&cursor);
        if (kind == ARK_MODULE) {
            map_set(&keys, record.key, 1);
            fit.modules++;
        }
    }
    for (struct cursor cursor = cursor_over(head, false);
         (kind = ark_read_record(layout, &cursor, &record)) < ARK_CUT;) {
        for (size_t i = 0; kind == ARK_SAMPLE && i < record.frame_count; i++) {
            struct ark_frame frame = ark_frame_at(layout, &record, i);
            fit.known_frames += (frame.key == ARK_KEY_BRIDGE && frame.method == ARK_KEY_BRIDGE) ||
                                frame.key == ARK_KEY_DYNAMIC || map_get(&keys, frame.key) != NONE;
        }
    }
    map_free(&keys);
    return fit;
}

static bool is_wanted(const struct ark_layout *layout, const char *wanted)
{
    char letter[] = {layout->name[0], '\0'};
    const char *bits = layout->name + 1;
    return !wanted || strcasecmp(wanted, layout->name) == 0 || strcasecmp(wanted, letter) == 0 ||
           strcmp(wanted, bits) == 0;
}

struct ark_fit ark_best_fit(struct str head, const char *wanted)
{
    struct ark_fit best = {0};
    for (const struct ark_layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        if (!is_wanted(layout, wanted))
            continue;
        /* Distance alone can mislead: a frame that is too large swallows a last record that was cut. */
        struct ark_fit fit = measure_fit(layout, head);
        if (!best.layout || (COMPARE(fit.known_frames, best.known_frames) ?: COMPARE(fit.size, best.size)) > 0)
            best = fit;
    }
    return best;
}
