/*
 * Packets that name frames. They apply to the whole trace, wherever they stand in it and whatever time they carry, so
 * a module keeps them until every frame is known.
 */
#pragma once

#include "formats/perfetto/reader.h"

struct late_names {
    struct reader *reader;
    struct arena kept;
    VEC(struct str) payloads;
    struct arena scratch;
};

/* A module's `create`, `on_read` and `destroy`. */
void *late_names_create(struct reader *reader);
void late_names_keep(void *module, const struct packet *packet);
void late_names_destroy(void *module);

/* One of the payloads, to last until the next call. A damaged one gives NULL and is counted. */
void *late_names_unpack(struct late_names *names, const struct ProtobufCMessageDescriptor *type, struct str payload);
