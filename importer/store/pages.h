/*
 * Appends pages to a database file that SQLite has made. See "Database File Format" in SQLite's documentation.
 * Threads may append at the same time. No call fails: the first error is kept, and later pages are thrown away.
 */
#pragma once

#include "base/error.h"
#include "store/table.h"

#include <stdatomic.h>

enum {
    DATABASE_PAGE_SIZE = 4096,
    BATCH_PAGES = 64, /* As many as are worth one write. */
};

struct pages {
    int fd;
    _Atomic uint64_t count;        /* Of the pages that have their place, without the lock-byte page. */
    _Atomic uint64_t written_back; /* The offset up to which the kernel has been asked to write to the disk. */
    _Atomic(struct error *) error;
};

/* The file, which stays the caller's, has `size` bytes so far. */
void pages_init(struct pages *pages, int fd, size_t size);
void pages_free(struct pages *pages);

/* Takes the places of `count` pages, all of which must then be written, and returns the first. */
uint64_t pages_reserve(struct pages *pages, size_t count);

/* The number by which other pages refer to the page at a place. */
page_number pages_number(uint64_t place);

void pages_write(struct pages *pages, uint64_t first_place, const uint8_t *bytes, size_t count);

/* Overwrites a page that SQLite made, or that was written before. */
void pages_replace(struct pages *pages, page_number number, const uint8_t *page);

/* Returns false after any error. */
bool pages_read(struct pages *pages, page_number number, uint8_t *page);

/* Writes the new size into the file's header. */
void pages_finish(struct pages *pages);

/* A copy of the first error, or NULL. */
MUST_CHECK struct error *pages_check(const struct pages *pages);
