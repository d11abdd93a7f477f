"""The fields of perf's samples, their stacks, and the threads and mappings that give them meaning."""
import random

import perf_data as pd
from harness import TESTDATA
from perf_checks import EVENTS, SAMPLES, PerfTest
from perf_data import KERNEL_TEXT, LIBRARY, PAGE, TEXT, USUAL_FIELDS, Event, Recording

KERNEL = "[kernel.kallsyms]+ffffffff81000000"


def running(*events, **options):
    r = Recording(*events, **options)
    r.kernel_mmap()
    r.launch(100, 10, "app", "/opt/app")
    return r


class Fields(PerfTest):
    def test_any_choice_of_fields_is_read(self):
        chance = random.Random(1)
        optional = [name for name in pd.FIELDS if name not in ("identifier", "ip", "time", "weight_struct")]
        for big_endian in False, True:
            events = [Event(f"e{n}", fields=" ".join(["identifier ip time", *chance.sample(optional, n % 22)]),
                            period=9, branch_format=chance.randrange(2) << 17, read_format="enabled lost")
                      for n in range(60)]
            r = Recording(*events, big_endian=big_endian)
            for n in range(len(events)):
                r.sample(200 + n, 10, [TEXT], cpu=3, period=5, event=n, counters=[(n, 1)], raw=b"abcde",
                         branches=[(1, 2, 0)], memory=bytes(16), addr=64, weight=33, phys_addr=77)
            db = self.load(r.file())
            self.assert_no_loss(db)

            def either(event, field, recorded, otherwise=None):
                return recorded if field in event.fields.split() else otherwise

            self.assertEqual(db.rows("""
                SELECT tid, cpu, weight, address, latency, physical_address FROM sample s LEFT JOIN thread USING (utid)
                LEFT JOIN sample_memory ON sample_id = s.id ORDER BY s.id"""), [
                (either(e, "tid", 10), either(e, "cpu", 3), either(e, "period", 5, 9), either(e, "addr", 64),
                 either(e, "weight", 33), either(e, "phys_addr", 77)) for e in events])

    def test_events_are_told_apart_by_an_id_in_the_middle(self):
        fields = "ip tid time addr id stream_id cpu period"
        r = running(Event("a", fields=fields), Event("b", fields=fields))
        r.sample(200, 10, [TEXT], event=1, period=2)
        r.sample(300, 10, [TEXT], period=3)
        r.sample(400, 10, [TEXT], id=999)
        db = self.load(r.file())
        self.assertEqual(db.rows(EVENTS), [("b", 2), ("a", 3)])
        self.assertEqual(db.stat("perf_record_skipped"), 1)

    def test_a_group_read_gives_each_counter_its_growth(self):
        leader = Event("cycles", fields=USUAL_FIELDS + " read", read_format="group id enabled running lost")
        r = running(leader, Event("instructions", config=1))
        for ts, cycles, instructions in (200, 10, 4), (300, 25, 4), (400, 26, 9):
            r.sample(ts, 10, [TEXT], counters=[(0, cycles), (1, instructions)])
        self.assertEqual(self.load(r.file()).rows(EVENTS),
                         [("cycles", 10), ("instructions", 4), ("cycles", 15), ("cycles", 1), ("instructions", 5)])
        self.assertEqual(self.load("--from", "150ns", r.file()).rows(EVENTS), [("cycles", 1), ("instructions", 5)])

    def test_inherited_counters_count_for_each_thread(self):
        r = running(Event(fields=USUAL_FIELDS + " read", read_format="id running", flags="sample_id_all inherit"))
        for ts, tid, value in (200, 10, 10), (300, 11, 30), (400, 10, 15):
            r.sample(ts, 10, [TEXT], tid=tid, counters=[(0, value)])
        self.assertEqual(self.load(r.file()).column("SELECT weight FROM sample"), [10, 30, 5])

    def test_branches_have_frames_and_flags_in_either_byte_order(self):
        for big_endian in False, True:
            r = running(Event(fields=USUAL_FIELDS + " branch_stack"), big_endian=big_endian)
            r.sample(200, 10, [TEXT], branches=[(TEXT + 1, KERNEL_TEXT, r.bit_fields((0, 1, 1), (4, 16, 300))),
                                                (TEXT + 2, TEXT + 3, r.bit_fields((1, 1, 1))), (TEXT, 5, 0), (0, 0, 0)])
            self.assertEqual(self.load(r.file()).rows("""
                SELECT position, a.rel_pc, m.name, is_mispredicted, cycles FROM sample_branch
                JOIN stack_profile_frame a ON a.id = from_frame_id JOIN stack_profile_frame b ON b.id = to_frame_id
                JOIN stack_profile_mapping m ON m.id = b.mapping ORDER BY position"""), [
                (0, 1, "[kernel.kallsyms]", 1, 300), (1, 2, "/opt/app", 0, None), (2, 0, "[unknown]", None, None)])

    def test_a_data_address_gets_its_mapping_and_variable(self):
        # `items` is 32,000 bytes of .bss, which starts in the page at address 0x4000 and offset 0x3000.
        r = running(Event(fields=USUAL_FIELDS + " addr weight_struct data_src"))
        program = str(TESTDATA / "perf/primes")
        r.mmap(110, 10, LIBRARY + 0x4000, PAGE, program, offset=0x3000, protection=3)
        r.mmap(120, 10, LIBRARY + 0x5000, 16 * PAGE, "//anon", protection=3)
        for ts, at, source in (200, 0x4800, 2), (300, 0x8000, 4), (400, 0x14000, 1):
            r.sample(ts, 10, [TEXT], addr=LIBRARY + at, weight_struct=9 << 32 | 70, data_src=source)
        self.assertEqual(self.load(r.file()).rows("""
            SELECT m.name, variable, latency, operation FROM sample_memory
            JOIN stack_profile_mapping m ON m.id = mapping_id ORDER BY sample_id"""), [
            (program, "items", 70, "load"), ("//anon", "items", 70, "store"), ("//anon", None, 70, None)])


class Stacks(PerfTest):
    def test_the_marker_and_not_the_address_chooses_the_address_space(self):
        r = running()
        r.sample(200, 10, [TEXT], mode="hypervisor",
                 chain=[pd.IN_HYPERVISOR, TEXT, pd.IN_KERNEL, TEXT, pd.IN_USER, TEXT])
        r.sample(300, 10, [TEXT], mode="guest_user", chain=[])
        db = self.load("--no-symbols", r.file())
        self.assertEqual(self.stacks(db), ["[hypervisor]+400000 [kernel.kallsyms]+400000 app+0", "[guest]+400000"])
        self.assertEqual(db.column("SELECT cpu_mode FROM sample"), ["hypervisor", "guest_user"])

    def test_only_callers_are_return_addresses(self):
        r = running()
        r.sample(200, 10, [KERNEL_TEXT + 1, KERNEL_TEXT + 2, TEXT + 3, TEXT + 4])
        db = self.load(r.file())
        self.assertEqual(db.column("SELECT is_return_address FROM stack_profile_frame ORDER BY rel_pc"), [0, 1, 0, 1])

    def test_a_repeated_stack_follows_the_mappings_that_changed(self):
        r = running()
        r.mmap(110, 10, LIBRARY, 4 * PAGE, "/lib/old", offset=0x10000)
        stack = [LIBRARY, LIBRARY + PAGE, LIBRARY + 2 * PAGE]
        r.sample(200, 10, stack)
        r.mmap(300, 10, LIBRARY + PAGE, PAGE, "/lib/new")
        r.sample(400, 10, stack)
        r.sample(500, 20, stack[:1])
        self.assertEqual(self.stacks(self.load(r.file())), [
            "old+10000 old+11000 old+12000", "old+10000 new+0 old+12000", "[unknown]+7f0000000000"])

    def test_the_cpus_record_of_calls_is_a_stack(self):
        r = running(Event(fields=USUAL_FIELDS + " branch_stack", branch_format=1 << 11))
        r.sample(200, 10, [KERNEL_TEXT, TEXT + 1, 0xbad], branches=[(TEXT + 2, TEXT, 0), (TEXT + 3, TEXT, 0)])
        self.assertEqual(self.stacks(self.load(r.file())), [f"{KERNEL} app+1 app+2 app+3"])

    def test_deferred_user_chains_join_the_samples_with_their_cookie(self):
        r = running()
        r.sample(200, 10, [KERNEL_TEXT], chain=[pd.IN_KERNEL, KERNEL_TEXT, pd.DEFERRED, 7])
        r.sample(210, 10, [TEXT + 1], chain=[pd.DEFERRED, 7])
        r.sample(220, 10, [TEXT + 9], chain=[pd.DEFERRED, 7], tid=11)
        r.side_record(22, r.words(7, 2, TEXT + 1, TEXT + 2), 230, 10)
        r.sample(240, 10, [KERNEL_TEXT], chain=[pd.IN_KERNEL, KERNEL_TEXT, pd.DEFERRED, 8])
        db = self.load(r.file())
        self.assertEqual(sorted(zip(db.column("SELECT ts FROM sample"), self.stacks(db))), [
            (200, f"{KERNEL} app+1 app+2"), (210, "app+1 app+2"), (220, "app+9"), (240, KERNEL)])
        self.assertEqual(db.stat("perf_deferred_callchains_missing"), 2)

    def test_a_stack_that_cannot_be_unwound_keeps_its_leaf_and_says_why(self):
        r = running(Event(fields=USUAL_FIELDS + " regs_user stack_user", registers=0b11 << 7))
        r.sample(200, 10, [KERNEL_TEXT], registers=[0x7ffc0000, TEXT + 5], memory=bytes(64))
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), [f"{KERNEL} app+5"])
        self.assertIsNotNone(db.value("SELECT unwind_error FROM sample"))

    def test_modules_and_bpf_programs_lie_over_the_kernel(self):
        r = running()
        r.kernel_mmap(KERNEL_TEXT + PAGE, PAGE, "/lib/modules/6.1/disk.ko")
        for ts, name, flags in (200, "bpf_prog_a", 0), (300, "bpf_prog_a", 1), (400, "bpf_prog_b", 0):
            r.side_record(17, r.pack("QIHH", KERNEL_TEXT, 64, 1, flags) + pd.terminated(name), ts, 10)
            r.sample(ts + 1, 10, [KERNEL_TEXT, KERNEL_TEXT + PAGE + 8])
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), [f"{leaf} disk.ko+8" for leaf in ("bpf_prog_a", KERNEL, "bpf_prog_b")])
        self.assertEqual(db.value("SELECT is_kernel FROM function WHERE name = 'bpf_prog_b'"), 1)

    def test_a_mapping_stands_for_a_file_and_its_build_id(self):
        r = running()
        r.build_id("/opt/app", b"\x11" * 16, with_size=False)
        r.build_id("/boot/vmlinux", b"\x22" * 20, mode="kernel")
        for pid, digest in (20, b"\x33" * 8), (30, b"\x44" * 20), (40, b"\x33" * 8):
            r.mmap(200, pid, LIBRARY + pid * PAGE, PAGE, "/lib/a", build_id=digest)
        self.assertEqual(self.load(r.file()).rows("SELECT name, build_id FROM stack_profile_mapping ORDER BY 2"), [
            ("/opt/app", "11" * 16), ("[kernel.kallsyms]", "22" * 20), ("/lib/a", "33" * 8), ("/lib/a", "44" * 20)])


class Tasks(PerfTest):
    def test_a_reused_pid_is_a_new_process_with_its_own_parents_files(self):
        r = running()
        r.launch(110, 20, "tool", "/opt/tool")
        for ts, parent in (200, 10), (300, 20):
            r.fork(ts, 30, parent)
            r.sample(ts + 1, 30, [TEXT])
            r.exit(ts + 2, 30)
            r.sample(ts + 3, 30, [TEXT])
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), ["app+0", "app+0", "tool+0", "tool+0"])
        self.assertEqual(db.rows("""SELECT c.name, c.start_ts, c.end_ts, p.pid FROM process c
                                    JOIN process p ON p.upid = c.parent_upid ORDER BY c.upid"""),
                         [("app", 200, 202, 10), ("tool", 300, 302, 20)])

    def test_a_process_that_was_running_inherits_nothing_and_has_no_start(self):
        r = Recording()
        r.fork(0, 5, 10, was_running=True)
        r.fork(0, 10, 1, was_running=True)
        r.mmap(0, 10, TEXT, PAGE, "/opt/app")
        r.fork(0, 20, 10, was_running=True)
        r.sample(200, 20, [TEXT])
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), ["[unknown]+400000"])
        self.assertEqual(db.rows("SELECT pid, start_ts FROM process WHERE pid > 1 ORDER BY pid"),
                         [(5, None), (10, None), (20, None)])
        self.assertEqual(db.column("SELECT start_ts FROM process_mapping"), [None])

    def test_threads_are_renamed_one_by_one(self):
        r = running()
        r.fork(200, 10, 10, tid=11)
        r.comm(300, 10, "worker", tid=11)
        db = self.load(r.file())
        self.assertEqual(db.rows("""SELECT tid, ts, n.name FROM thread_name n JOIN thread USING (utid)
                                    WHERE tid ORDER BY ts"""),
                         [(10, 100, "app"), (11, 200, "app"), (11, 300, "worker")])
        self.assertEqual(db.value("SELECT name FROM process WHERE pid = 10"), "app")

    def test_memory_lasts_until_the_last_thread_exits(self):
        r = running()
        r.fork(200, 10, 10, tid=11)
        r.exit(300, 10)
        r.exit(300, 10)
        r.exit(900, 10, tid=11)
        self.assertEqual(self.load(r.file()).rows("SELECT start_ts, end_ts FROM process_mapping WHERE upid"),
                         [(100, 900)])

    def test_a_thread_that_is_first_seen_after_the_main_one_has_exited_keeps_the_memory(self):
        r = Recording()
        r.launch(100, 10, "app", "/opt/app")
        r.launch(100, 20, "tool", "/opt/tool")
        r.exit(200, 10)
        r.sample(300, 10, [TEXT], tid=11)
        r.exit(60 * 10**9, 20)
        r.sample(61 * 10**9, 10, [TEXT], tid=11)
        self.assertEqual(self.stacks(self.load(r.file())), ["app+0"] * 2)

    def test_a_thread_that_has_lost_its_id_still_has_its_process_memory(self):
        r = running()
        r.sample(200, 10, [TEXT], tid=-1)
        db = self.load(r.file())
        self.assertEqual(db.rows(SAMPLES), [(200, -1, 0, 1)])
        self.assertEqual(self.stacks(db), ["app+0"])

    def test_a_window_keeps_the_mappings_that_overlap_it(self):
        r = running()
        r.sample(100, 10, [TEXT])
        for ts in 200, 300, 600:
            r.mmap(ts, 10, TEXT, 16 * PAGE, f"/opt/{ts}")
            r.sample(ts + 50, 10, [TEXT])
        db = self.load("--from", "220ns", "--to", "400ns", r.file())
        self.assertEqual(self.stacks(db), ["300+0"])
        self.assertEqual(db.column("SELECT start_ts FROM process_mapping WHERE upid"), [300])
