#include "base/map.h"
#include "model/summaries/tally.h"
#include "support/test.h"

enum { MAJORS = 300, MINORS = 200, PARTS = 200000 };

/* Far more groups than the cache holds, and so little memory that the rest spill. */
static void groups_equal_those_of_a_plain_array(void **state UNUSED)
{
    struct workspace workspace = {.folder = test_folder(), .memory = 4 * MIB, .jobs = 1};
    struct tally *tally = tally_create(&workspace);
    AUTO_FREE struct tally_group *expected = xcalloc((size_t)MAJORS * MINORS, sizeof *expected);
    uint64_t seed = 1;
    for (size_t i = 0; i < PARTS; i++) {
        size_t at = test_random_below(&seed, (size_t)MAJORS * MINORS);
        int64_t amount = (int64_t)test_random_below(&seed, 1000) - 900;
        struct tally_group part = {(int64_t)(at / MINORS), (int64_t)(at % MINORS) - 50, 1, amount, amount};
        struct tally_group *group = &expected[at];
        *group = (struct tally_group){part.major, part.minor, group->count + 1, group->sum + amount,
                                      group->count ? MAX(group->max, amount) : amount};
        tally_add(tally, &part);
    }

    struct tally_group group;
    for (size_t at = 0; at < (size_t)MAJORS * MINORS; at++) {
        if (!expected[at].count)
            continue;
        assert_true(tally_next(tally, &group));
        assert_memory_equal(&group, &expected[at], sizeof group);
    }
    assert_false(tally_next(tally, &group));
    assert_no_error(tally_check(tally));
    tally_destroy(tally);
}

static void a_sum_stops_at_the_limit(void **state UNUSED)
{
    struct workspace workspace = {.folder = test_folder(), .memory = 4 * MIB, .jobs = 1};
    struct tally *tally = tally_create(&workspace);
    struct tally_group group = {.minor = NONE, .count = 1, .sum = INT64_MAX - 1};
    tally_add(tally, &group);
    tally_add(tally, &group);
    assert_true(tally_next(tally, &group));
    assert_int_equal(group.count, 2);
    assert_int_equal(group.sum, INT64_MAX);
    tally_destroy(tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_equal_those_of_a_plain_array),
        cmocka_unit_test(a_sum_stops_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
