"""Records a small program with the perf that is installed, and compares the rows with what perf script prints."""
import collections
import os
import re
import subprocess

import optional
from harness import TESTDATA, TIMEOUT
from perf_checks import PerfTest

SAMPLES = """SELECT tid, ts, weight, e.name FROM sample JOIN thread USING (utid)
             JOIN sample_event e ON e.id = event_id"""


class Live(PerfTest):
    def run_tool(self, *words, **options):
        return subprocess.run(words, cwd=self.folder, capture_output=True, timeout=TIMEOUT,
                              env={**os.environ, "HOME": str(self.folder)}, **options)

    def record(self, *options, output="perf.data"):
        """Skips the test if this machine cannot, and returns what perf wrote to standard output."""
        optional.need("perf")
        self.run_tool("cc", "-O0", TESTDATA / "perf/primes.c", "-o", "primes", check=True)
        run = self.run_tool("perf", "record", "-N", "--no-bpf-event", *options, "-o", output, "./primes")
        if run.returncode:
            self.skipTest(f"perf cannot record {' '.join(options)} here: {run.stderr.decode().strip()[:200]}")
        return run.stdout

    def script(self, fields, pattern):
        text = self.run_tool("perf", "script", "-i", "perf.data", "--ns", "-F", fields, check=True).stdout.decode()
        return re.findall(pattern, text, re.M)

    def assert_samples_as_perf(self, db):
        theirs = [(int(tid), int(seconds + fraction), int(period), event) for tid, seconds, fraction, period, event
                  in self.script("tid,time,period,event", r"^ *(\d+) +(\d+)\.(\d{9}): +(\d+) +(\S+): *$")]
        self.assertGreater(len(theirs), 20)
        self.assertEqual(collections.Counter(db.rows(SAMPLES)), collections.Counter(theirs))

    def test_compressed(self):
        self.record("-e", "cpu-clock:u", "-z")
        self.assert_samples_as_perf(self.load("perf.data"))

    def test_a_directory(self):
        self.record("-e", "cpu-clock:u", "--threads")
        self.assert_samples_as_perf(self.load("perf.data"))

    def test_a_pipe(self):
        data = self.record("-e", "cpu-clock:u", "-e", "page-faults/period=1/u", output="-")
        self.write(data, "perf.data")
        self.assert_samples_as_perf(self.load("-", input=data))

    def test_a_group_that_is_read_with_each_sample(self):
        self.record("-e", "{cpu-clock,page-faults}:Su", "--no-inherit")
        self.assert_samples_as_perf(self.load("perf.data"))

    def test_page_faults_name_the_array_that_is_filled(self):
        self.record("-e", "page-faults:u", "-c", "1", "-d")
        db = self.load("perf.data")
        self.assertEqual(sorted(db.column("SELECT printf('%x', address) FROM sample_memory")),
                         sorted(self.script("addr", r"^ *(\w+)")))
        # The array has 32,000 bytes, and may share its first and last page.
        self.assertGreaterEqual(db.value("SELECT count(*) FROM sample_memory WHERE variable = 'items'"),
                                32000 // os.sysconf("SC_PAGE_SIZE") - 1)

    def test_sleeps_have_their_fields_states_and_stacks(self):
        self.record("-e", "sched:sched_switch", "-g", "--switch-events")
        db = self.load("perf.data")
        self.assert_no_loss(db)
        self.assertEqual(db.column("""SELECT int_value FROM sample JOIN args USING (arg_set_id)
                                      WHERE key = 'next_pid' ORDER BY sample.id"""),
                         [int(pid) for pid in self.script("trace", r"next_pid=(\d+)")])
        sleeps = db.rows("""SELECT s.dur, o.dur FROM thread_state s JOIN thread USING (utid)
                            JOIN off_cpu_sample o ON o.utid = s.utid AND o.ts + o.dur = s.ts + s.dur
                            WHERE name = 'sorter' AND state = 'S' AND s.dur > 1e6""")
        self.assertEqual(len(sleeps), 4)
        self.assertTrue(all(state <= stretch for state, stretch in sleeps))
