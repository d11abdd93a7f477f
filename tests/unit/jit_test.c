#include "model/jit.h"
#include "model/threads.h"
#include "support/scratch.h"

enum { LOAD_COUNT = 300, SPACE = 512, END_OF_TIME = 1000 };

/* The latest load that covers the address by then, found by looking at them all. */
static row_id search_all(const struct jit_code *loads, uint64_t address, int64_t now)
{
    row_id best = NONE;
    for (row_id i = 0; i < LOAD_COUNT; i++)
        if (loads[i].ts <= now && address - loads[i].start < loads[i].size &&
            (best == NONE || loads[i].ts >= loads[best].ts))
            best = i;
    return best;
}

static void lookups_agree_with_a_search_of_every_load(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    row_id upid = threads_process(model->threads, 1), other = threads_process(model->threads, 2);
    uint64_t seed = 1;
    struct jit_code loads[LOAD_COUNT];
    for (size_t i = 0; i < LOAD_COUNT; i++) {
        loads[i] = (struct jit_code){.upid = upid, .name = STR("f")};
        loads[i].ts = i % 10 ? (int64_t)test_random_below(&seed, END_OF_TIME) : NONE;
        loads[i].start = test_random_below(&seed, SPACE);
        loads[i].size = test_random_below(&seed, 32);
        jit_load(model->jit, &loads[i]);
    }
    for (int64_t now = 0; now < END_OF_TIME; now += 13) {
        jit_advance(model->jit, upid, now);
        for (uint64_t address = 0; address < SPACE; address++) {
            struct jit_place place = {.code = NONE};
            jit_find(model->jit, upid, address, &place);
            assert_int_equal(place.code, search_all(loads, address, now));
            assert_false(jit_find(model->jit, other, address, &place));
        }
    }
}

static void the_version_changes_only_when_code_arrives(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    row_id upid = threads_process(model->threads, 1);
    jit_load(model->jit, &(struct jit_code){.upid = upid, .ts = 10, .size = 1});
    jit_load(model->jit, &(struct jit_code){.upid = upid, .ts = 20, .size = 1});
    assert_int_equal(jit_advance(model->jit, upid, 9), 0);
    uint64_t version = jit_advance(model->jit, upid, 10);
    assert_int_not_equal(version, 0);
    assert_int_equal(jit_advance(model->jit, upid, 19), version);
    assert_int_not_equal(jit_advance(model->jit, upid, 20), version);
}

static void lifetimes_are_complete_even_after_the_last_sample(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    row_id upid = threads_process(model->threads, 1);
    jit_load(model->jit, &(struct jit_code){.upid = upid, .ts = 10, .start = UINT64_MAX - 4, .size = 100});
    jit_load(model->jit, &(struct jit_code){.upid = upid, .ts = 20, .start = UINT64_MAX - 2, .size = 1});
    assert_rows(*state, "SELECT start_ts, end_ts FROM jit_code", "10|20; 20|NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(lookups_agree_with_a_search_of_every_load),
        SCRATCH_TEST(the_version_changes_only_when_code_arrives),
        SCRATCH_TEST(lifetimes_are_complete_even_after_the_last_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
