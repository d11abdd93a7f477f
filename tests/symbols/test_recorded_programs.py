"""Records real programs with perf, and compares each frame with what perf script and llvm-symbolizer say of it."""
import json
import os
import re

import binaries

FRAME_POINTERS = ["-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]
PERF_FRAME = re.compile(r"^\t *(\w+) (.*) \((.*)\)$", re.M)


class RecordedPrograms(binaries.TestCase):
    def build(self, *flags, compiler="g++"):
        self.program, self.library = self.folder / "work", self.folder / "libspin.so"
        common = [compiler, "-O2", "-g", "-Wl,--build-id", *flags]
        self.tool(*common, "-fPIC", "-shared", "-xc", binaries.PROGRAMS / "library.c", "-o", self.library)
        self.tool(*common, "-fPIE", "-pie", binaries.PROGRAMS / "work.cpp", self.library, "-o", self.program)

    def record(self, *options, arguments=(), event="cpu-clock:u"):
        try:
            self.tool("perf", "record", "-e", event, "-o", "probe.data", "-N", "-B", "--no-bpf-event", "true")
        except AssertionError as refusal:
            self.skipTest(f"perf may not record here: {refusal}")
        self.tool("perf", "record", "-e", event, "-F", "1000", "--no-bpf-event", *options, "-o", "perf.data",
                  self.program, *arguments)
        return self.load("perf.data")

    def perf_stacks(self, *options):
        text = self.tool("perf", "script", "-F", "tid,ip,sym,dso", "--no-demangle", *options).decode()
        return [[(int(address, 16), name, file) for address, name, file in PERF_FRAME.findall(sample)]
                for sample in text.split("\n\n") if sample.strip()]

    def assert_frames_as_perf(self, db):
        """Addresses and files must agree everywhere. Names must in our own files, where there are no aliases."""
        def comparable(stack):
            own_files = str(self.program), str(self.library)
            return [(address, file, name if file in own_files and not is_stub(name) else "")
                    for address, name, file in stack if file.startswith(("/", "[vdso]"))]

        def is_stub(name):
            return name in ("[unknown]", "_init") or name.endswith("@plt")

        ours = binaries.stacks(db, "f.rel_pc, coalesce(f.name, '[unknown]'), m.name")
        theirs = self.perf_stacks("--no-inline")
        self.assertEqual(len(ours), len(theirs))
        self.assertGreater(len(ours), 50)
        for our, their in zip(map(comparable, ours), map(comparable, theirs)):
            # Some linkers do not describe their stubs, and perf cannot unwind from those.
            if our[0][1] == str(self.program) and not our[0][2]:
                our, their = our[:1], their[:1]
            self.assertEqual(our, their)
        self.assertLessEqual({"main", "library_private", "_ZL4workv"}, {name for stack in ours for _, name, _ in stack})

    def assert_lines_as_llvm(self, db, path, debug=None):
        frames = db.rows("""SELECT rel_pc - is_return_address, symbol_set_id FROM stack_profile_frame f
                            JOIN stack_profile_mapping m ON m.id = f.mapping
                            WHERE m.name = ? AND f.name NOT LIKE '%@plt' AND f.name != '_start'""", [str(path)])
        layout = binaries.segments(path)
        answers = json.loads(self.tool("llvm-symbolizer", "--no-demangle", "--output-style=JSON", "-e", debug or path,
                                       *[hex(binaries.to_address(layout, offset)) for offset, _ in frames]))
        self.assertEqual(len(frames), len(answers))
        for (_, symbols), answer in zip(frames, answers):
            self.assertEqual(
                db.rows("""SELECT name, source_file, coalesce(line_number, 0), inlined FROM stack_profile_symbol
                           WHERE symbol_set_id = ? ORDER BY id""", [symbols]),
                [(line["FunctionName"], line["FileName"], line["Line"], int(line is not answer["Symbol"][-1]))
                 for line in answer["Symbol"]])

    def assert_all_as_references(self, db):
        self.assert_frames_as_perf(db)
        self.assert_lines_as_llvm(db, self.program)
        self.assert_lines_as_llvm(db, self.library)
        self.assertLessEqual({"shapes::innermost", "shapes::Circle<unsigned int>::middle"},
                             set(db.column("SELECT name FROM function")))

    def test_frame_pointers_through_inlined_code_and_a_library(self):
        self.build(*FRAME_POINTERS)
        db = self.record("-g")
        self.assert_all_as_references(db)
        self.assertEqual(self.status(db, self.program), ("lines", 1))
        self.assertEqual(self.status(db, "[vdso]"), ("names", 1))

    def test_dwarf_stacks_reach_the_entry_point(self):
        self.build("-fomit-frame-pointer")
        db = self.record("--call-graph", "dwarf")
        self.assert_all_as_references(db)
        errors = db.column("SELECT unwind_error FROM sample ORDER BY ts, id")
        in_main = [(stack[-1], error) for stack, error in zip(binaries.stacks(db, "f.name"), errors) if "main" in stack]
        self.assertEqual(set(in_main), {("_start", None)})
        self.assertGreater(len(in_main), len(errors) * 0.9)

    def test_dwarf_stacks_cross_a_signal_handler(self):
        self.build("-fomit-frame-pointer")
        db = self.record("--call-graph", "dwarf,16384", arguments=["signal"])
        in_handler = [stack for stack in binaries.stacks(db, "f.name") if "_ZL4workv" in stack]
        self.assertGreater(len(in_handler), 50)
        self.assertEqual({("main" in stack, stack[-1]) for stack in in_handler}, {(True, "_start")})

    def test_inlined_functions_are_those_of_perf_script(self):
        self.build("-fomit-frame-pointer")
        db = self.record("--call-graph", "dwarf")
        ours = binaries.stacks(db, """(SELECT group_concat(name, ' ') FROM stack_profile_symbol y
                                       WHERE y.symbol_set_id = f.symbol_set_id AND inlined), m.name""")
        compared = [(our[0][0].split(), [name for address, name, _ in their if address == their[0][0]])
                    for our, their in zip(ours, self.perf_stacks("--inline"))
                    if our[0][0] and our[0][1] == str(self.program)]
        self.assertGreater(len(compared), 5)
        for our, their in compared:
            self.assertEqual(our, their[:-1])

    def test_a_program_built_by_clang_and_linked_by_lld(self):
        self.build("-fuse-ld=lld", compiler="clang++")
        self.assertTrue(any(offset != address for offset, address, _ in binaries.segments(self.program)))
        self.assert_all_as_references(self.record("--call-graph", "dwarf"))

    def test_a_stripped_program_with_a_debug_file(self):
        self.build(*FRAME_POINTERS)
        self.split_debug_file(self.program, self.folder / "work.debug")
        db = self.record("-g")
        self.assert_frames_as_perf(db)
        self.assert_lines_as_llvm(db, self.program, self.folder / "work.debug")

    def test_fork_and_exec(self):
        self.build(*FRAME_POINTERS)
        db = self.record("-g", arguments=["fork"])
        self.assert_frames_as_perf(db)
        self.assertEqual(db.value("SELECT count(DISTINCT pid) FROM readable_sample"), 2)

    def test_perfs_cache_serves_a_program_that_was_rebuilt(self):
        self.build(*FRAME_POINTERS)
        before = binaries.stacks(self.record("-g"), "f.name")
        self.build("-O0")
        db = self.load("perf.data")
        self.assertEqual(binaries.stacks(db, "f.name"), before)
        self.assertIn("/home/.debug/", db.value("SELECT path FROM symbol_file WHERE name = ?", [str(self.program)]))

    def test_kernel_frames_are_named_from_the_running_kernel(self):
        self.program = "dd"
        db = self.record("-g", "-N", event="cpu-clock:k",
                         arguments=["if=/dev/zero", "of=/dev/null", "bs=1", "count=200000"])
        listed = {}
        with open("/proc/kallsyms", encoding="utf-8") as kallsyms:
            for address, _, name, *_ in map(str.split, kallsyms):
                listed.setdefault(name, set()).add(int(address, 16))
        if listed["_stext"] == {0}:
            self.skipTest("the kernel's addresses are hidden")
        # Aliases share an address. perf names a caller after its return address, so only innermost frames compare.
        pairs = [(our[0][0], their[0][1])
                 for our, their in zip(binaries.stacks(db, "f.name, m.kind"), self.perf_stacks())
                 if our[0][1] == "kernel" and their[0][1] != "[unknown]"]
        self.assertGreater(len(pairs), 5)
        self.assertEqual([pair for pair in pairs if not listed[pair[0]] & listed[pair[1]]], [])
        self.assertEqual(db.value("SELECT release FROM _kernel"), os.uname().release)
