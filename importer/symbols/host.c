#include "symbols/host.h"

#include "base/cursor.h"
#include "symbols/locator.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

bool host_has_release(struct str release)
{
    struct utsname host;
    return uname(&host) == 0 && str_equal(release, str_from(host.release));
}

/* The name and the contents of a note are each padded to four bytes. */
static struct str read_padded(struct cursor *cursor, uint32_t size)
{
    struct str bytes = cursor_bytes(cursor, size);
    cursor_skip(cursor, -size & 3);
    return bytes;
}

void host_kernel_build_id(struct buffer *out)
{
    SCOPED_BUFFER(notes);
    if (!read_regular_file("/sys/kernel/notes", MIB, &notes))
        return;
    struct cursor cursor = cursor_over(buffer_str(&notes), BYTE_ORDER == BIG_ENDIAN);
    while (cursor_left(&cursor)) {
        uint32_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor), type = cursor_u32(&cursor);
        struct str name = read_padded(&cursor, name_size), contents = read_padded(&cursor, size);
        if (type == NT_GNU_BUILD_ID && str_equal(name, STR("GNU\0"))) {
            buffer_append_hex(out, contents);
            return;
        }
    }
}

struct str host_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    /* The section headers are the last thing in it. */
    return header ? str_of(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) : STR("");
}
