#include "symbols/unwind_tables.h"

#include "model/model.h"
#include "symbols/state.h"

#include <stdatomic.h>

enum { RECENT_SITES = 1 << 16 };

void unwind_files_free(struct unwind_files *files)
{
    VEC_FOR_EACH (each, &files->by_file) {
        struct unwind_tables *tables = *each;
        if (!tables)
            continue;
        pthread_mutex_destroy(&tables->lock);
        cfi_destroy(tables->cfi);
        map_free(&tables->sites);
        arena_free(&tables->arena);
        free(tables);
    }
    VEC_FREE(&files->by_file);
    free((void *)files->recent_sites);
}

static struct unwind_tables *create_tables(struct binary *binary)
{
    struct unwind_tables *tables = xcalloc_aligned(sizeof *tables);
    /* It is held for less time than it takes to sleep and wake. */
    tables->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    tables->file = binary_file(binary);
    tables->cfi = cfi_create(binary);
    tables->exidx = exidx_of(binary->code);
    static const char *const stub_sections[COUNT_OF(tables->stubs)] = {".plt", ".plt.sec", ".plt.got"};
    for (size_t i = 0; binary->code && i < COUNT_OF(stub_sections); i++) {
        GElf_Shdr header;
        if (elf_file_section(binary->code, stub_sections[i], &header)) {
            tables->stubs[i].start = header.sh_addr;
            tables->stubs[i].size = header.sh_size;
        }
    }
    return tables;
}

struct unwind_tables *unwind_files_open(struct unwind_files *files, struct symbols *symbols, row_id mapping)
{
    if (!files->recent_sites)
        files->recent_sites = xcalloc(RECENT_SITES, sizeof *files->recent_sites);
    size_t file = mappings_file_of(symbols->model->mappings, mapping);
    VEC_EXTEND_TO(&files->by_file, file + 1);
    if (!files->by_file.items[file])
        files->by_file.items[file] = create_tables(symbols_binary(symbols, mapping));
    return files->by_file.items[file];
}

/* With the lock held. */
static const struct unwind_site *read_site(struct unwind_tables *tables, uint64_t rel_pc)
{
    int64_t known = map_get(&tables->sites, rel_pc);
    if (known != NONE)
        return (const struct unwind_site *)(intptr_t)known;
    struct unwind_site *site = arena_alloc(&tables->arena, sizeof *site);
    *site = (struct unwind_site){.tables = tables, .rel_pc = rel_pc};
    site->is_loaded = elf_file_address(tables->file, rel_pc, &site->address);
    if (site->is_loaded)
        site->rules = cfi_find(tables->cfi, site->address);
    map_set(&tables->sites, rel_pc, (intptr_t)site);
    return site;
}

const struct unwind_site *unwind_files_site(struct unwind_files *files, struct unwind_tables *tables, uint64_t rel_pc)
{
    _Atomic(const struct unwind_site *) *recent =
        &files->recent_sites[hash_int((uintptr_t)tables + rel_pc) % RECENT_SITES];
    const struct unwind_site *site = atomic_load_explicit(recent, memory_order_acquire);
    if (site && site->tables == tables && site->rel_pc == rel_pc)
        return site;
    pthread_mutex_lock(&tables->lock);
    site = read_site(tables, rel_pc);
    pthread_mutex_unlock(&tables->lock);
    atomic_store_explicit(recent, site, memory_order_release);
    return site;
}

bool unwind_tables_has_stub_at(const struct unwind_tables *tables, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(tables->stubs); i++)
        if (address - tables->stubs[i].start < tables->stubs[i].size)
            return true;
    return false;
}

enum step unwind_tables_step_by_exidx(struct unwind_tables *tables, uint64_t address, const struct stack_copy *stack,
                                      struct registers *registers, bool *is_signal_frame)
{
    pthread_mutex_lock(&tables->lock);
    enum step step = exidx_step(&tables->exidx, address, stack, registers, is_signal_frame);
    pthread_mutex_unlock(&tables->lock);
    return step;
}
