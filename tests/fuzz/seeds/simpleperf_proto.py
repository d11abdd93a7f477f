from profile_files import simpleperf_report


def seeds():
    report = simpleperf_report("""
        record { meta_info { event_type: ["cpu-clock", "sched:sched_switch"] app_package_name: "a" } }
        record { sample { time: 5 thread_id: 2 event_count: 9
                          callchain { vaddr_in_file: 8 symbol_id: 0 execution_type: 2 }
                          callchain { file_id: 1 symbol_id: -1 } unwinding_result { error_code: 2 } } }
        record { sample { time: 6 thread_id: 2 event_type_id: 1 callchain { symbol_id: 0 } } }
        record { context_switch { time: 7 thread_id: 2 } }
        record { context_switch { switch_on: true time: 9 thread_id: 2 } }
        record { lost { lost_count: 1 } } record { file { path: "/a.so" symbol: "f()" mangled_symbol: "_Z1fv" } }
        record { thread { thread_id: 2 process_id: 2 thread_name: "t" } }""")
    yield report
    yield report.replace(b"SIMPLEPERF", b"HIPERF_PB_")
