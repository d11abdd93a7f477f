"""Scheduling, and the lives of threads, from ftrace."""
from ftrace_text import CLONE_THREAD, args_of, bundle, event, kernel, kernel_symbols, new_task, switch, waking
from harness import TestCase
from perfetto_text import field, trace

SCHED = "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid) ORDER BY sched.id"
STATES = """SELECT ts, dur, state, cpu, (SELECT tid FROM thread WHERE utid = waker_utid)
            FROM thread_state s JOIN thread USING (utid) WHERE tid = ? ORDER BY s.id"""
THREADS = """SELECT tid, t.name, t.start_ts, t.end_ts, pid FROM thread t LEFT JOIN process USING (upid)
             WHERE NOT is_idle ORDER BY utid"""

COMPACT = """compact_sched {
    intern_table: ["t7", "t8", "swapper/0"]
    switch_timestamp: [10, 10, 20, 5] switch_prev_state: [0, 1, 1, 2] switch_next_pid: [7, 8, 7, 0]
    switch_next_prio: [101, 102, 103, 120] switch_next_comm_index: [0, 1, 0, 2]
    waking_timestamp: [5, 25] waking_pid: [8, 7] waking_target_cpu: [0, 3] waking_prio: [102, 103]
    waking_comm_index: [1, 0] waking_common_flags: [0, 9] }"""


class Switches(TestCase):
    def test_a_thread_runs_sleeps_is_woken_and_is_preempted(self):
        db = self.load(trace(kernel() + bundle(switch(10, 0, 0, 7), switch(20, 7, 1, 8), waking(25, 8, 7),
                                               switch(30, 8, 0x100, 7), cpu=1)))
        self.assertEqual(db.rows(SCHED),
                         [(10, 10, 1, 7, "S", 110), (20, 10, 1, 8, "R+", 110), (30, -1, 1, 7, None, 110)])
        self.assertEqual(db.rows(STATES, [7]), [(10, 10, "Running", 1, None), (20, 5, "S", None, None),
                                                (25, 5, "R", None, 8), (30, -1, "Running", 1, None)])
        self.assertEqual(db.rows("SELECT w.ts, w.state FROM thread_state s JOIN thread_state w ON w.id = s.waker_id"),
                         [(20, "Running")])
        self.assertEqual(db.rows(STATES, [0]), [])
        self.assertEqual(args_of(db, "raw", "ts = 20"), [dict(prev_comm="t7", prev_pid=7, prev_prio=120, prev_state=1,
                                                              next_comm="t8", next_pid=8, next_prio=110)])

    def test_the_kernels_version_decides_what_a_state_means(self):
        recording = bundle(switch(10, 0, 0, 7), switch(20, 7, 0x80, 0))
        self.assertEqual(self.load(trace(recording + kernel("4.14.1"))).rows(SCHED)[0][4], "I")
        self.assertEqual(self.load(trace(recording)).rows(SCHED)[0][4], "K")

    def test_lost_switches_leave_rows_unfinished(self):
        db = self.load(trace(bundle(switch(10, 8, 1, 7), switch(20, 8, 2, 0))))
        self.assertEqual(db.rows(SCHED)[0], (10, -1, 0, 7, None, 110))
        self.assertEqual(db.rows(STATES, [8]), [(10, -1, "S", None, None), (20, -1, "D", None, None)])
        self.assertEqual(db.stat("mismatched_sched_switch_tids"), 1)

    def test_only_sched_waking_wakes_and_only_a_sleeper(self):
        db = self.load(trace(bundle(switch(10, 0, 0, 7), waking(11, 9, 7), switch(20, 7, 1, 0),
                                    event(21, 9, "sched_wakeup { pid: 7 }"), waking(22, 9, 7), waking(23, 8, 7))))
        self.assertEqual(db.rows(STATES, [7]),
                         [(10, 10, "Running", 0, None), (20, 2, "S", None, None), (22, -1, "R", None, 9)])

    def test_a_blocked_reason_reaches_a_sleep_that_has_ended_but_not_past_a_run(self):
        def reason(ts, caller):
            return event(ts, 8, f"sched_blocked_reason {{ pid: 7 caller: {caller} io_wait: 1 }}")
        db = self.load(trace(kernel_symbols("wait_on_page", "other") + bundle(
            switch(10, 7, 2, 8), waking(20, 8, 7), reason(21, 1), switch(30, 8, 1, 7), reason(31, 2))))
        self.assertEqual(db.rows("SELECT ts, state, io_wait, blocked_function FROM thread_state WHERE io_wait"),
                         [(10, "D", 1, "wait_on_page")])

    def test_a_window_keeps_whole_the_rows_that_overlap_it(self):
        recording = trace(bundle(switch(1000, 0, 0, 7), switch(1010, 7, 1, 8), switch(1030, 8, 1, 9),
                                 waking(1050, 9, 7), switch(1060, 9, 1, 0)))
        db = self.load("--from", "20ns", "--to", "40ns", recording)
        self.assertEqual(db.rows(SCHED), [(1010, 20, 0, 8, "S", 110), (1030, 30, 0, 9, "S", 110)])
        self.assertEqual(db.rows(STATES, [7]), [(1010, 40, "S", None, None)])
        self.assertEqual(db.column("SELECT ts FROM raw"), [1030])


class Compact(TestCase):
    def test_the_previous_thread_and_the_waker_are_those_last_switched_to(self):
        db = self.load(trace(bundle(COMPACT)))
        self.assertEqual(db.rows(SCHED),
                         [(20, 20, 0, 8, "S", 102), (40, 5, 0, 7, "D", 103), (45, -1, 0, 0, None, 120)])
        self.assertEqual(db.rows(STATES, [7])[:2], [(20, 10, "S", None, None), (30, 10, "R", None, 8)])
        self.assertEqual(db.column("SELECT irq_context FROM thread_state WHERE state = 'R'"), [1])
        self.assertEqual(db.rows("SELECT ts, common_flags FROM raw WHERE name = 'sched_waking'"), [(30, 9)])
        self.assertEqual(args_of(db, "raw", "ts <= 30"), [
            dict(prev_comm="t7", prev_pid=7, prev_prio=101, prev_state=1, next_comm="t8", next_pid=8, next_prio=102),
            dict(comm="t7", pid=7, prio=103, target_cpu=3)])
        self.assertEqual((db.stat("compact_sched_switch_skipped"), db.stat("compact_sched_waking_skipped")), (1, 1))
        self.assertEqual(db.stat("compact_sched_has_parse_errors"), 0)

    def test_columns_need_not_be_packed(self):
        rows = b"".join(field(1, 10) + field(2, 1) + field(3, tid) + field(4, 120) + field(6, 0) for tid in (7, 8))
        db = self.load(field(1, field(1, field(1, 0) + field(4, field(5, b"t") + rows))))
        self.assertEqual(db.rows(SCHED), [(20, -1, 0, 8, None, 120)])

    def test_a_short_column_costs_the_rows_that_it_lacks(self):
        db = self.load(trace(bundle(COMPACT.replace("[7, 8, 7, 0]", "[7, 8, 7]"))))
        self.assertEqual(db.column("SELECT ts FROM sched"), [20, 40])
        self.assertEqual(db.stat("compact_sched_has_parse_errors"), 1)


class Tasks(TestCase):
    def test_a_fork_is_renamed_and_freed_and_its_pid_is_used_again(self):
        db = self.load(trace('packet { timestamp: 1 process_tree { processes { pid: 7 cmdline: "sh" } } }' + bundle(
            new_task(10, 7, 8, "sh"), event(20, 8, 'task_rename { pid: 8 newcomm: "cc" }'),
            event(30, 0, "sched_process_free { pid: 8 }"), new_task(40, 7, 8, "sh"))))
        self.assertEqual(db.rows(THREADS), [(7, None, None, None, 7), (8, "cc", 10, 30, 8), (8, "sh", 40, None, 8)])
        self.assertEqual(db.rows("SELECT p.name, p.start_ts, p.end_ts, parent.pid FROM process p "
                                 "JOIN process parent ON parent.upid = p.parent_upid WHERE p.pid = 8"),
                         [("cc", 10, 30, 7), ("sh", 40, None, 7)])
        self.assertEqual(db.rows("SELECT ts, name FROM thread_name WHERE utid = 2"), [(10, "sh"), (20, "cc")])
        self.assertEqual(db.rows(STATES, [8])[0], (10, -1, "R", None, 7))

    def test_a_process_that_is_learnt_late_reaches_the_threads_and_children_made_before(self):
        db = self.load(trace(bundle(new_task(10, 7, 8, "a", CLONE_THREAD), new_task(11, 8, 9, "b", CLONE_THREAD),
                                    new_task(12, 9, 20, "c")) +
                             "packet { timestamp: 50 process_tree { threads { tid: 8 tgid: 5 } } }"))
        self.assertEqual(db.rows("SELECT tid, pid FROM thread JOIN process USING (upid) WHERE tid ORDER BY tid"),
                         [(5, 5), (7, 5), (8, 5), (9, 5), (20, 20)])
        self.assertEqual(db.column("SELECT pid FROM process WHERE upid IN (SELECT parent_upid FROM process)"), [5])

    def test_a_thread_whose_id_went_to_a_process_does_not_come_back_when_that_ends(self):
        db = self.load(trace(bundle(event(1, 9, "sched_wakeup {}"), new_task(2, 7, 9, "child"),
                                    event(3, 7, "sched_process_free { pid: 9 }"), event(4, 9, "sched_wakeup {}"))))
        self.assertEqual(db.rows("SELECT start_ts, end_ts FROM thread WHERE tid = 9 ORDER BY utid"),
                         [(None, None), (2, 3), (None, None)])

    def test_the_making_of_idle_tasks_makes_no_thread(self):
        db = self.load(trace(bundle(new_task(10, 1, 0, "swapper/1"))))
        self.assertEqual(db.rows("SELECT tid, name FROM thread"), [(0, "swapper"), (1, None)])
