from archives import tar
from jit_files import Jitdump
from perf_data import MONOTONIC, TEXT, Event, Recording
from perfetto_text import trace
from small_traces import ark_samples
from track_events import begin, end, packet, snapshot, thread

SWITCH = packet("""ftrace_events { cpu: 0
    event { timestamp: 1150 pid: 10 sched_switch { prev_pid: 10 prev_state: 1 next_pid: 7 next_comm: "next" } } }""")


def recording():
    r = Recording(Event(flags="sample_id_all use_clockid context_switch", clock=MONOTONIC))
    r.features[29] = r.pack("IIQQ", 1, MONOTONIC, 9000, 100)
    r.launch(100, 10, "app", "/app")
    r.mmap(120, 10, TEXT, 4096, "//anon")
    r.sample(200, 10, [TEXT])
    r.switch(210, 10, is_out=True)
    r.exit(300, 10)
    return r.file()


def seeds():
    """A tar has no checksum of its members' content, so they can be changed freely. Its padding is left off."""
    system = trace(snapshot((6, 1000), (3, 100), (1, 9000)) + snapshot((6, 1200), (3, 350)) + thread(1, 10, 10, "main")
                   + begin(1100, 1, "a") + end(1300, 1) + SWITCH)
    dump = Jitdump(10)
    dump.load(130, TEXT, 32, "f")
    for members in ({"system": system, "perf.data": recording()},
                    {"first": system, "second": system, "ark": ark_samples(2)},
                    {"perf.data": recording(), "jit-10.dump": dump.data, "perf-10.map": b"%x 20 g\n" % TEXT}):
        yield tar(members).rstrip(b"\0") + bytes(3 * 512)
