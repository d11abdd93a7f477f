"""--jobs and --memory change how the work is done, and not what comes of it."""
import workloads
from harness import TestCase
from small_traces import contents

ARGS = "(SELECT group_concat(key || '=' || display_value) FROM args WHERE arg_set_id = x.arg_set_id)"
# With less memory an arg set may be stored twice, so its id is left out.
QUESTIONS = [f"SELECT id, ts, dur, name, track_id, parent_id, {ARGS} FROM slice x",
             f"SELECT id, ts, name, utid, {ARGS} FROM ftrace_event x",
             "SELECT id, ts, dur, track_id, value FROM counter", "SELECT * FROM thread_state", "SELECT * FROM sample"]


class Resources(TestCase):
    def check(self, pieces):
        trace = self.write(b"".join(pieces))
        alone, threaded = (self.load("--jobs", jobs, "--memory", "1M", trace) for jobs in (1, 4))
        self.assertTrue(contents(alone.path) == contents(threaded.path))
        roomy = self.load(trace)
        self.assertTrue(any(roomy.rows(f"{question} LIMIT 1") for question in QUESTIONS))
        for question in QUESTIONS:
            self.assertTrue(threaded.rows(question) == roomy.rows(question), question)

    def test_track_events(self):
        self.check(workloads.track_events(8000))

    def test_scheduling(self):
        self.check(workloads.scheduling(20000))

    def test_samples(self):
        self.check(workloads.stack_samples(10000))
