"""--from and --to: the rows are those of a full import that lie in the window or reach into it."""
import harness
import small_traces
import workloads
from perf_data import SOFTWARE, TEXT, Event, Recording

ARGS = "(SELECT group_concat(key || '=' || display_value) FROM args WHERE arg_set_id = x.arg_set_id)"
TID = "(SELECT tid FROM thread WHERE utid = {})"
OVERLAPS = "x.ts < :to AND (x.ts >= :from OR x.dur = -1 OR x.ts + x.dur > :from)"
INSIDE = "x.ts >= :from AND x.ts < :to"

SLICES = (f"SELECT x.ts, dur, self_dur, x.name, depth, {TID.format('track.utid')}, {ARGS} "
          "FROM slice x JOIN track ON track.id = track_id", OVERLAPS)
COUNTERS = (f"SELECT ts, value, dur, name, cpu, {TID.format('track.utid')} "
            "FROM counter x JOIN track ON track.id = track_id", OVERLAPS)
SCHED = f"SELECT ts, dur, cpu, {TID.format('x.utid')}, end_state FROM sched x", OVERLAPS
STATES = f"SELECT ts, dur, state, {TID.format('x.utid')}, {TID.format('waker_utid')} FROM thread_state x", OVERLAPS
RAW = f"SELECT ts, name, cpu, {ARGS} FROM ftrace_event x", INSIDE
SAMPLES = "SELECT ts, tid, weight, file, address FROM readable_sample x", INSIDE
FLOWS = ("SELECT x.ts, x.name, y.ts, y.name FROM flow JOIN slice x ON x.id = slice_out JOIN slice y ON y.id = slice_in",
         f"{OVERLAPS} AND {INSIDE.replace('x.', 'y.')}")
OFF_CPU = f"SELECT ts, dur, {TID.format('x.utid')} FROM off_cpu_sample x", OVERLAPS


class Cut(harness.TestCase):
    def assert_window_agrees(self, pieces, *questions):
        path = self.write(b"".join(pieces))
        full = self.load(path)
        (start, end), = full.rows("SELECT * FROM trace_bounds")
        for first, last in ((0.4, 0.5), (0, 0.2), (0.7, 2)):
            since, until = int((end - start) * first), int((end - start) * last)
            cut = self.load("--from", f"{since}ns", "--to", f"{until}ns", path)
            for select, condition in questions:
                with self.subTest(select=select, window=(first, last)):
                    expected = full.rows(f"{select} WHERE {condition}", {"from": start + since, "to": start + until})
                    self.assertTrue(0 < len(expected) < len(full.rows(select)))
                    self.assertEqual(sorted(cut.rows(select), key=repr), sorted(expected, key=repr))
            self.assertEqual(cut.column("SELECT ts FROM slice ORDER BY id"),
                             cut.column("SELECT ts FROM slice ORDER BY ts"))

    def test_track_events(self):
        self.assert_window_agrees(workloads.track_events(1200), SLICES, COUNTERS, FLOWS)

    def test_scheduling(self):
        self.assert_window_agrees(workloads.scheduling(8000), SLICES, COUNTERS, SCHED, STATES, RAW)

    def test_samples(self):
        self.assert_window_agrees(workloads.stack_samples(1000), SAMPLES)

    def test_a_recording_with_switches(self):
        self.assert_window_agrees([(harness.TESTDATA / "perf/primes.data").read_bytes()], SAMPLES, SCHED, STATES)

    def test_time_off_the_cpu(self):
        r = Recording(Event("cs", SOFTWARE, 3, flags="sample_id_all context_switch"))
        r.launch(50, 10, "app", "/opt/app")
        for ts in range(100, 4000, 107):
            r.sample(ts, 10, [TEXT])
            r.switch(ts + 1, 10, is_out=True)
            r.switch(ts + 90, 10, is_out=False)
        self.assert_window_agrees([r.file()], OFF_CPU)

    def test_a_profile_without_times_cannot_be_cut(self):
        profile = self.write(small_traces.ark_samples(2))
        self.assertIn("no input records times", self.tr2sql("--to", "1s", profile, "out.db", status=1).stderr)
        db = self.load("--to", "7ns", profile, small_traces.slices("a", "b"))
        self.assertEqual((db.value("SELECT count(*) FROM sample"), db.column("SELECT name FROM slice")), (2, ["a"]))

    def test_a_window_after_the_end_is_warned_of(self):
        db = self.load("--from", "1s", small_traces.slices("a", "b"))
        self.assertEqual(db.value("SELECT count(*) FROM slice"), 0)
        self.assertIn("the trace ends before --from", db.stderr)
