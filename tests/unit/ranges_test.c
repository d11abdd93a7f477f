#include "base/ranges.h"
#include "support/test.h"

enum { ADDRESSES = 512, SETS = 4, STEPS = 20000 };

/* The oracle: what each address holds. A value of 0 is a hole. */
struct plain {
    int64_t value[ADDRESSES];
    uint64_t offset[ADDRESSES];
};

static void assert_same(const struct ranges *ranges, const struct plain *plain)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct range *range = ranges_find(ranges, address);
        assert_int_equal(range ? range->value : 0, plain->value[address]);
        if (range)
            assert_int_equal(range->offset + (address - range->start), plain->offset[address]);
    }
}

static void copies_change_independently_and_agree_with_an_array(void **state UNUSED)
{
    struct ranges sets[SETS] = {0};
    static struct plain plains[SETS];
    uint64_t seed = 1;
    for (int64_t step = 1; step <= STEPS; step++) {
        size_t set = test_random_below(&seed, SETS), action = test_random_below(&seed, 50);
        uint64_t start = test_random_below(&seed, ADDRESSES), size = test_random_below(&seed, action < 3 ? 200 : 6);
        struct range range = {start, MIN(start + size, ADDRESSES), test_random(&seed), step, step};
        if (action == 0) {
            size_t other = test_random_below(&seed, SETS);
            struct ranges copy = ranges_copy(&sets[other]);
            ranges_free(&sets[set]);
            sets[set] = copy;
            plains[set] = plains[other];
            continue;
        }
        bool is_hole = action % 5 == 1;
        (is_hole ? ranges_remove : ranges_add)(&sets[set], range, NULL, NULL);
        for (uint64_t address = range.start; address < range.end; address++) {
            plains[set].value[address] = is_hole ? 0 : step;
            plains[set].offset[address] = range.offset + (address - start);
        }
        if (step % 16 == 0)
            assert_same(&sets[step / 16 % SETS], &plains[step / 16 % SETS]);
    }
    for (size_t set = 0; set < SETS; set++)
        ranges_free(&sets[set]);
}

static void describe(void *text, const struct range *range)
{
    buffer_printf(text, "%d-%d@%d ", (int)range->start, (int)range->end, (int)range->since);
}

static void overlapped_ranges_are_reported_whole_and_what_is_left_is_dated_anew(void **state UNUSED)
{
    struct ranges ranges = {0};
    SCOPED_BUFFER(replaced);
    SCOPED_BUFFER(left);
    for (uint64_t start = 10; start <= 40; start += 10)
        ranges_add(&ranges, (struct range){start, start + 10, .since = 1}, describe, &replaced);
    ranges_add(&ranges, (struct range){15, 35, .since = 2}, describe, &replaced);
    ranges_visit(&ranges, describe, &left);
    assert_str_equal(buffer_str(&replaced), "10-20@1 20-30@1 30-40@1 ");
    assert_str_equal(buffer_str(&left), "10-15@2 15-35@2 35-40@2 40-50@1 ");
    ranges_free(&ranges);
}

/* The functions recurse, so a tree that leant to one side would overflow the stack. */
static void ranges_added_in_order_stay_balanced(void **state UNUSED)
{
    enum { COUNT = 400000 };
    struct ranges ranges = {0};
    for (uint64_t start = COUNT; start > 0; start--)
        ranges_add(&ranges, (struct range){start, start + 1, .value = (int64_t)start}, NULL, NULL);
    assert_int_equal(ranges_find(&ranges, 1234)->value, 1234);
    ranges_remove(&ranges, (struct range){.start = 0, .end = COUNT}, NULL, NULL);
    assert_null(ranges_find(&ranges, 1234));
    assert_int_equal(ranges_find(&ranges, COUNT)->value, COUNT);
    ranges_free(&ranges);
}

static void an_end_stops_at_the_top_of_memory(void **state UNUSED)
{
    assert_int_equal(range_end(16, 16), 32);
    assert_int_equal(range_end(16, UINT64_MAX), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_change_independently_and_agree_with_an_array),
        cmocka_unit_test(overlapped_ranges_are_reported_whole_and_what_is_left_is_dated_anew),
        cmocka_unit_test(ranges_added_in_order_stay_balanced),
        cmocka_unit_test(an_end_stops_at_the_top_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
