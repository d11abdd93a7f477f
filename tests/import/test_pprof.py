import gzip

import harness
from perfetto_text import field
from profile_files import pprof, with_stacks

CODE = """
    mapping { id: 4 memory_start: 0x401000 memory_limit: 0x409000 file_offset: 0x1000
              filename: </bin/app> build_id: <ab12> }
    function { id: 1 name: <main> filename: <main.go> }
    function { id: 2 name: <work> filename: <work.go> }
    function { id: 3 name: <helper> filename: <helper.go> }
    location { id: 10 mapping_id: 4 address: 0x401010 line { function_id: 1 line: 5 } }
    location { id: 20 mapping_id: 4 address: 0x402020 line { function_id: 3 line: 7 } line { function_id: 2 line: 9 } }
"""
TYPES = "sample_type { type: <objects> unit: <count> } sample_type { type: <space> unit: <bytes> }"
SAMPLES = "sample { location_id: [20, 10] value: [3, 4096] } sample { location_id: 10 value: [0, -8] }"
PROFILE = pprof(TYPES + SAMPLES + CODE)
EVENT = "(SELECT name FROM sample_event WHERE id = event_id)"


class Pprof(harness.TestCase):
    def test_each_value_of_a_sample_is_a_row_of_its_own_event(self):
        for data in PROFILE, gzip.compress(PROFILE):
            self.assertEqual(with_stacks(self.load(data), f"{EVENT}, weight"), [
                ("objects", 3, "main > work"), ("space", 4096, "main > work"),
                ("objects", 0, "main"), ("space", -8, "main")])

    def test_there_are_no_times_or_threads(self):
        db = self.load(PROFILE)
        self.assertEqual(db.rows("SELECT DISTINCT ts, utid, cpu FROM sample"), [(None, None, None)])
        self.assertEqual(db.rows("SELECT * FROM trace_bounds"), [(None, None)])

    def test_the_default_event_is_the_one_named_or_else_the_last(self):
        query = "SELECT name, unit, is_default FROM sample_event"
        self.assertEqual(self.load(PROFILE).rows(query), [("objects", "count", 0), ("space", "bytes", 1)])
        named = pprof(TYPES + SAMPLES + CODE + "default_sample_type: <objects>")
        self.assertEqual(self.load(named).rows(query), [("objects", "count", 1), ("space", "bytes", 0)])

    def test_two_types_of_one_name_stay_apart(self):
        db = self.load(pprof("sample_type { type: <n> } sample_type { type: <n> }" + SAMPLES + CODE))
        self.assertEqual(db.column("SELECT sum(weight) FROM sample GROUP BY event_id"), [3, 4088])

    def test_values_with_no_declared_type_are_named_by_position(self):
        db = self.load(pprof(SAMPLES + CODE))
        self.assertEqual(db.column("SELECT name FROM sample_event"), ["value[0]", "value[1]"])

    def test_a_location_is_a_frame_with_its_inlined_lines(self):
        self.assertEqual(self.load(PROFILE).rows("""
            SELECT m.name, m.build_id, f.rel_pc, y.name, y.source_file, y.line_number, y.inlined
            FROM stack_profile_frame f JOIN stack_profile_mapping m ON m.id = f.mapping
            JOIN stack_profile_symbol y USING (symbol_set_id) WHERE f.name = 'work' ORDER BY y.id"""), [
            ("/bin/app", "ab12", 0x2020, "helper", "helper.go", 7, 1),
            ("/bin/app", "ab12", 0x2020, "work", "work.go", 9, 0)])

    def test_labels_are_args(self):
        db = self.load(pprof("sample_type { type: <n> }" + CODE + """sample { location_id: 10 value: 1
            label { key: <tag> str: <red> } label { key: <size> num: 64 num_unit: <bytes> }
            label { key: <tag> str: <big> } }
            sample { location_id: 10 value: 2 label { key: <tag> str: <blue> } }"""))
        self.assertEqual(
            db.rows("SELECT weight, key, display_value FROM sample JOIN args USING (arg_set_id) ORDER BY 1, 2"),
            [(1, "size", "64"), (1, "size.unit", "bytes"), (1, "tag", "red"), (1, "tag[1]", "big"), (2, "tag", "blue")])

    def test_the_header_is_metadata(self):
        db = self.load(pprof(TYPES + """time_nanos: 1700 duration_nanos: 30 period: 512 comment: [<one>, <two>]
                                        period_type { type: <space> unit: <bytes> }"""))
        facts = db.rows("SELECT name, coalesce(int_value, str_value) FROM metadata WHERE name GLOB 'pprof*'")
        self.assertCountEqual(facts, [
            ("pprof_time_nanos", 1700), ("pprof_duration_nanos", 30), ("pprof_period", 512), ("pprof_comment", "one"),
            ("pprof_comment", "two"), ("pprof_period_type", "space"), ("pprof_period_unit", "bytes")])

    def test_a_missing_location_keeps_the_sample_and_is_counted(self):
        db = self.load(pprof(TYPES + CODE + "sample { location_id: [99, 10] value: 5 }"))
        self.assertEqual(with_stacks(db, "weight"), [(5, "main > ?")])
        self.assertEqual(db.stat("pprof_references_dangling"), 1)

    def test_a_damaged_sample_costs_only_itself(self):
        many = pprof(TYPES + CODE + 20 * "sample { location_id: 10 value: 1 }")
        db = self.load(many + field(2, b"\x0a\x7f"))
        self.assertEqual((db.value("SELECT count(*) FROM sample"), db.stat("pprof_messages_damaged")), (20, 1))

    def test_a_profile_that_is_cut_keeps_its_samples(self):
        db = self.load(PROFILE[:-3])
        self.assertEqual(db.column("SELECT weight FROM sample"), [3, 4096, 0, -8])
        self.assertEqual(db.stat("trace_truncated"), 1)

    def test_two_profiles_add_up_by_event(self):
        self.assertEqual(self.load(PROFILE, PROFILE).rows(f"SELECT {EVENT}, sum(weight) FROM sample GROUP BY event_id"),
                         [("objects", 6), ("space", 8176)])
