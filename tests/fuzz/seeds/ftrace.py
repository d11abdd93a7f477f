from ftrace_text import CLONE_THREAD, bundle, event, kernel, kernel_symbols, marker, new_task, switch, waking
from perfetto_text import field, quoted, trace

TASKS = bundle(new_task(1, 5, 6, "a"), new_task(2, 6, 7, "b", CLONE_THREAD), switch(3, 5, 2, 6), waking(4, 6, 5),
               event(5, 6, "sched_blocked_reason { pid: 5 caller: 1 io_wait: 1 }"), switch(6, 6, 16, 7),
               event(7, 7, 'task_rename { newcomm: "c" }'), event(8, 0, "sched_process_free { pid: 6 }"))

COMPACT = bundle("""previous_bundle_end_timestamp: 2 ftrace_clock: 2 ftrace_timestamp: 1 boot_timestamp: 1
    compact_sched { intern_table: ["a", "b"] switch_timestamp: [1, 2, 2] switch_prev_state: [0, 1, 2]
    switch_next_pid: [5, 6, 0] switch_next_prio: [1, 2, 3] switch_next_comm_index: [0, 1, 0] waking_timestamp: 4
    waking_pid: 5 waking_target_cpu: 0 waking_prio: 1 waking_comm_index: 0 waking_common_flags: 8 }""", cpu=1)

MARKERS = ["B|5|lmk,6,0,9", "I|5|a", "E", "C|5|kill_one_process|6", "C|5|ScreenState|1", "S|5|a|1", "F|5|a|1",
           "G|5|t|a|1", "N|5|t|a", "H|5|t|1"]

PAYLOADS = """binder_transaction { debug_id: 1 }; binder_transaction_alloc_buf {}; binder_lock {}; binder_locked {};
    binder_transaction_received { debug_id: 1 }; binder_transaction { debug_id: 2 reply: 1 to_thread: 6 };
    binder_return { cmd: 0x7211 }; sys_enter { id: 1 args: [1, 2] }; print { buf: "E" }; sys_exit { id: 1 ret: 1 };
    irq_handler_entry { name: "a" }; irq_handler_exit {}; softirq_entry { vec: 1 }; softirq_exit {};
    workqueue_execute_start { function: 1 }; workqueue_execute_end {}; signal_generate { pid: 6 };
    suspend_resume { action: "suspend_enter" start: 1 }; suspend_resume { action: "suspend_enter" };
    cpu_idle { cpu_id: 1 }; clock_enable { name: "a" }; rss_stat { mm_id: 1 curr: 1 }; gpu_mem_total { pid: 5 };
    oom_score_adj_update { pid: 5 }; zero { flag: 4 name: "a" }; funcgraph_entry { func: 1 };
    generic { event_name: "a" field { name: "b" int_value: 1 } }""".split(";")

FIELDS = [(b"track_event_type", 5), (b"slice_name", 9), (b"scope_tgid", 5), (b"counter_value", 3)]
LAYOUT = field(1, b"a") + b"".join(field(2, field(1, name) + field(3, number) + field(5, kind))
                                   for number, (name, kind) in enumerate(FIELDS, 1))
DESCRIBED = bundle(f"generic_event_descriptors {{ field_id: 65536 event_descriptor: {quoted(LAYOUT)} }}",
                   event(1, 5, "described: " + quoted(field(1, ord("B")) + field(2, b"a") + field(3, 5))))

POLL = """packet { timestamp: 1 sys_stats { meminfo { key: 1 } vmstat { key: 1 } cpu_stat { cpu_id: 0 } num_irq {}
    cpufreq_khz: 1 devfreq { key: "a" } buddy_info { order_pages: 1 } disk_stat { read_sectors: 1 } psi {}
    thermal_zone {} cpuidle_state { cpuidle_state_entry {} } slab_info {} } }"""

PROCESSES = """packet { timestamp: 1 process_tree { threads { tid: 6 tgid: 5 name: "a" nstid: 2 }
        processes { pid: 5 ppid: 2 cmdline: "kworker/0-a" nspid: 1 process_start_from_boot: 1 is_kthread: true } } }
    packet { timestamp: 2 process_stats { processes { pid: 5 vm_rss_kb: 1 threads { tid: 7 } fds {} } } }
    packet { clock_snapshot { clocks { clock_id: 6 timestamp: 1 } clocks { clock_id: 1 timestamp: 1 } } }
    packet { android_log { events { timestamp: 1 pid: 5 tid: 6 args { float_value: 1 } } stats {} } }"""

RECORDING = """packet { system_info { android_build_fingerprint: "a/b/c:9/d/e:f/g" system_ram_bytes: 1 } }
    packet { trace_config { trace_uuid_msb: 1 trace_attributes { attribute { long_value: 1 } } } }
    packet { timestamp: 1 service_event { tracing_started: true } } packet { trigger { trigger_name: "a" } }
    packet { cpu_info { cpus { capacity: 1 frequencies: 1 arm_identifier {} } } }
    packet { packages_list { packages { name: "a" } } } packet { trace_stats { buffer_stats {} writer_stats {} } }
    packet { ftrace_stats { phase: 1 cpu_stats { now_ts: 1 } kprobe_stats {} failed_ftrace_events: "a" } }
    packet { ftrace_stats { phase: 2 cpu_stats {} ftrace_parse_errors: 2 } }"""

FRAMES = ["expected_surface_frame_start { cookie: 1 token: 1 display_frame_token: 2 pid: 5 }",
          "actual_surface_frame_start { cookie: 2 token: 1 display_frame_token: 2 pid: 5 jank_type: 3 }",
          "actual_display_frame_start { cookie: 3 token: 2 pid: 6 present_type: 1 }", "frame_end { cookie: 2 }"]


def seeds():
    start = kernel() + kernel_symbols("f")
    yield trace(start + TASKS + COMPACT)
    yield trace(bundle(*(marker(ts, 5, text) for ts, text in enumerate(MARKERS))))
    yield trace(start + bundle(*(event(ts, 5, payload) for ts, payload in enumerate(PAYLOADS))))
    yield trace(DESCRIBED)
    yield trace(POLL * 2 + PROCESSES)
    yield trace(RECORDING)
    yield trace("".join(f"packet {{ timestamp: 1 frame_timeline_event {{ {frame} }} }}" for frame in FRAMES))
