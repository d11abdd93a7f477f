#include "symbols/jit_watch/watch.h"

#include "base/monotonic.h"
#include "symbols/dex.h"
#include "symbols/elf_file.h"
#include "symbols/jit_watch/dump_writer.h"
#include "symbols/jit_watch/process.h"

enum {
    NS_PER_SECOND = 1000000000,
    RESCAN_NS = NS_PER_SECOND / 4, /* How soon a further runtime is noticed, once one is known. */
    ATTEMPTS_PER_POLL = 8,
};

/* A loaded library that has descriptors. */
struct runtime {
    struct descriptor_places places;
    struct jit_list lists[LIST_KIND_COUNT];
    uint64_t unread_since; /* Whatever is not yet written was added after this time. */
    bool is_mapped;
};

struct jit_watch {
    struct process process;
    struct dump_writer writer;
    VEC(struct runtime) runtimes;
    uint64_t scanned_at; /* When the mappings were last searched; 0 before the first time. */
    bool needs_scan;
    struct jit_watch_totals totals;
};

/* What a visitor of one runtime's objects needs. */
struct visit {
    struct jit_watch *watch;
    const struct runtime *runtime;
    bool has_fresh_maps;
    uint64_t dex_address;
    struct dump_load load;
};

/* An entry with no time gets the earliest that it can have, so that no sample in its code comes before it. */
static uint64_t time_of(const struct visit *visit, const struct jit_object *object)
{
    return object->time ? object->time : visit->runtime->unread_since;
}

static void on_elf_object(void *context, const struct jit_object *object)
{
    struct visit *visit = context;
    struct elf_file *file = elf_file_from_memory(object->bytes);
    if (!file) {
        visit->watch->totals.skipped_count++;
        return;
    }
    struct symbol_table table = {0};
    elf_file_add_symbols(file, &table);
    symbol_table_seal(&table);
    VEC_FOR_EACH (symbol, &table.symbols)
        if (symbol->size && symbol->name.size)
            dump_writer_add(&visit->watch->writer, &(struct dump_load){time_of(visit, object), symbol->start,
                                                                       symbol->size, symbol->name, STR_NULL});
    symbol_table_free(&table);
    elf_file_close(file);
}

static void on_dex_method(void *context, uint64_t offset, uint64_t size, struct str name)
{
    struct visit *visit = context;
    visit->load.start = visit->dex_address + offset;
    visit->load.size = size;
    visit->load.name = name;
    if (size)
        dump_writer_add(&visit->watch->writer, &visit->load);
}

static void on_dex_object(void *context, const struct jit_object *object)
{
    struct visit *visit = context;
    struct jit_watch *watch = visit->watch;
    if (!visit->has_fresh_maps)
        process_read_maps(&watch->process);
    visit->has_fresh_maps = true;
    SCOPED_BUFFER(place);
    process_place_of_dex(&watch->process, object->address, &place);
    visit->dex_address = object->address;
    visit->load = (struct dump_load){.time = time_of(visit, object), .file = buffer_str(&place)};
    if (dex_visit_methods(object->bytes, on_dex_method, visit))
        watch->totals.dex_file_count++;
    else
        watch->totals.skipped_count++;
}

static jit_object_visitor *const visitors[LIST_KIND_COUNT] = {[LIST_JIT] = on_elf_object, [LIST_DEX] = on_dex_object};

/* Returns false if a list could not be read to its end. */
static bool read_lists(struct jit_watch *watch, struct runtime *runtime)
{
    char descriptors[LIST_KIND_COUNT][JIT_DESCRIPTOR_MAX_SIZE];
    struct remote_span spans[LIST_KIND_COUNT];
    size_t count = 0;
    for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++)
        if (runtime->places.sizes[kind])
            spans[count++] = jit_list_descriptor(&runtime->lists[kind], descriptors[kind]);
    struct remote_memory memory = process_memory(&watch->process);
    if (!memory.read(memory.state, spans, count)) {
        watch->needs_scan = true;
        return false;
    }
    bool is_whole = true;
    struct visit visit = {.watch = watch, .runtime = runtime};
    for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++)
        if (runtime->places.sizes[kind])
            is_whole &= jit_list_update(&runtime->lists[kind], memory, descriptors[kind], visitors[kind], &visit);
    return is_whole;
}

static void poll_runtime(struct jit_watch *watch, struct runtime *runtime)
{
    for (int attempt = 0; attempt < ATTEMPTS_PER_POLL; attempt++) {
        uint64_t started = (uint64_t)monotonic_now();
        if (read_lists(watch, runtime)) {
            runtime->unread_since = started;
            return;
        }
    }
    /* A descriptor that has gone with its library or process has nothing more to give. */
    watch->totals.is_behind |= !watch->needs_scan;
}

static void on_descriptors(void *context, const struct descriptor_places *places)
{
    struct jit_watch *watch = context;
    VEC_FOR_EACH (known, &watch->runtimes) {
        if (memcmp(known->places.addresses, places->addresses, sizeof places->addresses) == 0) {
            known->is_mapped = true;
            return;
        }
    }
    struct runtime runtime = {.places = *places, .unread_since = watch->scanned_at, .is_mapped = true};
    for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++)
        runtime.lists[kind] = (struct jit_list){
            .abi = places->abi, .address = places->addresses[kind], .symbol_size = places->sizes[kind]};
    VEC_PUSH(&watch->runtimes, runtime);
    watch->totals.found_descriptor = true;
}

static void add_totals(struct jit_watch_totals *totals, const struct runtime *runtime)
{
    for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++) {
        totals->skipped_count += runtime->lists[kind].unreadable_count;
        totals->discarded_count += runtime->lists[kind].discarded_count;
    }
}

static void drop_unmapped(struct jit_watch *watch)
{
    size_t kept = 0;
    VEC_FOR_EACH (runtime, &watch->runtimes) {
        if (runtime->is_mapped) {
            runtime->is_mapped = false;
            watch->runtimes.items[kept++] = *runtime;
            continue;
        }
        add_totals(&watch->totals, runtime);
        for (size_t kind = 0; kind < LIST_KIND_COUNT; kind++)
            jit_list_free(&runtime->lists[kind]);
    }
    watch->runtimes.count = kept;
}

/* Libraries come and go, and an exec replaces them all. */
static void scan(struct jit_watch *watch, uint64_t now)
{
    process_read_maps(&watch->process);
    process_visit_descriptors(&watch->process, on_descriptors, watch);
    drop_unmapped(watch);
    watch->scanned_at = now;
    watch->needs_scan = !watch->runtimes.count;
}

struct error *jit_watch_open(pid_t pid, const char *path, bool force, struct jit_watch **watch)
{
    struct process process = {.pid = pid};
    bool is_alive;
    TRY(process_probe(&process, &is_alive));
    if (!is_alive)
        return error_new("no process with pid %d is running", pid);
    struct dump_writer writer = {0};
    struct error *error = dump_writer_open(&writer, path, (uint32_t)pid, force);
    if (error) {
        dump_writer_close(&writer);
        return error;
    }
    *watch = NEW(struct jit_watch);
    **watch = (struct jit_watch){.process = process, .writer = writer, .needs_scan = true};
    return NULL;
}

struct error *jit_watch_poll(struct jit_watch *watch, bool *is_alive)
{
    TRY(process_probe(&watch->process, is_alive));
    if (!*is_alive)
        return NULL;
    uint64_t now = (uint64_t)monotonic_now();
    if (watch->needs_scan || now - watch->scanned_at >= RESCAN_NS)
        scan(watch, now);
    watch->totals.is_behind = false;
    VEC_FOR_EACH (runtime, &watch->runtimes)
        poll_runtime(watch, runtime);
    return dump_writer_flush(&watch->writer);
}

struct jit_watch_totals jit_watch_totals(const struct jit_watch *watch)
{
    struct jit_watch_totals totals = watch->totals;
    totals.function_count = watch->writer.load_count;
    VEC_FOR_EACH (runtime, &watch->runtimes)
        add_totals(&totals, runtime);
    return totals;
}

void jit_watch_close(struct jit_watch *watch)
{
    drop_unmapped(watch);
    VEC_FREE(&watch->runtimes);
    process_free(&watch->process);
    dump_writer_close(&watch->writer);
    free(watch);
}
