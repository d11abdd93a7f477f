"""What holds for the library as a whole, on the trace of the benchmark."""
import collections
import itertools
import re
import sys

import android_workload
import harness

sys.path.insert(0, str(harness.ROOT / "tools"))
import library  # noqa: E402

FRAMES = 200
VIEWS = [view for module in library.read_modules() for view in module.public_views()]


class Library(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.db = self.load(b"".join(android_workload.android(FRAMES)))

    def test_the_tables_count_what_the_trace_was_made_of(self):
        counts = {
            "android_frames": FRAMES, "android_binder_txns WHERE method_name GLOB 'call*'": 4 * FRAMES,
            "android_monitor_contention WHERE binder_reply_id": FRAMES,
            "android_input_events WHERE end_to_end_latency_dur": FRAMES // 4,
            "android_garbage_collection_events WHERE reclaimed_mb > 17": FRAMES // 50,
            "android_startups WHERE startup_type = 'cold'": 2,
            "android_startup_time_to_display WHERE time_to_full_display > time_to_initial_display": 2,
            "instant WHERE name = 'binder async rcv'": 2 * FRAMES,
            "thread_or_process_slice": self.db.value("SELECT count(*) FROM slice"),
            "sched_with_thread_process": self.db.value("SELECT count(*) FROM sched")}
        self.assertEqual({rows: self.db.value(f"SELECT count(*) FROM {rows}") for rows in counts}, counts)

    def test_the_stored_table_is_what_its_select_gives(self):
        for table in library.stored_tables().values():
            self.assertEqual(self.db.rows(table.select), self.db.rows(f"SELECT * FROM {table.name}"))

    def test_no_long_table_is_scanned_for_each_row_of_another(self):
        short = {"_side", "names", "function", "heaps", "thread", "process", "p", "k"}  # Constants, or short here.
        single = r"_many|timeline|\(subquery-\d+\)|SUBQUERY"  # One row, which only decides if the rest is run.
        for view in VIEWS:
            loops = collections.defaultdict(list)
            for _, parent, _, step in self.db.rows(f"EXPLAIN QUERY PLAN SELECT * FROM {view}"):
                if step.startswith(("SCAN", "SEARCH")):
                    loops[parent].append(step.split()[:2])
            for nest in loops.values():
                inner = list(itertools.dropwhile(lambda loop: re.fullmatch(single, loop[1]), nest))[1:]
                self.assertLessEqual({table for how, table in inner if how == "SCAN"}, short, view)

    def test_a_correlated_subquery_computes_a_table_once(self):
        def steps(sql):
            counter = itertools.count()
            self.db.connection.set_progress_handler(lambda: next(counter) < 0, 1000)
            self.db.rows(sql)
            return next(counter)

        lookup = "SELECT (SELECT max(dur) FROM android_frames f WHERE f.upid = t.upid) FROM thread t LIMIT "
        self.assertLess(steps(lookup + "20"), 2 * steps(lookup + "1"))
