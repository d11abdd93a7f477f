"""The slices and counters that programs and drivers mark."""
from ftrace_text import COUNTERS, SLICES, args_of, bundle, event, marker
from harness import TestCase
from perfetto_text import trace


class Markers(TestCase):
    def load_markers(self, *texts):
        """Thread 7 writes them at times 1, 2, 3..."""
        return self.load(trace(bundle(*(marker(ts, 7, text) for ts, text in enumerate(texts, 1)))))

    def test_slices_nest_on_the_writer_and_put_it_in_the_process(self):
        db = self.load_markers("B|5|outer|with bars\n", "B|5|", "I|5|now|more", "E|5|another name", "E\0", "E")
        self.assertEqual(db.rows(SLICES), [(1, 4, "outer|with bars", 0, 7), (2, 2, "[empty slice name]", 1, 7),
                                           (3, 0, "now", 2, 7)])
        self.assertEqual(db.column("SELECT DISTINCT pid FROM thread_slice"), [5])

    def test_a_translation_table_names_slices_but_not_their_tracks(self):
        markers = [marker(ts, 7, text) for ts, text in enumerate(["B|5|a", "S|5|a|1", "N|5|a|a", "I|5|b"])]
        db = self.load(trace(bundle(*markers) + """
            packet { translation_table { slice_name { raw_to_deobfuscated_name { key: "a" value: "draw" } } } }"""))
        self.assertEqual(db.rows("SELECT s.name, t.name FROM slice s JOIN track t ON t.id = track_id ORDER BY ts"),
                         [("draw", None), ("draw", "a"), ("draw", "a"), ("b", None)])

    def test_a_cut_character_is_removed(self):
        self.assertEqual(self.load_markers(b"B|5|caf\xc3\xa9\xe2\x82").column("SELECT name FROM slice"), ["café"])

    def test_text_of_another_form_is_counted(self):
        bad = ["hello", "", "B|x|name", "C|5|name|1.5", "C|5||1", "S|5|name", "G|5|track|7", "N|5|track", "Z|5|a"]
        db = self.load_markers(*bad, "trace_event_clock_sync: parent_ts=1.5")
        self.assertEqual((db.rows(SLICES), db.rows(COUNTERS)), ([], []))
        self.assertEqual(db.stat("systrace_parse_failure"), len(bad))

    def test_a_counter_belongs_to_the_process_named_or_to_the_device(self):
        db = self.load_markers("C|5|queue|-3|category", "C|5|big|18446744073709551615", "C|5|ScreenState|2",
                               "C|5|battery_stats.level|80")
        self.assertEqual(db.rows(COUNTERS), [(1, "queue", -3, 5), (2, "big", 2.0**63, 5), (3, "ScreenState", 2, None),
                                             (4, "battery_stats.level", 80, None)])
        self.assertIsNone(db.value("SELECT upid FROM thread WHERE tid = 7"))

    def test_async_slices_overlap_in_lanes_and_a_repeated_begin_is_ignored(self):
        db = self.load_markers("S|5|load|1", "S|5|load|2", "S|5|load|1", "F|5|load|1", "F|5|load|2", "F|5|load|9")
        self.assertEqual(db.rows(SLICES), [(1, 3, "load", 0, 5), (2, 3, "load", 0, 5)])
        self.assertEqual(args_of(db, "slice", "ts = 1"),
                         [dict(cookie=1, legacy_unnestable_begin_count=2, legacy_unnestable_last_begin_ts=3)])

    def test_a_named_track_nests_by_cookie_and_keeps_its_instants_apart(self):
        db = self.load_markers("G|5|net|a|1", "G|5|net|b|1", "N|5|net|ping", "H|5|net|1", "H|5|net|a|1",
                               "N|5|DeviceStateChanged|folded")
        self.assertEqual(db.rows(SLICES),
                         [(1, 4, "a", 0, 5), (2, 2, "b", 1, 5), (3, 0, "ping", 0, 5), (6, 0, "folded", 0, None)])
        self.assertEqual(db.column("SELECT name FROM process_track"), ["net", "net"])

    def test_both_forms_of_a_low_memory_kill(self):
        db = self.load_markers("C|5|kill_one_process|300", "C|5|kill_one_process|0", "B|5|lmk,400,3,900,0")
        self.assertEqual([row for row in db.rows(SLICES) if row[2] == "mem.lmk"],
                         [(1, 0, "mem.lmk", 0, 300), (3, 0, "mem.lmk", 0, 400)])
        self.assertEqual(db.rows(COUNTERS)[-1], (3, "oom_score_adj", 900, 400))

    def test_vendors_give_the_same_as_fields(self):
        db = self.load(trace(bundle(
            event(1, 7, 'tracing_mark_write { pid: 5 trace_name: "a" trace_begin: 1 }'),
            event(2, 7, f'dpu_tracing_mark_write {{ pid: 999 name: "b" type: {ord("B")} }}'),
            event(3, 7, "zero { flag: 2 }"),
            event(4, 7, "tracing_mark_write { pid: 5 trace_begin: 0 }"),
            event(5, 7, f'mali_tracing_mark_write {{ pid: 6 name: "c" type: {ord("C")} value: -2 }}'),
            event(6, 7, "mali_tracing_mark_write { pid: 6 }"))))
        self.assertEqual(db.rows(SLICES), [(1, 3, "a", 0, 7), (2, 1, "b", 1, 7)])
        self.assertEqual(db.rows(COUNTERS), [(5, "c", -2, 6)])
        self.assertEqual(db.stat("systrace_parse_failure"), 1)
