#include "base/digest_cache.h"
#include "base/interner.h"
#include "base/utf8.h"
#include "base/wire.h"
#include "support/test.h"

static void a_map_agrees_with_an_array(UNUSED void **state)
{
    enum { KEYS = 300 };
    int64_t values[KEYS];
    struct map map = {0};
    uint64_t seed = 1;
    for (size_t key = 0; key < KEYS; key++)
        values[key] = NONE;
    for (int step = 0; step < 100000; step++) {
        size_t key = test_random_below(&seed, KEYS);
        assert_int_equal(map_get(&map, key), values[key]);
        if (test_random(&seed) & 1) {
            map_set(&map, key, values[key] = step - 10);
        } else {
            assert_int_equal(map_remove(&map, key), values[key]);
            values[key] = NONE;
        }
    }
    size_t position = 0, visited = 0;
    uint64_t key;
    for (int64_t value; map_next(&map, &position, &key, &value); visited++)
        assert_int_equal(value, values[key]);
    assert_int_equal(visited, map.count);
    map_free(&map);
}

static void an_interner_numbers_keys_as_they_first_come(UNUSED void **state)
{
    struct interner interner = {0};
    assert_int_equal(interner_find(&interner, STR("")), NONE);
    for (int64_t i = 0; i < 400000; i++) {
        bool is_new;
        assert_int_equal(interner_add(&interner, INT_KEY(i % 200000, 7), &is_new), i % 200000);
        assert_int_equal(is_new, i < 200000);
    }
    assert_str_equal(interner_key(&interner, interner_add(&interner, STR(""), NULL)), "");
    interner_free(&interner);
}

static void a_digest_cache_forgets_but_is_never_wrong(UNUSED void **state)
{
    struct digest_cache cache;
    digest_cache_init(&cache, 64 * KIB);
    size_t remembered = 0;
    for (int64_t i = 0; i < 200000; i++) {
        int64_t key = i % 2 ? i / 2 % 50000 + 10 : i / 2 % 10;
        int64_t found = digest_cache_find_or_add(&cache, hash_digest(INT_KEY(key)), key);
        assert_true(found == key || found == NONE);
        remembered += found == key;
    }
    assert_in_range(remembered, 100000 - 20, 100000);
    digest_cache_free(&cache);
}

/* Overlong forms, surrogates, numbers past the last, and cut sequences. Python replaces them in the same way. */
static void each_maximal_invalid_sequence_is_replaced_once(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"\xc0\xaf\xe0\x80\xbf\xf0\x81\x82\x41", "????????A"},
        {"\xed\xa0\x80\xed\xbf\xbf\xed\xaf\x41", "????????A"},
        {"\xf4\x91\x92\x93\xff\x41\x80\xbf\x42", "?????A??B"},
        {"\xe1\x80\xe2\xf0\x91\x92\xf1\xbf\x41", "????A"},
        {"long enough for a word: \xc3\xa9\xf0\x9f\x98\x80\xe2\x82",
         "long enough for a word: \xc3\xa9\xf0\x9f\x98\x80?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_BUFFER(out);
        utf8_append_repaired(&out, str_from(cases[i][0]), STR("?"));
        assert_str_equal(buffer_str(&out), cases[i][1]);
    }
}

static void code_points_are_encoded(UNUSED void **state)
{
    SCOPED_BUFFER(out);
    const uint32_t points[] = {0x7f, 0x80, 0x7ff, 0x800, 0xd800, 0x10000, 0x110000};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        utf8_append_code_point(&out, points[i]);
    assert_str_equal(buffer_str(&out), "\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80\xef\xbf\xbd\xf0\x90\x80\x80\xef\xbf\xbd");
}

static void a_cursor_fails_for_good_past_its_end(UNUSED void **state)
{
    struct cursor cursor = cursor_over(STR("\x01\x02\x03"), true);
    assert_int_equal(cursor_u16(&cursor), 0x0102);
    assert_false(cursor.failed);
    assert_int_equal(cursor_array(&cursor, (uint64_t)1 << 63, 2).size, 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

static void wire_fields_stop_at_a_length_past_the_end(UNUSED void **state)
{
    struct cursor cursor = wire_over(STR("\x08\x96\x01\x12\x02hi\x1a\x05no"));
    struct wire_field field = {0};
    assert_true(wire_next(&cursor, &field));
    assert_int_equal(field.value, 150);
    assert_true(wire_next(&cursor, &field));
    assert_str_equal(field.bytes, "hi");
    assert_false(wire_next(&cursor, &field));
    assert_true(cursor.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(an_interner_numbers_keys_as_they_first_come),
        cmocka_unit_test(a_digest_cache_forgets_but_is_never_wrong),
        cmocka_unit_test(each_maximal_invalid_sequence_is_replaced_once),
        cmocka_unit_test(code_points_are_encoded),
        cmocka_unit_test(a_cursor_fails_for_good_past_its_end),
        cmocka_unit_test(wire_fields_stop_at_a_length_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
