#include "symbols/elf_file.h"

#include "base/cursor.h"
#include "base/decompress.h"
#include "symbols/locator.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    MAX_BUILD_ID_BYTES = 64,
    MAX_MINI_DEBUG_INFO_BYTES = 256 * MIB,
};

static pthread_once_t libelf_started = PTHREAD_ONCE_INIT;

/* It sets a global of the library's, so two threads must not do it at once. */
static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static const char *section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0 ? elf_strptr(file->elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

static bool has_code(const struct elf_file *file)
{
    bool is_emptied = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        if (header.sh_type != SHT_NOBITS)
            return true;
        is_emptied = true;
    }
    return !is_emptied;
}

/*
 * objcopy rewrites a debug file's offsets for contents that it no longer has. A linker puts each segment at the first
 * offset that agrees with its address modulo its alignment, which gives the original ones back.
 */
static void restore_offsets(struct elf_file *file)
{
    uint64_t end = 0;
    VEC_FOR_EACH (segment, &file->segments) {
        segment->p_offset = end + ((segment->p_vaddr - end) & (MAX(segment->p_align, 1) - 1));
        /* How much of a writable segment was in the file is lost, so nothing after it can be placed. */
        segment->p_filesz = segment->p_memsz;
        end = segment->p_offset + segment->p_filesz;
        if (segment->p_flags & PF_W)
            file->segments.count = (size_t)(segment - file->segments.items) + 1;
    }
}

static void read_segments(struct elf_file *file)
{
    size_t count = 0;
    elf_getphdrnum(file->elf, &count);
    bool is_rewritten = false;
    GElf_Phdr segment;
    for (size_t i = 0; i < MIN(count, PN_XNUM) && gelf_getphdr(file->elf, (int)i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        VEC_PUSH(&file->segments, segment);
        is_rewritten |= segment.p_flags & PF_X && segment.p_filesz < segment.p_memsz;
    }
    if (is_rewritten && !file->has_code)
        restore_offsets(file);

    /* Some writers of generated code give sections only. */
    GElf_Shdr text;
    if (!count && file->header.e_type != ET_REL && elf_file_section(file, ".text", &text))
        VEC_PUSH(&file->segments, (GElf_Phdr){.p_offset = text.sh_offset,
                                              .p_vaddr = text.sh_addr,
                                              .p_filesz = text.sh_size,
                                              .p_memsz = text.sh_size});
}

/* Both ends of a link have a .debug_sup, with the same checksum. */
static struct shared_link read_debug_sup(const struct elf_file *file, bool of_supplement)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".debug_sup", &header);
    if (section && header.sh_flags & SHF_COMPRESSED)
        elf_compress(section, 0, 0);
    const Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return (struct shared_link){0};
    struct cursor cursor = cursor_over(str_of(data->d_buf, data->d_size), elf_file_is_big_endian(file));
    cursor_u16(&cursor); /* The version. */
    bool is_supplement = cursor_u8(&cursor);
    struct shared_link link = {.path = cursor_cstr(&cursor)};
    link.id = cursor_bytes(&cursor, cursor_varint(&cursor));
    return is_supplement == of_supplement ? link : (struct shared_link){0};
}

struct shared_link elf_file_shared_link(const struct elf_file *file)
{
    if (!elf_file_section(file, ".gnu_debugaltlink", NULL))
        return read_debug_sup(file, false);
    struct cursor cursor = cursor_over(elf_file_section_bytes(file, ".gnu_debugaltlink"), false);
    struct str path = cursor_cstr(&cursor);
    return (struct shared_link){path.data ? path : STR(""), cursor_rest(&cursor)};
}

/* Completes a file whose `elf` has been set, or closes it. */
static struct elf_file *describe(struct elf_file *file)
{
    if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
        elf_file_close(file);
        errno = ENOEXEC;
        return NULL;
    }
    file->has_code = has_code(file);
    read_segments(file);

    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    struct str bytes = size > 0 ? str_of(id, (size_t)size) : read_debug_sup(file, true).id;
    SCOPED_BUFFER(hex);
    if (bytes.size <= MAX_BUILD_ID_BYTES)
        buffer_append_hex(&hex, bytes);
    file->build_id = arena_copy(&file->arena, buffer_str(&hex));
    return file;
}

struct elf_file *elf_file_open(const char *path)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return NULL;
    struct elf_file *file = NEW(struct elf_file);
    file->path = arena_copy(&file->arena, str_from(path));
    pthread_once(&libelf_started, start_libelf);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    /* A trace can name more files than a process may have open. This reads one only if it could not be mapped. */
    if (elf_kind(file->elf) != ELF_K_ELF || elf_cntl(file->elf, ELF_C_FDREAD) != 0) {
        elf_end(file->elf);
        file->elf = NULL;
    }
    close(fd);
    return describe(file);
}

struct elf_file *elf_file_from_memory(struct str bytes)
{
    struct elf_file *file = NEW(struct elf_file);
    pthread_once(&libelf_started, start_libelf);
    if (bytes.size)
        file->elf = elf_memory(memcpy(arena_alloc(&file->arena, bytes.size), bytes.data, bytes.size), bytes.size);
    return describe(file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_file_close(file->mini_debug_info);
    elf_end(file->elf);
    VEC_FREE(&file->segments);
    arena_free(&file->arena);
    free(file);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && !strcmp(section_name(file, header), name))
            return section;
    return NULL;
}

static struct str bytes_in_file(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    size_t file_size = 0;
    const char *data = elf_rawfile(file->elf, &file_size);
    return data ? str_take(str_drop(str_of(data, file_size), offset), size) : STR("");
}

struct str elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    return elf_file_section(file, name, &header) ? bytes_in_file(file, header.sh_offset, header.sh_size) : STR("");
}

struct str elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    VEC_FOR_EACH (segment, &file->segments)
        if (file->has_code && address - segment->p_vaddr < segment->p_filesz)
            return str_drop(bytes_in_file(file, segment->p_offset, segment->p_filesz), address - segment->p_vaddr);
    return STR("");
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    const GElf_Phdr *found = NULL;
    VEC_FOR_EACH (segment, &file->segments) {
        if (offset - segment->p_offset < segment->p_memsz)
            found = segment;
        if (offset - segment->p_offset < segment->p_filesz)
            break;
    }
    if (found)
        *address = offset - found->p_offset + found->p_vaddr;
    return found;
}

bool elf_file_is_loaded_at(const struct elf_file *file, uint64_t address)
{
    VEC_FOR_EACH (segment, &file->segments)
        if (address - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

int64_t elf_file_code_shift(const struct elf_file *file)
{
    VEC_FOR_EACH (segment, &file->segments)
        if (segment->p_flags & PF_X)
            return (int64_t)(segment->p_vaddr - segment->p_offset);
    return 0;
}

/* ARM and RISC-V mark where code and data begin with "$a", "$x.12" and so on. */
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && name[1] && strchr("adtx", name[1]) && (!name[2] || name[2] == '.' || name[2] == 'r');
}

static bool is_function_or_variable(const struct elf_file *file, const GElf_Sym *symbol, const GElf_Shdr *section)
{
    switch (GELF_ST_TYPE(symbol->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
    case STT_OBJECT:
        return true;
    case STT_NOTYPE: {
        /* Assembly often leaves its labels untyped. Hidden ones are markers of the tool chain. */
        int visibility = GELF_ST_VISIBILITY(symbol->st_other);
        const char *name = section_name(file, section);
        return visibility != STV_HIDDEN && visibility != STV_INTERNAL && (strstr(name, "text") || strstr(name, "data"));
    }
    default:
        return false;
    }
}

/* The kernel lays a module's code out in the order of its sections, less those that it frees after loading. */
static size_t first_code_section(const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_size &&
            !str_starts_with(str_from(section_name(file, &header)), STR(".init")))
            return elf_ndxscn(section);
    }
    return SHN_UNDEF;
}

/* False if the symbol lies in nothing that is loaded. */
static bool find_section(const struct elf_file *file, const GElf_Sym *symbol, GElf_Shdr *section)
{
    *section = (GElf_Shdr){0};
    /* A file moves when it is loaded, but generated code is described where it lies. */
    if (symbol->st_shndx == SHN_ABS)
        return !file->path.data && GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size;
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
           gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), section) && section->sh_flags & SHF_ALLOC &&
           (file->header.e_type != ET_REL || section->sh_addr || symbol->st_shndx == file->first_code_section);
}

static void add_symbol(const struct elf_file *file, const GElf_Sym *symbol, const char *name,
                       struct symbol_table *table)
{
    GElf_Shdr section;
    if (!name || !*name || is_mapping_symbol(name) || !find_section(file, symbol, &section) ||
        !is_function_or_variable(file, symbol, &section))
        return;

    uint64_t start = symbol->st_value + (file->header.e_type == ET_REL ? section.sh_addr : 0);
    /* The lowest bit of a function's address selects Thumb mode. */
    if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) != STT_OBJECT)
        start &= ~(uint64_t)1;

    int binding = GELF_ST_BIND(symbol->st_info);
    symbol_table_add(table, (struct symbol){
                                .start = start,
                                .size = symbol->st_size,
                                .limit = section.sh_addr + section.sh_size,
                                .name = str_from(name),
                                .binding = binding == STB_WEAK    ? SYMBOL_WEAK
                                           : binding == STB_LOCAL ? SYMBOL_LOCAL
                                                                  : SYMBOL_GLOBAL,
                            });
}

/* A file has at most one section of each type of symbol table. */
static void add_symbols_of_type(const struct elf_file *file, GElf_Word type, struct symbol_table *table)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header = {0};
    while ((section = elf_nextscn(file->elf, section)) && !(gelf_getshdr(section, &header) && header.sh_type == type))
        ;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && i < INT32_MAX && gelf_getsym(data, i, &symbol); i++)
        add_symbol(file, &symbol, elf_strptr(file->elf, header.sh_link, symbol.st_name), table);
}

static struct elf_file *unpack_mini_debug_info(struct str packed)
{
    if (!packed.size)
        return NULL;
    SCOPED_BUFFER(image);
    struct error *damage = decompress_all(CODEC_XZ, packed, MAX_MINI_DEBUG_INFO_BYTES, &image);
    struct elf_file *file = damage ? NULL : elf_file_from_memory(buffer_str(&image));
    error_free(damage);
    return file;
}

void elf_file_add_symbols(struct elf_file *file, struct symbol_table *table)
{
    file->first_code_section = first_code_section(file);
    add_symbols_of_type(file, SHT_SYMTAB, table);
    add_symbols_of_type(file, SHT_DYNSYM, table);
    if (!file->mini_debug_info)
        file->mini_debug_info = unpack_mini_debug_info(elf_file_section_bytes(file, ".gnu_debugdata"));
    if (file->mini_debug_info)
        add_symbols_of_type(file->mini_debug_info, SHT_SYMTAB, table);
}

bool build_id_matches(struct str recorded, struct str actual)
{
    /* perf has room for 20 bytes, and cuts longer ids. */
    enum { PERF_DIGITS = 40 };
    if (recorded.size == PERF_DIGITS)
        actual = str_take(actual, PERF_DIGITS);
    if (!actual.size || !str_starts_with(recorded, actual))
        return false;
    for (size_t i = actual.size; i < recorded.size; i++)
        if (recorded.data[i] != '0')
            return false;
    return true;
}
