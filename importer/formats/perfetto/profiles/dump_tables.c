#include "formats/perfetto/profiles/dump_tables.h"

#include "base/proto.h"
#include "formats/perfetto/profiles/frames.h"
#include "model/stacks.h"

/* All kinds of string share one table here. */
static struct str find_string(void *context, UNUSED enum interned_kind kind, uint64_t iid)
{
    const struct dump_tables *tables = context;
    int64_t position = map_get(&tables->string_of_iid, iid);
    return position == NONE ? STR_NULL : tables->strings.items[position];
}

static row_id add_frame(struct dump_tables *tables, struct model *model, const Profiles__Frame *frame)
{
    row_id mapping = map_get(&tables->mapping_of_iid, frame->mapping_id);
    if (mapping == NONE && frame->mapping_id) {
        stats_count(model->stats, &frames_invalid_mapping);
        return NONE;
    }
    return frames_frame(model, frame, mapping, (struct string_source){find_string, tables});
}

static row_id add_callstack(const struct dump_tables *tables, struct model *model, const Profiles__Callstack *stack)
{
    row_id callsite = NONE;
    for (size_t i = 0; i < stack->n_frame_ids; i++) {
        row_id frame = map_get(&tables->frame_of_iid, stack->frame_ids[i]);
        if (frame == NONE) {
            stats_count(model->stats, &frames_invalid_frame);
            return NONE;
        }
        callsite = stacks_callsite(model->stacks, callsite, frame);
    }
    if (callsite == NONE)
        stats_count(model->stats, &frames_empty_callstack);
    return callsite;
}

static void keep(struct map *table, uint64_t iid, row_id row)
{
    if (row != NONE)
        map_set(table, iid, row);
}

void dump_tables_add(struct dump_tables *tables, struct model *model, const Profiles__ProfilePacket *packet)
{
    for (size_t i = 0; i < packet->n_strings; i++) {
        keep(&tables->string_of_iid, packet->strings[i]->iid, (int64_t)tables->strings.count);
        VEC_PUSH(&tables->strings, arena_copy(&tables->text, proto_str(packet->strings[i]->str)));
    }
    for (size_t i = 0; i < packet->n_mappings; i++)
        keep(&tables->mapping_of_iid, packet->mappings[i]->iid,
             frames_mapping(model, packet->mappings[i], (struct string_source){find_string, tables}));
    for (size_t i = 0; i < packet->n_frames; i++)
        keep(&tables->frame_of_iid, packet->frames[i]->iid, add_frame(tables, model, packet->frames[i]));
    for (size_t i = 0; i < packet->n_callstacks; i++)
        keep(&tables->callsite_of_iid, packet->callstacks[i]->iid, add_callstack(tables, model, packet->callstacks[i]));
}

void dump_tables_free(struct dump_tables *tables)
{
    arena_free(&tables->text);
    VEC_FREE(&tables->strings);
    map_free(&tables->string_of_iid);
    map_free(&tables->mapping_of_iid);
    map_free(&tables->frame_of_iid);
    map_free(&tables->callsite_of_iid);
    *tables = (struct dump_tables){0};
}
