/* The two sorts that spill, held against qsort. */
#include "base/pool.h"
#include "base/sorter.h"
#include "base/tuples.h"
#include "support/test.h"

struct item {
    int64_t first, second, arrival;
};

static int in_order(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    if (a->first != b->first)
        return COMPARE(a->first, b->first);
    return a->second != b->second ? COMPARE(a->second, b->second) : COMPARE(a->arrival, b->arrival);
}

/* With keys of `bits` bits, so that few bits give many ties. With 0 they are of every size, and so in clusters. */
static struct item *random_items(uint64_t seed, size_t count, unsigned bits)
{
    struct item *items = xcalloc(count + 1, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].first = (int64_t)test_random(&seed) >> (bits ? 64 - bits : test_random_below(&seed, 64));
        items[i].second = (int64_t)test_random_below(&seed, 4) * 21845;
        items[i].arrival = (int64_t)i;
    }
    return items;
}

static size_t size_of(const struct item *item)
{
    return sizeof *item + (item->arrival % 5000 == 77 ? 200 * KIB : (size_t)item->arrival % 40);
}

static void push(struct sorter *sorter, const struct item *item)
{
    char *bytes = sorter_push(sorter, item->first, (uint16_t)item->second, size_of(item));
    memcpy(memset(bytes, (char)item->arrival, size_of(item)), item, sizeof *item);
}

static size_t take_all(struct sorter *sorter, const struct item *expected)
{
    size_t count = 0;
    for (struct sorter_record record; sorter_next(sorter, &record); count++, expected++) {
        assert_int_equal(record.ts, expected->first);
        assert_int_equal(record.rank, expected->second);
        assert_int_equal(record.bytes.size, size_of(expected));
        assert_memory_equal(record.bytes.data, expected, sizeof *expected);
        if (record.bytes.size > sizeof *expected)
            assert_int_equal(record.bytes.data[record.bytes.size - 1], (char)expected->arrival);
    }
    return count;
}

static const size_t counts[] = {0, 1, 2, 31, 1000, 30000};
static const unsigned key_bits[] = {0, 1, 9, 33, 64};

static void records_come_by_time_rank_and_arrival(UNUSED void **state)
{
    for (uint64_t seed = 0; seed < 4 * COUNT_OF(counts) * COUNT_OF(key_bits); seed++) {
        size_t count = counts[seed / 4 % COUNT_OF(counts)];
        AUTO_FREE struct item *items = random_items(seed, count, key_bits[seed / 4 / COUNT_OF(counts)]);
        struct workspace workspace = {test_folder(), 0, 1 + (seed & 1), pool_create(seed & 1)};
        struct sorter *sorter = sorter_create(&workspace, seed & 2 ? 64 * KIB : 64 * MIB);
        for (size_t i = 0; i < count; i++)
            push(sorter, &items[i]);
        assert_int_equal(sorter_count(sorter), count);
        sorter_finish(sorter);
        qsort(items, count, sizeof *items, in_order);
        assert_int_equal(take_all(sorter, items), count);
        assert_no_error(sorter_check(sorter));
        sorter_destroy(sorter);
        pool_destroy(workspace.pool);
    }
}

static void a_spill_that_fails_is_reported(UNUSED void **state)
{
    struct workspace workspace = {"/nonexistent", 0, 1, NULL};
    struct sorter *sorter = sorter_create(&workspace, KIB);
    for (int64_t i = 0; i < 50; i++)
        push(sorter, &(struct item){i, 0, i});
    sorter_finish(sorter);
    struct error *error = sorter_check(sorter);
    assert_non_null(error);
    assert_string_equal(error->message, "cannot make a temporary file in /nonexistent: No such file or directory");
    error_free(error);
    sorter_destroy(sorter);
}

static void tuples_are_sorted_stably(UNUSED void **state)
{
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(counts) * COUNT_OF(key_bits); seed++) {
        size_t count = counts[seed / 2 % COUNT_OF(counts)];
        AUTO_FREE struct item *items = random_items(seed, count, key_bits[seed / 2 / COUNT_OF(counts)]);
        struct workspace workspace = {test_folder(), seed & 1 ? 256 * KIB : 256 * MIB, 1, NULL};
        struct tuples *tuples = tuples_create(&workspace, 3, 2);
        for (size_t i = 0; i < count; i++)
            tuples_add(tuples, (const int64_t[]){items[i].first, items[i].second, items[i].arrival});
        qsort(items, count, sizeof *items, in_order);
        for (size_t i = 0; i < count; i++)
            assert_memory_equal(tuples_next(tuples), &items[i], sizeof *items);
        assert_null(tuples_next(tuples));
        assert_no_error(tuples_check(tuples));
        tuples_destroy(tuples);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_by_time_rank_and_arrival),
        cmocka_unit_test(a_spill_that_fails_is_reported),
        cmocka_unit_test(tuples_are_sorted_stably),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
