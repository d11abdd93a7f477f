"""Generated code in Perfetto traces: V8's own events, and files given with --jit."""
from jit_files import Jitdump
from perfetto_text import quoted, trace
from profile_files import with_stacks
from test_perfetto_samples import PerfettoTest, packet, perf, start

# The mapping starts at 0x5000, so stack 1 is at address 0x5010, stack 2 at 0x5110, and stack 3 outside V8's code range.
V8 = f"""interned_data {{
    mappings {{ iid: 1 start: 0x5000 end: 0x9000 }}
    frames {{ iid: 1 mapping_id: 1 rel_pc: 0x10 }} callstacks {{ iid: 1 frame_ids: 1 }}
    frames {{ iid: 2 mapping_id: 1 rel_pc: 0x110 }} callstacks {{ iid: 2 frame_ids: 2 }}
    frames {{ iid: 3 mapping_id: 1 rel_pc: 0x2010 }} callstacks {{ iid: 3 frame_ids: 3 }}
    v8_isolate {{ iid: 1 pid: 10 code_range {{ base_address: 0x5000 size: 0x1000 }} }}
    v8_js_script {{ iid: 1 name {{ latin1: "app.js" }} }} v8_wasm_script {{ iid: 1 url: "app.wasm" }}
    v8_js_function_name {{ iid: 1 latin1: {quoted("café".encode("latin-1"))} }}
    v8_js_function_name {{ iid: 2 utf16_le: {quoted("π😀".encode("utf-16-le"))} }}
    v8_js_function_name {{ iid: 3 utf16_be: {quoted("π😀".encode("utf-16-be"))} }}
    v8_js_function {{ iid: 1 v8_js_function_name_iid: 1 v8_js_script_iid: 1 line: 12 }}
    v8_js_function {{ iid: 2 v8_js_function_name_iid: 2 }} v8_js_function {{ iid: 3 v8_js_function_name_iid: 3 }} }}"""


def code(ts, kind, text, at=0x5000, size=0x20):
    place = f"instruction_start: {at} instruction_size_bytes: {size}"
    return packet(f"v8_{kind}_code {{ v8_isolate_iid: 1 {place} {text} }}", ts)


def stack(ts, iid=1):
    return perf(ts, f"callstack_iid: {iid}")


class V8Code(PerfettoTest):
    def names(self, *packets):
        self.db = self.trace(start("v8_code_defaults { tid: 14 }", V8), *packets)
        return [name for _, name in with_stacks(self.db, "ts")]

    def test_each_kind_of_code_has_a_row(self):
        self.names(*(code(5, "js", f"v8_js_function_iid: {iid}", 0x5000 + 0x20 * iid) for iid in (1, 2, 3)),
                   code(6, "internal", 'name: "Builtin:Call" tid: 15', 0x5100), code(7, "reg_exp", "", 0x5200),
                   code(8, "wasm", 'function_name: "$add" v8_wasm_script_iid: 1', 0x5300))
        self.assertEqual(self.db.rows("SELECT name, start_ts, source_file, line_number FROM jit_code"), [
            ("café", 5, "app.js", 12), ("π😀", 5, None, None), ("π😀", 5, None, None), ("Builtin:Call", 6, None, None),
            ("[RegExp]", 7, None, None), ("$add", 8, "app.wasm", None)])
        self.assertEqual(self.db.column("SELECT tid FROM thread JOIN process USING (upid) WHERE pid = 10"),
                         [10, 14, 15])

    def test_a_frame_takes_the_name_of_the_code_that_is_live_at_its_time(self):
        self.assertEqual(self.names(code(10, "js", "v8_js_function_iid: 1"), code(20, "internal", 'name: "second"'),
                                    stack(15), stack(25)), ["café", "second"])
        self.assertEqual(self.db.rows("SELECT start_ts, end_ts FROM jit_code"), [(10, 20), (20, None)])
        self.assertEqual(self.db.column("SELECT jit_code_id FROM stack_profile_frame WHERE name != ''"), [0, 1])

    def test_code_that_is_partly_overwritten_is_gone(self):
        self.assertEqual(self.names(code(10, "internal", 'name: "first"'), code(20, "reg_exp", "", size=4), stack(25)),
                         ["[+0x10]"])
        self.assertEqual(self.db.stat("jit_unknown_frame"), 1)

    def test_code_moves(self):
        move = packet("""v8_code_move { isolate_iid: 1 from_instruction_start_address: 0x5000
                         to_instruction_start_address: 0x5100 instruction_size_bytes: 0x20 }""", 20)
        self.assertEqual(self.names(code(10, "internal", 'name: "mover"'), move, stack(15), stack(25), stack(26, 2)),
                         ["mover", "[+0x10]", "mover"])

    def test_outside_the_code_range_bytecode_has_no_row_but_machine_code_does(self):
        self.assertEqual(self.names(code(10, "js", "v8_js_function_iid: 1 tier: TIER_IGNITION", 0x7000), stack(15, 3),
                                    code(20, "wasm", 'function_name: "$add"', 0x7000), stack(25, 3)), ["?", "$add"])

    def test_code_of_an_unknown_function_is_counted(self):
        self.names(code(10, "js", "v8_js_function_iid: 9"))
        self.assertEqual((self.db.rows("SELECT * FROM jit_code"), self.db.stat("v8_intern_errors")), ([], 1))


class GivenFiles(PerfettoTest):
    def test_a_jitdump_names_frames_on_the_trace_clock(self):
        clocks = packet("clock_snapshot { clocks { clock_id: 6 timestamp: 1000 } clocks { clock_id: 3 timestamp: 0 } }")
        dump = self.write(Jitdump(10).load(100, 0x5000, 0x20, "jitted").data)
        db = self.load("--jit", dump, trace(clocks + start(stacks=V8) + stack(1099) + stack(1100)))
        self.assertEqual(with_stacks(db, "ts"), [(1099, "?"), (1100, "jitted")])
