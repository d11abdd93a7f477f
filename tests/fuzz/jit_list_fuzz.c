/*
 * The input is a process's /proc/PID/maps, and then its memory from address 0, with a descriptor there. Its last byte
 * chooses the layout.
 */
#include "support/fuzz.h"
#include "symbols/jit_watch/process.h"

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

/* No process has the pid 0, so no library is opened and nothing is visited. The addresses are as in the seeds. */
static void read_as_maps(struct str text)
{
    struct process process = {.pid = 0};
    buffer_append(&process.maps, text);
    process_visit_descriptors(&process, NULL, NULL);
    for (uint64_t address = 0x1000; address < 0x6000; address += 0x800) {
        SCOPED_BUFFER(place);
        process_place_of_dex(&process, address, &place);
        if (!place.size)
            abort();
    }
    process_free(&process);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_maps(str_of(data, size));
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
