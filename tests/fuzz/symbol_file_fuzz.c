/* Names and unwinds frames all over a file, which is taken both as a program and as a kallsyms. */
#include "model/stacks.h"
#include "support/fuzz.h"
#include "symbols/unwind.h"

enum {
    FRAME_COUNT = 256,
    STACK_WORDS = 64,
    REGISTER_COUNT = 33,
};

/* The file is mapped at address 0. */
static bool locate(void *mapping, uint64_t address UNUSED, struct region *region)
{
    *region = (struct region){.end = UINT64_MAX, .mapping = *(const row_id *)mapping};
    return true;
}

/* Every register holds `address`, and the stack leads on to other places in the file. */
static void unwind_from(struct symbols *symbols, row_id mapping, uint64_t address, size_t size)
{
    uint64_t registers[REGISTER_COUNT], stack[STACK_WORDS];
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers[i] = address;
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = (address + i * 24) % size;
    for (enum unwind_arch arch = UNWIND_X86_64; arch <= UNWIND_ARM; arch++)
        unwind(symbols, &(struct unwind_process){NONE, locate, &mapping},
               &(struct unwind_sample){.arch = arch,
                                       .register_mask = ((uint64_t)1 << REGISTER_COUNT) - 1,
                                       .registers = str_of(registers, sizeof registers),
                                       .stack = str_of(stack, sizeof stack)});
}

static void name_frames(struct model *model, struct str bytes)
{
    const char *path = fuzz_file((const uint8_t *)bytes.data, bytes.size);
    struct str name = str_basename(str_from(path));
    AUTO_FREE char *folder = str_dup(str_take(str_from(path), strlen(path) - name.size));
    name = str_of(name.data - 1, name.size + 1);
    const struct symbol_options options = {.symfs = folder, .kallsyms = path};
    struct symbols *symbols = symbols_create(model, &options);

    struct kernel *kernel = mappings_add_kernel(model->mappings);
    kernel->anchor = STR("_text");
    kernel->anchor_address = 0x100;
    const struct mapping mappings[] = {
        {.kind = MAPPING_FILE, .name = name},
        {.kind = MAPPING_KERNEL, .name = STR("kernel"), .kernel = kernel},
        {.kind = MAPPING_MODULE, .name = STR("[module]"), .kernel = kernel},
    };
    for (size_t i = 0; i < COUNT_OF(mappings); i++) {
        row_id mapping = mappings_add(model->mappings, &mappings[i]);
        for (uint64_t at = 0; at < bytes.size; at += bytes.size / FRAME_COUNT + 1) {
            stacks_address(model->stacks, mapping, at, at % 2);
            if (mappings[i].kind == MAPPING_FILE)
                unwind_from(symbols, mapping, at, bytes.size);
        }
    }
    symbols_finish(symbols);
    symbols_destroy(symbols);
    stacks_finish(model->stacks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_model(name_frames, data, size);
}
