import harness
from profile_files import simpleperf_report, with_stacks

META = 'record { meta_info { event_type: ["cpu-clock", "sched:sched_switch"] app_package_name: "org.demo" } }'
TABLES = """
    record { file { id: 0 path: "/lib/libdemo.so" symbol: ["main", "work(int)"] mangled_symbol: ["main", "_Z4worki"] } }
    record { file { id: 1 path: "/data/base.vdex" symbol: "org.demo.Cart.add" } }
    record { file { id: 2 path: "[kernel.kallsyms]" symbol: "schedule" } }
    record { thread { thread_id: 10 process_id: 10 thread_name: "org.demo" } }
    record { thread { thread_id: 11 process_id: 10 thread_name: "worker" } }
"""
MAIN = "callchain { vaddr_in_file: 0x100 file_id: 0 symbol_id: 0 }"
WORK = "callchain { vaddr_in_file: 0x200 file_id: 0 symbol_id: 1 }"
SCHEDULE = "callchain { vaddr_in_file: 0x300 file_id: 2 symbol_id: 0 }"


def sample(time, stack=MAIN, tid=11, more="event_count: 250"):
    return f"record {{ sample {{ time: {time} thread_id: {tid} {stack} {more} }} }}"


def switch(time, is_in):
    return f"record {{ context_switch {{ switch_on: {is_in} time: {time} thread_id: 11 }} }}"


class SimpleperfReport(harness.TestCase):
    def report(self, *records):
        return self.load(simpleperf_report(META + "".join(records) + TABLES))

    def test_samples_are_sorted_and_use_the_files_and_threads_that_follow_them(self):
        db = self.report(sample(200, WORK + MAIN), sample(100, tid=10))
        self.assertEqual(with_stacks(db, "ts, weight, (SELECT name FROM thread t WHERE t.utid = s.utid)"),
                         [(100, 250, "org.demo", "main"), (200, 250, "worker", "main > _Z4worki")])
        self.assertEqual(db.rows("SELECT tid, pid, p.name FROM thread JOIN process p USING (upid) WHERE tid"),
                         [(10, 10, "org.demo"), (11, 10, "org.demo")])
        self.assertEqual(db.rows("SELECT name, unit FROM sample_event WHERE is_default"), [("cpu-clock", "ns")])
        self.assertEqual(db.value("SELECT count(*) FROM cpu_profile_stack_sample"), 2)

    def test_frames_have_their_file_address_and_kind(self):
        db = self.report(sample(1, SCHEDULE + """callchain { vaddr_in_file: 8 file_id: 0 symbol_id: -1 }
            callchain { vaddr_in_file: 16 file_id: 1 symbol_id: 0 execution_type: INTERPRETED_JVM_METHOD }"""))
        self.assertEqual(db.rows("""SELECT f.name, m.name, rel_pc, type FROM stack_profile_frame f
                                    JOIN stack_profile_mapping m ON m.id = f.mapping ORDER BY f.id"""), [
            ("org.demo.Cart.add", "/data/base.vdex", 16, "interpreted"), (None, "/lib/libdemo.so", 8, None),
            ("schedule", "[kernel.kallsyms]", 0x300, "kernel")])

    def test_a_thread_is_off_the_cpu_until_its_next_switch_or_sample(self):
        leave = "event_type_id: 1 event_count: 1"
        db = self.report(sample(100, SCHEDULE + MAIN, more=leave), switch(101, "false"), switch(150, "true"),
                         sample(200, SCHEDULE + WORK, more=leave), sample(290), sample(300, SCHEDULE, more=leave))
        self.assertEqual(with_stacks(db, "ts, dur", "off_cpu_sample"),
                         [(100, 50, "main > schedule"), (200, 90, "_Z4worki > schedule")])
        self.assertNotIn("warning", db.stderr)

    def test_what_went_wrong_is_kept_or_counted(self):
        db = self.report(sample(1, "callchain { file_id: 7 symbol_id: 0 }",
                                more="unwinding_result { error_code: ERROR_NOT_ENOUGH_STACK }"),
                         "record { lost { sample_count: 1 lost_count: 9 } }")
        self.assertEqual(with_stacks(db, "unwind_error"), [("not_enough_stack", "?")])
        self.assertEqual((db.stat("simpleperf_missing_file_mapping"), db.stat("simpleperf_samples_lost")), (1, 9))

    def test_a_report_that_is_cut_keeps_its_samples(self):
        db = self.load(simpleperf_report(META + sample(1) + sample(2))[:-9])
        self.assertEqual((db.column("SELECT ts FROM sample"), db.stat("trace_truncated")), ([1], 1))

    def test_hiperfs_report_has_a_load_address_in_place_of_the_kind_of_frame(self):
        frame = "callchain { file_id: 0 symbol_id: 0 execution_type: JIT_JVM_METHOD }"
        db = self.load(simpleperf_report(META + sample(1, frame) + TABLES).replace(b"SIMPLEPERF", b"HIPERF_PB_"))
        self.assertEqual(db.rows("SELECT name, type FROM stack_profile_frame"), [("main", None)])
        self.assertEqual(db.column("SELECT DISTINCT source FROM sample_event"), ["hiperf"])
        self.assertEqual(db.value("SELECT str_value FROM metadata WHERE name = 'hiperf_workload'"), "org.demo")

    def test_another_version_is_refused(self):
        run = self.tr2sql(self.write(simpleperf_report(META, version=2)), "out.db", status=1)
        self.assertIn("version 2", run.stderr)
