/*
 * Appends pages to a database file that SQLite has made. See "Database File Format" in SQLite's
 * documentation. No call fails: the first error is kept, and later pages are thrown away.
 */
#pragma once

#include "base/error.h"
#include "store/table.h"

enum { DATABASE_PAGE_SIZE = 4096 };

struct pages {
    int fd;
    page_number first_waiting, next; /* The pages from the one up to the other are in `waiting`. */
    uint8_t *waiting;
    uint64_t written_back; /* The offset up to which the kernel has been asked to write to the disk. */
    struct error *error;
};

/* The file, which stays the caller's, has `size` bytes so far. */
void pages_init(struct pages *pages, int fd, size_t size);
void pages_free(struct pages *pages);

/* Adds a page, for the caller to fill, every byte, before the next call. */
uint8_t *pages_add(struct pages *pages, page_number *number);

/* The number that the next page added will get. */
page_number pages_peek(const struct pages *pages);

/* Overwrites a page that SQLite made. */
void pages_replace(struct pages *pages, page_number number, const uint8_t *page);

/* Writes the last pages, and the new size into the file's header. */
void pages_finish(struct pages *pages);
