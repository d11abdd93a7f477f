"""Native heap profiles, and the symbols and deobfuscation maps that come later in a Perfetto trace."""
import re

from profile_files import with_stacks
from test_perfetto_samples import PerfettoTest, packet, perf, stacks_in, start

# The trace clock is 1000 ahead of MONOTONIC_COARSE, which dumps are timed by.
CLOCKS = packet("clock_snapshot { clocks { clock_id: 6 timestamp: 1000 } clocks { clock_id: 4 timestamp: 0 } }")


def sample(allocated, freed=(0, 0), stack=2):
    return (f"samples {{ callstack_id: {stack} alloc_count: {allocated[0]} self_allocated: {allocated[1]} "
            f"free_count: {freed[0]} self_freed: {freed[1]} }}")


def dump(index, time, text, heap="malloc", more=""):
    return packet(f'profile_packet {{ index: {index} {more} '
                  f'process_dumps {{ pid: 10 timestamp: {time} heap_name: "{heap}" {text} }} }}', 2000 + index)


class HeapProfiles(PerfettoTest):
    def heap(self, *packets):
        self.db = self.trace(CLOCKS, start(), *packets)
        return with_stacks(self.db, "ts, count, size", "heap_profile_allocation")

    def test_rows_are_the_changes_between_dumps(self):
        self.assertEqual(self.heap(dump(0, 1, sample((3, 300), (1, 100))), dump(1, 2, sample((3, 300), (2, 150))),
                                   dump(2, 3, sample((3, 300), (2, 150)))),
                         [(1001, 3, 300, "main > work"), (1001, -1, -100, "main > work"),
                          (1002, -1, -50, "main > work")])
        self.assertEqual(self.db.rows("""SELECT DISTINCT pid, heap_name
                                         FROM heap_profile_allocation JOIN process USING (upid)"""),
                         [(10, "malloc")])

    def test_two_iids_of_one_stack_keep_their_own_totals(self):
        twin = packet("interned_data { callstacks { iid: 3 frame_ids: [1, 2] } }")
        rows = self.heap(twin, dump(0, 1, sample((1, 10)) + sample((1, 5), stack=3)),
                         dump(1, 2, sample((2, 12)) + sample((2, 8), stack=3)))
        self.assertEqual([size for _, _, size, _ in rows], [10, 5, 2, 3])

    def test_totals_that_fall_are_dropped_and_counted(self):
        self.assertEqual(len(self.heap(dump(0, 1, sample((3, 300))), dump(1, 2, sample((4, 200))))), 1)
        self.assertEqual(self.db.stat("heapprofd_malformed_packet"), 1)

    def test_a_dump_with_no_samples_still_tells_of_its_process(self):
        db = self.trace(CLOCKS, packet("profile_packet { process_dumps { pid: 77 timestamp: 1 } }"))
        self.assertEqual(db.column("SELECT pid FROM process WHERE pid"), [77])

    def test_the_java_heap_has_no_frees(self):
        self.assertEqual(self.heap(dump(0, 1, sample((3, 300), (1, 100)), "com.android.art")),
                         [(1001, 3, 300, "main > work")])

    def test_a_peak_has_a_count_only_from_a_recent_recorder(self):
        peak = "samples { callstack_id: 1 self_max: 900 self_max_count: 4 }"
        self.assertEqual(self.heap(dump(0, 1, peak)), [(1001, 0, 900, "main")])
        self.assertEqual(self.heap(dump(0, 1, peak + "orig_sampling_interval_bytes: 1")), [(1001, 4, 900, "main")])

    def test_tables_inside_a_dump_may_follow_its_samples_and_last_only_for_it(self):
        tables = """strings { iid: 1 str: "old" } mappings { iid: 1 path_string_ids: 1 }
                    frames { iid: 1 function_name_id: 1 mapping_id: 1 } callstacks { iid: 2 frame_ids: 1 }"""
        rows = self.heap(dump(0, 1, sample((1, 8)), more="continued: true"), dump(1, 1, "", more=tables),
                         dump(2, 2, sample((1, 8))))
        self.assertEqual(rows, [(1001, 1, 8, "old"), (1002, 1, 8, "main > work")])

    def test_what_the_recorder_lost_is_counted(self):
        self.heap(dump(0, 1, "buffer_overran: true"),
                  dump(2, 2, sample((1, 8)) + "hit_guardrail: true", more="continued: true"))
        losses = self.db.rows("SELECT name, idx FROM stats WHERE name GLOB 'heapprofd*' AND severity != 'info'")
        self.assertCountEqual(losses, [
            ("heapprofd_buffer_overran", 10), ("heapprofd_hit_guardrail", 10), ("heapprofd_missing_packet", None),
            ("heapprofd_non_finalized_profile", None)])


def symbols(address, *lines, path="/system/libdemo.so", build_id=r"\253\022"):
    text = "".join(f'lines {{ function_name: "{name}" source_file_name: "demo.cc" line_number: {line} }}'
                   for name, line in lines)
    return packet(f"""module_symbols {{ path: "{path}" build_id: "{build_id}"
                      address_symbols {{ address: {address} {text} }} }}""")


SYMBOLS = """SELECT f.name, y.name, line_number FROM stack_profile_frame f
             JOIN stack_profile_symbol y USING (symbol_set_id)
             ORDER BY y.id"""


class ModuleSymbols(PerfettoTest):
    def test_symbols_attach_to_frames_wherever_they_stand_in_the_trace(self):
        late = symbols(0x1200, ("inlined", 3), ("Work", 9))
        for packets in (start(), perf(5), late), (late, start(), perf(5)):
            self.assertEqual(self.trace(*packets).rows(SYMBOLS), [("work", "inlined", 3), ("work", "Work", 9)])

    def test_a_symbol_with_no_source_file_has_no_line(self):
        bare = re.sub(r'source_file_name: "[^"]*"', "", symbols(0x1200, ("Work", 0)))
        db = self.trace(start(), perf(5), bare)
        self.assertEqual(db.rows("SELECT name, source_file, line_number FROM stack_profile_symbol"),
                         [("Work", None, None)])

    def test_symbols_of_another_build_or_path_are_not_used(self):
        db = self.trace(start(), perf(5), symbols(0x1200, ("A", 1), build_id="other"),
                        symbols(0x1200, ("B", 1), path="/b.so"))
        self.assertEqual((db.rows(SYMBOLS), db.stat("module_symbols_unused")), ([], 2))


class Deobfuscation(PerfettoTest):
    APK = "/data/app/org.demo-Ab1==/base.apk"
    METHOD = 'obfuscated_methods { obfuscated_name: "b" deobfuscated_name: "add" }'

    def name(self, path, *more, package="org.demo", methods=METHOD):
        stacks = stacks_in(path).replace('"work"', '"a.b"')
        mapping = packet(f"""deobfuscation_mapping {{ package_name: "{package}"
            obfuscated_classes {{ obfuscated_name: "a" deobfuscated_name: "org.demo.Cart" {methods} }} }}""")
        self.db = self.trace(start(stacks=stacks), mapping, perf(5), *more)
        return self.db.value("SELECT deobfuscated_name FROM stack_profile_frame WHERE name = 'a.b'")

    def test_the_package_comes_from_the_path(self):
        for path in (self.APK, "/data/app/~~x-y==/org.demo-Ab1==/oat/arm64/base.odex", "/memfd:jit-cache (deleted)",
                     f"[anon:dalvik-classes.dex extracted in memory from {self.APK}]"):
            self.assertEqual(self.name(path), "org.demo.Cart.add", path)
        self.assertIsNone(self.name(self.APK, package="org.other"))

    def test_or_else_from_the_uid_of_the_process(self):
        self.assertIsNone(self.name("/system/app/Demo.apk"))
        self.assertEqual(self.name("/system/app/Demo.apk",
                                   packet('packages_list { packages { name: "org.demo" uid: 10007 } }'),
                                   packet('process_tree { processes { pid: 10 cmdline: "x" uid: 1010007 } }', 2)),
                         "org.demo.Cart.add")

    def test_a_map_with_no_package_applies_to_all(self):
        self.assertEqual(self.name("/system/app/Demo.apk", package=""), "org.demo.Cart.add")

    def test_a_line_chooses_among_methods_and_without_one_all_are_given(self):
        methods = "".join(f"""obfuscated_methods {{ obfuscated_name: "b" deobfuscated_name: "{name}"
                              source_line_start: {source}
                              obfuscated_line_start: {line} obfuscated_line_end: {line} }}"""
                          for name, line, source in [("pay", 1, 10), ("x.Price.round", 2, 7), ("add", 2, 24)])
        self.assertEqual(self.name(self.APK, methods=methods), "org.demo.Cart.add | org.demo.Cart.pay | x.Price.round")
        self.assertEqual(self.name(self.APK, symbols(0x1200, ("a.b", 2), path=self.APK), methods=methods),
                         "org.demo.Cart.add")
        self.assertEqual(self.db.rows(SYMBOLS), [("a.b", "x.Price.round", 7), ("a.b", "org.demo.Cart.add", 24)])
