/*
 * Names the stubs of the procedure linkage table. Linkers lay them out in many ways, so each stub is decoded to find
 * the slot of the global offset table that it jumps through, and the relocation of that slot gives the name.
 */
#include "base/cursor.h"
#include "base/map.h"
#include "symbols/elf_file.h"

enum { MAX_NAME_BYTES = 16 * KIB };

/* Code that may begin a jump through a slot. */
struct site {
    struct cursor code;
    uint64_t address;
    uint64_t got; /* Where %ebx points in position-independent i386 code. */
};

enum {
    X86_JUMP_ABSOLUTE = 0x25ff, /* jmp *disp32, which on x86-64 is relative to the next instruction. */
    X86_JUMP_EBX = 0xa3ff,      /* jmp *disp32(%ebx) */
    X86_JUMP_BYTES = 6,
};

/* Each of these returns the slot's address, or 0. */

static uint64_t decode_x86_64(struct site site)
{
    if (cursor_u16(&site.code) != X86_JUMP_ABSOLUTE)
        return 0;
    return site.address + X86_JUMP_BYTES + (uint64_t)(int32_t)cursor_u32(&site.code);
}

static uint64_t decode_i386(struct site site)
{
    uint16_t opcode = cursor_u16(&site.code);
    if (opcode != X86_JUMP_ABSOLUTE && opcode != X86_JUMP_EBX)
        return 0;
    return (uint32_t)(cursor_u32(&site.code) + (opcode == X86_JUMP_EBX ? site.got : 0));
}

/* adrp x16, page; ldr x17, [x16, #offset] */
static uint64_t decode_arm64(struct site site)
{
    uint32_t adrp = cursor_u32(&site.code), ldr = cursor_u32(&site.code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
    return (site.address & ~(uint64_t)0xfff) + (((pages ^ sign) - sign) << 12) + (ldr >> 10 & 0xfff) * 8;
}

/* add ip, pc, #a; add ip, ip, #b (once or twice); ldr pc, [ip, #c]! */
static uint64_t decode_arm(struct site site)
{
    uint32_t slot = (uint32_t)site.address + 8, instruction = cursor_u32(&site.code);
    if (instruction >> 12 != 0xe28fc)
        return 0;
    for (int adds = 0; adds < 3 && (!adds || instruction >> 12 == 0xe28cc); adds++) {
        uint32_t value = instruction & 0xff, rotation = (instruction >> 8 & 0xf) * 2;
        slot += value >> rotation | value << (-rotation & 31);
        instruction = cursor_u32(&site.code);
    }
    return instruction >> 12 == 0xe5bcf ? slot + (instruction & 0xfff) : 0;
}

static const struct machine {
    GElf_Half id;
    uint64_t (*decode)(struct site site);
    size_t step;       /* Between the places where an instruction may start. */
    size_t alignment;  /* Of a stub, which may do something else before it jumps. */
    size_t stub_bytes; /* At most; the next stub ends it sooner. */
} machines[] = {
    {EM_X86_64, decode_x86_64, 1, 16, 16},
    {EM_386, decode_i386, 1, 16, 16},
    {EM_AARCH64, decode_arm64, 4, 8, 24},
    {EM_ARM, decode_arm, 4, 4, 16},
};

struct plt_reader {
    struct elf_file *file;
    const struct machine *machine;
    uint64_t got;
    struct map slots; /* Address to position in `targets`. */
    VEC(struct str) targets;
};

static bool read_relocation(Elf_Data *data, GElf_Word type, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (type == SHT_RELA)
        return gelf_getrela(data, index, relocation);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/* With `symbols`, a relocation that has no symbol is taken for an indirect function, whose resolver is its addend. */
static void read_targets(struct plt_reader *reader, const char *section_name, const struct symbol_table *symbols)
{
    Elf *elf = reader->file->elf;
    GElf_Shdr header, symbols_header;
    Elf_Data *data = elf_getdata(elf_file_section(reader->file, section_name, &header), NULL);
    if (!data || !gelf_getshdr(elf_getscn(elf, header.sh_link), &symbols_header))
        return;
    Elf_Data *dynamic_symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);

    GElf_Rela relocation;
    for (int i = 0; i < INT32_MAX && read_relocation(data, header.sh_type, i, &relocation); i++) {
        struct str name = STR_NULL;
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (index > 0 && gelf_getsym(dynamic_symbols, index, &symbol)) {
            name = str_from(elf_strptr(elf, symbols_header.sh_link, symbol.st_name));
        } else if (symbols && relocation.r_addend) {
            const struct symbol *resolver = symbol_table_find(symbols, (uint64_t)relocation.r_addend);
            name = resolver ? str_until(resolver->name, '@') : STR_NULL;
        }
        if (name.size && name.size <= MAX_NAME_BYTES) {
            map_set(&reader->slots, relocation.r_offset, (int64_t)reader->targets.count);
            VEC_PUSH(&reader->targets, name);
        }
    }
}

static struct str stub_name(struct elf_file *file, struct str target)
{
    SCOPED_BUFFER(name);
    buffer_printf(&name, "%.*s@plt", STR_ARG(target));
    return arena_copy(&file->arena, buffer_str(&name));
}

static void add_stubs(struct plt_reader *reader, const char *section_name, struct symbol_table *table)
{
    const struct machine *machine = reader->machine;
    GElf_Shdr header;
    if (!elf_file_section(reader->file, section_name, &header))
        return;
    struct str code = elf_file_section_bytes(reader->file, section_name);
    /* Stubs that need no lazy binding can be half as long. */
    size_t alignment = header.sh_entsize == 8 ? MIN(8, machine->alignment) : machine->alignment;

    for (size_t at = 0; at < code.size; at += machine->step) {
        struct site site = {cursor_over(str_drop(code, at), false), header.sh_addr + at, reader->got};
        uint64_t slot = machine->decode(site);
        int64_t target = slot ? map_remove(&reader->slots, slot) : NONE;
        if (target == NONE)
            continue;
        size_t start = at - at % alignment;
        symbol_table_add(table, (struct symbol){
                                    .start = header.sh_addr + start,
                                    .limit = header.sh_addr + MIN(start + machine->stub_bytes, code.size),
                                    .name = stub_name(reader->file, reader->targets.items[target]),
                                });
    }
}

void elf_file_add_plt(struct elf_file *file, const struct symbol_table *symbols, struct symbol_table *table)
{
    struct plt_reader reader = {.file = file};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].id == file->header.e_machine)
            reader.machine = &machines[i];
    if (!reader.machine)
        return;

    GElf_Shdr got;
    if (elf_file_section(file, ".got.plt", &got) || elf_file_section(file, ".got", &got))
        reader.got = got.sh_addr;
    read_targets(&reader, ".rela.plt", symbols);
    read_targets(&reader, ".rel.plt", NULL);
    if (elf_file_section(file, ".plt.got", NULL)) {
        read_targets(&reader, ".rela.dyn", NULL);
        read_targets(&reader, ".rel.dyn", NULL);
    }
    add_stubs(&reader, ".plt.sec", table);
    add_stubs(&reader, ".plt", table);
    add_stubs(&reader, ".plt.got", table);
    map_free(&reader.slots);
    VEC_FREE(&reader.targets);
}
