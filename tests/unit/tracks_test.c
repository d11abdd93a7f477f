/* Tracks, lanes and args. */
#include "model/lanes.h"
#include "model/metadata.h"
#include "model/stats.h"
#include "support/scratch.h"

static const struct track_blueprint device = {
    .type = "device",
    .holds = TRACK_COUNTERS,
    .dimensions = {DIMENSION_CPU, DIMENSION_STRING("part")},
    .name = "{part} of CPU {cpu}",
    .unit = "kHz",
};

static const struct track_blueprint requests = {.type = "requests", .holds = TRACK_SLICES, .name = "Requests"};

static void a_track_is_its_type_and_dimensions(void **state)
{
    struct scratch *scratch = *state;
    struct tracks *tracks = scratch->model->tracks;
    string_id cache = strings_intern(scratch->model->strings, STR("cache"));
    struct track_blueprint twin = device, other = device;
    other.type = "other";
    bool is_new;
    assert_int_equal(tracks_intern_new(tracks, &device, DIMENSIONS(3, cache), &is_new), 0);
    assert_true(is_new);
    assert_int_equal(tracks_intern_new(tracks, &twin, DIMENSIONS(3, cache), &is_new), 0);
    assert_false(is_new);
    assert_int_equal(tracks_intern(tracks, &device, DIMENSIONS(5, cache)), 1);
    assert_int_equal(tracks_intern(tracks, &other, DIMENSIONS(3, cache)), 2);

    assert_rows(scratch, "SELECT type, name, unit, cpu FROM cpu_counter_track",
                "device|cache of CPU 3|kHz|3; device|cache of CPU 5|kHz|5; other|cache of CPU 3|kHz|3");
    assert_rows(scratch,
                "SELECT key, display_value FROM track JOIN args ON arg_set_id = dimension_arg_set_id "
                "WHERE track.id = 1 ORDER BY key",
                "cpu|5; part|cache");
    assert_rows(scratch, "SELECT cpu FROM cpu", "3; 5");
}

static void a_cookie_keeps_its_lane_or_takes_the_first_free(void **state)
{
    struct scratch *scratch = *state;
    struct lanes *lanes = scratch->model->lanes;
    lane_group group = lanes_group(lanes, &requests, NULL, LANES_NEST);
    for (int64_t cookie = 0; cookie < 3; cookie++)
        assert_int_equal(lanes_begin(lanes, group, 10 + cookie, NULL), cookie);
    assert_int_equal(lanes_begin(lanes, group, 10, NULL), 0);
    assert_int_equal(lanes_end(lanes, group, 12, NULL), 2);
    assert_int_equal(lanes_end(lanes, group, 11, NULL), 1);
    assert_int_equal(lanes_end(lanes, group, 10, NULL), 0);
    assert_int_equal(lanes_instant(lanes, group, 12, NULL), 2);
    assert_int_equal(lanes_begin(lanes, group, 13, NULL), 1);
    assert_int_equal(lanes_begin(lanes, group, 11, NULL), 2);
    assert_rows(scratch,
                "SELECT name, track_group_id, int_value FROM track JOIN args ON arg_set_id = dimension_arg_set_id",
                "Requests|0|0; Requests|0|1; Requests|0|2");
}

static void one_end_frees_a_lane_that_does_not_nest(void **state)
{
    struct lanes *lanes = ((struct scratch *)*state)->model->lanes;
    lane_group group = lanes_group(lanes, &requests, NULL, LANES_DO_NOT_NEST);
    lanes_begin(lanes, group, 1, NULL);
    lanes_begin(lanes, group, 1, NULL);
    lanes_end(lanes, group, 1, NULL);
    assert_int_equal(lanes_begin(lanes, group, 2, NULL), 0);
}

static void args_of_every_type_read_back(void **state)
{
    struct scratch *scratch = *state;
    struct args *args = scratch->model->args;
    struct arg_list list = {0};
    arg_key top = args_child(args, ARG_KEY_ROOT, STR("a"));
    args_add_int(&list, args_child(args, args_element(args, top, 12), STR("b")), 1);
    args_add_uint(&list, args_key(args, STR("u[x]")), UINT64_MAX);
    args_add_bool(&list, args_constant_key(args, "yes"), true);
    args_add_real(&list, args_constant_key(args, "r"), 2);
    args_add(&list, args_constant_key(args, "p"), ARG_POINTER, -16);
    args_add(&list, args_constant_key(args, "n"), ARG_NULL, 0);
    args_add_text(args, &list, args_constant_key(args, "s"), STR("x\xff"));
    args_add_int(&list, args_key(args, STR("a[12].b")), INT64_MIN);
    assert_int_equal(args_commit(args, &list), 0);
    assert_int_equal(args_commit(args, &list), NONE);
    VEC_FREE(&list);

    assert_rows(scratch, "SELECT id, key, flat_key, value_type, int_value, real_value, display_value FROM args",
                "0|a[12].b|a.b|int|-9223372036854775808|NULL|-9223372036854775808; "
                "1|u[x]|u[x]|uint|-1|NULL|18446744073709551615; 2|yes|yes|bool|1|NULL|true; 3|r|r|real|NULL|2.0|2.0; "
                "4|p|p|pointer|-16|NULL|0xfffffffffffffff0; 5|n|n|null|NULL|NULL|NULL; "
                "6|s|s|string|NULL|NULL|x\xef\xbf\xbd");
}

static void equal_sets_are_stored_once(void **state)
{
    struct scratch *scratch = *state;
    struct args *args = scratch->model->args;
    struct arg_list list = {0};
    for (int64_t i = 0; i < 30; i++) {
        args_add_text(args, &list, args_constant_key(args, "same"), STR("text"));
        args_add_int(&list, args_constant_key(args, "n"), i % 3);
        assert_int_equal(args_commit(args, &list), i % 3 * 2);
    }
    VEC_FREE(&list);
    assert_rows(scratch, "SELECT count(*) FROM args; SELECT count(*) FROM _text", "6; 1");
}

static void stats_and_metadata_are_kept_for_each_input(void **state)
{
    static const struct stat_kind lost = {"lost", STAT_DATA_LOSS, "what was lost", true};
    struct scratch *scratch = *state;
    struct model *model = scratch->model;
    for (int64_t i = 1; i <= 2; i++) {
        model->trace_file = model_add_trace_file(model, STR("in"), "test", NONE);
        stats_add_at(model->stats, &lost, 7, i);
        stats_add_at(model->stats, &lost, 7, 10);
        metadata_set_int(model->metadata, STR("one"), 0);
        metadata_set_text(model->metadata, STR("one"), STR("later"));
    }
    stats_set_at(model->stats, &lost, 7, 5);
    size_t count;
    const struct stat_total *totals = stats_totals(model->stats, &count);
    assert_int_equal(count, 1);
    assert_int_equal(totals->value, 16);
    assert_rows(scratch, "SELECT idx, severity, source, value, trace_id FROM stats WHERE name = 'lost'",
                "7|data_loss|trace|11|0; 7|data_loss|trace|5|1");
    assert_rows(scratch, "SELECT int_value, str_value, trace_id FROM metadata", "NULL|later|0; NULL|later|1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_track_is_its_type_and_dimensions),
        SCRATCH_TEST(a_cookie_keeps_its_lane_or_takes_the_first_free),
        SCRATCH_TEST(one_end_frees_a_lane_that_does_not_nest),
        SCRATCH_TEST(args_of_every_type_read_back),
        SCRATCH_TEST(equal_sets_are_stored_once),
        SCRATCH_TEST(stats_and_metadata_are_kept_for_each_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
