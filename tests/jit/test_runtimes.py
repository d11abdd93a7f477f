"""Real runtimes under perf record: the function that each program spins in must top their generated code."""
import pathlib
import struct
import subprocess

import live
import optional

RECORD = ["perf", "record", "-e", "cpu-clock:u", "-F", "1000", "-N", "-B", "--no-bpf-event", "-o", "perf.data"]
HOTTEST_LEAF = """
    FROM sample s JOIN stack_profile_callsite c ON c.id = s.callsite_id JOIN stack_profile_frame f ON f.id = c.frame_id
    JOIN jit_code j ON j.id = f.jit_code_id LEFT JOIN stack_profile_symbol y USING (symbol_set_id)
    GROUP BY 1 HAVING count(*) >= 20 ORDER BY count(*) DESC LIMIT 1"""


class Runtimes(live.TestCase):
    def setUp(self):
        super().setUp()
        optional.need("perf")
        probe = subprocess.run([*RECORD, "true"], cwd=self.folder, capture_output=True, text=True)
        if probe.returncode:
            self.skipTest(f"perf may not record here: {probe.stderr}")

    def record(self, *command, options=()):
        """The runtime writes its perf map in /tmp, whatever it is told, so that is removed afterwards."""
        optional.need(command[0])
        recorder = self.spawn(*RECORD, *options, "sh", "-c", 'echo $$; exec "$@"', "sh", *command)
        self.addCleanup(pathlib.Path(f"/tmp/perf-{int(recorder.stdout.readline())}.map").unlink, missing_ok=True)
        self.end(recorder)
        return self.load("perf.data")

    def hottest(self, db, column="j.name"):
        return db.value(f"SELECT {column} {HOTTEST_LEAF}")

    def test_node_with_a_perf_map(self):
        db = self.record("node", "--perf-basic-prof", "--no-turbo-inlining", live.PROGRAMS / "hot.js")
        self.assertIn("*hotLoop", self.hottest(db))

    def test_node_with_a_jitdump_on_either_clock(self):
        for options, other_clock in (["-k", "mono"], 0), ([], 1):
            db = self.record("node", "--perf-prof", "--no-turbo-inlining", live.PROGRAMS / "hot.js", options=options)
            self.assertIn("*hotLoop", self.hottest(db))
            self.assertEqual(self.hottest(db, "y.source_file || ':' || y.line_number"), f"{live.PROGRAMS}/hot.js:3")
            self.assertEqual(db.stat("jitdump_files_on_other_clock"), other_clock)

    def test_java_with_a_perf_map(self):
        optional.need("javac")
        self.end(self.spawn("javac", "-d", ".", live.PROGRAMS / "Hot.java"))
        db = self.record("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:-Inline",
                         "-XX:-UsePerfData", "-cp", ".", "Hot")
        self.assertIn("Hot.hotLoop", self.hottest(db))

    def test_lli_through_jit_watch(self):
        optional.need("lli")
        for kind in "mcjit", "orc-lazy":
            recorder = self.spawn(*RECORD, "-k", "mono", "lli", f"-jit-kind={kind}", live.PROGRAMS / "hot.ll")
            pid, = struct.unpack("i", recorder.stdout.read(4))
            watcher = self.watch(pid)
            self.await_name("main")
            recorder.stdin.write(b"\n")
            self.await_name("hot_loop")
            self.end(recorder)
            self.end(watcher)
            self.assertEqual(self.hottest(self.load("--jit", self.dump, "perf.data")), "hot_loop")
