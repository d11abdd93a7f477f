"""tr2sql symbolize gives what an import would have, and never makes a database worse."""
import contextlib
import shutil
import sqlite3

import binaries
from perfetto_text import trace

PLACES = ["main", "private_function", "private_function", "never_returns"]


class Symbolize(binaries.TestCase):
    def setUp(self):
        super().setUp()
        self.program = self.compile(name="symbols/named")
        self.trace = self.recording(self.program, *PLACES, path="/no/such/named")

    def symbolize(self, db, *options):
        return self.open(db.path, self.tr2sql("symbolize", *options, db.path).stderr)

    def contents(self, db):
        tables = db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        return {table: db.rows(f"SELECT * FROM {table}") for table in tables}

    def test_every_table_is_as_after_an_import(self):
        expected = self.contents(self.load("--symbols", "symbols", self.trace))
        for first in [], ["--no-symbols"], ["--symbols", "symbols"]:
            with self.subTest(first):
                db = self.symbolize(self.load(*first, self.trace), "--symbols", "symbols")
                self.assertEqual(self.names(db), PLACES)
                self.assertEqual(self.contents(db), expected)

    def test_it_says_what_it_added(self):
        self.assertIn("3 of 3 frames have names; 0 had before",
                      self.symbolize(self.load(self.trace), "--symbols", "symbols").stderr)

    def test_a_debug_file_adds_lines_to_names(self):
        self.tool("objcopy", "--only-keep-debug", self.program, "named.debug")
        self.tool("objcopy", "--strip-debug", self.program)
        db = self.load("--symbols", "symbols", self.trace)
        self.assertEqual(db.value("SELECT count(line) FROM readable_sample"), 0)
        shutil.move(self.folder / "named.debug", self.program.parent)
        self.assertEqual(self.contents(self.symbolize(db, "--symbols", "symbols")),
                         self.contents(self.load("--symbols", "symbols", self.trace)))

    def test_what_was_found_stays_when_less_is_found(self):
        db = self.load("--symbols", "symbols", self.trace)
        before = self.contents(db)
        self.tool("objcopy", "--strip-debug", self.program)
        for options in [], ["--no-symbols"], ["--symbols", "symbols"]:
            self.assertEqual(self.contents(self.symbolize(db, *options)), before)

    def test_unverified_names_are_not_replaced_from_a_rebuilt_file(self):
        db = self.load(self.recording(self.program, *PLACES, with_build_id=False))
        self.compile("-O0", "-falign-functions=512", name="symbols/named")
        self.assertEqual(self.names(self.symbolize(db)), PLACES)

    def perfetto_trace(self, program, build_id, name=""):
        """One sample at main. The frame's rel_pc is its address in the file."""
        address = binaries.addresses(program)["main"]
        escaped = "".join(f"\\x{byte:02x}" for byte in bytes.fromhex(build_id))
        return trace(f"""packet {{ trusted_packet_sequence_id: 1 timestamp: 10 sequence_flags: 1
            interned_data {{
              build_ids {{ iid: 1 str: "{escaped}" }}
              mapping_paths {{ iid: 1 str: "{str(program)[1:]}" }}
              function_names {{ iid: 1 str: "{name}" }}
              mappings {{ iid: 1 build_id: 1 path_string_ids: 1 start: 4096 end: 65536
                          load_bias: {address - binaries.to_offset(binaries.segments(program), address)} }}
              frames {{ iid: 1 mapping_id: 1 function_name_id: 1 rel_pc: {address} }}
              callstacks {{ iid: 1 frame_ids: 1 }} }}
            perf_sample {{ pid: 5 tid: 5 callstack_iid: 1 }} }}""")

    def test_the_frames_of_a_perfetto_trace(self):
        program = self.compile("-fuse-ld=lld")
        db = self.load("--no-symbols", self.perfetto_trace(program, binaries.build_id(program)))
        self.assertEqual(db.value("SELECT function FROM readable_sample"), "[unknown]")
        self.assertEqual(self.symbolize(db).value("SELECT function FROM readable_sample"), "main")

    def test_a_perfetto_frame_needs_a_build_id(self):
        db = self.load(self.perfetto_trace(self.program, ""))
        self.assertEqual(self.status(db, self.program), ("no_build_id", None))

    def test_a_recorded_name_stays_and_gets_lines(self):
        db = self.load(self.perfetto_trace(self.program, binaries.build_id(self.program), "recorded"))
        self.assertEqual(self.status(db, self.program), ("recorded", None))
        db = self.symbolize(db, "--symbols", "symbols")
        self.assertEqual(db.rows("SELECT function, source_file FROM readable_sample"),
                         [("recorded", str(binaries.PROGRAMS / "named.c"))])

    def test_a_damaged_database_is_refused_and_left_alone(self):
        for damage in ["UPDATE stack_profile_frame SET mapping = 99",
                       "UPDATE stack_profile_callsite SET parent_id = id",
                       "UPDATE stack_profile_mapping SET kind = 'other'", "UPDATE _sample SET callsite_id = -1",
                       "DELETE FROM stack_profile_frame WHERE id = 0", "DELETE FROM symbol_file"]:
            with self.subTest(damage):
                path = self.load(self.trace).path
                with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
                    connection.execute(damage)
                before, files = path.read_bytes(), set(self.folder.iterdir())
                self.assertIn("is damaged", self.tr2sql("symbolize", path, status=1).stderr)
                self.assertEqual((path.read_bytes(), set(self.folder.iterdir())), (before, files))

    def test_a_file_that_is_no_database_is_refused(self):
        self.assertIn("not a tr2sql database", self.tr2sql("symbolize", self.trace, status=1).stderr)
        self.tr2sql("symbolize", status=2)
