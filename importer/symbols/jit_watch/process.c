#include "symbols/jit_watch/process.h"

#include "symbols/elf_file.h"
#include "symbols/lines.h"
#include "symbols/locator.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/uio.h>

#define MAX_MAPS_SIZE (256 * MIB)

/* ART's name for a dex file that it unpacked: [anon:dalvik-ENTRY extracted in memory from APK]. */
#define EXTRACTED_PREFIX STR("[anon:dalvik-")
#define EXTRACTED_FROM STR(" extracted in memory from ")

static const char *const descriptor_names[LIST_KIND_COUNT] = {
    [LIST_JIT] = "__jit_debug_descriptor",
    [LIST_DEX] = "__dex_debug_descriptor",
};

struct library {
    struct descriptor_places places;    /* With the file's own addresses. */
    uint64_t code_offset, code_address; /* Of its first executable segment. */
};

/* A line of /proc/PID/maps. */
struct memory_map {
    uint64_t start, end, offset;
    bool is_executable;
    struct str identity; /* The device, the inode and the path. */
    struct str path;
};

static bool read_memory(void *state, const struct remote_span *spans, size_t count)
{
    const struct process *process = state;
    struct iovec local[LIST_KIND_COUNT], remote[LIST_KIND_COUNT];
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        local[i] = (struct iovec){spans[i].into, spans[i].size};
        remote[i] =
            (struct iovec){(void *)(uintptr_t)spans[i].address, spans[i].size}; // NOLINT(performance-no-int-to-ptr)
        total += spans[i].size;
    }
    return process_vm_readv(process->pid, local, count, remote, count, 0) == (ssize_t)total;
}

struct remote_memory process_memory(struct process *process)
{
    return (struct remote_memory){read_memory, process};
}

/* The kernel finds the process and checks the permission before it looks at the address. */
struct error *process_probe(const struct process *process, bool *is_alive)
{
    char byte;
    *is_alive = process_vm_readv(process->pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) >= 0 ||
                errno == EFAULT;
    if (*is_alive || errno == ESRCH)
        return NULL;
    if (errno != EPERM)
        return error_from_errno("cannot read the memory of process %d", process->pid);
    return error_new(
        "no permission to read the memory of process %d: that takes the right to ptrace it, so run as root "
        "or with CAP_SYS_PTRACE, or as its user with kernel.yama.ptrace_scope set to 0",
        process->pid);
}

void process_read_maps(struct process *process)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/maps", process->pid);
    process->maps.size = 0;
    if (!read_regular_file(path, MAX_MAPS_SIZE, &process->maps))
        process->maps.size = 0;
}

/* Takes a line off `rest`: START-END PERMISSIONS OFFSET DEVICE INODE PATH. Returns false at the end. */
static bool next_map(struct str *rest, struct memory_map *map)
{
    struct str line = str_split(rest, '\n'), range = lines_take_word(&line), start = str_split(&range, '-');
    map->is_executable = str_contains(lines_take_word(&line), STR("x"));
    if (!str_to_hex(start, &map->start) || !str_to_hex(range, &map->end) ||
        !str_to_hex(lines_take_word(&line), &map->offset))
        return false;
    map->identity = line;
    lines_take_word(&line);
    lines_take_word(&line);
    map->path = line;
    return true;
}

/* The first way also reaches a file that was deleted or replaced, but only an administrator may take it. */
static struct elf_file *open_mapped_file(const struct process *process, const struct memory_map *map)
{
    AUTO_FREE char *mapped = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid, map->start, map->end);
    AUTO_FREE char *rooted = xasprintf("/proc/%d/root%.*s", process->pid, STR_ARG(map->path));
    struct elf_file *file = elf_file_open(mapped);
    return file ? file : elf_file_open(rooted);
}

static void find_descriptors(struct elf_file *file, struct descriptor_places *places)
{
    struct symbol_table table = {0};
    elf_file_add_symbols(file, &table);
    for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++) {
        struct str name = str_from(descriptor_names[kind]);
        VEC_FOR_EACH (symbol, &table.symbols) {
            if (str_equal(symbol->name, name)) {
                places->addresses[kind] = symbol->start;
                places->sizes[kind] = MAX(symbol->size, 1);
            }
        }
    }
    symbol_table_free(&table);
}

static struct library inspect(const struct process *process, const struct memory_map *map)
{
    struct library library = {0};
    struct elf_file *file = open_mapped_file(process, map);
    if (!file)
        return library;
    library.places.abi = (struct jit_abi){
        .pointer_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t),
        .u64_alignment = file->header.e_machine == EM_386 ? sizeof(uint32_t) : sizeof(uint64_t),
        .big_endian = elf_file_is_big_endian(file),
    };
    VEC_FOR_EACH (segment, &file->segments) {
        if (segment->p_flags & PF_X) {
            library.code_offset = segment->p_offset;
            library.code_address = segment->p_vaddr;
            find_descriptors(file, &library.places);
            break;
        }
    }
    elf_file_close(file);
    return library;
}

static const struct library *library_of(struct process *process, const struct memory_map *map)
{
    bool is_new;
    uint32_t number = interner_add(&process->library_keys, map->identity, &is_new);
    if (is_new)
        VEC_PUSH(&process->libraries, inspect(process, map));
    return &process->libraries.items[number];
}

void process_visit_descriptors(struct process *process, descriptor_visitor *visit, void *context)
{
    struct memory_map map;
    for (struct str rest = buffer_str(&process->maps); next_map(&rest, &map);) {
        if (!map.is_executable || !str_starts_with(map.path, STR("/")))
            continue;
        const struct library *library = library_of(process, &map);
        struct descriptor_places places = library->places;
        uint64_t code_in_map = library->code_offset - map.offset;
        if (!(places.sizes[LIST_JIT] || places.sizes[LIST_DEX]) || code_in_map >= map.end - map.start)
            continue;
        for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++)
            places.addresses[kind] += map.start + code_in_map - library->code_address;
        visit(context, &places);
    }
}

static bool append_extracted(struct str name, struct buffer *out)
{
    const char *from = memmem(name.data, name.size, EXTRACTED_FROM.data, EXTRACTED_FROM.size);
    if (!from || !str_starts_with(name, EXTRACTED_PREFIX) || !str_ends_with(name, STR("]")))
        return false;
    size_t at = (size_t)(from - name.data);
    struct str entry = str_drop(str_take(name, at), EXTRACTED_PREFIX.size);
    struct str apk = str_drop(str_take(name, name.size - 1), at + EXTRACTED_FROM.size);
    /* For a second dex file ART puts the entry after the path too. */
    buffer_printf(out, "%.*s!/%.*s", STR_ARG(str_until(apk, '!')), STR_ARG(entry));
    return true;
}

void process_place_of_dex(const struct process *process, uint64_t address, struct buffer *out)
{
    struct memory_map map;
    for (struct str rest = buffer_str(&process->maps); next_map(&rest, &map);) {
        if (address < map.start || address >= map.end)
            continue;
        if (append_extracted(map.path, out))
            return;
        if (!str_starts_with(map.path, STR("/")))
            break;
        uint64_t offset = address - map.start + map.offset;
        buffer_append(out, map.path);
        if (offset)
            buffer_printf(out, "+0x%" PRIx64, offset);
        return;
    }
    buffer_printf(out, "memory+0x%" PRIx64, address);
}

void process_free(struct process *process)
{
    buffer_free(&process->maps);
    interner_free(&process->library_keys);
    VEC_FREE(&process->libraries);
}
