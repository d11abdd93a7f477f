#include "model/stacks.h"
#include "support/scratch.h"
#include "symbols/demangle.h"

static row_id add_file(struct model *model, const char *name)
{
    return mappings_intern(model->mappings, &(struct mapping){.kind = MAPPING_FILE, .name = str_from(name)});
}

static void mappings_are_shared_only_when_interned_with_equal_fields(void **state)
{
    struct scratch *scratch = *state;
    struct mappings *mappings = scratch->model->mappings;
    struct mapping mapping = {.kind = MAPPING_IMAGE, .name = STR("/a"), .build_id = STR("ab"), .start = 1, .end = 2};
    assert_int_equal(mappings_intern(mappings, &mapping), 0);
    assert_int_equal(mappings_add(mappings, &mapping), 1);
    assert_int_equal(mappings_intern(mappings, &mapping), 0);
    mapping.load_bias = 7;
    assert_int_equal(mappings_intern(mappings, &mapping), 2);
    assert_int_equal(mappings_placeholder(mappings, STR_NULL), mappings_placeholder(mappings, STR("")));
    assert_rows(scratch, "SELECT name, build_id, start, \"end\", load_bias, symbol_file_id FROM stack_profile_mapping",
                "/a|ab|1|2|0|0; /a|ab|1|2|0|0; /a|ab|1|2|7|0; ||0|-1|0|1");
}

static void a_late_build_id_moves_a_mapping_to_another_file(void **state)
{
    struct scratch *scratch = *state;
    mappings_set_build_id(scratch->model->mappings, add_file(scratch->model, "/a"), STR("cd"));
    assert_rows(scratch, "SELECT name, build_id FROM symbol_file", "/a|cd");
}

static void a_return_address_is_another_frame_than_the_instruction_there(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    row_id file = add_file(model, "/a");
    assert_int_equal(stacks_address(model->stacks, file, 16, false), 0);
    assert_int_equal(stacks_address(model->stacks, file, 16, true), 1);
    assert_int_equal(stacks_frame(model->stacks, &(struct frame){.mapping = file, .rel_pc = 16}), 0);
    assert_int_equal(stacks_frame(model->stacks, &(struct frame){.mapping = file, .rel_pc = 16, .name = STR("f")}), 2);
    assert_int_equal(stacks_address(model->stacks, add_file(model, "/b"), 16, false), 3);
}

static void stacks_share_their_callers(void **state)
{
    struct scratch *scratch = *state;
    struct stacks *stacks = scratch->model->stacks;
    for (uint64_t address = 0; address < 3; address++)
        stacks_address(stacks, add_file(scratch->model, "/a"), address, false);
    assert_int_equal(stacks_intern(stacks, (row_id[]){1, 0}, 2), 1);
    assert_int_equal(stacks_intern(stacks, (row_id[]){0, 2, 0}, 3), 3);
    assert_int_equal(stacks_intern(stacks, (row_id[]){1, 0}, 2), 1);
    assert_true(stacks_intern(stacks, NULL, 0) == NONE);
    assert_rows(scratch, "SELECT depth, parent_id, frame_id FROM stack_profile_callsite",
                "0|NULL|0; 1|0|1; 1|0|2; 2|2|0");
}

static void random_callsites_get_the_ids_that_a_plain_map_gives(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    for (uint64_t address = 0; address < 5; address++)
        stacks_address(model->stacks, add_file(model, "/a"), address, false);

    struct map expected = {0};
    uint64_t seed = 1;
    row_id parent = NONE;
    for (int i = 0; i < 100000; i++) {
        row_id frame = (row_id)test_random_below(&seed, 5);
        uint64_t key = map_pair(parent == NONE ? UINT32_MAX : (uint32_t)parent, (uint32_t)frame);
        if (map_get(&expected, key) == NONE)
            map_set(&expected, key, (int64_t)expected.count);
        parent = stacks_callsite(model->stacks, parent, frame);
        assert_int_equal(parent, map_get(&expected, key));
        if (!test_random_below(&seed, 6))
            parent = NONE;
    }
    map_free(&expected);
}

static symbol_set inner_in_outer(struct stacks *stacks)
{
    const struct source_line lines[] = {{STR("_ZN1n5innerEv"), STR("a.h"), 3, 1}, {STR("outer"), STR("a.c"), 9, 0}};
    return stacks_symbol_set(stacks, lines, COUNT_OF(lines));
}

static void symbols_reach_the_frames_so_far_in_every_mapping_of_a_file(void **state)
{
    struct scratch *scratch = *state;
    struct model *model = scratch->model;
    struct mapping mapping = {.kind = MAPPING_IMAGE, .name = STR("/a"), .build_id = STR("ab")};
    stacks_address(model->stacks, mappings_add(model->mappings, &mapping), 16, false);
    stacks_address(model->stacks, mappings_add(model->mappings, &mapping), 16, false);
    stacks_address(model->stacks, add_file(model, "/a"), 16, false);

    size_t file = (size_t)mappings_find_file(model->mappings, STR("/a"), STR("ab"));
    assert_int_equal(stacks_attach_symbols(model->stacks, file, 16, inner_in_outer(model->stacks)), 2);
    assert_int_equal(stacks_attach_symbols(model->stacks, file, 17, inner_in_outer(model->stacks)), 0);
    stacks_address(model->stacks, mappings_add(model->mappings, &mapping), 16, false);
    assert_rows(scratch, "SELECT symbol_set_id FROM stack_profile_frame", "0; 0; NULL; NULL");
    assert_rows(scratch, "SELECT symbol_set_id, name, source_file, line_number, inlined FROM stack_profile_symbol",
                "0|_ZN1n5innerEv|a.h|3|1; 0|outer|a.c|9|0");
}

static void a_function_is_a_readable_name_in_a_file(void **state)
{
    struct scratch *scratch = *state;
    struct model *model = scratch->model;
    row_id a = add_file(model, "/a"), b = add_file(model, "/b");
    row_id kernel = mappings_add(model->mappings, &(struct mapping){.kind = MAPPING_KERNEL, .name = STR("k")});
    const struct frame frames[] = {
        {.mapping = a, .symbols = inner_in_outer(model->stacks)},
        {.mapping = b, .symbols = inner_in_outer(model->stacks)},
        {.mapping = a, .name = STR("_ZN1n5innerEi")},
        {.mapping = a, .name = STR("a.b"), .deobfuscated_name = STR("Main.run")},
        {.mapping = a, .name = STR("")},
        {.mapping = kernel},
    };
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        stacks_frame(model->stacks, &frames[i]);
    stacks_list_functions(model->stacks, demangle_name);

    assert_rows(
        scratch, "SELECT name, file, is_kernel FROM function",
        "[unknown]|NULL|0; n::inner|/a|0; outer|/a|0; n::inner|/b|0; outer|/b|0; Main.run|/a|0; [unknown]|/a|0; "
        "[unknown]|k|1");
    assert_rows(scratch, "SELECT function_id FROM stack_profile_frame", "1; 3; 1; 5; 6; 7");
    assert_rows(scratch, "SELECT function_id FROM stack_profile_symbol", "1; 2; 3; 4");
    assert_rows(scratch, "SELECT name, frames, unnamed_frames FROM symbol_file", "/a|4|1; /b|1|0; k|1|1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(mappings_are_shared_only_when_interned_with_equal_fields),
        SCRATCH_TEST(a_late_build_id_moves_a_mapping_to_another_file),
        SCRATCH_TEST(a_return_address_is_another_frame_than_the_instruction_there),
        SCRATCH_TEST(stacks_share_their_callers),
        SCRATCH_TEST(random_callsites_get_the_ids_that_a_plain_map_gives),
        SCRATCH_TEST(symbols_reach_the_frames_so_far_in_every_mapping_of_a_file),
        SCRATCH_TEST(a_function_is_a_readable_name_in_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
