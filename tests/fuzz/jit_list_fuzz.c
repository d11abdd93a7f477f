/* The input is a process's memory from address 0, with a descriptor there. Its last byte chooses the layout. */
#include "support/fuzz.h"
#include "symbols/jit_watch/list.h"

struct memory {
    struct buffer bytes;
    size_t read_count;
};

static bool read_spans(void *state, const struct remote_span *spans, UNUSED size_t count)
{
    struct memory *memory = state;
    size_t size = memory->bytes.size;
    if (spans->address > size || spans->size > size - spans->address)
        return false;
    memcpy(spans->into, memory->bytes.data + spans->address, spans->size);
    /* The process goes on running. */
    memory->bytes.data[size - 1 - ++memory->read_count % size] ^= 1;
    return true;
}

static void touch_object(void *hash, const struct jit_object *object)
{
    *(uint64_t *)hash ^= hash_bytes(object->bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < JIT_DESCRIPTOR_MAX_SIZE)
        return 0;
    uint8_t choice = data[size - 1];
    struct jit_list list = {.abi = {choice & 1 ? 4 : 8, choice & 2 ? 4 : 8, choice & 4},
                            .symbol_size = choice & 8 ? 0 : JIT_DESCRIPTOR_MAX_SIZE};
    struct memory memory = {0};
    buffer_append(&memory.bytes, str_of(data, size));
    uint64_t hash = 0;
    for (int poll = 0; poll < 3; poll++) {
        char descriptor[JIT_DESCRIPTOR_MAX_SIZE];
        struct remote_span span = jit_list_descriptor(&list, descriptor);
        read_spans(&memory, &span, 1);
        jit_list_update(&list, (struct remote_memory){read_spans, &memory}, descriptor, touch_object, &hash);
    }
    jit_list_free(&list);
    buffer_free(&memory.bytes);
    return 0;
}
