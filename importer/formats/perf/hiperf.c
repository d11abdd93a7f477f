#include "formats/perf/hiperf.h"

#include "formats/perf/reader.h"
#include "model/stats.h"

/* Older files have 2 for ELF. In newer ones that is a kernel thread, which is mapped nowhere. */
enum file_type { FILE_KERNEL, FILE_MODULE, FILE_OLD_ELF, FILE_ELF, FILE_JAVA };

/* A node is an address, then the next node's index, then a bit that sets the rest of the address. */
enum { NODE_ADDRESS_BITS = 40, NODE_INDEX_BITS = 23 };

#define THUMB_BIT UINT64_C(1)
#define MAX_KERNEL_FUNCTION_SIZE (64 * KIB)
#define LOW_BITS(count) ((UINT64_C(1) << (count)) - 1)

static const struct stat_kind broken_chain = {"hiperf_stacks_missing", STAT_DATA_LOSS,
                                              "samples whose stack is not all in the file's table", false};

static void describe_file(struct perf_file *file, uint32_t type, uint64_t code_address, uint64_t code_offset)
{
    if (type == FILE_OLD_ELF || type == FILE_ELF) {
        file->addressing = ADDRESSING_ELF;
        file->code_address = code_address;
        file->code_offset = code_offset;
    } else if (type == FILE_MODULE) {
        file->addressing = ADDRESSING_ELF_MAPPED;
    } else if (type == FILE_JAVA) {
        file->addressing = ADDRESSING_FILE_OFFSET;
    }
}

static bool is_hex(struct str text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!strchr("0123456789abcdef", text.data[i]))
            return false;
    }
    return text.size;
}

static void read_symbol(struct perf_reader *reader, struct perf_file *file, uint32_t type, struct cursor *body)
{
    uint64_t address = cursor_u64(body);
    uint32_t size = cursor_u32(body);
    struct str machine = reader->facts.architecture;
    if (str_starts_with(machine, STR("arm")) || str_starts_with(machine, STR("aarch")))
        address &= ~THUMB_BIT;
    /* The kernel's have no size. But every one that was hit is there, so the nearest below an address is its own. */
    if (!size)
        size = type == FILE_KERNEL || type == FILE_MODULE ? MAX_KERNEL_FUNCTION_SIZE : 1;
    perf_file_add_symbol(&reader->files, file, address, size, perf_sized_text(body));
}

void hiperf_read_files(struct perf_reader *reader, struct cursor *body)
{
    struct perf_files *files = &reader->files;
    for (uint32_t file_count = cursor_u32(body); file_count && !body->failed; file_count--) {
        struct perf_file *file = perf_file(files, perf_sized_text(body), STR_NULL);
        uint32_t type = cursor_u32(body);
        uint64_t code_address = cursor_u64(body), code_offset = cursor_u64(body);
        describe_file(file, type, code_address, code_offset);
        struct str build_id = perf_sized_text(body);
        if (is_hex(build_id))
            file->build_id = arena_copy(&files->arena, build_id);
        for (uint32_t count = cursor_u32(body); count && !body->failed; count--)
            read_symbol(reader, file, type, body);
    }
}

void hiperf_read_stacks(struct perf_reader *reader, struct cursor *body)
{
    struct hiperf_stacks *stacks = &reader->hiperf_stacks;
    for (uint32_t table_count = cursor_u32(body); table_count && !body->failed; table_count--) {
        uint32_t pid = cursor_u32(body);
        cursor_u32(body); /* The size of the recorder's hash table. */
        for (uint32_t count = cursor_u32(body); count && !body->failed; count--) {
            map_set(&stacks->positions, map_pair(pid, cursor_u32(body)), (int64_t)stacks->nodes.count);
            uint64_t node = cursor_u64(body);
            VEC_PUSH(&stacks->nodes, node);
        }
    }
}

void hiperf_read_host_or_stacks(struct perf_reader *reader, struct cursor *body)
{
    struct cursor text = *body;
    perf_sized_text(&text);
    if (cursor_left(&text))
        hiperf_read_stacks(reader, body);
}

struct str hiperf_chain(struct perf_reader *reader, int64_t pid, uint64_t reference)
{
    struct hiperf_stacks *stacks = &reader->hiperf_stacks;
    uint64_t index = reference & LOW_BITS(NODE_INDEX_BITS), count = reference >> NODE_INDEX_BITS;
    stacks->chain.size = 0;
    for (size_t length = 0; count && length < HIPERF_MAX_CHAIN; length++, count--) {
        int64_t position = map_get(&stacks->positions, map_pair((uint32_t)pid, (uint32_t)index));
        if (!index || position == NONE)
            break;
        uint64_t node = stacks->nodes.items[position];
        uint64_t address = node & LOW_BITS(NODE_ADDRESS_BITS);
        if (node >> (NODE_ADDRESS_BITS + NODE_INDEX_BITS))
            address |= ~LOW_BITS(NODE_ADDRESS_BITS);
        address = htole64(address);
        buffer_append(&stacks->chain, str_of(&address, sizeof address));
        index = node >> NODE_ADDRESS_BITS & LOW_BITS(NODE_INDEX_BITS);
    }
    /* Older files count one more than a list has. */
    if (count && (index || !stacks->chain.size))
        stats_count(reader->model->stats, &broken_chain);
    return buffer_str(&stacks->chain);
}

void hiperf_stacks_free(struct hiperf_stacks *stacks)
{
    map_free(&stacks->positions);
    VEC_FREE(&stacks->nodes);
    buffer_free(&stacks->chain);
}
