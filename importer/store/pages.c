#include "store/pages.h"

#include "base/workspace.h"

#include <endian.h>
#include <fcntl.h>

enum { HEADER_PAGE_COUNT_OFFSET = 28 };

#define WRITE_BACK_SIZE (8 * MIB)

/* SQLite locks the bytes at 1 GiB, so their page holds nothing. This is the place of the page after it. */
#define LOCK_BYTE_PLACE ((uint64_t)(1 << 30) / DATABASE_PAGE_SIZE)

/* SQLite's default max_page_count before version 3.45, which is 4 TiB. */
#define LAST_PAGE ((page_number)1073741823)

static uint64_t offset_of(page_number number)
{
    return (uint64_t)(number - 1) * DATABASE_PAGE_SIZE;
}

void pages_init(struct pages *pages, int fd, size_t size)
{
    *pages = (struct pages){.fd = fd, .count = size / DATABASE_PAGE_SIZE};
}

void pages_free(struct pages *pages)
{
    error_free(pages->error);
}

static void write_at(struct pages *pages, const void *data, size_t size, uint64_t offset)
{
    if (!pages->error)
        error_keep_first(&pages->error, file_write_at(pages->fd, data, size, offset));
}

uint64_t pages_reserve(struct pages *pages, size_t count)
{
    uint64_t first = atomic_fetch_add(&pages->count, count);
    if (first + count >= LAST_PAGE)
        error_keep_first(&pages->error, error_new("the database would be larger than SQLite's limit of 4 TiB"));
    return first;
}

page_number pages_number(uint64_t place)
{
    return (page_number)(place + 1 + (place >= LOCK_BYTE_PLACE));
}

/* This only shortens the final sync, which is what reports a failure. */
static void start_write_back(struct pages *pages, uint64_t end)
{
    uint64_t start = pages->written_back;
    if (end >= start + WRITE_BACK_SIZE && atomic_compare_exchange_strong(&pages->written_back, &start, end))
        sync_file_range(pages->fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
}

void pages_write(struct pages *pages, uint64_t first_place, const uint8_t *bytes, size_t count)
{
    while (count) {
        size_t adjacent = first_place < LOCK_BYTE_PLACE ? MIN(count, LOCK_BYTE_PLACE - first_place) : count;
        uint64_t offset = offset_of(pages_number(first_place)), size = adjacent * DATABASE_PAGE_SIZE;
        write_at(pages, bytes, size, offset);
        start_write_back(pages, offset + size);
        first_place += adjacent;
        count -= adjacent;
        bytes += size;
    }
}

void pages_replace(struct pages *pages, page_number number, const uint8_t *page)
{
    write_at(pages, page, DATABASE_PAGE_SIZE, offset_of(number));
}

bool pages_read(struct pages *pages, page_number number, uint8_t *page)
{
    error_keep_first(&pages->error, file_read_at(pages->fd, page, DATABASE_PAGE_SIZE, offset_of(number)));
    return !pages->error;
}

void pages_finish(struct pages *pages)
{
    uint32_t count = htobe32(pages_number(pages->count - 1));
    write_at(pages, &count, sizeof count, HEADER_PAGE_COUNT_OFFSET);
}

struct error *pages_check(const struct pages *pages)
{
    const struct error *error = pages->error;
    return error ? error_new("%s", error->message) : NULL;
}
