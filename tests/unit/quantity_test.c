#include "base/quantity.h"
#include "support/test.h"

static void times_are_exact_in_every_unit(UNUSED void **state)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"0", 0},
        {"7ns", 7},
        {"1.5us", 1500},
        {"2µs", 2000},
        {".25ms", 250000},
        {"-8s", -8000000000},
        {"+2 m", 120000000000},
        {"1h", 3600000000000},
        {"9223372036.854775807s", INT64_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ns;
        assert_true(quantity_parse_time(str_from(cases[i].text), &ns));
        assert_int_equal(ns, cases[i].ns);
    }
}

static void a_time_needs_digits_and_a_unit_and_must_fit(UNUSED void **state)
{
    static const char *const texts[] = {"",
                                        "s",
                                        "8",
                                        "1.2.3s",
                                        "1e3s",
                                        "--1s",
                                        "5 parsecs",
                                        "9223372036.854775808s",
                                        "999999999999999999999999999999999999999999h"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(quantity_parse_time(str_from(texts[i]), &(int64_t){0}));
}

static void sizes_are_powers_of_1024(UNUSED void **state)
{
    uint64_t bytes;
    assert_true(quantity_parse_size(STR("4096"), &bytes) && bytes == 4096);
    assert_true(quantity_parse_size(STR("64m"), &bytes) && bytes == 67108864);
    assert_true(quantity_parse_size(STR("1.5GiB"), &bytes) && bytes == 1610612736);
    assert_false(quantity_parse_size(STR("-1M"), &bytes));
    assert_false(quantity_parse_size(STR("9000000T"), &bytes));
}

static void quantities_print_for_people(UNUSED void **state)
{
    assert_string_equal(quantity_time(999).text, "999 ns");
    assert_string_equal(quantity_time(-12340000).text, "-12.3 ms");
    assert_string_equal(quantity_size(1536).text, "1.50 KiB");
    assert_string_equal(quantity_count(0).text, "0");
    assert_string_equal(quantity_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_exact_in_every_unit),
        cmocka_unit_test(a_time_needs_digits_and_a_unit_and_must_fit),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(quantities_print_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
