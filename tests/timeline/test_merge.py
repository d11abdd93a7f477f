"""Several inputs on one timeline."""
import os
import pathlib
import subprocess
import zipfile

import harness
import optional
import small_traces
from perf_data import BOOTTIME, MONOTONIC, TEXT, Event, Recording
from perfetto_text import trace

REALTIME_ID, MONOTONIC_ID, BOOTTIME_ID = 1, 3, 6
IN_SLICES = """
    SELECT sample.ts, (SELECT name FROM thread_slice s
                       WHERE s.utid = sample.utid AND sample.ts BETWEEN s.ts AND s.ts + s.dur)
    FROM sample ORDER BY sample.id"""


def snapshot(readings):
    clocks = " ".join(f"clocks {{ clock_id: {clock} timestamp: {value} }}" for clock, value in readings.items())
    return f"packet {{ trusted_packet_sequence_id: 1 clock_snapshot {{ {clocks} }} }}"


def system_trace(*snapshots, slices=(("first", 1100, 1200), ("second", 2100, 2200))):
    text = "".join(map(snapshot, snapshots))
    text += 'packet { track_descriptor { uuid: 1 thread { pid: 10 tid: 11 thread_name: "worker" } } }'
    for name, begin, end in slices:
        for ts, rest in ((begin, f'type: TYPE_SLICE_BEGIN name: "{name}"'), (end, "type: TYPE_SLICE_END")):
            text += f"packet {{ trusted_packet_sequence_id: 1 timestamp: {ts} track_event {{ track_uuid: 1 {rest} }} }}"
    return trace(text)


def recording(times, clock=None, wall_clock_ahead=None):
    r = Recording(Event(flags="sample_id_all use_clockid", clock=clock) if clock else Event())
    if wall_clock_ahead:
        r.features[29] = r.pack("IIQQ", 1, clock, wall_clock_ahead, 0)
    r.launch(0, pid=10, name="app", path="/opt/app")
    for ts in times:
        r.sample(ts, pid=10, tid=11, stack=[TEXT])
    return r.file()


class Merge(harness.TestCase):
    def test_the_latest_snapshot_places_each_sample_whichever_input_comes_first(self):
        system = self.write(system_trace({BOOTTIME_ID: 1000, MONOTONIC_ID: 100},
                                         {BOOTTIME_ID: 2000, MONOTONIC_ID: 500}))
        samples = self.write(recording([250, 400, 650], MONOTONIC))
        for inputs in ((system, samples), (samples, system)):
            db = self.load(*inputs)
            self.assertEqual(db.rows(IN_SLICES), [(1150, "first"), (1300, None), (2150, "second")])
            self.assertEqual(db.column("SELECT name FROM trace_file"), list(map(str, inputs)))

    def test_a_thread_or_process_of_two_inputs_is_one_row(self):
        db = self.load(system_trace(), recording([1150], BOOTTIME))
        self.assertEqual(db.rows("SELECT tid, pid FROM thread JOIN process USING (upid) WHERE tid ORDER BY tid"),
                         [(10, 10), (11, 10)])
        self.assertEqual(db.rows(IN_SLICES), [(1150, "first")])

    def test_the_wall_clock_serves_where_nothing_else_does(self):
        db = self.load(system_trace({BOOTTIME_ID: 1000, REALTIME_ID: 9000}), recording([150], MONOTONIC, 9000))
        self.assertEqual(db.rows(IN_SLICES), [(1150, "first")])

    def test_an_archive_is_its_members(self):
        with zipfile.ZipFile(self.folder / "both.zip", "w") as archive:
            archive.writestr("perf.data", recording([250], MONOTONIC))
            archive.writestr("system.pftrace", system_trace({BOOTTIME_ID: 1000, MONOTONIC_ID: 100}))
        db = self.load("both.zip")
        self.assertEqual(db.rows(IN_SLICES), [(1150, "first")])
        self.assertEqual(db.column("SELECT format FROM trace_file"), ["perf", "perfetto"])

    def test_clocks_that_cannot_be_related_are_refused_with_the_cure(self):
        self.write(system_trace({BOOTTIME_ID: 1000, MONOTONIC_ID: 100}), "system.pftrace")
        self.write(recording([250]), "perf.data")
        message = self.tr2sql("system.pftrace", "perf.data", "out.db", status=1).stderr
        self.assertIn("perf record -k mono", message)
        self.assertIn("--clock-offset perf.data=NS", message)
        self.assertFalse((self.folder / "out.db").exists())
        piped = self.tr2sql("system.pftrace", "-", "out.db", input=recording([250]), status=1)
        self.assertIn("--clock-offset -=NS", piped.stderr)
        db = self.load("--clock-offset", "-=1900", "system.pftrace", "-", input=recording([250]))
        self.assertEqual(db.rows(IN_SLICES), [(2150, "second")])
        db = self.load("--clock-offset", "perf.data=1900", "system.pftrace", "perf.data")
        self.assertEqual(db.rows(IN_SLICES), [(2150, "second")])

    def test_inputs_from_different_boots_are_warned_of(self):
        first = system_trace({BOOTTIME_ID: 1000, REALTIME_ID: 10**15}, slices=[("a", 1100, 1200)])
        for later, expected in ((10**9, 0), (10**12, 1)):
            db = self.load(first, system_trace({BOOTTIME_ID: 1000, REALTIME_ID: 10**15 + later}, slices=[]))
            self.assertEqual(db.stat("clocks_disagree"), expected)

    def test_a_recording_from_another_boot_is_warned_of_though_snapshots_place_it(self):
        system = self.write(system_trace({BOOTTIME_ID: 1000, MONOTONIC_ID: 100, REALTIME_ID: 10**15}))
        for later, expected in ((0, 0), (10**12, 1)):
            db = self.load(system, recording([250], MONOTONIC, 10**15 + later))
            self.assertEqual(db.stat("clocks_disagree"), expected)

    def test_slice_ids_rise_with_time_across_inputs(self):
        db = self.load(system_trace(slices=[("outer", 10, 50), ("last", 70, 80)]),
                       system_trace(slices=[("inner", 20, 30)]))
        self.assertEqual(db.rows("SELECT name, depth FROM slice ORDER BY id"),
                         [("outer", 0), ("inner", 1), ("last", 0)])

    def test_a_profile_without_times_joins_any_timeline(self):
        db = self.load(small_traces.ark_samples(2), system_trace())
        self.assertEqual(db.column("SELECT ts FROM sample"), [None, None])
        self.assertEqual(db.rows("SELECT * FROM trace_bounds"), [(1100, 2200)])

    def test_samples_of_a_real_program_fall_inside_the_slices_that_caused_them(self):
        optional.need("perf")
        source = pathlib.Path(__file__).with_name("phases.c")
        subprocess.run(["cc", "-O1", source, "-o", self.folder / "phases"], check=True)
        command = "perf record -k mono -e cpu-clock:u -F 2000 -N --no-bpf-event -o perf.data ./phases"
        record = subprocess.run(command.split(), cwd=self.folder, capture_output=True,
                                env={**os.environ, "HOME": str(self.folder)})
        if record.returncode:
            self.skipTest(f"perf may not record here: {record.stderr.decode()}")
        db = self.load(record.stdout, "perf.data")
        pairs = db.rows("""SELECT DISTINCT function, (SELECT name FROM thread_slice s
                                                      WHERE s.utid = x.utid AND x.ts BETWEEN s.ts AND s.ts + s.dur)
                           FROM readable_sample x WHERE function IN ('decode', 'paint') ORDER BY 1""")
        self.assertEqual(pairs, [("decode", "decode"), ("paint", "paint")])
