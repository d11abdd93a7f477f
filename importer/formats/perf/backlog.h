/*
 * Records that wait for their turn, which comes in the order of time and then of arrival.
 *
 * They arrive in long runs that are in order already, one from each CPU's buffer. So they stay on the shelf, and the
 * runs are merged as records are taken. If they pass their share of the memory, all go to a sorter, which can spill.
 */
#pragma once

#include "base/sorter.h"
#include "formats/perf/shelf.h"

struct perf_backlog_record {
    int64_t time;
    uint32_t tag; /* The caller's. */
    struct str bytes;
};

struct perf_backlog {
    struct shelf *shelf;
    const struct workspace *workspace;
    size_t memory;
    VEC(struct backlog_entry) entries; /* In the order of arrival. */
    VEC(struct backlog_run) runs;      /* While some are on offer: a heap, by the first that is left of each. */
    int64_t limit;                     /* Of the times on offer. */
    size_t taken_count;                /* Of `entries`. */
    size_t worth_releasing;            /* Fewer entries than this are not looked through again. */
    struct sorter *sorter;             /* NULL until the memory runs out. */
};

/* To start, set the first three fields and leave the rest zero. */
void perf_backlog_free(struct perf_backlog *backlog);

/* Adds a record and returns its `size` bytes, for the caller to fill. None may be on offer. */
char *perf_backlog_add(struct perf_backlog *backlog, int64_t time, uint32_t tag, size_t size);

/* Offers the records up to this time. It is only a hint: once a sorter is in use, all wait for perf_backlog_finish. */
void perf_backlog_release(struct perf_backlog *backlog, int64_t limit);

/* Offers every record. None may be added afterwards. */
void perf_backlog_finish(struct perf_backlog *backlog);

/* Takes the next record on offer, or returns false. Its bytes are taken from the shelf. */
bool perf_backlog_next(struct perf_backlog *backlog, struct perf_backlog_record *record);

/* Records added and not yet taken. */
uint64_t perf_backlog_count(const struct perf_backlog *backlog);

/* The first failure of the temporary file, after which records are lost. */
MUST_CHECK struct error *perf_backlog_check(struct perf_backlog *backlog);
