"""What holds for every file in queries/."""
import re
import subprocess

from asking import MS, QUERIES, ask, run
import harness
import perf_data
import scene
import small_traces
import test_java_heap
import test_profile

NUMBERS = {"from": 104 * MS, "to": 180 * MS, "pid": 10, "tid": 10, "limit": 2, "bucket_ms": 12.5, "min_pct": 30}


def parameters(sql):
    return re.findall(r"^-- :(\w+) ", sql, re.MULTILINE)


def mixed_trace():
    trace = test_profile.sampled_program()
    trace.packets += scene.busy_machine().packets
    trace.counter("queue", {100: 2, 110: 8})
    return trace.bytes() + test_java_heap.leak().bytes(ts=110 * MS, pid=10)


def perf_trace(depth=2):
    recording = perf_data.Recording()
    recording.launch(100, pid=10, name="app", path="/no/such/app")
    recording.sample(200, pid=10, stack=[perf_data.TEXT + 8, perf_data.TEXT + 64][:depth], period=5)
    return recording.file()


class EveryQuery(harness.TestCase):
    def test_runs_in_the_stock_shell_on_every_format(self):
        script = "".join(QUERIES.values())
        for trace in mixed_trace(), test_profile.heap_pprof(), small_traces.ark_samples(3), perf_trace():
            shell = subprocess.run(["sqlite3", "-readonly", "-bail", self.load(trace).path], input=script, text=True,
                                   capture_output=True, timeout=harness.TIMEOUT)
            self.assertEqual((shell.returncode, shell.stderr), (0, ""))

    def test_has_rows_just_when_the_overview_says_so(self):
        for trace in mixed_trace(), test_profile.heap_pprof(), small_traces.slices("a"), perf_trace(), perf_trace(1):
            db = self.load(trace)
            listed = " ".join(value for item, value in ask(db, "overview") if item.startswith("queries"))
            self.assertEqual({query for query in QUERIES if ask(db, query, function="*")},
                             {"overview", *listed.split()})

    def test_takes_a_blank_as_no_filter_and_text_as_a_number(self):
        db = self.load(mixed_trace())
        for query, sql in QUERIES.items():
            with self.subTest(query):
                blanks = dict.fromkeys(parameters(sql), "")
                self.assertEqual(run(db, query, blanks).fetchall(), run(db, query, {}).fetchall())
                texts = {name: str(number) for name, number in NUMBERS.items()}
                self.assertEqual(run(db, query, texts).fetchall(), run(db, query, NUMBERS).fetchall())

    def test_takes_text_as_a_number_when_that_is_the_only_parameter(self):
        db = self.load(mixed_trace())
        for query, sql in QUERIES.items():
            for name, number in *NUMBERS.items(), ("limit", -1), ("instances", -1), ("cpu", 0), ("machine", 0):
                if name in parameters(sql):
                    with self.subTest(query, name=name, number=number):
                        self.assertEqual(run(db, query, {name: str(number)}).fetchall(),
                                         run(db, query, {name: number}).fetchall())

    def test_describes_just_the_parameters_that_it_uses(self):
        for query, sql in QUERIES.items():
            with self.subTest(query):
                code = re.sub(r"--.*|'[^']*'", "", sql)
                self.assertCountEqual(parameters(sql), set(re.findall(r":(\w+)", code)))
                self.assertIn("\n-- If empty: ", sql)

    def test_repeats_a_shared_with_table_word_for_word(self):
        for name in "threads", "judged", "sampling", "hottest", "wanted", "method", "found":
            copies = re.findall(rf"^{name} AS .*?^\)", "".join(QUERIES.values()), re.MULTILINE | re.DOTALL)
            self.assertGreater(len(copies), 1, name)
            for copy in copies:
                self.assertEqual(copy, copies[0])

    def test_has_the_columns_that_the_manual_lists(self):
        db = self.load(small_traces.slices("a"))
        manual = (harness.ROOT / "docs/queries.md").read_text()
        for query in QUERIES:
            with self.subTest(query):
                listed, = re.findall(rf"^\| `{query}` \|.*\|.*\| (.*) \|$", manual, re.MULTILINE)
                listed = listed.replace("*who*", "process, pid, thread, tid").replace("**", "")
                self.assertEqual([column[0] for column in run(db, query, {}).description], listed.split(", "))


class WholeTrace(harness.TestCase):
    def test_overview(self):
        trace = self.write(scene.busy_machine().bytes(), "busy.pftrace")
        self.assertEqual(ask(self.load(trace.name), "overview"), [
            ("input", f"busy.pftrace (perfetto, {trace.stat().st_size:,} bytes)"),
            ("start_ts", "100000000"), ("end_ts", "220000000"), ("duration", "0.120 s"),
            ("processes", "2"), ("threads", "3"), ("cpus", "2"), ("slices", "8"), ("context switches", "9"),
            ("thread states", "15"), ("ftrace events", "13"),
            ("queries on scheduling", "cpu_time cpu_load cpu_busy thread_states wait_chain wakeup_latency blocked"),
            ("queries on slices", "slice_stats slowest_slices slice_states")])

    def test_data_loss_lists_only_what_was_lost(self):
        trace = scene.busy_machine()
        self.assertEqual(ask(self.load(trace.bytes()), "data_loss"), [])
        trace.packet(150, "perf_sample { cpu: 1 kernel_records_lost: 7 }")
        db = self.load(trace.bytes())
        self.assertEqual(ask(db, "data_loss", "name idx severity value"),
                         [("perf_cpu_lost_records", 1, "data_loss", 7)])
        self.assertEqual(ask(db, "data_loss", name="ftrace*"), [])
