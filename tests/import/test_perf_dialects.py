"""What simpleperf and hiperf add to perf.data. Every name here travels in the file."""
import perf_data as pd
import perf_dialects as android
from perf_checks import EVENTS, PerfTest
from perf_data import KERNEL_TEXT, LIBRARY, PAGE, TEXT, Event
from perf_dialects import Hiperf, Simpleperf


class SimpleperfFiles(PerfTest):
    def test_each_kind_of_file_has_its_own_rule_for_addresses(self):
        for old_files in False, True:
            r = Simpleperf(old_files=old_files)
            r.kernel_mmap(0, 2**64 - 1, "[kernel.kallsyms]")
            r.kernel_mmap(KERNEL_TEXT + PAGE, PAGE, "/vendor/wifi.ko")
            r.mmap(0, 10, TEXT, 4 * PAGE, "/data/base.apk!/lib/libgame.so", offset=0x1000)
            r.mmap(0, 10, TEXT + 4 * PAGE, PAGE, "/system/old.so", offset=0x7000)
            r.mmap(0, 10, LIBRARY, PAGE, "/data/base.vdex", offset=0x2000, protection=1)
            r.symbols("[kernel.kallsyms]", android.KERNEL, (KERNEL_TEXT, 16, "schedule"),
                      (KERNEL_TEXT + PAGE + 0x200, 16, "listed_with_kernel"))
            r.symbols("/vendor/wifi.ko", android.MODULE, (0x40, 16, "transmit"), code_address=0x40, code_offset=0x100)
            r.symbols("/data/base.apk!/lib/libgame.so", android.ELF, (0x6000, 16, "_Z4drawv"),
                      code_address=0x5000, code_offset=0x2000)
            r.symbols("/system/old.so", android.ELF, (0x9010, 16, "old"), code_address=0x9000)
            r.symbols("/data/base.vdex", android.DEX, (0x2010, 16, "a.B.run"))
            r.symbols("perf-10.map", android.SYMBOL_MAP, (0x5000, 16, "generated"))
            r.sample(100, 10, [KERNEL_TEXT + 15, KERNEL_TEXT + PAGE + 0x100, KERNEL_TEXT + PAGE + 0x200,
                               TEXT + 0x2000, TEXT + 0x2010, TEXT + 0x4010, LIBRARY + 0x10, 0x5000])
            db = self.load(r.file())
            self.assertEqual(self.stacks(db),
                             ["schedule transmit listed_with_kernel _Z4drawv libgame.so+3010 old a.B.run generated"])
            self.assertEqual(db.value("SELECT type FROM stack_profile_frame WHERE name = 'a.B.run'"), "interpreted")
            self.assertEqual(db.value("SELECT count(*) FROM stack_profile_frame WHERE is_return_address"), 0)

    def test_a_reused_jit_address_gets_the_method_of_its_time(self):
        r = Simpleperf()
        for ts, name in (100, "a.B.first"), (200, "a.B.second"):
            path = f"/data/perf_jit_app_cache:{ts}-{ts + 50}"
            r.mmap(ts, 10, LIBRARY, 64, path, offset=ts, protection=android.JIT_METHOD)
            r.symbols(path, android.ELF, (LIBRARY, 64, name), code_offset=0)
            r.sample(ts + 1, 10, [LIBRARY + 8])
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), ["a.B.first", "a.B.second"])
        self.assertEqual(set(db.column("SELECT file FROM function WHERE id")), {"[JIT app cache]"})

    def test_a_stack_starts_with_the_sampled_address_once(self):
        r = Simpleperf()
        r.launch(0, 10, "com.example.a.long.process.name", "/app")
        r.sample(100, 10, [TEXT + 1], chain=[pd.IN_USER, TEXT + 2])
        r.sample(200, 10, [TEXT + 1, TEXT + 2])
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), ["app+1 app+2"] * 2)
        self.assertEqual(db.value("SELECT name FROM process WHERE pid = 10"), "com.example.a.long.process.name")

    def test_meta_info_names_the_events_and_reaches_metadata(self):
        r = Simpleperf(Event("cpu-cycles"), Event("raw-x", pd.RAW, 8), android_version="14", app_type="debuggable")
        r.record(32774, r.words(1, 1, 555))
        r.sample(100, 10, [TEXT], identifier=555)
        db = self.load(r.file())
        self.assertEqual(db.rows(EVENTS), [("raw-x", 1)])
        names = "perf_recorder", "android_version", "simpleperf_app_type"
        self.assertEqual([self.metadata(db, name) for name in names], ["simpleperf", "14", "debuggable"])

    def test_long_records_are_joined_even_inside_compression(self):
        r = Simpleperf()
        r.kernel_mmap(0, 2**64 - 1, "[kernel.kallsyms]")
        text = "".join(f"{KERNEL_TEXT + 16 * n:x} T kernel{n}\n" for n in range(4000)).encode()
        r.record(32769, r.pack("I", len(text)) + text)
        r.split_last(60000)
        r.sample(100, 10, [KERNEL_TEXT + 16 * 3900])
        r.compress()
        self.assertEqual(self.stacks(self.load(r.file())), ["kernel3900"])

    def test_the_initial_maps_come_before_the_data(self):
        r = Simpleperf()
        r.launch(900, 10, "app", "/app")
        r.features[134] = r.take()
        r.sample(100, 10, [TEXT])
        self.assertEqual(self.stacks(self.load(r.file())), ["app+0"])

    def test_the_oldest_files_have_their_symbols_in_records(self):
        r = pd.Recording()
        r.command_line("/data/local/tmp/simpleperf", "record")
        r.launch(0, 10, "app", "/app")
        r.sample(100, 10, [TEXT + 4], chain=[])
        r.record(32770, r.words(android.ELF, 3, 0x1000) + pd.terminated("/app"))
        r.record(32771, r.words(0x1000, 8, 3) + pd.terminated("main"))
        db = self.load(r.file())
        self.assertEqual(self.stacks(db), ["main"])
        self.assertEqual(self.metadata(db, "perf_recorder"), "simpleperf")

    def test_an_unwinding_result_belongs_to_the_sample_after_it(self):
        r = Simpleperf()
        r.record(32776, r.words(200, 5, 4))
        for ts in 200, 100, 300:
            r.sample(ts, 10, [TEXT])
        self.assertEqual(self.load(r.file()).column("SELECT unwind_error FROM sample"), [None, "invalid_map", None])

    def test_time_off_the_cpu_ends_at_the_next_switch_in_or_sample(self):
        r = Simpleperf(Event("cpu-clock", pd.SOFTWARE), Event("sched:sched_switch", pd.TRACEPOINT, 9),
                       trace_offcpu="true")
        r.sample(100, 10, [TEXT], event=1)
        r.sample(150, 10, [TEXT], tid=11)
        r.sample(200, 10, [TEXT])
        r.sample(300, 10, [TEXT], event=1)
        r.switch(320, 10, is_out=False)
        r.sample(400, 10, [TEXT], event=1)
        db = self.load(r.file())
        self.assertEqual(db.rows("SELECT ts, dur FROM off_cpu_sample"), [(100, 100), (300, 20)])
        self.assertEqual(db.value("SELECT count(*) FROM sample"), 5)
        self.assertEqual(db.stat("perf_tracepoint_layouts_missing"), 0)


class HiperfFiles(PerfTest):
    def test_symbols_name_the_kernel_modules_and_thumb_code(self):
        for elf in 2, 3:
            r = Hiperf()
            r.kernel_mmap(path="[kernel.kallsyms]")
            r.kernel_mmap(KERNEL_TEXT + 16 * PAGE, PAGE, "/lib/disk.ko")
            r.mmap(0, 10, TEXT, PAGE, "/system/lib/a.so", offset=0x3000)
            r.record(82, bytes(13))
            r.symbols("[kernel.kallsyms]", 0, (KERNEL_TEXT, 0, "schedule"), (KERNEL_TEXT + 0x100, 0, "idle"))
            r.symbols("/lib/disk.ko", 1, (0x10, 0, "seek"))
            r.symbols("/system/lib/a.so", elf, (0x4101, 8, "draw()"), code_address=0x4048, code_offset=0x3048,
                      build_id="ab12")
            r.sample(100, 10, [KERNEL_TEXT + 0xfe, KERNEL_TEXT + 0x200, KERNEL_TEXT + 16 * PAGE + 0x20, TEXT + 0x100,
                               TEXT + 0x108])
            db = self.load(r.file())
            self.assertEqual(self.stacks(db), ["schedule idle seek draw() a.so+3108"])
            self.assertEqual(db.value("SELECT build_id FROM symbol_file WHERE name GLOB '*a.so'"), "ab12")
            self.assertEqual(self.metadata(db, "perf_cmdline"), "hiperf record -a")

    def test_deduplicated_stacks_come_from_the_table_under_either_number(self):
        for feature in 196, 197:
            r = Hiperf()
            r.launch(0, 10, "app", "/app")
            reference = r.stack_table(10, [pd.IN_KERNEL, KERNEL_TEXT, pd.IN_USER, TEXT + 1, TEXT + 2], feature)
            r.sample(100, 10, [KERNEL_TEXT], chain=[], tail=reference)
            r.sample(200, 20, [5], chain=[], tail=reference)
            db = self.load(r.file())
            self.assertEqual(self.stacks(db), ["[kernel.kallsyms]+ffffffff81000000 app+1 app+2", "[unknown]+5"])
            self.assertEqual(db.stat("hiperf_stacks_missing"), 1)
