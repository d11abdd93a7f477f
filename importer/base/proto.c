#include "base/proto.h"

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(UNUSED void *arena, UNUSED void *object)
{
}

void *proto_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct str bytes)
{
    ProtobufCAllocator allocator = {allocate, keep, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)(bytes.data ? bytes.data : ""));
}
