"""Bundles, clocks, and the rows of ftrace_event."""
from ftrace_text import COUNTERS, SLICES, args_of, bundle, event, kernel_symbols, marker, switch
from harness import TestCase
from perfetto_text import field, quoted, trace

EVENTS = "SELECT e.ts, e.name, cpu, tid FROM ftrace_event e JOIN thread USING (utid) ORDER BY e.id"
INT32, UINT64, STRING, SINT64 = 5, 4, 9, 18


def layout(name, **fields):
    """Describes payload 65536, with its fields numbered from 1."""
    message = field(1, name.encode()) + b"".join(
        field(2, field(1, key.encode()) + field(3, number) + field(5, kind))
        for number, (key, kind) in enumerate(fields.items(), 1))
    return f"generic_event_descriptors {{ field_id: 65536 event_descriptor: {quoted(message)} }}"


def described(ts, tid, *values):
    return event(ts, tid, "described: " + quoted(b"".join(field(at, value) for at, value in enumerate(values, 1))))


class Rows(TestCase):
    def test_an_event_with_no_other_meaning_keeps_the_fields_that_it_has(self):
        db = self.load(trace(bundle(event(10, 7, "ext4_sync_file_exit { ino: 18446744073709551615 ret: -5 }"), cpu=3)))
        self.assertEqual(db.rows(EVENTS), [(10, "ext4_sync_file_exit", 3, 7)])
        self.assertEqual(db.rows("SELECT key, value_type, display_value FROM raw JOIN args USING (arg_set_id)"),
                         [("ino", "uint", "18446744073709551615"), ("ret", "int", "-5")])
        self.assertEqual(db.column("SELECT cpu FROM cpu"), [3])

    def test_events_of_all_cpus_are_in_time_order_and_ties_go_to_the_lowest(self):
        db = self.load(trace(bundle(marker(20, 2, "E"), marker(40, 2, "E"), cpu=2) +
                             bundle(marker(30, 1, "E"), marker(20, 1, "E"), cpu=1)))
        self.assertEqual(db.rows("SELECT ts, cpu FROM raw ORDER BY id"), [(20, 1), (20, 2), (30, 1), (40, 2)])

    def test_the_same_bytes_in_another_kind_of_event_have_other_keys(self):
        db = self.load(trace(bundle(event(1, 7, "softirq_entry { vec: 3 }"), event(2, 7, "mark_victim { pid: 3 }"),
                                    event(3, 7, "softirq_entry { vec: 3 }"))))
        self.assertEqual(args_of(db, "raw"), [{"vec": 3}, {"pid": 3}, {"vec": 3}])

    def test_a_symbol_is_named_as_its_sequence_had_it_then(self):
        work = "workqueue_execute_end { function: 1 }"
        db = self.load(trace(kernel_symbols("first") + bundle(event(1, 7, work)) +
                             kernel_symbols("second") + bundle(event(2, 7, work)) +
                             kernel_symbols() + bundle(event(3, 7, work))))
        self.assertEqual(args_of(db, "raw"), [{"function": "first"}, {"function": "second"}, {"function": 1}])

    def test_no_ftrace_raw_leaves_out_those_rows_alone(self):
        recording = trace(bundle(switch(10, 0, 0, 7), marker(11, 7, "B|7|work"), marker(15, 7, "E"),
                                 event(16, 8, "ext4_sync_file_exit {}"), switch(20, 7, 1, 0)))
        full, lean = self.load(recording), self.load("--no-ftrace-raw", recording)
        self.assertEqual((len(full.rows(EVENTS)), lean.rows(EVENTS)), (5, []))
        self.assertEqual(lean.rows(SLICES), [(11, 4, "work", 0, 7)])
        for table in "sched", "thread_state", "thread":
            self.assertEqual(lean.rows(f"SELECT * FROM {table}"), full.rows(f"SELECT * FROM {table}"))

    def test_only_the_hypervisor_may_name_no_thread(self):
        db = self.load(trace(bundle("event { timestamp: 1 hyp_enter {} } event { timestamp: 2 softirq_exit {} }")))
        self.assertEqual(db.rows(EVENTS), [(1, "hyp_enter", 0, 0)])
        self.assertEqual(db.stat("ftrace_bundle_tokenizer_errors"), 1)

    def test_what_cannot_be_read_is_counted(self):
        def packet(payload):
            return field(1, field(1, field(1, 0) + field(2, field(1, 5) + field(2, 7) + payload)))
        unknown_kind, unknown_field = field(9999, b""), field(24, field(1, 2) + field(9, 1))
        db = self.load(packet(unknown_kind) + packet(unknown_field) + packet(b"\x1a\x7f") +
                       trace(bundle(marker(1, 7, "E"), cpu=4096)))
        self.assertEqual(args_of(db, "raw"), [{"vec": 2}])
        for name in "ftrace_unknown_events", "ftrace_unknown_fields", "damaged_packets", \
                    "ftrace_bundle_tokenizer_errors":
            self.assertEqual(db.stat(name), 1, name)


class Generic(TestCase):
    def test_an_event_that_describes_itself(self):
        db = self.load(trace(bundle(event(1, 7, """generic { event_name: "mine" field { name: "a" int_value: -1 }
            field { name: "b" uint_value: 2 } field { name: "c" str_value: "x" } }"""))))
        self.assertEqual((db.rows(EVENTS), args_of(db, "raw")), ([(1, "mine", 0, 7)], [{"a": -1, "b": 2, "c": "x"}]))

    def test_a_layout_may_come_after_its_events(self):
        db = self.load(trace(bundle(described(1, 7, -4, b"x", 3))
                             + bundle(layout("mine", a=INT32, b=STRING, c=SINT64))))
        self.assertEqual((db.rows(EVENTS), args_of(db, "raw")), ([(1, "mine", 0, 7)], [{"a": -4, "b": "x", "c": -2}]))

    def test_a_kernel_track_event_is_a_slice(self):
        db = self.load(trace(bundle(layout("gpu", track_event_type=INT32, slice_name=STRING, scope_cpu=INT32),
                                    described(1, 7, ord("B"), b"job", 5), described(2, 8, ord("I"), b"tick", 5),
                                    described(4, 9, ord("E"), b"", 5), described(5, 9, ord("?"), b"", 5))))
        self.assertEqual(db.rows(SLICES), [(1, 3, "job", 0, 5), (2, 0, "tick", 1, 5)])
        self.assertEqual(db.rows("SELECT type, name FROM track"), [("kernel_trackevent_cpu_slice", "gpu")])
        self.assertEqual(db.stat("kernel_trackevent_format_error"), 1)

    def test_a_kernel_track_event_is_a_counter(self):
        db = self.load(trace(bundle(layout("gpu", counter_value=UINT64, track_name=STRING, scope_tgid=INT32),
                                    described(1, 7, 42, b"depth", 300))))
        self.assertEqual(db.rows(COUNTERS), [(1, "depth", 42, 300)])


class Start(TestCase):
    STARTED = "packet { timestamp: 100 service_event { tracing_started: true } }"
    MARKS = bundle(marker(99, 7, "I|7|early"), marker(100, 7, "I|7|late"))

    def test_events_from_before_tracing_started_are_dropped(self):
        db = self.load(trace(self.MARKS + self.STARTED))
        self.assertEqual((db.column("SELECT name FROM slice"), db.column("SELECT ts FROM raw")), (["late"], [100]))
        self.assertEqual(db.stat("ftrace_packet_before_tracing_start"), 1)

    def test_unless_the_buffer_was_meant_to_be_preserved(self):
        stats = "packet { ftrace_stats { phase: 1 preserve_ftrace_buffer: true } }"
        db = self.load(trace(self.STARTED + stats + self.MARKS))
        self.assertEqual(db.column("SELECT name FROM slice"), ["early", "late"])

    def test_a_second_recording_does_not_drop_the_first(self):
        db = self.load(trace(self.STARTED + self.MARKS + self.STARTED.replace("100", "500")))
        self.assertEqual(db.column("SELECT name FROM slice"), ["late"])

    def test_until_every_cpu_has_data_events_are_only_stored(self):
        db = self.load(trace(bundle("previous_bundle_end_timestamp: 5", marker(10, 7, "I|7|a"), switch(11, 7, 1, 8),
                                    marker(60, 7, "I|7|b")) +
                             bundle("previous_bundle_end_timestamp: 50", cpu=1) +
                             bundle("previous_bundle_end_timestamp: 90", cpu=1)))
        self.assertEqual((db.column("SELECT name FROM slice"), db.column("SELECT ts FROM raw")), (["b"], [10, 60]))
        self.assertEqual(db.value("SELECT int_value FROM metadata WHERE name = 'ftrace_latest_data_start_ns'"), 50)


class Clocks(TestCase):
    def test_a_bundle_on_the_kernels_own_clock_links_it(self):
        link = "ftrace_clock: 2 ftrace_timestamp: 100 boot_timestamp: 5100"
        db = self.load(trace(bundle(link, marker(110, 7, "E")) + bundle("ftrace_clock: 2", marker(120, 7, "E"))))
        self.assertEqual(db.column("SELECT ts FROM raw"), [5110, 5120])

    def test_the_raw_monotonic_clock_goes_through_a_snapshot(self):
        snapshot = """packet { clock_snapshot { clocks { clock_id: 6 timestamp: 1000 }
                                                clocks { clock_id: 5 timestamp: 10 } } }"""
        db = self.load(trace(snapshot + bundle("ftrace_clock: 4", marker(15, 7, "E"))))
        self.assertEqual(db.column("SELECT ts FROM raw"), [1005])


class BufferStats(TestCase):
    def test_counts_at_the_start_and_the_end_give_their_change(self):
        db = self.load(trace("""
            packet { ftrace_stats { phase: 1 cpu_stats { cpu: 2 dropped_events: 5 now_ts: 1.5 oldest_event_ts: 1e300 }
                                    unknown_ftrace_events: "a/b" } }
            packet { ftrace_stats { phase: 2 cpu_stats { cpu: 2 dropped_events: 8 } } }
            """ + bundle("lost_events: true", cpu=2)))
        self.assertEqual(db.rows("SELECT name, idx, value FROM stats WHERE name GLOB 'ftrace*' AND value ORDER BY 1"), [
            ("ftrace_cpu_dropped_events_begin", 2, 5), ("ftrace_cpu_dropped_events_delta", 2, 3),
            ("ftrace_cpu_dropped_events_end", 2, 8), ("ftrace_cpu_has_data_loss", 2, 1),
            ("ftrace_cpu_now_ts_begin", 2, 1_500_000_000), ("ftrace_cpu_oldest_event_ts_begin", 2, 2**63 - 1),
            ("ftrace_setup_errors", None, 1)])
        self.assertIn("a/b", db.value("SELECT str_value FROM metadata WHERE name = 'ftrace_setup_errors'"))
