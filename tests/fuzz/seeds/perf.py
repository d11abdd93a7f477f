"""Small recordings that between them have every kind of record and feature that is read."""
import perf_data as pd
import perf_dialects
from perf_data import KERNEL_TEXT, LIBRARY, PAGE, TEXT, USUAL_FIELDS, Event, Recording

FIELDS = [("char prev_comm[4]", 8, 4), ("pid_t prev_pid", 12, 4), ("int prev_state", 16, 4), ("pid_t next_pid", 20, 4),
          ("__data_loc char[] next_comm", 24, 4), ("u16 pair[2]", 28, 4), ("pid_t pid", 12, 4)]
LAYOUT = "".join("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:1;\n" % field for field in FIELDS)


def processes(r):
    r.kernel_mmap()
    r.kernel_mmap(KERNEL_TEXT + PAGE, PAGE, "/a.ko")
    r.launch(100, 10, "app", "/app")
    r.fork(110, 20, 10)
    r.mmap(120, 20, TEXT + PAGE, PAGE, "//anon", build_id=b"abcd")
    r.sample(200, 20, [KERNEL_TEXT + PAGE, KERNEL_TEXT, TEXT + PAGE, TEXT])
    r.round()
    r.exit(300, 20)
    return r


def described():
    r = processes(Recording())
    r.build_id("/app", b"12345678")
    r.command_line("perf")
    r.features.update({7: r.pack("II", 2, 2), 10: r.words(1), 29: r.pack("IIQQ", 1, 1, 5, 5),
                       30: r.pack("I", 1) + r.sized_text("core") + r.sized_text("0-1")})
    r.record(79, r.words(1, 2, 3))
    r.record(78, r.words(2, 100) + b"name\0")
    r.side_record(2, r.words(100, 1), 310, 10)
    r.side_record(17, r.pack("QIHH", KERNEL_TEXT, 8, 1, 0) + b"bpf\0", 320, 10)
    r.record(71, r.words(0, 0, 0, 0, 0))
    return r


def every_field():
    r = processes(Recording(Event(fields=" ".join(pd.FIELDS), read_format="group id", registers=3 << 7)))
    r.sample(400, 10, [TEXT], counters=[(0, 5)], branches=[(TEXT, LIBRARY, 1)], registers=[64, TEXT], memory=bytes(16),
             addr=TEXT, weight_struct=b"")
    return r


def scheduling(tid):
    r = Recording(*(Event(f"sched:sched_{name}", pd.TRACEPOINT, config, USUAL_FIELDS + " raw", layout=LAYOUT,
                          flags="sample_id_all context_switch") for config, name in enumerate(["switch", "waking"])))
    r.scope(tid)
    for ts, event in (100, 0), (200, 1):
        r.sample(ts, 10, [TEXT], chain=[pd.DEFERRED, 1], event=event, raw=r.pack("8x4s5i", b"a", 10, 1, 20, 65544, 0))
        r.switch(ts + 1, 10, is_out=not event)
    r.side_record(22, r.words(1, 1, TEXT), 300, 10)
    return r


def simpleperf(old_files):
    r = processes(perf_dialects.Simpleperf(old_files=old_files, trace_offcpu="true"))
    r.symbols("/app", perf_dialects.ELF, (0, 8, "main"), code_offset=0)
    r.symbols("perf-20.map", perf_dialects.SYMBOL_MAP, (TEXT + PAGE, 8, "jit"))
    r.record(32769, r.pack("I", 6) + b"1 T a\n")
    r.split_last(10)
    for kind in 32770, 32771, 32774, 32776:
        r.record(kind, r.words(1, 1, 1) + b"/a\0")
    return r


def hiperf():
    r = processes(perf_dialects.Hiperf())
    r.symbols("/app", 3, (0, 8, "main"), build_id="ab")
    r.sample(400, 10, [TEXT], chain=[], tail=r.stack_table(10, [pd.IN_USER, TEXT]))
    return r


def seeds():
    compressed = processes(Recording(big_endian=True))
    compressed.compress(300, padded=True)
    for r in described(), every_field(), scheduling(-1), simpleperf(False), simpleperf(True), hiperf(), compressed:
        yield r.file()
    yield described().pipe()
    yield scheduling(10).pipe()
