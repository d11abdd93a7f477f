"""jit-watch on a program of our own that plays ART."""
import os
import pathlib
import signal
import subprocess
import tempfile

import harness
import live
import optional
from jit_files import dex_file, elf_object

CART = harness.TESTDATA / "dex/cart.dex"
CODE_ITEM_HEADER = 16
SHN_ABS = 0xfff1
YAMA = pathlib.Path("/proc/sys/kernel/yama/ptrace_scope")


class Player:
    """The tests for any build of the program. FLAVOR is as in art.c."""
    BITS, FLAVOR = 64, 2

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        # The name suggests the other width, which must not matter.
        cls.program = f"{folder.name}/art{96 - cls.BITS}"
        width = ["-m32"] if cls.BITS == 32 else []
        optional.need_for(["gcc", *width])
        subprocess.run(["gcc", *width, f"-DFLAVOR={cls.FLAVOR}", "-pthread", "-fno-toplevel-reorder",
                        live.PROGRAMS / "art.c", "-o", cls.program], check=True)

    def setUp(self):
        super().setUp()
        try:
            self.art = self.spawn(self.program)
        except OSError as refusal:
            self.skipTest(f"this kernel does not run it: {refusal}")
        self.tell("hello")

    def tell(self, *words):
        """Returns the address and the time of what was added."""
        self.art.stdin.write(" ".join(map(str, words)).encode() + b"\n")
        return tuple(map(int, self.art.stdout.readline().split()))

    def compile(self, *functions, command="jit"):
        return self.tell(command, self.write(elf_object(functions, self.BITS, 62 if self.BITS == 64 else 3)))[1]

    def stop(self, watcher, columns="name"):
        watcher.send_signal(signal.SIGINT)
        self.messages = self.end(watcher)
        return self.load(self.dump).rows(f"SELECT {columns} FROM jit_code ORDER BY id")

    def test_code_from_before_and_after_the_start_is_recorded_until_the_process_ends(self):
        first = self.compile(("org.demo.A.early", 0x1000, 0x20), ("org.demo.A.other", 0x1020, 8))
        self.tell("boundary")
        watcher = self.watch(self.art.pid)
        self.await_name("org.demo.A.other")
        second = self.compile(("org.demo.B.late", 0x1000, 0x10))
        self.await_name("org.demo.B.late")
        self.end(self.art)
        self.assertIn("3 functions", self.end(watcher))
        db = self.load(self.dump)
        self.assertEqual(db.rows("SELECT c.name, start, size, pid FROM jit_code c LEFT JOIN process USING (upid)"), [
            ("org.demo.A.early", 0x1000, 0x20, self.art.pid), ("org.demo.A.other", 0x1020, 8, self.art.pid),
            ("org.demo.B.late", 0x1000, 0x10, self.art.pid)])
        times = db.column("SELECT start_ts FROM jit_code ORDER BY id")
        if self.FLAVOR:
            self.assertEqual(times, [first, first, second])
        else:
            self.assertEqual(times[:2], [None, None])
            self.assertTrue(first < times[2] <= second)

    def test_a_dex_file_gives_its_place_and_its_methods(self):
        archive = self.write(bytes(0x1234) + CART.read_bytes(), "base.apk")
        address, _ = self.tell("dex", archive, 0x1234)
        watcher = self.watch(self.art.pid)
        self.await_name("org.demo.Cart.total")
        listed = map(str.split, CART.with_suffix(".methods").read_text().splitlines())
        self.assertCountEqual(self.stop(watcher, "name, start, size, source_file"), [
            (name, address + int(item, 16) + CODE_ITEM_HEADER, 2 * int(units), f"{archive}+0x1234")
            for name, item, units in listed])

    def test_a_cyclic_list_is_left_until_it_is_mended(self):
        self.compile(("first", 0x1000, 8))
        self.compile(("second", 0x2000, 8))
        self.tell("cycle")
        self.tell("dex", CART)
        watcher = self.watch(self.art.pid)
        self.await_name("org.demo.Cart.total")
        self.assertNotIn(b"second", self.dump.read_bytes())
        self.tell("mend")
        self.assertEqual(self.stop(watcher)[-2:], [("first",), ("second",)])


class Seqlocks(Player):
    def test_a_list_that_keeps_changing_gives_only_what_was_listed(self):
        self.compile(("listed", 0x9000, 8), command="churn")
        watcher = self.watch(self.art.pid, "--interval", "10us")
        names = [f"method{number}" for number in range(100)]
        for number, name in enumerate(names):
            self.compile((name, 0x1000 + 8 * number, 8))
        self.await_name(names[-1])
        self.assertEqual([name for name, in self.stop(watcher) if name != "listed"], names)

    def test_a_list_in_the_middle_of_a_change_is_not_read(self):
        self.tell("dex", CART)
        self.tell("tick")
        self.compile(("sign", 0x1000, 8))
        watcher = self.watch(self.art.pid)
        self.await_name("sign")
        self.assertEqual(self.stop(watcher), [("sign",)])
        self.assertIn("a list was changing or broken", self.messages)


class Android2(Seqlocks, live.TestCase):
    def test_the_descriptors_are_megabytes_apart(self):
        optional.need("nm")
        lines = subprocess.run(["nm", self.program], capture_output=True, text=True).stdout.splitlines()
        low, high = sorted(int(line.split()[0], 16) for line in lines if line.endswith("_debug_descriptor"))
        self.assertGreater(high - low, 4 << 20)

    def test_a_function_needs_no_section(self):
        self.tell("jit", self.write(elf_object([("absolute", 0x1000, 8)], in_section=SHN_ABS)))
        watcher = self.watch(self.art.pid)
        self.await_name("absolute")
        self.assertEqual(self.stop(watcher, "name, start, size"), [("absolute", 0x1000, 8)])

    def test_methods_that_are_merged_into_a_new_entry_are_written_once(self):
        self.compile(("one", 0x1000, 8))
        self.compile(("one", 0x1000, 8), ("two", 0x1008, 8))
        watcher = self.watch(self.art.pid)
        self.await_name("two")
        self.assertEqual(self.stop(watcher), [("one",), ("two",)])

    def test_a_compact_dex_file_in_memory_is_read(self):
        content, offsets = dex_file("Lorg/demo/Big$Inner;", [("small", 3), ("large", 70000)], compact=True)
        address, _ = self.tell("dex_in_memory", self.write(content))
        watcher = self.watch(self.art.pid)
        self.await_name("org.demo.Big$Inner.large")
        self.assertEqual(self.stop(watcher, "name, start, size, source_file"), [
            ("org.demo.Big$Inner.small", address + offsets[0], 6, f"memory+{address:#x}"),
            ("org.demo.Big$Inner.large", address + offsets[1], 140000, f"memory+{address:#x}")])

    def test_an_object_of_another_format_is_skipped_with_a_warning(self):
        self.tell("jit", self.write("not an ELF file"))
        self.compile(("sound", 0x1000, 8))
        watcher = self.watch(self.art.pid)
        self.await_name("sound")
        self.assertEqual(self.stop(watcher), [("sound",)])
        self.assertIn("not sound ELF or dex files: 1", self.messages)

    def test_a_process_that_is_killed_ends_the_watch(self):
        self.compile(("listed", 0x9000, 8), command="churn")
        self.compile(("sign", 0x1000, 8))
        watcher = self.watch(self.art.pid, "--interval", "10us")
        self.await_name("sign")
        self.art.kill()
        self.assertNotIn("warning", self.end(watcher))

    def test_a_runtime_that_arrives_by_exec_is_found(self):
        if os.geteuid() and YAMA.exists() and int(YAMA.read_text()):
            self.skipTest("under Yama the shell may not be read")
        shell = self.spawn("sh", "-c", f"read line; exec {self.program}")
        watcher = self.watch(shell.pid)
        self.await_name("")
        shell.stdin.write(b"\n")
        self.art = shell
        self.compile(("late", 0x1000, 8))
        self.await_name("late")
        self.assertEqual(self.stop(watcher), [("late",)])

    def test_without_permission_it_says_which_is_needed(self):
        self.tell("hide")
        without_right = ["setpriv", "--bounding-set", "-sys_ptrace"] if os.geteuid() == 0 else []
        optional.need(*without_right[:1])
        watcher = self.spawn(*without_right, harness.TR2SQL, "jit-watch", self.art.pid, "out.dump")
        self.assertEqual(watcher.wait(live.PATIENCE), 1)
        self.assertRegex(watcher.stderr.read().decode(), "CAP_SYS_PTRACE.*ptrace_scope")
        self.assertFalse((self.folder / "out.dump").exists())

    def test_another_kind_of_file_is_not_replaced(self):
        precious = self.write("a recording")
        self.assertIn("--force", self.tr2sql("jit-watch", self.art.pid, precious, status=1).stderr)
        self.assertEqual(precious.read_text(), "a recording")

    def test_a_process_that_has_ended_is_refused(self):
        self.end(self.art)
        self.assertIn("no process", self.tr2sql("jit-watch", self.art.pid, "out.dump", status=1).stderr)

    def test_wrong_arguments_are_a_usage_error(self):
        for arguments in [], [self.art.pid], ["art", "out"], [0, "out"], ["--interval", 0, self.art.pid, "out"]:
            self.tr2sql("jit-watch", *arguments, status=2)


class Android2In32Bits(Seqlocks, live.TestCase):
    BITS = 32


class Android1(Seqlocks, live.TestCase):
    FLAVOR = 1


class Android1In32Bits(Seqlocks, live.TestCase):
    BITS, FLAVOR = 32, 1


class Plain(Player, live.TestCase):
    FLAVOR = 0


class PlainIn32Bits(Player, live.TestCase):
    BITS, FLAVOR = 32, 0
