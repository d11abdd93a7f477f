"""Call stacks and the three kinds of CPU sample in Perfetto traces."""
import harness
from perfetto_text import trace
from profile_files import with_stacks

# Stack 1 is main, and stack 2 is main > work.
STACKS = r"""interned_data {
    mapping_paths { iid: 1 str: "system" } mapping_paths { iid: 2 str: "libdemo.so" }
    build_ids { iid: 1 str: "\253\022" }
    mappings { iid: 1 path_string_ids: [1, 2] build_id: 1 start: 0x7000 end: 0x9000 exact_offset: 0x1000 load_bias: 16 }
    function_names { iid: 1 str: "main" } function_names { iid: 2 str: "work" }
    frames { iid: 1 function_name_id: 1 mapping_id: 1 rel_pc: 0x1100 }
    frames { iid: 2 function_name_id: 2 mapping_id: 1 rel_pc: 0x1200 }
    callstacks { iid: 1 frame_ids: 1 } callstacks { iid: 2 frame_ids: [1, 2] } }"""
EVENT = "(SELECT name FROM sample_event WHERE id = event_id)"
TID = "(SELECT tid FROM thread t WHERE t.utid = s.utid)"


def stacks_in(path):
    return STACKS.replace("path_string_ids: [1, 2]", "path_string_ids: 1").replace("system", path)


def packet(text, ts=None, sequence=1):
    return f"packet {{ trusted_packet_sequence_id: {sequence} {'' if ts is None else f'timestamp: {ts}'} {text} }}"


def start(defaults="", stacks=STACKS, sequence=1):
    return packet(f"incremental_state_cleared: true trace_packet_defaults {{ {defaults} }} {stacks}", 1, sequence)


def perf(ts, text="callstack_iid: 2", sequence=1):
    return packet(f"perf_sample {{ pid: 10 tid: 11 {text} }}", ts, sequence)


def timebase(text):
    return start(f"perf_sample_defaults {{ timebase {{ {text} }} }}")


class PerfettoTest(harness.TestCase):
    def trace(self, *packets):
        return self.load(trace("".join(packets)))


class CallStacks(PerfettoTest):
    def frames(self, interned, columns):
        db = self.trace(start(), packet(f"interned_data {{ {interned} callstacks {{ iid: 9 frame_ids: 9 }} }}"),
                        perf(5, "callstack_iid: 9"))
        return db.rows(f"""SELECT {columns} FROM stack_profile_frame f JOIN stack_profile_mapping m ON m.id = f.mapping
                           LEFT JOIN stack_profile_symbol y USING (symbol_set_id)""")

    def test_only_what_a_sample_uses_becomes_rows(self):
        db = self.trace(start(), perf(5, "callstack_iid: 1"))
        self.assertEqual(db.rows("SELECT name, rel_pc FROM stack_profile_frame"), [("main", 0x1100)])
        self.assertEqual(db.rows("""SELECT name, build_id, start, "end", exact_offset, load_bias
                                    FROM stack_profile_mapping"""),
                         [("/system/libdemo.so", "ab12", 0x7000, 0x9000, 0x1000, 16)])

    def test_an_iid_means_what_it_did_when_the_sample_was_written(self):
        db = self.trace(start(), perf(20), start(stacks=STACKS.replace("work", "rest")), perf(10))
        self.assertEqual(with_stacks(db, "ts"), [(10, "main > rest"), (20, "main > work")])
        self.assertEqual(db.value("SELECT count(*) FROM stack_profile_frame WHERE name = 'main'"), 1)

    def test_a_whole_path_and_a_breakpad_id_stay_as_they_are(self):
        module_id = "0123456789ABCDEF0123456789ABCDEF0"
        self.assertEqual(self.frames(f"""mapping_paths {{ iid: 9 str: "/opt/chrome" }}
            build_ids {{ iid: 9 str: "{module_id}" }}
            mappings {{ iid: 9 path_string_ids: 9 build_id: 9 }} frames {{ iid: 9 mapping_id: 9 }}""",
                                     "m.name, m.build_id, f.name"), [("/opt/chrome", module_id, None)])

    def test_a_frame_may_have_a_kind_and_a_source_line(self):
        self.assertEqual(self.frames("""source_paths { iid: 1 str: "a.py" }
            frames { iid: 9 function_name_id: 1 mapping_id: 1
                     source_path_iid: 1 line_number: 7 kind: KIND_INTERPRETED }""",
                                     "f.type, y.name, y.source_file, y.line_number"),
                         [("interpreted", "main", "a.py", 7)])

    def test_a_frame_with_no_mapping_goes_in_a_placeholder(self):
        self.assertEqual(self.frames('frames { iid: 9 function_name_id: 1 rel_pc: 5 kind_str: "custom" }',
                                     'm.name, m."end", f.rel_pc, f.type, y.name'), [("", -1, 0, "custom", "main")])

    def test_a_missing_part_voids_the_stack_and_is_counted(self):
        for kind, interned in {"callstack": "", "frame": "callstacks { iid: 9 frame_ids: [1, 9] }",
                               "mapping": "callstacks { iid: 9 frame_ids: 9 } frames { iid: 9 mapping_id: 9 }",
                               "string": "callstacks { iid: 9 frame_ids: 9 } frames { iid: 9 function_name_id: 9 }",
                               }.items():
            db = self.trace(start(), packet(f"interned_data {{ {interned} }}"), perf(5, "callstack_iid: 9"))
            self.assertEqual((with_stacks(db, "ts"), db.stat(f"stackprofile_invalid_{kind}_id")), ([(5, None)], 1))

    def test_the_kernel_mapping_marks_its_functions(self):
        db = self.trace(start(stacks=stacks_in("kernel")), perf(5))
        self.assertEqual(db.rows("SELECT file, is_kernel FROM function WHERE name = 'work'"), [("/kernel", 1)])


class PerfSamples(PerfettoTest):
    def test_a_sample_has_its_thread_cpu_mode_and_error(self):
        db = self.trace(start(),
                        perf(5, "callstack_iid: 2 cpu: 3 cpu_mode: MODE_KERNEL unwind_error: UNWIND_ERROR_PTRACE_CALL"),
                        perf(6, ""))
        self.assertEqual(with_stacks(db, f"ts, {TID}, cpu, cpu_mode, unwind_error", "perf_sample"),
                         [(5, 11, 3, "kernel", "ptrace_call", "main > work"), (6, 11, None, "unknown", None, None)])

    def test_the_weight_is_the_period_or_else_one(self):
        query = "SELECT name, unit, weight FROM sample JOIN sample_event e ON e.id = event_id"
        self.assertEqual(self.trace(timebase("period: 500"), perf(5)).rows(query), [("cpu-clock", "ns", 500)])
        self.assertEqual(self.trace(timebase("frequency: 100 counter: HW_CPU_CYCLES"), perf(5)).rows(query),
                         [("cpu-cycles", "samples", 1)])

    def test_counters_are_named_as_perf_would(self):
        db = self.trace(start("""perf_sample_defaults { timebase { name: "leader" counter: HW_CPU_CYCLES }
            followers { counter: HW_INSTRUCTIONS modifiers: [COUNT_USERSPACE, COUNT_KERNEL] }
            followers { counter: SW_PAGE_FAULTS_MAJ } followers { tracepoint { name: "irq/softirq_entry" } }
            followers { raw_event { type: 4 config: 27 config2: 1 } } }"""),
                        perf(5, "cpu: 2 timebase_count: 100 follower_counts: [1, 2, 3, 4]"))
        self.assertEqual(db.rows("""
            SELECT name, cpu, value, (SELECT int_value FROM args WHERE arg_set_id = t.source_arg_set_id)
            FROM counter JOIN cpu_counter_track t ON t.id = track_id ORDER BY t.id"""), [
            ("leader", 2, 100, 1), ("instructions:uk", 2, 1, 0), ("major-faults", 2, 2, 0),
            ("irq/softirq_entry", 2, 3, 0),
            ("raw.0x4.0x1b.0x0.0x1", 2, 4, 0)])

    def test_each_sequence_is_a_session(self):
        db = self.trace(start(), start(sequence=2), perf(5), perf(6, sequence=2), start(), perf(7))
        self.assertEqual(db.column("SELECT perf_session_id FROM perf_sample"), [0, 1, 0])

    def test_skipped_samples_stay_and_losses_are_counted(self):
        skipped = [perf(5, f"sample_skipped_reason: {reason}") for reason in (1, 2, 3, 4)]
        db = self.trace(start(), *skipped, perf(6, "cpu: 1 kernel_records_lost: 30"),
                        perf(7, "producer_event { source_stop_reason: PROFILER_STOP_GUARDRAIL }"))
        self.assertEqual(db.column("SELECT ts FROM perf_sample"), [5, 5, 5, 5])
        self.assertCountEqual(db.rows("SELECT name, idx, value FROM stats WHERE name GLOB 'perf_*' AND value"), [
            ("perf_samples_skipped", None, 2), ("perf_samples_skipped_dataloss", None, 1),
            ("perf_cpu_lost_records", 1, 30), ("perf_guardrail_stop_ts", 0, 7)])

    def test_a_sample_on_sched_switch_is_off_the_cpu_until_the_thread_runs_again(self):
        switches = packet("""ftrace_events { cpu: 0
            event { timestamp: 101 pid: 11 sched_switch { prev_pid: 11 prev_state: 1 next_pid: 0 } }
            event { timestamp: 400 pid: 0 sched_switch { prev_pid: 0 next_pid: 11 } } }""", sequence=2)
        for name, expected in ("sched/sched_switch", [(100, 300, "main > work")]), ("sched_waking", []):
            db = self.trace(timebase(f'period: 1 tracepoint {{ name: "{name}" }}'), perf(100), switches)
            self.assertEqual(with_stacks(db, "ts, dur", "off_cpu_sample"), expected)
            self.assertEqual(db.value("SELECT count(*) FROM sample"), 1)


class ChromeSamples(PerfettoTest):
    THREAD = packet("thread_descriptor { pid: 10 tid: 12 reference_timestamp_us: 100 }")

    def test_deltas_run_on_from_the_reference_time(self):
        db = self.trace(start(), self.THREAD,
                        packet("streaming_profile_packet { callstack_iid: [1, 2] timestamp_delta_us: [5, 10] }"),
                        packet("""streaming_profile_packet { callstack_iid: 2 timestamp_delta_us: 1
                                                             process_priority: 8 }"""))
        self.assertEqual(with_stacks(db, f"ts, {TID}, process_priority", "cpu_profile_stack_sample"),
                         [(105000, 12, 0, "main"), (115000, 12, 0, "main > work"), (116000, 12, 8, "main > work")])
        self.assertEqual(db.rows("SELECT * FROM perf_sample"), [])

    def test_a_sample_with_no_time_or_no_stack_is_counted(self):
        db = self.trace(start(), self.THREAD,
                        packet("streaming_profile_packet { callstack_iid: [1, 9, 2] timestamp_delta_us: [1, 1] }"))
        self.assertEqual((with_stacks(db, "ts"), db.stat("stackprofile_parser_error")), ([(101000, "main")], 2))


class StackSamples(PerfettoTest):
    DEFAULTS = """stack_sample_defaults { source: "python" follower_descriptors { name: "bytes" }
                  primary_descriptor { name: "wall" unit: UNIT_NANOSECONDS unit_multiplier: 1000 } }"""

    def test_parts_may_be_in_place_interned_or_defaults(self):
        interned = packet("""interned_data {
            stack_sample_task_contexts { iid: 1 pid: 10 tid: 13 }
            stack_sample_execution_contexts { iid: 1 mode: MODE_KERNEL }
            stack_sample_counter_descriptors { iid: 1 name: "gil" unit_str: "waits" } }""")
        db = self.trace(
            start(self.DEFAULTS), interned,
            packet("""stack_sample { task_context { pid: 10 tid: 12 } execution_context { cpu: 1 mode: MODE_USER }
                callstack { frames { function_name: "<module>" } frames { function_name: "loop" } }
                primary_weight: 7 }""", 5),
            packet("""stack_sample { task_context_iid: 1 execution_context_iid: 1 callstack_iid: 2
                primary_descriptor_iid: 1 primary_weight: 2 unwind_error: "too deep" }""", 6))
        self.assertEqual(with_stacks(db, f"{TID}, cpu, cpu_mode, {EVENT}, weight, unwind_error"), [
            (12, 1, "user", "wall", 7000, None, "<module> > loop"),
            (13, None, "kernel", "gil", 2, "too deep", "main > work")])
        self.assertEqual(db.rows("SELECT unit, source FROM sample_event"), [("ns", "python"), ("waits", "python")])
        self.assertEqual(db.column("SELECT source FROM stack_sample"), ["python", "python"])
        self.assertEqual(db.rows("SELECT id FROM perf_sample UNION SELECT id FROM cpu_profile_stack_sample"), [])

    def test_followers_and_the_async_context_are_args(self):
        db = self.trace(start(self.DEFAULTS),
                        packet('interned_data { stack_sample_async_context_descriptors { iid: 4 name: "fetch" } }'),
                        packet("""stack_sample { task_context { async_id: 4 }
                                                 callstack_iid: 1 follower_weights: 64 }""", 5))
        self.assertCountEqual(db.rows("SELECT key, display_value FROM sample JOIN args USING (arg_set_id)"),
                              [("async.id", "4"), ("async.name", "fetch"), ("follower.bytes", "64")])

    def test_the_source_decides_which_views_show_it(self):
        for source, view in ("linux.perf", "perf_sample"), ("chrome", "cpu_profile_stack_sample"):
            db = self.trace(start(f'stack_sample_defaults {{ source: "{source}" }}'),
                            packet("stack_sample { task_context { pid: 10 tid: 11 } callstack_iid: 1 }", 5))
            self.assertEqual(with_stacks(db, "ts", view), [(5, "main")])
