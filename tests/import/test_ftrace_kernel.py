"""The slices and counters that the kernel's own events give."""
from ftrace_text import COUNTERS, SLICES, args_of, bundle, event, kernel, kernel_symbols, marker
from harness import TestCase
from perfetto_text import trace

FLOWS = "SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in"
TRANSACTION_COMPLETE, FAILED_REPLY = 0x7206, 0x7211


class KernelTestCase(TestCase):
    def load_events(self, *events, before=""):
        """Each is a tid and a payload; they happen on CPU 2 at times 1, 2, 3..."""
        return self.load(trace(before + bundle(*(event(ts, *e) for ts, e in enumerate(events, 1)), cpu=2)))


class Binder(KernelTestCase):
    CALL = 7, "binder_transaction { debug_id: 1 target_node: 33 to_proc: 50 flags: 0x10 code: 3 }"
    RECEIVE = 51, "binder_transaction_received { debug_id: 1 }"
    REPLY = 51, "binder_transaction { debug_id: 2 to_thread: 7 reply: 1 }"

    def test_a_call_lasts_until_its_reply_is_received(self):
        db = self.load_events(self.CALL, (7, "binder_transaction_alloc_buf { data_size: 96 }"), self.RECEIVE,
                              self.REPLY, (7, "binder_transaction_received { debug_id: 2 }"),
                              before='packet { process_tree { threads { tid: 51 tgid: 50 name: "pool" } } }')
        self.assertEqual(db.rows(SLICES), [(1, 4, "binder transaction", 0, 7), (3, 1, "binder reply", 0, 51)])
        self.assertEqual(db.rows(FLOWS), [("binder transaction", "binder reply")])
        self.assertEqual(args_of(db, "slice")[0], {
            "transaction id": 1, "destination node": 33, "destination process": 50, "destination thread": 51,
            "destination name": "pool", "reply transaction?": 0, "code": "0x03 Java Layer Dependent",
            "flags": "0x10 allow replies with file descriptors; ", "calling tid": 7, "data size": 96,
            "offsets size": 0})

    def test_a_one_way_call_is_two_instants(self):
        db = self.load_events((7, "binder_transaction { debug_id: 1 flags: 1 }"), self.RECEIVE, self.RECEIVE)
        self.assertEqual(db.rows(SLICES), [(1, 0, "binder transaction async", 0, 7), (2, 0, "binder async rcv", 0, 51)])
        self.assertEqual(db.rows(FLOWS), [("binder transaction async", "binder async rcv")])

    def test_a_failure_ends_the_call(self):
        db = self.load_events(self.CALL, (7, f"binder_return {{ cmd: {TRANSACTION_COMPLETE} }}"),
                              (7, f"binder_return {{ cmd: {FAILED_REPLY} }}"))
        self.assertEqual(db.rows(SLICES), [(1, 2, "binder transaction", 0, 7)])

    def test_the_failure_of_a_nested_reply_does_not(self):
        db = self.load_events(self.CALL, self.RECEIVE, (51, "binder_transaction { debug_id: 2 }"),
                              (7, "binder_transaction_received { debug_id: 2 }"),
                              (7, "binder_transaction { debug_id: 3 to_thread: 51 reply: 1 }"),
                              (7, f"binder_return {{ cmd: {FAILED_REPLY} }}"))
        self.assertEqual(db.rows(SLICES)[0], (1, -1, "binder transaction", 0, 7))

    def test_the_lock_is_awaited_and_then_held(self):
        db = self.load_events((7, "binder_locked {}"), (7, "binder_lock {}"), (7, "binder_locked {}"),
                              (7, "binder_unlock {}"))
        self.assertEqual(db.rows(SLICES), [(2, 1, "binder lock waiting", 0, 7), (3, 1, "binder lock held", 0, 7)])


class Syscalls(KernelTestCase):
    def test_a_number_is_named_by_the_architecture(self):
        for machine, name in ("x86_64", "sys_uname"), ("aarch64", "sys_read"), ("i686", "sys_dup2"), ("vax", "sys_63"):
            db = self.load_events((7, "sys_enter { id: 63 args: [4, 5] }"), (7, "sys_exit { id: 63 ret: -2 }"),
                                  before=kernel(machine=machine))
            self.assertEqual(db.rows(SLICES), [(1, 1, name, 0, 7)])
            self.assertEqual(args_of(db, "slice"), [{"args[0]": 4, "args[1]": 5, "ret": -2}])

    def test_sigreturn_never_returns(self):
        db = self.load_events((7, "sys_enter { id: 15 }"), (7, "sys_exit { id: -1 }"), before=kernel())
        self.assertEqual(db.rows(SLICES), [(1, 0, "sys_rt_sigreturn", 0, 7)])

    def test_a_marker_ends_the_write_that_wrote_it(self):
        enter, leave = "sys_enter { id: 1 }", "sys_exit { id: 1 }"
        db = self.load(trace(kernel() + bundle(event(1, 7, enter), marker(2, 7, "B|7|work"), event(3, 7, leave),
                                               event(7, 7, enter), marker(8, 7, "E|7"), event(9, 7, leave))))
        self.assertEqual(db.rows(SLICES), [(1, 1, "sys_write", 0, 7), (2, 6, "work", 0, 7), (7, 1, "sys_write", 1, 7)])


class Slices(KernelTestCase):
    def test_interrupts_lie_on_tracks_of_their_cpu(self):
        db = self.load_events((7, "softirq_entry { vec: 3 }"), (7, 'irq_handler_entry { name: "eth0" }'),
                              (7, "irq_handler_exit { ret: 1 }"), (7, "softirq_exit { vec: 3 }"),
                              (7, "hrtimer_expire_entry { function: 255 }"), (7, "hrtimer_expire_exit {}"))
        self.assertEqual(db.rows(SLICES), [(1, 3, "NET_RX", 0, 2), (2, 1, "IRQ (eth0)", 0, 2), (5, 1, "0xff", 0, 2)])
        self.assertEqual(db.column("SELECT name FROM cpu_track"), ["SoftIrq Cpu 2", "Irq Cpu 2", "Hrtimer Cpu 2"])
        self.assertEqual(args_of(db, "slice"), [{"vec": 3}, {"ret": "handled"}, {}])

    def test_kernel_work_lies_on_its_thread(self):
        db = self.load_events((7, "workqueue_execute_start { function: 1 }"),
                              (7, "mm_vmscan_direct_reclaim_begin { order: 2 }"),
                              (7, "mm_vmscan_direct_reclaim_end { nr_reclaimed: 32 }"),
                              (7, 'kprobe_event { name: "probe" type: 3 }'), (7, "workqueue_execute_end {}"),
                              before=kernel_symbols("flush"))
        self.assertEqual(db.rows(SLICES), [(1, 4, "flush", 0, 7), (2, 1, "mm_vmscan_direct_reclaim", 1, 7),
                                           (4, 0, "probe", 1, 7)])
        work, reclaim, _ = args_of(db, "slice")
        self.assertEqual((work, reclaim["direct_reclaim_nr_reclaimed"]), ({"cpu": 2}, 32))

    def test_a_signal_and_a_kill_lie_on_their_target(self):
        db = self.load_events((7, "signal_generate { pid: 8 sig: 9 }"), (8, "signal_deliver { sig: 9 }"),
                              (7, "mark_victim { pid: 9 }"))
        self.assertEqual(db.rows(SLICES),
                         [(1, 0, "signal_generate", 0, 8), (2, 0, "signal_deliver", 0, 8),
                          (3, 0, "mem.oom_kill", 0, 9)])

    def test_the_idle_threads_calls_lie_on_its_cpu(self):
        db = self.load_events((0, "funcgraph_entry { func: 1 }"), (7, "funcgraph_entry { func: 1 }"),
                              (0, "funcgraph_exit { func: 1 }"), before=kernel_symbols("f"))
        self.assertEqual(db.rows(SLICES), [(1, 2, "f", 0, 2), (2, -1, "f", 0, 7)])

    def test_suspend_ends_when_freezing_fails_and_the_clock_thaws_on_any_cpu(self):
        def step(action, start, value=0):
            return 7, f'suspend_resume {{ action: "{action}" val: {value} start: {start} }}'
        db = self.load_events(step("suspend_enter", 1, 3), step("freeze_processes", 1), step("thaw_processes", 1),
                              step("thaw_processes", 0), step("timekeeping_freeze", 1, 2),
                              step("timekeeping_freeze", 0, 5))
        self.assertEqual(db.rows("SELECT name, dur FROM slice"), [
            ("suspend_enter(3)", 3), ("freeze_processes(0)", -1), ("thaw_processes(0)", 1),
            ("timekeeping_freeze(0)", 1)])

    def test_devices_suspend_side_by_side_each_in_a_phase(self):
        def start(device, operations, code):
            return 7, f'''device_pm_callback_start {{ device: "{device}" driver: "usb" pm_ops: "{operations}"
                                                      event: {code} }}'''
        db = self.load_events(start("a", "", 2), start("b", "noirq bus ", 16), start("c", "bus ", 3),
                              (7, 'device_pm_callback_end { device: "a" driver: "usb" }'))
        self.assertEqual(db.rows("SELECT name, dur, depth FROM slice"),
                         [("a usb", 3, 0), ("b usb", -1, 0), ("c usb", -1, 0)])
        self.assertEqual([(args["device_name"], args["callback_phase"]) for args in args_of(db, "slice")],
                         [("a", "suspend:prepare"), ("b", "resume:noirq"), ("c", "(unknown PM event)")])

    def test_the_kernels_version_decides_what_ends_a_contiguous_allocation(self):
        events = [(7, "cma_alloc_start {}"), (7, "mm_alloc_contig_migrate_range_info { nr_migrated: 4 }"),
                  (7, 'cma_alloc_finish { name: "new" count: 8 }'),
                  (7, 'cma_alloc_info { name: "old" count: 8 nr_migrated: 5 }')]
        for release, expected in ("5.4.1", []), ("5.10.9", [(3, "old", 8, 5, 0)]), ("6.1.0", [(2, "new", 8, 4, 0)]):
            db = self.load_events(*events, before=kernel(release))
            keys = "cma_name", "cma_req_pages", "cma_nr_migrated", "cma_nr_mapped"
            self.assertEqual([(dur, *map(args.get, keys))
                              for dur, args in zip(db.column("SELECT dur FROM slice"), args_of(db, "slice"))], expected)


class Counters(KernelTestCase):
    def test_frequencies_idle_states_clocks_and_temperatures(self):
        db = self.load_events((0, "cpu_frequency { cpu_id: 5 state: 300000 }"),
                              (0, "cpu_idle { cpu_id: 5 state: 4294967295 }"),
                              (0, "cpu_frequency_limits { cpu_id: 5 min_freq: 1 max_freq: 9 }"),
                              (0, 'clock_set_rate { name: "bus" state: 7 }'), (0, 'clock_disable { name: "bus" }'),
                              (0, 'thermal_temperature { thermal_zone: "skin" temp: -4 }'))
        self.assertEqual(db.rows(COUNTERS), [
            (1, "cpufreq", 300000, 5), (2, "cpuidle", 4294967295, 5), (3, "Cpu 5 Max Freq Limit", 9, 5),
            (3, "Cpu 5 Min Freq Limit", 1, 5), (4, "bus Frequency", 7, None), (5, "bus State", 0, None),
            (6, "skin Temperature", -4, None)])

    def test_memory_goes_to_the_process_that_the_thread_turns_out_to_be_in(self):
        db = self.load_events((8, "rss_stat { member: 1 size: 4096 }"), (9, "rss_stat_throttled { member: 2 size: 1 }"),
                              (7, "oom_score_adj_update { pid: 8 oom_score_adj: 64536 }"), (8, "rss_stat { size: -1 }"),
                              before="packet { timestamp: 99 process_tree { threads { tid: 8 tgid: 5 } } }")
        self.assertEqual(db.rows(COUNTERS), [(1, "mem.rss.anon", 4096, 5), (2, "mem.swap", 1, 9),
                                             (3, "oom_score_adj", -1000, 5)])
        self.assertEqual(db.column("SELECT type FROM thread_counter_track"), ["process_memory_thread_fallback"])

    def test_memory_goes_to_the_owner_of_the_address_space_while_it_lives(self):
        def rss(tid, size, is_current):
            return tid, f"rss_stat {{ size: {size} mm_id: 66 curr: {is_current} }}"
        db = self.load_events(rss(9, 10, 0), rss(8, 20, 1), rss(9, 30, 0), rss(8, 0, 0),
                              (0, "sched_process_free { pid: 8 }"), rss(9, 40, 0))
        self.assertEqual([(value, tid) for _, _, value, tid in db.rows(COUNTERS)], [(20, 8), (30, 8), (0, 8)])
        self.assertEqual(db.stat("rss_stat_unknown_thread_for_mm_id"), 2)

    def test_gpu_memory_of_an_unknown_process_makes_none(self):
        db = self.load_events(*((7, f"gpu_mem_total {{ pid: {pid} size: 64 }}") for pid in (0, 7, 8)))
        self.assertEqual(db.rows(COUNTERS), [(1, "GPU Memory", 64, None), (2, "GPU Memory", 64, 7)])
