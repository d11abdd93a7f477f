#include "base/tuples.h"

#include "base/heap.h"
#include "base/radix.h"
#include "base/spill.h"

enum { MEMORY_SHARE = 32, FIRST_CAPACITY = 64 };

struct head {
    const int64_t *tuple;
    size_t run;
};

struct tuples {
    size_t key_width, tuple_size;
    struct radix_rows rows;
    size_t capacity, most_rows;
    struct spill spill;

    bool is_reading;
    size_t next_row;        /* If nothing was spilled. */
    VEC(struct head) heads; /* Otherwise: a heap of each run's next tuple. The first has been handed out. */
};

struct tuples *tuples_create(const struct workspace *workspace, size_t width, size_t key_width)
{
    struct tuples *tuples = NEW(struct tuples);
    tuples->key_width = key_width;
    tuples->tuple_size = width * sizeof(int64_t);
    tuples->rows.width = width;
    tuples->most_rows = MAX(workspace->memory / MEMORY_SHARE / (2 * tuples->tuple_size), FIRST_CAPACITY);
    tuples->spill.workspace = workspace;
    return tuples;
}

static void free_rows(struct tuples *tuples)
{
    free(tuples->rows.items);
    free(tuples->rows.spare);
    tuples->rows.items = tuples->rows.spare = NULL;
}

void tuples_destroy(struct tuples *tuples)
{
    if (!tuples)
        return;
    free_rows(tuples);
    spill_free(&tuples->spill);
    VEC_FREE(&tuples->heads);
    free(tuples);
}

static void sort_rows(struct tuples *tuples)
{
    if (!tuples->rows.spare)
        tuples->rows.spare = xmalloc(MAX(tuples->capacity, 1) * tuples->tuple_size);
    for (size_t column = tuples->key_width; column--;)
        radix_sort(&tuples->rows, column, 0);
}

static void spill_rows(struct tuples *tuples)
{
    sort_rows(tuples);
    spill_write(&tuples->spill, tuples->rows.items, tuples->rows.count * tuples->tuple_size);
    spill_end_run(&tuples->spill);
    tuples->rows.count = 0;
}

static void make_room(struct tuples *tuples)
{
    if (tuples->capacity == tuples->most_rows) {
        spill_rows(tuples);
    } else {
        tuples->capacity = MIN(MAX(tuples->capacity * 2, FIRST_CAPACITY), tuples->most_rows);
        tuples->rows.items = xreallocarray(tuples->rows.items, tuples->capacity, tuples->tuple_size);
    }
}

void tuples_add(struct tuples *tuples, const int64_t *tuple)
{
    struct radix_rows *rows = &tuples->rows;
    if (UNLIKELY(rows->count == tuples->capacity))
        make_room(tuples);
    int64_t *row = rows->items + rows->count++ * rows->width;
    for (size_t i = 0, width = rows->width; i < width; i++)
        row[i] = tuple[i];
}

static inline bool head_before(const struct tuples *tuples, const struct head *a, const struct head *b)
{
    for (size_t i = 0; i < tuples->key_width; i++)
        if (a->tuple[i] != b->tuple[i])
            return a->tuple[i] < b->tuple[i];
    return a->run < b->run;
}

static inline const int64_t *take(struct tuples *tuples, size_t run)
{
    return (const void *)spill_take(&tuples->spill, &tuples->spill.runs.items[run], tuples->tuple_size);
}

static void start_merge(struct tuples *tuples)
{
    spill_rows(tuples);
    free_rows(tuples);
    spill_start_reading(&tuples->spill, tuples->spill.workspace->memory / MEMORY_SHARE);
    for (size_t run = 0; run < tuples->spill.runs.count; run++) {
        struct head head = {take(tuples, run), run};
        if (head.tuple)
            HEAP_PUSH(&tuples->heads, head, head_before, tuples);
    }
}

const int64_t *tuples_next(struct tuples *tuples)
{
    if (UNLIKELY(!tuples->is_reading)) {
        tuples->is_reading = true;
        (tuples->spill.runs.count ? start_merge : sort_rows)(tuples);
    } else if (tuples->heads.count) {
        struct head *first = tuples->heads.items;
        first->tuple = take(tuples, first->run);
        if (!first->tuple)
            *first = tuples->heads.items[--tuples->heads.count];
        HEAP_SIFT_DOWN(&tuples->heads, 0, head_before, tuples)
    }
    if (tuples->heads.count)
        return tuples->heads.items->tuple;
    return tuples->next_row < tuples->rows.count ? tuples->rows.items + tuples->next_row++ * tuples->rows.width : NULL;
}

struct error *tuples_check(struct tuples *tuples)
{
    return spill_check(&tuples->spill);
}
