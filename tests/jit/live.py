"""What the tests of running programs share."""
import pathlib
import subprocess
import time

import harness

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"
PATIENCE = 60


class TestCase(harness.TestCase):
    def spawn(self, *words):
        """Starts a program with pipes, and ends it with the test."""
        process = subprocess.Popen(list(map(str, words)), cwd=self.folder, bufsize=0,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def end(self, process):
        """Closes its input, and returns its messages once it has succeeded."""
        _, messages = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, 0, messages)
        return messages.decode()

    def watch(self, pid, *options):
        self.dump = self.fresh_path(".dump")
        return self.spawn(harness.TR2SQL, "jit-watch", *options, pid, self.dump)

    def await_name(self, name):
        deadline = time.monotonic() + PATIENCE
        while not (self.dump.exists() and name.encode() + b"\0" in self.dump.read_bytes()):
            self.assertLess(time.monotonic(), deadline, f"jit-watch did not write {name}")
            time.sleep(0.005)
