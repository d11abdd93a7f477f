"""Recordings that are long enough to be read, unwound and named by several threads at once."""
import random
import shutil

import binaries
import perf_data
import snapshots
from perf_data import KERNEL_TEXT, TEXT
from small_traces import contents

CPUS, ROUND, REMAP_AT = 3, 1500, 12_000


def branching_stacks(count):
    """Stacks that share outer calls to every depth, a fifth of them with a part in the kernel."""
    pick = random.Random(5)
    for _ in range(count):
        user = [TEXT + 256 * level + 8 * (pick.random() < 0.15) for level in range(pick.randrange(1, 14))]
        kernel = [KERNEL_TEXT + 8 * pick.randrange(3) for _ in range(pick.randrange(1, 4) * (pick.random() < 0.2))]
        yield [*kernel, TEXT + 8 * pick.randrange(20), *reversed(user)]


class Callchains(binaries.TestCase):
    STACKS = dict(enumerate(branching_stacks(14 * ROUND), 10))  # By time.

    def recording(self, has_rounds=True):
        recording = perf_data.Recording()
        recording.kernel_mmap()
        recording.launch(1, 10, "app", "/opt/first")
        times = list(self.STACKS)
        for start in range(0, len(times), ROUND):
            if REMAP_AT in times[start:start + ROUND]:
                recording.mmap(REMAP_AT, 10, TEXT, 1 << 16, "/opt/second")
            for ts in sorted(times[start:start + ROUND], key=lambda ts: ts % CPUS):
                recording.sample(ts, 10, self.STACKS[ts], tid=10 + ts % CPUS, cpu=ts % CPUS, period=ts)
            if has_rounds:
                recording.round()
            if start == 11 * ROUND:
                recording.scope(10)  # One of the recorder's own records, at which reading ahead has to pause.
        return recording

    def check(self, db, times):
        def place(ts, address):
            if address >= KERNEL_TEXT:
                return "[kernel.kallsyms]", address - 2**64
            return "/opt/second" if ts >= REMAP_AT else "/opt/first", address - TEXT
        self.assertTrue(db.rows("SELECT ts, cpu, weight FROM sample") == [(ts, ts % CPUS, ts) for ts in times])
        self.assertTrue(binaries.stacks(db, "m.name, f.rel_pc")
                        == [[place(ts, address) for address in self.STACKS[ts]] for ts in times])
        self.assertEqual(db.value("SELECT count(*) FROM stack_profile_callsite"), db.value(
            "SELECT count(*) FROM (SELECT DISTINCT parent_id, frame_id FROM stack_profile_callsite)"))
        self.assertEqual(db.value("SELECT sum(self) FROM call_tree"), sum(times))

    def test_every_stack_is_right_whatever_the_threads_and_the_memory(self):
        forms = {"file": self.recording().file(), "pipe": self.recording().pipe(),
                 "no rounds": self.recording(has_rounds=False).file()}
        for name, form in forms.items():
            with self.subTest(name):
                trace = self.write(form)
                alone = self.load("--no-symbols", "--jobs", 1, trace)
                self.check(alone, list(self.STACKS))
                for memory in "1M", "128M":
                    threaded = self.load("--no-symbols", "--jobs", 4, "--memory", memory, trace)
                    self.assertTrue(contents(alone.path) == contents(threaded.path), memory)

    def test_a_window(self):
        db = self.load("--no-symbols", "--jobs", 4, "--from", "11000ns", "--to", "13000ns", self.recording().file())
        self.check(db, range(11_010, 13_010))


class UserStacks(binaries.TestCase):
    COUNT, HIDDEN = 3000, range(1500, 1600)

    def recording(self, machine, *flags):
        """The same stack again and again. For a while, a file that is missing lies in the program's place."""
        snapshot = snapshots.Snapshot(self, machine, *flags)
        recording = snapshot.recording()
        for ts in range(2, self.COUNT):
            if ts in (self.HIDDEN.start, self.HIDDEN.stop):
                snapshot.map(recording, ts, "/no/such/file" if ts in self.HIDDEN else None)
            snapshot.sample(recording, ts)
            if ts % 100 == 0:
                recording.round()
        return self.write(recording.file())

    def check(self, db, times):
        expected = [([None], "missing_file") if ts in self.HIDDEN else (snapshots.CHAIN, None) for ts in times]
        found = zip(binaries.stacks(db, "f.name"), db.column("SELECT unwind_error FROM sample"))
        self.assertTrue(list(found) == expected)

    def test_stacks_follow_what_is_mapped_at_their_time(self):
        for machine, flags in (snapshots.X86_64, snapshots.TABLES), (snapshots.ARM, ["-funwind-tables"]):
            with self.subTest(machine.target):
                trace = self.recording(machine, *flags)
                alone, threaded = (self.load("--jobs", jobs, trace) for jobs in (1, 4))
                self.check(threaded, range(2, self.COUNT))
                self.assertTrue(contents(alone.path) == contents(threaded.path))

    def test_a_window_has_its_stacks_from_first_to_last(self):
        trace = self.recording(snapshots.X86_64, *snapshots.TABLES)
        self.check(self.load("--jobs", 4, "--from", "1000ns", "--to", "2000ns", trace), range(1002, 2002))


class Names(binaries.TestCase):
    def test_many_files_and_the_kernel(self):
        program, recording = self.compile(), perf_data.Recording()
        main = binaries.to_offset(binaries.segments(program), binaries.addresses(program)["main"])
        recording.kernel_mmap()
        (self.folder / "symbols").mkdir()
        for number in range(12):
            shutil.copy(program, self.folder / "symbols" / f"copy{number}")
            recording.mmap(1, 10, TEXT * (number + 1), 1 << 20, f"/device/copy{number}")
            recording.sample(2 + number, 10, [KERNEL_TEXT + 64, TEXT * (number + 1) + main])
        kallsyms = self.write(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 64:x} T schedule\n")
        db = self.load("--jobs", 4, "--symbols", "symbols", "--kallsyms", kallsyms, recording.file())
        self.assertEqual(binaries.stacks(db, "f.name"), [["schedule", "main"]] * 12)
        self.assertEqual(db.column("SELECT status FROM symbol_file WHERE name GLOB '/device/*'"), ["lines"] * 12)
