"""What `tr2sql export` writes, mostly seen by importing it again."""
import gzip
import json
import lzma
import re
import subprocess

import harness
import perf_data
import recordings
import round_trip
import shaped_traces
from perfetto_text import trace
from recordings import MS, START, profile
from small_traces import runs_with_a_late_one
from track_events import begin, end, event, instant, legacy, thread, track

PRIMES = harness.TESTDATA / "perf"

ARGS = """debug_annotations { name: "n" int_value: -3 } debug_annotations { name: "u" uint_value: 18446744073709551615 }
    debug_annotations { name: "p" pointer_value: 255 } debug_annotations { name: "yes" bool_value: true }
    debug_annotations { name: "d" dict_entries { name: "x" double_value: 0.5 } dict_entries { name: "list"
      array_values { dict_entries { name: "a" int_value: 1 } dict_entries { name: "b" string_value: "LONG" } }
      array_values { array_values { int_value: 2 } array_values { int_value: 3 } } } }""".replace("LONG", "x" * 20000)

SLICES = (thread(1, 10, 11, "worker") + track(2, 'process { pid: 10 process_name: "app" }') +
          track(3, 'parent_uuid: 2 name: "jobs"') + track(4, 'parent_uuid: 2 name: "jobs"') +
          track(5, 'parent_uuid: 2 name: "depth" counter { unit_name: "items" }') +
          begin(100, 1, "outer", f'categories: "a" categories: "b" flow_ids: 7 {ARGS}') +
          begin(100, 1, "together") + end(150, 1) + begin(150, 1, "empty") + end(150, 1) + begin(150, 1, "empty too") +
          end(150, 1) + instant(160, "tick", "track_uuid: 1") + instant(160, "nested tick", "track_uuid: 1") +
          begin(110, 3, "first", "flow_ids: 7") + begin(120, 4, "overlapping", "terminating_flow_ids: 7") +
          end(300, 3) + end(400, 4) + end(500, 1) + begin(600, 1, "unfinished") +
          begin(610, 1, "inside") + end(620, 1) +
          "".join(event(ts, f"type: TYPE_COUNTER track_uuid: 5 double_counter_value: {value}")
                  for ts, value in [(90, 1), (130, -2.5), (350, 1e300), (700, "nan")]))


class ExportCase(harness.TestCase):
    def export(self, db, suffix, *arguments):
        out = self.fresh_path(suffix)
        self.warnings = self.tr2sql("export", db.path, out, *arguments).stderr
        return out

    def ask(self, db, query, *arguments):
        return json.loads(self.tr2sql("query", "--json", db.path, query, "limit=-1", *arguments).stdout)

    def old_database(self, name):
        path = self.write(lzma.decompress((harness.TESTDATA / f"version1/{name}.db.xz").read_bytes()), f"{name}.db")
        return self.open(path)


class PerfettoTest(ExportCase):
    def assert_kept(self, db, kinds, window=None):
        limits = [f"from={window['since']}", f"to={window['until']}"] if window else []
        back = self.load(self.export(db, ".pftrace", *limits))
        for kind, sql in round_trip.TIMELINE.items():
            wanted = round_trip.rows(db.connection, sql, window or round_trip.WHOLE)
            self.assertEqual(round_trip.rows(back.connection, sql), wanted, kind)
            self.assertTrue(wanted or kind not in kinds, kind)
        self.assertEqual(back.rows("SELECT name FROM stats WHERE severity IN ('error', 'data_loss') AND value"), [])
        return back

    def test_slices_of_every_shape_keep_their_args_and_flows(self):
        self.assert_kept(self.load(trace(SLICES)), ["slices", "args", "flows", "counters"])

    def test_a_window_holds_what_overlaps_it(self):
        db = self.load(trace(SLICES))
        back = self.assert_kept(db, ["slices", "flows", "counters"], {"since": 200, "until": 350})
        self.assertEqual(back.column("SELECT name FROM slice"), ["outer", "first", "overlapping"])
        self.assertEqual(back.rows("SELECT ts, value FROM counter"), [(130, -2.5)])

    def test_whole_recordings_and_their_middles(self):
        for source, kinds in ((shaped_traces.android(), ["slices", "runs", "counters"]),
                              (shaped_traces.chrome(), ["slices"]), (shaped_traces.pytorch(), ["slices", "flows"]),
                              (PRIMES / "primes.data", ["samples"])):
            db = self.load(source)
            back = self.assert_kept(db, kinds)
            self.assertEqual(*(round_trip.rows(each.connection, round_trip.STATES) for each in (db, back)))
            (start, stop), = db.rows("SELECT * FROM trace_bounds")
            self.assert_kept(db, kinds[:1], {"since": start + (stop - start) // 3, "until": stop - (stop - start) // 3})

    def test_a_window_holds_runs_that_perf_handed_over_late(self):
        db = self.load(runs_with_a_late_one(late_before_ms=2280, until_ms=3000))
        self.assertEqual(db.value("SELECT id FROM sched WHERE ts = 500e6"), 127)
        for since, until, count in (0, 600, 1), (502, 1100, 11), (1500, 2500, 100):
            back = self.load(self.export(db, ".pftrace", f"from={since * MS}", f"to={until * MS}"))
            window = {"since": since * MS, "until": until * MS}
            runs = round_trip.rows(back.connection, round_trip.TIMELINE["runs"])
            self.assertEqual(runs, round_trip.rows(db.connection, round_trip.TIMELINE["runs"], window))
            self.assertEqual(len(runs), count)

    def test_one_thread_keeps_its_own_runs(self):
        db = self.load(recordings.schedule([("a", 2), ("b", 3), ("a", 4), ("b", 1)]) + recordings.slices([("s", 1)]))
        back = self.load(self.export(db, ".pftrace", "thread=b"))
        self.assertEqual(back.rows("SELECT ts, dur, name, end_state FROM sched JOIN thread USING (utid) WHERE tid"),
                         [(START + 2 * MS, 3 * MS, "b", "S"), (START + 9 * MS, MS, "b", "S")])
        self.assertEqual(back.rows("SELECT * FROM slice"), [])

    def test_a_reused_id_is_a_new_thread(self):
        recording = perf_data.Recording()
        for turn, name in enumerate(["first", "second", "third"]):
            recording.fork(START + 10 * turn, pid=10, parent=1)
            recording.launch(START + 10 * turn + 1, pid=10, name=name, path="/no/such/app")
            recording.sample(START + 10 * turn + 2, pid=10, stack=[perf_data.TEXT])
            recording.exit(START + 10 * turn + 3, pid=10)
        back = self.assert_kept(self.load(recording.file()), ["samples"])
        self.assertEqual(back.column("SELECT process FROM readable_sample ORDER BY ts"), ["first", "second", "third"])

    def test_a_slice_that_outlasts_its_parent_keeps_its_times(self):
        db = self.load(trace(thread(1, 10, 10) + begin(1000, 1, "parent") +
                             legacy(2000, "X", "child", "duration_us: 5", "track_uuid: 1") + end(3000, 1)))
        back = self.load(self.export(db, ".pftrace"))
        self.assertEqual(back.rows("SELECT name, ts, dur, tid FROM thread_slice ORDER BY ts"),
                         [("parent", 1000, 2000, 10), ("child", 2000, 5000, 10)])
        self.assertIn("outlast their parent", self.warnings)

    def test_times_before_zero_are_moved(self):
        db = self.load(b'[{"ph": "X", "name": "early", "pid": 1, "tid": 1, "ts": -2, "dur": 5}]')
        self.assertEqual(self.load(self.export(db, ".pftrace.gz")).rows("SELECT ts, dur FROM slice"), [(0, 5000)])
        self.assertIn("2000 ns later", self.warnings)

    def test_a_database_of_version_1_gives_what_its_upgrade_gives(self):
        old = self.old_database("perfetto")
        upgraded = self.write(old.path.read_bytes(), "upgraded.db")
        self.tr2sql("upgrade", upgraded)
        upgraded = self.open(upgraded)
        (start, stop), = old.rows("SELECT * FROM trace_bounds")
        window = {"since": (start + stop) // 2, "until": stop}
        self.assert_kept(upgraded, ["slices"], window)
        back = self.load(self.export(old, ".pftrace", f"from={window['since']}", f"to={stop}"))
        for sql in round_trip.TIMELINE.values():
            self.assertEqual(round_trip.rows(back.connection, sql), round_trip.rows(upgraded.connection, sql, window))


class ProfileTest(ExportCase):
    def primes(self):
        return self.load("--symbols", PRIMES, PRIMES / "primes.data")

    def test_a_pprof_gives_the_same_functions_and_lines(self):
        for db in (self.primes(), self.old_database("perf"), self.old_database("pprof")):
            back = self.load(self.export(db, ".pprof"))
            self.assertTrue(self.ask(db, "top_functions"))
            for query in ("top_functions", "hot_lines"):
                self.assertEqual(self.ask(back, query), self.ask(db, query))

    def test_parameters_choose_the_samples(self):
        db = self.load(shaped_traces.perf())
        tid = db.value("SELECT tid FROM readable_sample LIMIT 1")
        for parameters in ([f"tid={tid}"], ["from=2ms", "to=20ms"]):
            wanted = self.ask(db, "top_functions", *parameters)
            self.assertTrue(wanted, parameters)
            self.assertEqual(self.ask(self.load(self.export(db, ".pb.gz", *parameters)), "top_functions"), wanted)

    def test_time_off_the_cpu_is_an_event(self):
        db = self.load(recordings.waiting([(30, False), (5, True)]))
        self.assertEqual(self.export(db, ".folded", "event=off_cpu").read_text(), f"[unknown] {35 * MS}\n")
        for suffix in (".pprof", ".pftrace"):
            back = self.load(self.export(db, suffix, "event=off_cpu"))
            self.assertEqual(back.rows("SELECT name, weight FROM sampled_event"), [("off_cpu", 35 * MS)])

    def test_another_decoder_reads_a_pprof(self):
        out = self.export(self.load(profile({"main;parse": 30})), ".pprof")
        text = subprocess.run(["protoc", "--decode_raw"], input=gzip.decompress(out.read_bytes()), capture_output=True,
                              check=True).stdout.decode()
        self.assertEqual(re.findall(r'^6: "(.*)"$', text, re.MULTILINE), ["", "cpu", "nanoseconds", "main", "parse"])
        self.assertIn('2 {\n  1: "\\002\\001"\n  2: 30\n}', text)

    def test_folded_stacks_are_those_of_the_query(self):
        db = self.primes()
        self.assertCountEqual(self.export(db, ".folded", "marks=no").read_text().splitlines(),
                              self.tr2sql("query", db.path, "folded").stdout.splitlines())

    def test_folded_stacks_have_marks_and_roots(self):
        db = self.load("--kallsyms", self.write(recordings.KALLSYMS), recordings.perf_recording())
        self.assertEqual(self.tr2sql("export", "--format", "folded", db.path, "-", "roots=both").stdout,
                         "app;app;[unknown] 10\napp;app;[unknown];do_work_[k] 30\n")
        script = (b"node 7 1.000000: 5 cpu-clock:\n"
                  b"\t7f00 JS:*hot;\x1b a.js:1:2 (/tmp/perf-7.map)\n\t400 main (/bin/node)\n\n")
        self.assertEqual(self.export(self.load(script), ".folded", "roots=thread").read_text(),
                         "node;main;JS:*hot:  a.js:1:2_[j] 5\n")


class CommandTest(ExportCase):
    def test_only_an_earlier_export_is_replaced(self):
        db = self.load(recordings.perf_recording())
        for suffix, precious in ((".pftrace", recordings.system_trace()), (".txt", b"notes\n"),
                                 (".pprof", gzip.compress(profile({"a": 1})))):
            self.tr2sql("export", db.path, self.export(db, suffix))
            out = self.write(precious, f"precious{suffix}")
            self.assertIn("--force", self.tr2sql("export", db.path, out, status=1).stderr)
            self.assertEqual(out.read_bytes(), precious)
            self.tr2sql("export", "--force", db.path, out)
        self.tr2sql("export", "--force", "--format", "pprof", db.path, db.path, status=1)

    def test_an_empty_export_fails_with_the_reason(self):
        samples, slices = self.load(profile({"a": 1})), self.load(recordings.slices([("a", 1)]))
        for db, arguments, reason in ((samples, ["a.pftrace"], "no times"), (slices, ["a.pprof"], "no stack samples"),
                                      (samples, ["a.pprof", "event=cycles"], "There are: cpu"),
                                      (samples, ["a.folded", "event=off_cpu"], "context switches"),
                                      (slices, ["a.pftrace", "thread=other"], "pass these parameters")):
            self.assertIn(reason, self.tr2sql("export", db.path, *arguments, status=1).stderr)
        self.assertEqual(list(self.folder.glob("*a.*")), [])

    def test_wrong_usage_is_explained(self):
        for arguments, advice in ((["a.out"], "give --format"), (["a.pprof", "roots=both"], "roots"),
                                  (["a.folded", "pid=x"], "a whole number"), (["--format=svg", "a"], "takes pprof")):
            self.assertIn(advice, self.tr2sql("export", "a.db", *arguments, status=2).stderr)
