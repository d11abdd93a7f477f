#include "store/pages.h"

#include "base/workspace.h"

#include <endian.h>
#include <fcntl.h>

enum { WAITING_PAGES = 64, HEADER_PAGE_COUNT_OFFSET = 28 };

#define WRITE_BACK_SIZE (8 * MIB)

/* SQLite locks the bytes at 1 GiB, so their page holds nothing. */
#define LOCK_BYTE_PAGE ((page_number)((1 << 30) / DATABASE_PAGE_SIZE + 1))

/* SQLite's default max_page_count before version 3.45, which is 4 TiB. */
#define LAST_PAGE ((page_number)1073741823)

static uint64_t offset_of(page_number number)
{
    return (uint64_t)(number - 1) * DATABASE_PAGE_SIZE;
}

void pages_init(struct pages *pages, int fd, size_t size)
{
    page_number next = (page_number)(size / DATABASE_PAGE_SIZE + 1);
    *pages = (struct pages){fd, next, next, xmalloc(WAITING_PAGES * DATABASE_PAGE_SIZE), 0, NULL};
}

void pages_free(struct pages *pages)
{
    free(pages->waiting);
    error_free(pages->error);
}

static void write_at(struct pages *pages, const void *data, size_t size, uint64_t offset)
{
    if (!pages->error)
        pages->error = file_write_at(pages->fd, data, size, offset);
}

static void flush(struct pages *pages)
{
    uint64_t start = offset_of(pages->first_waiting), end = offset_of(pages->next);
    write_at(pages, pages->waiting, end - start, start);
    pages->first_waiting = pages->next;
    if (end >= pages->written_back + WRITE_BACK_SIZE) {
        /* This only shortens the final sync, which is what reports a failure. */
        sync_file_range(pages->fd, (off_t)pages->written_back, (off_t)(end - pages->written_back),
                        SYNC_FILE_RANGE_WRITE);
        pages->written_back = end;
    }
}

page_number pages_peek(const struct pages *pages)
{
    return pages->next + (pages->next == LOCK_BYTE_PAGE);
}

uint8_t *pages_add(struct pages *pages, page_number *number)
{
    if (pages->next - pages->first_waiting == WAITING_PAGES || pages->next == LOCK_BYTE_PAGE) {
        flush(pages);
        pages->first_waiting = pages->next = pages_peek(pages);
    }
    if (pages->next > LAST_PAGE && !pages->error)
        pages->error = error_new("the database would be larger than SQLite's limit of 4 TiB");
    *number = pages->next++;
    return pages->waiting + (size_t)(*number - pages->first_waiting) * DATABASE_PAGE_SIZE;
}

void pages_replace(struct pages *pages, page_number number, const uint8_t *page)
{
    write_at(pages, page, DATABASE_PAGE_SIZE, offset_of(number));
}

void pages_finish(struct pages *pages)
{
    uint32_t count = htobe32(pages->next - 1);
    flush(pages);
    write_at(pages, &count, sizeof count, HEADER_PAGE_COUNT_OFFSET);
}
