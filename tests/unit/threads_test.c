/* Threads, processes and scheduling. */
#include "model/threads.h"

#include "model/sched.h"
#include "support/scratch.h"

#define SECOND 1000000000

#define THREADS "SELECT tid, t.name, t.start_ts, t.end_ts, upid FROM thread t WHERE NOT is_idle ORDER BY utid"

static void add_two_inputs(struct model *model)
{
    model_add_trace_file(model, STR("first"), "test", NONE);
    model_add_trace_file(model, STR("second"), "test", NONE);
}

static void a_thread_dies_with_its_process(void **state)
{
    struct threads *threads = ((struct scratch *)*state)->model->threads;
    row_id worker = threads_bind(threads, 8, 7);
    assert_int_equal(threads_thread(threads, 8), worker);
    threads_end(threads, 50, 7);
    assert_false(threads_is_live(threads, worker));
    assert_int_equal(threads_find_thread(threads, 8), NONE);
    assert_int_equal(threads_find_process(threads, 7), NONE);

    worker = threads_bind(threads, 8, 7);
    threads_start_process(threads, 60, 7, NONE);
    assert_int_not_equal(threads_thread(threads, 8), worker);
    assert_rows(*state, "SELECT start_ts, end_ts FROM process WHERE pid = 7", "NULL|50; NULL|NULL; 60|NULL");
}

static void another_thread_with_id_zero_does_not_take_the_place_of_idle(void **state)
{
    struct threads *threads = ((struct scratch *)*state)->model->threads;
    row_id alone = threads_start_thread(threads, NONE, 0, NONE);
    assert_int_equal(threads_thread(threads, 0), IDLE_UTID);
    row_id bound = threads_bind(threads, 0, 7);
    assert_true(bound != IDLE_UTID && bound != alone);
    assert_int_equal(threads_thread(threads, 0), IDLE_UTID);
    assert_int_equal(threads_bind(threads, 0, 0), IDLE_UTID);
    assert_int_equal(threads_bind(threads, 0, 7), bound);
    row_id again = threads_start_thread(threads, 5, 0, threads_upid(threads, bound));
    assert_int_equal(threads_bind(threads, 0, 7), again);
    assert_int_equal(threads_thread(threads, 0), IDLE_UTID);
}

static void the_idle_thread_never_ends(void **state)
{
    struct threads *threads = ((struct scratch *)*state)->model->threads;
    threads_end(threads, 5, 0);
    assert_int_equal(threads_fork(threads, 6, 0, 0, NONE), IDLE_UTID);
    threads_name_thread(threads, 7, IDLE_UTID, STR("swapper/3"), THREAD_NAME_DESCRIPTOR);
    assert_rows(*state, "SELECT utid, name, end_ts, is_idle FROM thread", "0|swapper|NULL|1");
}

/* The rules written out plainly, with a search of every thread. */
struct plain_thread {
    int64_t tid, pid; /* Pid 0 is an unknown process. */
    bool is_live;
};

enum { PLAIN_STEPS = 4000, PLAIN_IDS = 6 };

struct plain {
    struct plain_thread threads[3 * PLAIN_STEPS];
    row_id count;
    bool has_process[PLAIN_IDS + 1];
};

static row_id plain_find(const struct plain *plain, int64_t tid, int64_t pid)
{
    for (row_id utid = plain->count - 1; utid > 0; utid--) {
        const struct plain_thread *thread = &plain->threads[utid];
        if (thread->is_live && thread->tid == tid && (!pid || !thread->pid || thread->pid == pid))
            return utid;
    }
    return NONE;
}

static row_id plain_bind(struct plain *plain, int64_t tid, int64_t pid)
{
    if (pid && !plain->has_process[pid]) {
        plain->has_process[pid] = true;
        plain_bind(plain, pid, pid);
    }
    row_id utid = plain_find(plain, tid, pid);
    if (utid == NONE)
        plain->threads[utid = plain->count++] = (struct plain_thread){tid, 0, true};
    if (pid)
        plain->threads[utid].pid = pid;
    return utid;
}

static void plain_end(struct plain *plain, int64_t tid)
{
    row_id utid = plain_find(plain, tid, 0);
    if (utid == NONE)
        return;
    plain->threads[utid].is_live = false;
    if (plain->threads[utid].pid != tid)
        return;
    plain->has_process[tid] = false;
    for (row_id other = 0; other < plain->count; other++)
        plain->threads[other].is_live &= plain->threads[other].pid != tid;
}

static void lookups_agree_with_a_search_of_every_thread(void **state)
{
    struct threads *threads = ((struct scratch *)*state)->model->threads;
    AUTO_FREE struct plain *plain = NEW(struct plain);
    plain->count = 1;
    uint64_t seed = 1;
    for (int64_t step = 0; step < PLAIN_STEPS; step++) {
        int64_t tid = 1 + (int64_t)test_random_below(&seed, PLAIN_IDS);
        int64_t pid = 1 + (int64_t)test_random_below(&seed, PLAIN_IDS);
        size_t choice = test_random_below(&seed, 3);
        if (choice == 0) {
            assert_int_equal(threads_thread(threads, tid), plain_bind(plain, tid, 0));
        } else if (choice == 1) {
            assert_int_equal(threads_bind(threads, tid, pid), plain_bind(plain, tid, pid));
        } else {
            threads_end(threads, step, tid);
            plain_end(plain, tid);
        }
    }
}

static void a_name_replaces_one_of_equal_or_lower_rank(void **state)
{
    struct threads *threads = ((struct scratch *)*state)->model->threads;
    row_id utid = threads_thread(threads, 7);
    threads_name_thread(threads, 1, utid, STR("a"), THREAD_NAME_KERNEL);
    threads_name_thread(threads, 2, utid, STR("b"), THREAD_NAME_KERNEL);
    threads_name_thread(threads, 3, utid, STR("b"), THREAD_NAME_PROCESS_TREE);
    threads_name_thread(threads, 4, utid, STR("c"), THREAD_NAME_KERNEL);
    threads_name_thread(threads, 5, utid, STR_NULL, THREAD_NAME_DESCRIPTOR);
    assert_rows(*state, "SELECT ts, name FROM thread_name WHERE utid = 1", "1|a; 2|b");
    assert_rows(*state, THREADS, "7|b|NULL|NULL|NULL");
}

static void a_thread_that_has_exited_is_found_until_its_id_is_reused(void **state)
{
    struct threads *threads = ((struct scratch *)*state)->model->threads;
    row_id parent = threads_bind(threads, 5, 5);
    threads_name_thread(threads, NONE, parent, STR("make"), THREAD_NAME_KERNEL);
    row_id child = threads_fork(threads, 10, 7, 7, parent);
    threads_exit(threads, 20, child);
    threads_exit(threads, 21, child);
    assert_int_equal(threads_bind(threads, 7, 7), child);
    threads_fork(threads, 30, 7, 5, parent);
    assert_rows(*state, THREADS, "5|make|NULL|NULL|1; 7|make|10|20|2; 7|make|30|NULL|1");
}

static void a_fork_that_two_inputs_report_is_one_row(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    add_two_inputs(model);
    model->trace_file = 0;
    row_id parent = threads_bind(model->threads, 5, 5);
    threads_fork(model->threads, 10, 7, 7, parent);
    threads_fork(model->threads, 20, 8, 5, parent);
    model->trace_file = 1;
    threads_spawn(model->threads, 21, 7, parent);
    threads_clone(model->threads, 22, 8, parent);
    threads_spawn(model->threads, SECOND, 7, parent);
    assert_rows(*state, "SELECT tid, start_ts, upid FROM thread WHERE tid > 5", "7|10|2; 8|20|1; 7|1000000000|3");
}

static void states_decode_by_the_kernels_version(void **state UNUSED)
{
    static const struct {
        const char *release;
        int64_t bits;
        const char *name;
    } cases[] = {
        {"", 0, "R"},          {"3.18.1", 0x82, "DK"},      {"4.4.0", 0x800, "R+"}, {"4.4.0", 0x402, "I"},
        {"4.9.3", 0x800, "R"}, {"4.9.3", 0x1000, "R+"},     {"4.9.3", 0x240, "Px"}, {"4.14-rc1", 0x100, "R+"},
        {"5.4.0", 0x80, "I"},  {"6.1.0-13", 0x10021, "SZ"}, {"6.1.0", 0x200, NULL},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        char text[TASK_STATE_MAX_TEXT];
        task_state decoded = task_state_decode(cases[at].bits, task_state_layout_of(str_from(cases[at].release)));
        if (cases[at].name)
            assert_str_equal(task_state_name(decoded, text), cases[at].name);
        else
            assert_null(task_state_name(decoded, text).data);
    }
}

static void half_switches_fill_both_tables_when_the_cpu_is_known(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    row_id utid = threads_thread(model->threads, 7);
    sched_switch_in(model->sched, 10, 2, utid, NONE);
    sched_switch_out(model->sched, 15, 2, utid, TASK_SLEEPING);
    sched_switch_in(model->sched, 30, NONE, utid, NONE);
    assert_rows(*state, "SELECT ts, dur, cpu, end_state, priority FROM sched", "10|5|2|S|NULL");
    assert_rows(*state, "SELECT ts, dur, state, cpu FROM thread_state",
                "10|5|Running|2; 15|15|S|NULL; 30|-1|Running|NULL");
}

static void one_input_is_followed_until_it_falls_silent(void **state)
{
    struct model *model = ((struct scratch *)*state)->model;
    row_id a = threads_thread(model->threads, 7), b = threads_thread(model->threads, 8);
    add_two_inputs(model);
    model->trace_file = 0;
    sched_switch(model->sched, 10, 0, IDLE_UTID, TASK_RUNNABLE, a, 120);
    model->trace_file = 1;
    sched_switch_in(model->sched, 11, 0, a, NONE);
    model->trace_file = 0;
    sched_switch(model->sched, 20, 0, a, TASK_SLEEPING, b, 120);
    model->trace_file = 1;
    sched_switch(model->sched, 21, 0, a, TASK_SLEEPING, b, 120);
    sched_switch_in(model->sched, 2 * (int64_t)SECOND, 1, a, NONE);
    assert_rows(*state, "SELECT ts, dur, utid FROM sched", "10|10|1; 20|-1|2; 2000000000|-1|1");
    assert_rows(*state, "SELECT value FROM stats WHERE name = 'sched_duplicate_events'", "2");
}

static void a_sleep_from_before_the_window_keeps_its_reason(void **state)
{
    struct scratch *scratch = *state;
    scratch_cut(scratch, (struct window){100, 200});
    struct model *model = scratch->model;
    row_id a = threads_thread(model->threads, 7), b = threads_thread(model->threads, 8);
    sched_switch(model->sched, 0, 0, b, TASK_UNINTERRUPTIBLE, a, 120);
    sched_blocked_reason(model->sched, b, 1, STR("read_page"));
    sched_switch(model->sched, 50, 0, a, TASK_SLEEPING, IDLE_UTID, 120);
    sched_wake(model->sched, 300, b, NONE, NONE);
    assert_rows(scratch, "SELECT ts, dur, state, io_wait, blocked_function FROM thread_state",
                "0|300|D|1|read_page; 50|-1|S|NULL|NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_thread_dies_with_its_process),
        SCRATCH_TEST(another_thread_with_id_zero_does_not_take_the_place_of_idle),
        SCRATCH_TEST(the_idle_thread_never_ends),
        SCRATCH_TEST(lookups_agree_with_a_search_of_every_thread),
        SCRATCH_TEST(a_name_replaces_one_of_equal_or_lower_rank),
        SCRATCH_TEST(a_thread_that_has_exited_is_found_until_its_id_is_reused),
        SCRATCH_TEST(a_fork_that_two_inputs_report_is_one_row),
        cmocka_unit_test(states_decode_by_the_kernels_version),
        SCRATCH_TEST(half_switches_fill_both_tables_when_the_cpu_is_known),
        SCRATCH_TEST(one_input_is_followed_until_it_falls_silent),
        SCRATCH_TEST(a_sleep_from_before_the_window_keeps_its_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
