#include "symbols/lookup.h"

#include "symbols/kallsyms.h"
#include "symbols/panda.h"
#include "symbols/source_lines.h"

/* A source line whose texts are numbers in the lookup's `texts`. Lists of these are keys, so it has no padding. */
struct found_line {
    uint32_t name, file;
    int64_t line, inlined;
};

bool lookup_is_of_kernel(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_KERNEL || mapping->kind == MAPPING_MODULE;
}

bool lookup_supersedes(const struct mapped_file *outcome, const struct mapped_file *before,
                       const struct symbol_options *options)
{
    if (before->status < SYMBOLS_NAMES)
        return outcome->status != SYMBOLS_NOT_SEARCHED || before->status == SYMBOLS_NOT_NEEDED;
    /* The file at an unverified path may have been rebuilt since it was read. */
    return outcome->status >= before->status && (outcome->is_verified || symbol_options_have_sources(options));
}

/*
 * Records how a search ended. Returns whether the frames are to be named from what was found, which in a stripped file
 * is still its stubs.
 */
static bool accept(struct lookup *lookup, struct mapped_file outcome)
{
    if (outcome.status > lookup->outcome.status) {
        lookup->outcome = outcome;
        lookup->outcome.path = arena_copy(&lookup->paths, outcome.path);
        lookup->outcome.debug_path = arena_copy(&lookup->paths, outcome.debug_path);
    }
    const struct mapped_file *file =
        mappings_file(lookup->mappings, mappings_file_of(lookup->mappings, lookup->mapping));
    return outcome.status >= SYMBOLS_STRIPPED && lookup_supersedes(&outcome, file, locator_options(lookup->locator));
}

/* Answers. */

static uint32_t number_of(struct lookup *lookup, struct str text)
{
    return text.data ? interner_add(&lookup->texts, text, NULL) + 1 : 0;
}

static struct str text_of(const struct lookup *lookup, uint32_t number)
{
    return number ? interner_key(&lookup->texts, number - 1) : STR_NULL;
}

static void answer(struct lookup *lookup, struct request *request, struct str name)
{
    request->is_answered = true;
    request->name = name.size ? number_of(lookup, name) : 0;
}

struct str lookup_name(const struct lookup *lookup, const struct request *request)
{
    return text_of(lookup, request->name);
}

struct line_keeper {
    struct lookup *lookup;
    VEC(struct found_line) found;
};

static void keep_lines(void *context, size_t position, struct source_line *lines, size_t count)
{
    struct line_keeper *keeper = context;
    struct lookup *lookup = keeper->lookup;
    VEC_RESERVE(&keeper->found, count);
    struct found_line *found = keeper->found.items;
    for (size_t i = 0; i < count; i++) {
        found[i] = (struct found_line){.line = lines[i].line, .inlined = lines[i].inlined};
        found[i].name = number_of(lookup, lines[i].name);
        found[i].file = number_of(lookup, lines[i].file);
    }
    lookup->requests.items[position].lines =
        interner_add(&lookup->line_lists, str_of(found, count * sizeof *found), NULL) + 1;
}

void lookup_lines(const struct lookup *lookup, const struct request *request, struct source_lines *lines)
{
    struct str list = request->lines ? interner_key(&lookup->line_lists, request->lines - 1) : STR_NULL;
    const struct found_line *found = (const void *)list.data;
    lines->count = 0;
    for (size_t i = 0; i < list.size / sizeof *found; i++)
        VEC_PUSH(lines, (struct source_line){text_of(lookup, found[i].name), text_of(lookup, found[i].file),
                                             found[i].line, found[i].inlined});
}

/* ELF files. */

static size_t size_of(const struct elf_file *file)
{
    size_t size = 0;
    return file && elf_rawfile(file->elf, &size) ? size : 0;
}

void lookup_open(struct lookup *lookup)
{
    if (mappings_get(lookup->mappings, lookup->mapping)->kind == MAPPING_ARK ||
        locator_options(lookup->locator)->no_symbols)
        return;
    if (!lookup->binary)
        lookup->binary = binary_find(lookup->locator, lookup->mappings, lookup->mapping);
    lookup->weight = size_of(lookup->binary->code) + size_of(lookup->binary->debug);
}

static struct mapped_file outcome_of(struct binary *binary, const struct symbol_table *table)
{
    const struct elf_file *file = binary_file(binary);
    if (!file)
        return (struct mapped_file){.status = binary->failure, .path = str_from(binary->refused)};

    Dwarf_CU *unit;
    bool has_lines = dwarf_get_units(binary_dwarf(binary), NULL, &unit, NULL, NULL, NULL, NULL) == 0;
    return (struct mapped_file){
        .status = has_lines              ? SYMBOLS_LINES
                  : table->symbols.count ? SYMBOLS_NAMES
                                         : SYMBOLS_STRIPPED,
        .is_verified = binary->is_verified,
        .has_code_shift = true,
        .code_shift = elf_file_code_shift(file),
        .path = file->path,
        .debug_path = binary->debug ? binary->debug->path : STR_NULL,
    };
}

static bool has_anchor(const struct kernel *kernel)
{
    return kernel && kernel->anchor_address;
}

/* How far the kernel was moved from where its vmlinux puts it. The table must not be sealed, which drops aliases. */
static bool find_slide(const struct kernel *kernel, const struct symbol_table *table, uint64_t *slide)
{
    if (!has_anchor(kernel))
        return true;
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (kallsyms_is_anchor(kernel, table->symbols.items[i].name, table->symbols.items[i].start)) {
            *slide = kernel->anchor_address - table->symbols.items[i].start;
            return true;
        }
    }
    return false;
}

static int compare_requests(const void *left, const void *right)
{
    const struct request *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->frame, b->frame);
}

/*
 * Gives the requests the binary's own addresses, and sorts them by those. The ones that lie in no segment are answered
 * and put last. Returns how many others there are.
 */
static size_t place_requests(struct lookup *lookup, uint64_t slide)
{
    struct request *requests = lookup->requests.items;
    size_t count = 0;
    VEC_FOR_EACH (request, &lookup->requests) {
        const struct mapping *mapping = mappings_get(lookup->mappings, request->mapping);
        request->address -= slide;
        if (lookup_is_of_kernel(mapping) ||
            binary_address(lookup->binary, mapping, request->address, &request->address)) {
            SWAP(requests[count], *request);
            count++;
        } else {
            answer(lookup, request, STR_NULL);
        }
    }
    if (count > 1)
        qsort(requests, count, sizeof *requests, compare_requests);
    return count;
}

static void answer_from_binary(struct lookup *lookup, const struct symbol_table *table, size_t count)
{
    struct binary *binary = lookup->binary;
    struct symbol_table stubs = {0};
    if (binary->code)
        elf_file_add_plt(binary->code, table, &stubs);
    symbol_table_seal(&stubs);

    AUTO_FREE uint64_t *addresses = xcalloc(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++) {
        addresses[i] = lookup->requests.items[i].address;
        const struct symbol *symbol = symbol_table_find(&stubs, addresses[i]);
        symbol = symbol ? symbol : symbol_table_find(table, addresses[i]);
        answer(lookup, &lookup->requests.items[i], symbol ? symbol->name : STR_NULL);
    }
    symbol_table_free(&stubs);

    struct line_keeper keeper = {.lookup = lookup};
    if (binary_dwarf(binary))
        source_lines_find(binary_dwarf(binary), table, addresses, count, keep_lines, &keeper);
    VEC_FREE(&keeper.found);
}

/* Returns whether there were symbols. */
static bool search_elf(struct lookup *lookup, const struct mapping *mapping)
{
    lookup_open(lookup);
    struct symbol_table table = {0};
    binary_add_symbols(lookup->binary, &table);

    struct mapped_file outcome = outcome_of(lookup->binary, &table);
    uint64_t slide = 0;
    if (mapping->kind == MAPPING_KERNEL && !find_slide(mapping->kernel, &table, &slide))
        outcome.status = MIN(outcome.status, SYMBOLS_UNREADABLE);
    if (mapping->kind == MAPPING_KERNEL && !has_anchor(mapping->kernel))
        outcome.is_verified = false;

    if (accept(lookup, outcome)) {
        symbol_table_seal(&table);
        answer_from_binary(lookup, &table, place_requests(lookup, slide));
    }
    symbol_table_free(&table);
    return outcome.status >= SYMBOLS_NAMES;
}

/* Other kinds of file. */

static struct str kernel_build_id(const struct mappings *mappings, const struct kernel *kernel)
{
    for (row_id id = 0; id < (row_id)mappings_count(mappings); id++) {
        const struct mapping *mapping = mappings_get(mappings, id);
        if (mapping->kind == MAPPING_KERNEL && mapping->kernel == kernel && mapping->build_id.size)
            return mapping->build_id;
    }
    return STR("");
}

static void search_kallsyms(struct lookup *lookup, const struct mapping *mapping, struct kernel_symbols *last)
{
    if (!last->kallsyms || last->kernel != mapping->kernel) {
        kallsyms_destroy(last->kallsyms);
        last->kernel = mapping->kernel;
        last->kallsyms = kallsyms_find(lookup->locator, last->kernel, kernel_build_id(lookup->mappings, last->kernel));
    }
    const struct kallsyms *kallsyms = last->kallsyms;
    struct mapped_file outcome = {
        .status = kallsyms->status, .is_verified = kallsyms->is_verified, .path = str_from(kallsyms->path)};

    bool names_any = false;
    for (size_t i = 0; i < lookup->requests.count && !names_any; i++)
        names_any = kallsyms_name(kallsyms, mapping, lookup->requests.items[i].address).size;
    if (!names_any)
        outcome.status = MIN(outcome.status, SYMBOLS_MISMATCH);
    if (!accept(lookup, outcome))
        return;
    VEC_FOR_EACH (request, &lookup->requests)
        answer(lookup, request, kallsyms_name(kallsyms, mapping, request->address));
}

static void search_panda(struct lookup *lookup, const struct mapping *mapping)
{
    struct mapped_file outcome = {.name = mapping->name, .build_id = mapping->build_id, .is_verified = true};
    struct panda_file *panda = panda_find(lookup->locator, &lookup->paths, &outcome);
    bool is_accepted = accept(lookup, outcome);
    if (!panda)
        return;

    SCOPED_BUFFER(name);
    for (size_t i = 0; is_accepted && i < lookup->requests.count; i++) {
        name.size = 0;
        if (panda_method_name(panda, lookup->requests.items[i].address, &name))
            answer(lookup, &lookup->requests.items[i], buffer_str(&name));
    }
    panda_close(panda);
}

void lookup_run(struct lookup *lookup, struct kernel_symbols *kernel)
{
    const struct mapping *mapping = mappings_get(lookup->mappings, lookup->mapping);
    if (mapping->kind == MAPPING_ARK)
        search_panda(lookup, mapping);
    else if (locator_options(lookup->locator)->no_symbols ||
             (!search_elf(lookup, mapping) && lookup_is_of_kernel(mapping)))
        search_kallsyms(lookup, mapping, kernel);
    binary_close(lookup->binary);
    lookup->binary = NULL;
}

void lookup_free(struct lookup *lookup)
{
    VEC_FREE(&lookup->requests);
    arena_free(&lookup->paths);
    interner_free(&lookup->texts);
    interner_free(&lookup->line_lists);
}
