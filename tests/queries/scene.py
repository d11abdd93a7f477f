"""Writes a Perfetto trace from a few lines that say what happened. Times are in milliseconds."""
from asking import MS
import perfetto_text

RUNNABLE, SLEEPING, BLOCKED = 0, 1, 2
RSS_FILE, RSS_ANON, SWAP, RSS_SHMEM = range(4)
AWAKE = 4294967295
KERNEL = "kernel"
MONOTONIC_COARSE, BOOTTIME = 4, 6
PROCESS_TRACKS, COUNTER_TRACKS = 1000, 2000


class Scene:
    """The processes app (threads main 10 and worker 11) and db (thread db 20). A thread's track has its tid."""

    def __init__(self, app="app"):
        self.packets = []
        self.names = {0: "swapper", 10: "main", 11: "worker", 20: "db"}
        self.running = {}
        self.interned = {}
        self.packet(None, f"""sequence_flags: 1 process_tree {{
            processes {{ pid: 10 cmdline: "{app}" }} processes {{ pid: 20 cmdline: "db" }}
            threads {{ tid: 11 tgid: 10 }} }}""")
        for pid, tid in (10, 10), (10, 11), (20, 20):
            self.packet(None, f"""track_descriptor {{
                uuid: {tid} thread {{ pid: {pid} tid: {tid} thread_name: "{self.names[tid]}" }} }}""")
        self.packet(None, f"track_descriptor {{ uuid: {PROCESS_TRACKS + 10} process {{ pid: 10 }} }}")

    def bytes(self):
        return perfetto_text.trace("\n".join(self.packets))

    def packet(self, ms, text):
        timestamp = "" if ms is None else f"timestamp: {round(ms * MS)}"
        self.packets.append(f"packet {{ {timestamp} trusted_packet_sequence_id: 1 {text} }}")

    def ftrace(self, ms, tid, text, cpu=0):
        self.packet(None, f"ftrace_events {{ cpu: {cpu} event {{ timestamp: {round(ms * MS)} pid: {tid} {text} }} }}")

    def switch(self, ms, cpu, tid, leaving=RUNNABLE):
        previous, self.running[cpu] = self.running.get(cpu, 0), tid
        self.ftrace(ms, previous, f"""sched_switch {{
            prev_comm: "{self.names[previous]}" prev_pid: {previous} prev_state: {leaving}
            next_comm: "{self.names[tid]}" next_pid: {tid} }}""", cpu)

    def wake(self, ms, tid, by):
        self.ftrace(ms, by, f'sched_waking {{ comm: "{self.names[tid]}" pid: {tid} }}')

    def slice(self, track, name, start, end=None, args=""):
        self.packet(start, f'track_event {{ type: TYPE_SLICE_BEGIN track_uuid: {track} name: "{name}" {args} }}')
        if end is not None:
            self.packet(end, f"track_event {{ type: TYPE_SLICE_END track_uuid: {track} }}")

    def instant(self, track, name, ms):
        self.packet(ms, f'track_event {{ type: TYPE_INSTANT track_uuid: {track} name: "{name}" }}')

    def counter(self, name, values):
        """A counter of the app, from a dictionary of its values by time."""
        uuid = COUNTER_TRACKS + len(self.packets)
        self.packet(None, f"""track_descriptor {{
            uuid: {uuid} parent_uuid: {PROCESS_TRACKS + 10} name: "{name}" counter {{ unit: UNIT_COUNT }} }}""")
        for ms, value in values.items():
            self.packet(ms, f"track_event {{ type: TYPE_COUNTER track_uuid: {uuid} double_counter_value: {value} }}")

    def power(self, event, cpu, values):
        for ms, value in values.items():
            self.ftrace(ms, 0, f"{event} {{ state: {value} cpu_id: {cpu} }}")

    def rss(self, ms, tid, member, size):
        self.ftrace(ms, tid, f"rss_stat {{ member: {member} size: {size} }}")

    def intern(self, table, text):
        if (table, text) not in self.interned:
            iid = self.interned[table, text] = len(self.interned) + 1
            self.packet(0, f"interned_data {{ {table} {{ iid: {iid} {text} }} }}")
        return self.interned[table, text]

    def frame_id(self, frame):
        name, _, file = frame.partition("@")
        path = self.intern("mapping_paths", f'str: "{file or "app"}"')
        build = self.intern("build_ids", f'str: "{"B" if file else "A"}"')
        mapping = self.intern("mappings", f"path_string_ids: {path} build_id: {build}")
        named = "" if name == "?" else f"""function_name_id: {self.intern("function_names", f'str: "{name}"')}"""
        return self.intern("frames", f"mapping_id: {mapping} {named}")

    def stack_id(self, stack):
        """A stack is words, outermost first: NAME in /app, or NAME@FILE. The name ? is no name."""
        return self.intern("callstacks", " ".join(f"frame_ids: {self.frame_id(frame)}" for frame in stack.split()))

    def sample(self, ms, tid, stack):
        callstack = f"callstack_iid: {self.stack_id(stack)}" if stack else ""
        self.packet(ms, f"perf_sample {{ cpu: 0 pid: {tid // 10 * 10} tid: {tid} cpu_mode: MODE_USER {callstack} }}")

    def sample_switches(self):
        """The samples that follow are taken as threads leave the CPU."""
        self.packet(0, """trace_packet_defaults { perf_sample_defaults {
            timebase { period: 1 tracepoint { name: "sched/sched_switch" } } } }""")

    def heap_dump(self, ms, index, totals):
        """From a dictionary of each stack's bytes allocated and freed so far. A dump has a clock of its own."""
        samples = " ".join(f"""samples {{ callstack_id: {self.stack_id(stack)}
            self_allocated: {allocated} self_freed: {freed}
            alloc_count: {allocated // 100} free_count: {freed // 100} }}"""
                           for stack, (allocated, freed) in totals.items())
        self.packet(ms, f"""clock_snapshot {{ clocks {{ clock_id: {MONOTONIC_COARSE} timestamp: {ms * MS} }}
            clocks {{ clock_id: {BOOTTIME} timestamp: {ms * MS} }} }}""")
        self.packet(ms, f"""profile_packet {{
            index: {index} process_dumps {{ pid: 10 timestamp: {ms * MS} {samples} }} }}""")


def busy_machine():
    """
    ms      100  110  120  130  140  150  160  170  180  190  200  210  220
    CPU 0    main-----------worker----          main----worker-main
    CPU 1              db-------------------------
    main     Running--------S--------------R-Running-R----Run--S...
    worker        R---------Running---D---------R----Run--S...
    """
    scene = Scene()
    scene.switch(100, 0, 10)
    scene.wake(110, 11, by=10)
    scene.switch(120, 1, 20)
    scene.switch(130, 0, 11, SLEEPING)
    scene.switch(150, 0, 0, BLOCKED)
    scene.wake(160, 10, by=20)
    scene.switch(165, 0, 10)
    scene.wake(170, 11, by=20)
    scene.ftrace(170, 20, "sched_blocked_reason { pid: 11 io_wait: 1 }")
    scene.switch(175, 1, 0, SLEEPING)
    scene.switch(180, 0, 11, RUNNABLE)
    scene.switch(190, 0, 10, SLEEPING)
    scene.switch(200, 0, 0, SLEEPING)

    scene.slice(PROCESS_TRACKS + 10, "download", 100, 220)
    scene.slice(10, "frame", 105, 135, """debug_annotations { name: "n" int_value: 7 }
        debug_annotations { name: "late" bool_value: true } debug_annotations { name: "why" string_value: "gc" }""")
    scene.slice(10, "draw", 110, 120)
    scene.slice(10, "frame", 165, 170)
    scene.slice(10, "frame", 172, 200)
    scene.slice(10, "draw", 175, 195)
    scene.slice(11, "load", 140, 210)
    scene.slice(11, "load", 215)
    return scene
