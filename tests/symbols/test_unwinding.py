"""Unwinds the stack that programs/snapshot.c takes of itself, on four kinds of machine."""
import binaries
from snapshots import ARM, ARM64, CHAIN, I386, NO_TABLES, TABLES, X86_64, Snapshot


class Unwinding(binaries.TestCase):
    def snapshot(self, machine, *flags):
        self.taken = Snapshot(self, machine, *flags)

    def unwind(self, *options, path=None):
        recording = self.taken.recording(path)
        self.taken.sample(recording, 2)
        db = self.load(*options, recording.file())
        return binaries.stacks(db, "f.name")[0], db.value("SELECT unwind_error FROM sample")

    def test_eh_frame(self):
        for machine in X86_64, I386, ARM64:
            with self.subTest(machine.target):
                self.snapshot(machine, *TABLES)
                self.assertEqual(self.unwind(), (CHAIN, None))

    def test_debug_frame_in_a_separate_file(self):
        for machine in X86_64, ARM64, ARM:
            with self.subTest(machine.target):
                self.snapshot(machine, "-g", *NO_TABLES)
                self.tool("llvm-objcopy", "--only-keep-debug", self.taken.program, "snapshot.debug")
                self.tool("llvm-objcopy", "--strip-all", "--add-gnu-debuglink=snapshot.debug", self.taken.program)
                self.assertEqual(self.unwind(), (CHAIN, None))

    def test_frame_pointers_where_there_are_no_tables(self):
        for machine in X86_64, I386, ARM64:
            with self.subTest(machine.target):
                self.snapshot(machine, "-fno-omit-frame-pointer", "-DLEAF_HAS_FRAME", *NO_TABLES)
                self.assertEqual(self.unwind(), (CHAIN, None))

    def test_arm_exception_tables(self):
        for mode in "-marm", "-mthumb":
            with self.subTest(mode):
                self.snapshot(ARM, mode, "-funwind-tables")
                self.assertEqual(self.unwind(), (CHAIN, None))

    def test_an_arm_task_under_an_arm64_kernel(self):
        self.snapshot(ARM, "-funwind-tables")
        registers = self.taken.registers
        registers[ARM64.pc], registers[ARM.pc] = registers[ARM.pc], 0
        self.taken.machine = ARM64._replace(abi=1)
        self.assertEqual(self.unwind(), (CHAIN, None))

    def test_return_addresses_signed_by_pointer_authentication(self):
        self.snapshot(ARM64, "-mbranch-protection=pac-ret", *TABLES)
        self.assertEqual(self.unwind(), (CHAIN, None))

    def test_an_unfinished_stack_keeps_its_frames_and_says_why(self):
        self.snapshot(X86_64, *TABLES)
        self.assertEqual(self.unwind(path="/no/such/file"), ([None], "missing_file"))
        self.taken.stack = self.taken.stack[:1024]
        self.assertEqual(self.unwind(), (CHAIN[:2], "stack_truncated"))
        self.taken.stack = b"\x11" * 1024
        self.assertEqual(self.unwind(), (CHAIN[:1], "invalid_map"))
        self.taken.machine = X86_64._replace(abi=1)
        self.assertEqual(self.unwind(), (CHAIN[:1], "invalid_elf"))
        self.taken.machine = X86_64._replace(uname="s390x")
        self.assertEqual(self.unwind(), ([None], "bad_arch"))

    def test_stacks_are_unwound_without_symbols(self):
        self.snapshot(X86_64, *TABLES)
        self.assertEqual(self.unwind("--no-symbols"), ([None] * len(CHAIN), None))
