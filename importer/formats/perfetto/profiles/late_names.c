#include "formats/perfetto/profiles/late_names.h"

#include "base/proto.h"

void *late_names_create(struct reader *reader)
{
    struct late_names *names = NEW(struct late_names);
    names->reader = reader;
    return names;
}

void late_names_keep(void *module, const struct packet *packet)
{
    struct late_names *names = module;
    VEC_PUSH(&names->payloads, arena_copy(&names->kept, packet->payload));
}

void late_names_destroy(void *module)
{
    struct late_names *names = module;
    arena_free(&names->kept);
    arena_free(&names->scratch);
    VEC_FREE(&names->payloads);
    free(names);
}

void *late_names_unpack(struct late_names *names, const struct ProtobufCMessageDescriptor *type, struct str payload)
{
    arena_reset(&names->scratch);
    void *message = proto_unpack(&names->scratch, type, payload);
    if (!message)
        reader_count_damage(names->reader);
    return message;
}
