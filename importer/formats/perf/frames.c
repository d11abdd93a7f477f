#include "formats/perf/frames.h"

#include "formats/perf/reader.h"
#include "model/jit.h"
#include "model/stacks.h"
#include "model/threads.h"
#include "symbols/jit_files.h"

enum { CACHE_SIZE = 1 << 16 };

struct perf_context perf_context_at(struct perf_reader *reader, row_id upid, int64_t ts)
{
    struct model *model = reader->model;
    struct perf_context context = {upid, address_spaces_version(model->address_spaces, upid),
                                   address_spaces_version(model->address_spaces, KERNEL_SPACE), 0};
    if (upid != NONE) {
        jit_files_see_process(reader->input->jit_files, upid, threads_pid(model->threads, upid));
        context.jit_version = jit_advance(model->jit, upid, ts);
    }
    return context;
}

unsigned perf_mode_of_address(struct perf_reader *reader, row_id upid, uint64_t address)
{
    struct region region;
    if (address_spaces_find(reader->model->address_spaces, upid, address, &region))
        return PERF_RECORD_MISC_USER;
    /* Recorders that may not see where the kernel is have it start at 0. */
    bool is_kernel =
        address > INT64_MAX ||
        (address_spaces_find(reader->model->address_spaces, KERNEL_SPACE, address, &region) && region.start);
    return is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

bool perf_locate(struct perf_reader *reader, row_id upid, unsigned mode, uint64_t address, struct region *region)
{
    if (mode != PERF_RECORD_MISC_KERNEL)
        return mode == PERF_RECORD_MISC_USER &&
               address_spaces_find(reader->model->address_spaces, upid, address, region);
    if (!address_spaces_find(reader->model->address_spaces, KERNEL_SPACE, address, region))
        *region = (struct region){.end = UINT64_MAX, .mapping = perf_kernel_image(reader)->mapping};
    return true;
}

static struct region nowhere(struct perf_reader *reader, unsigned mode)
{
    static const char *const names[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_HYPERVISOR] = "[hypervisor]",
        [PERF_RECORD_MISC_GUEST_KERNEL] = "[guest.kernel]",
        [PERF_RECORD_MISC_GUEST_USER] = "[guest]",
    };
    struct str name = names[mode] ? str_from(names[mode]) : STR("[unknown]");
    return (struct region){.mapping = mappings_placeholder(reader->model->mappings, name)};
}

/* The frame for an address that is in no generated code. */
static row_id frame_in(struct perf_reader *reader, const struct region *region, unsigned mode, uint64_t address,
                       bool is_return_address)
{
    struct frame frame = {region->mapping, region_offset_of(region, address), .is_return_address = is_return_address};
    struct perf_file *file = perf_file_of(&reader->files, region->mapping);
    if (file)
        frame.name = perf_file_symbol(file, region, address);
    /* simpleperf may list a module's symbols with the kernel's. */
    if (!frame.name.data && mode == PERF_RECORD_MISC_KERNEL && reader->dialect == DIALECT_SIMPLEPERF)
        frame.name = perf_file_symbol(perf_kernel_image(reader), region, address);
    if (!frame.name.data)
        return stacks_address(reader->model->stacks, frame.mapping, frame.rel_pc, is_return_address);
    if (file && file->is_jit_method)
        frame.type = STR("jit");
    else if (file && file->addressing == ADDRESSING_FILE_OFFSET)
        frame.type = STR("interpreted");
    return stacks_frame(reader->model->stacks, &frame);
}

static row_id find_frame(struct perf_reader *reader, const struct perf_context *context, unsigned mode,
                         uint64_t address, bool is_return_address, bool *may_change)
{
    struct region region;
    bool is_mapped = perf_locate(reader, context->upid, mode, address, &region);
    if (!is_mapped)
        region = nowhere(reader, mode);
    const struct perf_file *file = perf_file_of(&reader->files, region.mapping);
    *may_change = mode == PERF_RECORD_MISC_USER && (!is_mapped || (file && file->may_hold_jit_code));
    row_id frame = NONE;
    if (*may_change && context->jit_version)
        frame =
            jit_frame(reader->model->jit, context->upid, address, region.mapping, region_offset_of(&region, address));
    else if (mode == PERF_RECORD_MISC_USER && context->jit_version)
        frame = jit_frame_in_file(reader->model->jit, context->upid, address,
                                  &(struct frame){region.mapping, region_offset_of(&region, address),
                                                  .is_return_address = is_return_address});
    return frame != NONE ? frame : frame_in(reader, &region, mode, address, is_return_address);
}

static uint64_t tag_of(const struct perf_context *context, unsigned mode, bool is_return_address)
{
    uint64_t version = mode == PERF_RECORD_MISC_KERNEL ? context->kernel_version : context->user_version;
    return (version << 1 | is_return_address) * (PERF_RECORD_MISC_CPUMODE_MASK + 1) + mode;
}

static size_t place_of(uint64_t address, uint64_t tag)
{
    return hash_int(address + (tag << 40)) % CACHE_SIZE;
}

static struct cached_frame *slot_of(struct perf_frames *frames, uint64_t address, uint64_t tag)
{
    if (UNLIKELY(!frames->cache))
        frames->cache = xcalloc_aligned(CACHE_SIZE * sizeof *frames->cache);
    return &frames->cache[place_of(address, tag)];
}

const struct cached_frame *perf_frames_place_of(const struct perf_reader *reader, int64_t pid, unsigned mode,
                                                uint64_t address)
{
    if (!reader->frames.cache)
        return NULL;
    struct model *model = reader->model;
    row_id space = mode == PERF_RECORD_MISC_KERNEL ? KERNEL_SPACE : threads_find_process(model->threads, pid);
    uint64_t version = address_spaces_version(model->address_spaces, space);
    struct perf_context context = {.user_version = version, .kernel_version = version};
    return &reader->frames.cache[place_of(address, tag_of(&context, mode, false))];
}

void perf_frames_prefetch(struct perf_reader *reader, const struct perf_context *context, struct str chain)
{
    uint64_t tag = tag_of(context, PERF_RECORD_MISC_USER, reader->dialect == DIALECT_PERF);
    for (struct cursor addresses = perf_cursor(reader, chain); cursor_left(&addresses);)
        __builtin_prefetch(slot_of(&reader->frames, cursor_u64(&addresses), tag));
}

row_id perf_frame(struct perf_reader *reader, const struct perf_context *context, unsigned mode, uint64_t address,
                  bool is_return_address)
{
    if (UNLIKELY(mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN))
        mode = perf_mode_of_address(reader, context->upid, address);

    uint64_t tag = tag_of(context, mode, is_return_address);
    struct cached_frame *cached = slot_of(&reader->frames, address, tag);
    if (cached->address == address && cached->tag == tag)
        return cached->frame;

    bool may_change;
    row_id frame = find_frame(reader, context, mode, address, is_return_address, &may_change);
    if (!may_change)
        *cached = (struct cached_frame){address, tag, frame};
    return frame;
}

void perf_frames_free(struct perf_frames *frames)
{
    free(frames->cache);
}
