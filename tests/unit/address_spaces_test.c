#include "model/address_spaces.h"
#include "model/mappings.h"
#include "model/threads.h"
#include "support/scratch.h"

#define SECOND INT64_C(1000000000)

#define ROWS                                                                    \
    "SELECT pid, m.name, p.start, p.end, file_offset, p.start_ts, p.end_ts "    \
    "FROM process_mapping p JOIN stack_profile_mapping m ON m.id = mapping_id " \
    "LEFT JOIN process USING (upid) ORDER BY p.start_ts, p.start"

static struct region region(struct model *model, const char *name, uint64_t start, uint64_t end)
{
    return (struct region){start, end, 0, mappings_placeholder(model->mappings, str_from(name)), true};
}

static void map(struct model *model, row_id upid, int64_t ts, const char *name, uint64_t start, uint64_t end)
{
    address_spaces_map(model->address_spaces, upid, ts, region(model, name, start, end));
}

static void assert_at(struct model *model, row_id upid, uint64_t address, const char *name)
{
    struct region found;
    bool is_mapped = address_spaces_find(model->address_spaces, upid, address, &found);
    assert_str_equal(is_mapped ? mappings_get(model->mappings, found.mapping)->name : STR("nothing"), name);
}

static void a_split_mapping_ends_and_both_sides_get_rows(void **state)
{
    struct scratch *scratch = *state;
    row_id upid = threads_process(scratch->model->threads, 7);
    map(scratch->model, upid, 1, "whole", 100, 200);
    map(scratch->model, upid, 2, "middle", 120, 150);
    assert_rows(
        scratch, ROWS,
        "7|whole|100|200|0|1|2; 7|whole|100|120|0|2|NULL; 7|middle|120|150|0|2|NULL; 7|whole|150|200|50|2|NULL");
}

static void a_fork_shares_the_past_but_not_the_future_and_copies_no_rows(void **state)
{
    struct scratch *scratch = *state;
    struct model *model = scratch->model;
    row_id parent = threads_process(model->threads, 7), child = threads_process(model->threads, 8);
    map(model, parent, 1, "program", 100, 200);
    address_spaces_fork(model->address_spaces, child, parent);
    assert_int_equal(address_spaces_version(model->address_spaces, child),
                     address_spaces_version(model->address_spaces, parent));
    map(model, child, 2, "child's", 100, 150);
    map(model, parent, 3, "parent's", 300, 400);
    assert_at(model, parent, 100, "program");
    assert_at(model, child, 100, "child's");
    assert_at(model, child, 150, "program");
    assert_at(model, child, 300, "nothing");
    assert_rows(scratch, ROWS, "7|program|100|200|0|1|NULL; 8|child's|100|150|0|2|NULL; 7|parent's|300|400|0|3|NULL");
}

static void only_the_program_before_the_latest_exec_is_a_fallback(void **state)
{
    struct scratch *scratch = *state;
    struct model *model = scratch->model;
    row_id upid = threads_process(model->threads, 7);
    map(model, upid, 1, "first", 100, 200);
    address_spaces_exec(model->address_spaces, upid, 2);
    map(model, upid, 3, "second", 150, 300);
    assert_at(model, upid, 100, "first");
    assert_at(model, upid, 150, "second");
    address_spaces_exec(model->address_spaces, upid, 4);
    assert_at(model, upid, 100, "nothing");
    assert_at(model, upid, 150, "second");
    assert_rows(scratch, ROWS, "7|first|100|200|0|1|2; 7|second|150|300|0|3|4");
}

static void a_dead_process_serves_late_samples_and_is_then_freed(void **state)
{
    struct scratch *scratch = *state;
    struct model *model = scratch->model;
    const int64_t deaths[] = {10, SECOND, 60 * SECOND};
    row_id first = threads_process(model->threads, 1);
    for (int64_t i = 0; i < 3; i++) {
        row_id upid = threads_process(model->threads, 1 + i);
        map(model, upid, i, "program", 100, 200);
        address_spaces_exit(model->address_spaces, upid, deaths[i]);
        assert_at(model, first, 100, i < 2 ? "program" : "nothing");
    }
    assert_rows(scratch, "SELECT end_ts FROM process_mapping ORDER BY start_ts", "10; 1000000000; 60000000000");
}

static void a_window_keeps_what_overlaps_it_though_no_event_has_reached_it_yet(void **state)
{
    scratch_cut(*state, (struct window){100, 200});
    struct model *model = ((struct scratch *)*state)->model;
    row_id upid = threads_process(model->threads, 7);
    map(model, upid, 990, "before", 100, 200);
    timeline_wants(&model->timeline, 1000);
    map(model, upid, 1050, "into", 100, 200);
    map(model, upid, 1150, "out of", 100, 200);
    map(model, upid, 1250, "after", 100, 200);
    map(model, upid, 1260, "last", 100, 200);
    timeline_wants(&model->timeline, 1300);
    assert_rows(*state, ROWS, "7|into|100|200|0|1050|1150; 7|out of|100|200|0|1150|1250");
}

static void modules_lie_over_the_kernel_whichever_came_first(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    map(model, KERNEL_SPACE, NONE, "module", 100, 200);
    address_spaces_map_kernel_image(model->address_spaces, NONE, region(model, "kernel", 0, UINT64_MAX));
    assert_at(model, KERNEL_SPACE, 100, "module");
    assert_at(model, KERNEL_SPACE, 200, "kernel");
    assert_at(model, NONE, 100, "nothing");
    address_spaces_unmap(model->address_spaces, KERNEL_SPACE, 5, 100, 200);
    assert_at(model, KERNEL_SPACE, 100, "kernel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_split_mapping_ends_and_both_sides_get_rows),
        SCRATCH_TEST(a_fork_shares_the_past_but_not_the_future_and_copies_no_rows),
        SCRATCH_TEST(only_the_program_before_the_latest_exec_is_a_fallback),
        SCRATCH_TEST(a_dead_process_serves_late_samples_and_is_then_freed),
        SCRATCH_TEST(a_window_keeps_what_overlaps_it_though_no_event_has_reached_it_yet),
        SCRATCH_TEST(modules_lie_over_the_kernel_whichever_came_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
