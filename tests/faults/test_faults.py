"""Whatever goes wrong, the old database is intact or the new one whole, nothing else stays, and the exit is true."""
import errno
import gzip
import os
import pathlib
import resource
import signal
import subprocess
import unittest

from ark_files import Panda, Profile
from harness import TIMEOUT, TR2SQL, TestCase
from limits import SANITIZED
from small_traces import contents, slices

NOBODY = 65534


def spread(count, wanted):
    """Numbers from 1 to count, evenly, and the last few, at which the file is moved into place."""
    return sorted({*range(1, count, max(1, count // wanted)), *range(max(1, count - 3), count + 1)})


class Faults:
    """A subclass gives `arguments`, which turn the database in work/ into another."""

    def setUp(self):
        super().setUp()
        panda = Panda({"LApp;": [f"method{number}" for number in range(300)]})
        self.write(panda.data, "symbols/app.abc")
        profile = Profile().module(9, panda.checksum, "/data/app.abc")
        for offset in panda.offsets.values():
            profile.sample(1, [(9, offset)])
        self.write(gzip.compress(profile.data), "profile.gz")
        self.write(slices(*map(str, range(2000))), "slices.pb")
        self.out = self.write(b"", "work/out.db")
        self.tr2sql("profile.gz", self.out)
        self.old = self.out.read_bytes()
        self.tr2sql(*self.arguments)
        self.new = contents(self.out)
        self.assertNotEqual(self.out.read_bytes(), self.old)

    def attempt(self, environment=(), program=TR2SQL, **options):
        self.out.write_bytes(self.old)
        options.setdefault("stderr", subprocess.PIPE)
        return subprocess.run([program, *self.arguments], cwd=self.folder, timeout=TIMEOUT, text=True,
                              env={**os.environ, **dict(environment)}, **options)

    def assert_outcome(self, run, cause=None):
        if run.returncode == 0:
            self.assertTrue(contents(self.out) == self.new, run.stderr)
        else:
            self.assertTrue(self.out.read_bytes() == self.old, run.stderr)
        if run.returncode and cause:
            self.assertEqual(run.returncode, 1, run.stderr)
            self.assertRegex(run.stderr, f"(?i)\\Atr2sql: [^\n]*({cause})[^\n]*\n\\Z")
        self.assertEqual(os.listdir(self.out.parent), ["out.db"])

    def injected(self, wanted, *flags, **fault):
        """Yields a run for each of some of the calls that inject.c can spoil."""
        library = self.folder / "inject.so"
        source = pathlib.Path(__file__).with_name("inject.c")
        subprocess.run(["cc", "-shared", "-fPIC", *flags, "-o", library, source], check=True)
        preload = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.assert_outcome(self.attempt({**preload, "FAULT_COUNT": "count"}))
        count = int((self.folder / "count").read_text())
        self.assertGreater(count, 5)
        for call in spread(count, wanted):
            yield self.attempt({**preload, "FAULT_AT": str(call), **{k: str(int(v)) for k, v in fault.items()}})

    def check_all(self, runs, cause=None):
        statuses = set()
        for number, run in enumerate(runs):
            with self.subTest(run=number):
                self.assert_outcome(run, cause)
            statuses.add(run.returncode)
        return statuses - {0}

    def test_a_write_that_fails(self):
        runs = self.injected(25, FAULT_ERRNO=errno.ENOSPC)
        self.assertEqual(self.check_all(runs, "no space|disk is full"), {1})

    @unittest.skipIf(SANITIZED, "a sanitizer has its own allocator")
    def test_an_allocation_that_fails(self):
        self.assertEqual(self.check_all(self.injected(60, "-DALLOCATIONS", FAULT_ERRNO=errno.ENOMEM), "memory"), {1})

    def test_a_signal(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.assertEqual(self.check_all(self.injected(4, FAULT_SIGNAL=number)), {-number})

    def test_a_signal_that_is_ignored_stays_so(self):
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.assertEqual(self.check_all(self.injected(1, FAULT_SIGNAL=signal.SIGHUP)), set())

    def test_a_kill_leaves_a_temporary_only_until_the_next_run(self):
        for run in self.injected(8, FAULT_SIGNAL=signal.SIGKILL):
            self.assertEqual(run.returncode, -signal.SIGKILL)
            self.assertTrue(self.out.read_bytes() == self.old or contents(self.out) == self.new)
            self.assert_outcome(self.attempt())

    def test_a_limit_on_the_size_of_files(self):
        def limited(size):
            # ThreadSanitizer writes a file in TMPDIR before main, if it can.
            return self.attempt({"TMPDIR": "/nonexistent"},
                                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))

        runs = (limited(size - 1) for size in spread(self.out.stat().st_size, 8))
        self.assertEqual(self.check_all(runs, "too large"), {1})

    def test_a_folder_that_is_read_only(self):
        # Root may write anywhere, and another user may not be able to reach the build folder.
        program = self.write(pathlib.Path(TR2SQL).read_bytes(), "tr2sql")
        for path, mode in [(program, 0o755), (self.folder, 0o755), (self.out.parent, 0o555)]:
            path.chmod(mode)
        self.addCleanup(self.out.parent.chmod, 0o755)
        run = self.attempt(program=program, user=NOBODY if os.geteuid() == 0 else None)
        self.assertEqual(self.check_all([run], "cannot create a file in .*work: permission denied"), {1})

    def test_nobody_reads_the_messages(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.assertEqual(self.check_all([self.attempt(stderr=writing)]), set())

    def test_the_standard_streams_are_closed(self):
        self.assertEqual(self.check_all([self.attempt(preexec_fn=lambda: os.closerange(0, 3))]), set())


class Import(Faults, TestCase):
    arguments = ["--symbols=symbols", "slices.pb", "profile.gz", "work/out.db"]


class Symbolize(Faults, TestCase):
    arguments = ["symbolize", "--symbols=symbols", "work/out.db"]
