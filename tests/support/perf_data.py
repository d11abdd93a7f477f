"""Writes perf.data files for tests. Describe a recording with calls, in file order, then take its bytes:

    r = Recording()
    r.launch(100, pid=10, name="app", path="/opt/app")     # an exec, with the program mapped at TEXT
    r.sample(200, pid=10, stack=[TEXT + 8, TEXT + 64], period=5)
    db = self.load(r.file())

A time of 0 marks a record that perf made up for what was there at the start.
"""
import dataclasses
import struct

TEXT, LIBRARY, KERNEL_TEXT, PAGE = 0x400000, 0x7f0000000000, 0xffffffff81000000, 0x1000

FIELDS = ("ip tid time addr read callchain id cpu period stream_id raw branch_stack regs_user stack_user weight "
          "data_src identifier transaction regs_intr phys_addr cgroup data_page_size code_page_size aux "
          "weight_struct").split()
# The bits of cgroup and aux are not in the order of the fields.
FIELD_BITS = {**{name: bit for bit, name in enumerate(FIELDS)}, "aux": 20, "cgroup": 21, "data_page_size": 22,
              "code_page_size": 23}
FLAG_BITS = {"inherit": 1, "exclude_kernel": 5, "freq": 10, "enable_on_exec": 12, "sample_id_all": 18,
             "use_clockid": 25, "context_switch": 26}
READ_BITS = {"enabled": 0, "running": 1, "id": 2, "group": 3, "lost": 4}
USUAL_FIELDS = "identifier ip tid time cpu period callchain"

HARDWARE, SOFTWARE, TRACEPOINT, CACHE, RAW = range(5)
MODES = {"unknown": 0, "kernel": 1, "user": 2, "hypervisor": 3, "guest_kernel": 4, "guest_user": 5}
IN_HYPERVISOR, IN_KERNEL, IN_USER, DEFERRED = (2**64 - n for n in (32, 128, 512, 640))
MONOTONIC, BOOTTIME = 1, 7


def mask(names, bits):
    return sum(1 << bits[name] for name in names.split())


def terminated(text, alignment=8):
    raw = (text.encode() if isinstance(text, str) else text) + b"\0"
    return raw + bytes(-len(raw) % alignment)


@dataclasses.dataclass
class Event:
    name: str = "cycles"
    type: int = HARDWARE
    config: int = 0
    fields: str = USUAL_FIELDS
    flags: str = "sample_id_all"
    period: int = 1
    read_format: str = ""
    branch_format: int = 0
    registers: int = 0
    clock: int = 0
    layout: str = ""  # of a tracepoint: its "field:" lines


class Recording:
    def __init__(self, *events, big_endian=False, names=True, long_size=8):
        self.events = events or (Event(),)
        self.order = ">" if big_endian else "<"
        self.records = []
        self.features = {}
        self.long_size = long_size
        self.text_feature(3, "testhost")
        self.text_feature(6, "x86_64")
        if names:
            self.features[12] = self.pack("II", len(self.events), 128) + b"".join(
                self.attr(event) + self.pack("I", 1) + self.sized_text(event.name) + self.words(self.id(index))
                for index, event in enumerate(self.events))
        if any(event.layout for event in self.events):
            self.features[1] = self.tracing_data()

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def sized_text(self, text):
        return self.pack("I", len(terminated(text))) + terminated(text)

    def id(self, event):
        return 100 + event

    def bit_fields(self, *fields):
        """A word of (position, width, value), laid out as the writer's compiler would."""
        return sum(value << (64 - at - width if self.order == ">" else at) for at, width, value in fields)

    def attr(self, event):
        flags = self.bit_fields(*((FLAG_BITS[name], 1, 1) for name in event.flags.split()))
        return self.pack("IIQQQQQ24xQQIi32x", event.type, 128, event.config, event.period,
                         mask(event.fields, FIELD_BITS), mask(event.read_format, READ_BITS), flags,
                         event.branch_format, event.registers, 0, event.clock)

    def tracing_data(self):
        def counted(text):
            return self.words(len(text)) + text.encode()

        common = ("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n")
        systems = []
        for event in self.events:
            if event.layout:
                system, name = event.name.split(":")
                text = f'name: {name}\nID: {event.config}\nformat:\n{common}\n{event.layout}\nprint fmt: "x"\n'
                systems.append(terminated(system, 1) + self.pack("I", 1) + counted(text))
        return b"".join([b"\x17\x08\x44tracing0.6\0", self.pack("?BI", self.order == ">", self.long_size, PAGE),
                         b"header_page\0", counted(""), b"header_event\0", counted(""),
                         self.pack("II", 0, len(systems)), *systems, self.pack("IIQ", 0, 0, 0)])

    # Features.

    def text_feature(self, number, text):
        self.features[number] = self.sized_text(text)

    def command_line(self, *words):
        self.features[11] = self.pack("I", len(words)) + b"".join(map(self.sized_text, words))

    def build_id_record(self, path, digest, kind, mode, with_size):
        body = self.pack("i20sB3x", -1, digest, len(digest) * with_size) + terminated(path)
        return self.pack("IHH", kind, MODES[mode] | with_size << 15, 8 + len(body)) + body

    def build_id(self, path, digest, mode="user", with_size=True):
        self.features[2] = self.features.get(2, b"") + self.build_id_record(path, digest, 0, mode, with_size)

    # Records.

    def record(self, kind, body=b"", misc=0):
        size = 8 + len(body)
        self.records.append(self.pack("IHH", kind, size >> 16 if kind > 32768 else misc, size & 0xffff) + body)

    def side_record(self, kind, body, ts, pid, tid=None, cpu=0, misc=0, event=0):
        """One of the kernel's records other than a sample, with the trailer that its event asks for."""
        identity = self.words(self.id(event) if ts else 0)
        trailer = {"tid": self.pack("ii", pid, pid if tid is None else tid), "time": self.words(ts), "id": identity,
                   "stream_id": identity, "cpu": self.pack("I4x", cpu), "identifier": identity}
        if "sample_id_all" in self.events[event].flags:
            body += b"".join(value for name, value in trailer.items() if name in self.events[event].fields.split())
        self.record(kind, body, misc)

    def comm(self, ts, pid, name, tid=None, is_exec=False):
        self.side_record(3, self.pack("ii", pid, tid or pid) + terminated(name), ts, pid, tid, misc=is_exec << 13)

    def fork(self, ts, pid, parent, tid=None, was_running=False):
        """A new process, or with `tid` a new thread of `pid`."""
        self.side_record(7, self.pack("4iQ", pid, parent, tid or pid, parent, ts), ts, parent, misc=was_running << 13)

    def exit(self, ts, pid, tid=None, cpu=0):
        self.side_record(4, self.pack("4iQ", pid, 1, tid or pid, 1, ts), ts, pid, tid, cpu)

    def mmap(self, ts, pid, start, size, path, offset=0, protection=5, build_id=b"", inode=0, generation=0):
        identity = self.pack("B3x20s", len(build_id), build_id) if build_id else self.words(0, inode, generation)
        body = self.pack("ii3Q", pid, pid, start, size, offset) + identity + self.pack("II", protection, 2)
        self.side_record(10, body + terminated(path), ts, pid, misc=MODES["user"] | bool(build_id) << 14)

    def kernel_mmap(self, start=KERNEL_TEXT, size=1 << 24, path="[kernel.kallsyms]_text", offset=None):
        offset = start * path.startswith("[kernel") if offset is None else offset
        body = self.pack("ii3Q", -1, 0, start, size, offset) + terminated(path)
        self.side_record(1, body, 0, -1, 0, misc=MODES["kernel"])

    def launch(self, ts, pid, name, path, size=16 * PAGE):
        self.comm(ts, pid, name, is_exec=True)
        self.mmap(ts, pid, TEXT, size, path)

    def switch(self, ts, pid, is_out, tid=None, cpu=0, preempted=False, cpu_wide=False):
        self.side_record(14 + cpu_wide, bytes(8 * cpu_wide), ts, pid, tid, cpu, misc=is_out << 13 | preempted << 14)

    def scope(self, tid):
        """Says which thread is recorded; -1 for all."""
        self.record(73, self.pack("Qq16x", 1, tid))

    def round(self):
        self.record(68)

    def sample(self, ts, pid, stack, tid=None, cpu=0, period=1, event=0, chain=None, mode=None, counters=(), raw=b"",
               branches=(), registers=(), memory=b"", tail=b"", **numbers):
        """`stack` is addresses, innermost first, to which the markers are added, unless `chain` gives the callchain.

        `counters` is (event, value), `branches` is (from, to, flags), and `numbers` are one-word fields such as addr.
        """
        described = self.events[event]
        if chain is None:
            kernel, user = [at for at in stack if at >= 1 << 63], [at for at in stack if at < 1 << 63]
            chain = [IN_KERNEL] * bool(kernel) + kernel + [IN_USER] * bool(user) + user
        raw += bytes(-(len(raw) + 4) % 8)
        room = memory + bytes(len(memory))
        hardware_index = self.words(0) if described.branch_format >> 17 & 1 else b""
        values = {
            "identifier": self.id(event), "ip": stack[0], "tid": self.pack("ii", pid, pid if tid is None else tid),
            "time": ts, "addr": 0, "id": self.id(event), "stream_id": 1, "cpu": self.pack("I4x", cpu), "period": period,
            "read": self.counters(described, counters), "callchain": self.words(len(chain), *chain),
            "raw": self.pack("I", len(raw)) + raw,
            "branch_stack": self.words(len(branches)) + hardware_index + b"".join(self.words(*b) for b in branches),
            "regs_user": self.words(2 if registers else 0, *registers),
            "stack_user": self.words(len(room)) + (room + self.words(len(memory)) if room else b""),
            "weight": 0, "weight_struct": 0, "data_src": 0, "transaction": 0, "regs_intr": 0, "phys_addr": 0,
            "cgroup": 0, "data_page_size": 0, "code_page_size": 0, "aux": 0, **numbers}
        parts = [value for name, value in values.items() if name in described.fields.split()]
        body = b"".join(part if isinstance(part, bytes) else self.words(part) for part in parts)
        self.record(9, body + tail, MODES[mode or ("kernel" if stack[0] >= 1 << 63 else "user")])

    def counters(self, event, counters):
        names = event.read_format.split()
        times = [7] * (("enabled" in names) + ("running" in names))
        is_group = "group" in names
        words = [len(counters), *times] if is_group else []
        for index, value in counters:
            words += [value, *([] if is_group else times), *[self.id(index)] * ("id" in names),
                      *[0] * ("lost" in names)]
        return self.words(*words)

    def take(self):
        """The records so far, which are removed."""
        data, self.records = b"".join(self.records), []
        return data

    def compress(self, piece=1000, padded=False):
        """Replaces the records so far by one endless zstd frame of raw blocks, cut into compressed records."""
        data, start = self.take(), b"\x28\xb5\x2f\xfd\x00\x58"
        for at in range(0, len(data), piece):
            block = data[at:at + piece]
            block, start = start + struct.pack("<I", len(block) << 3)[:3] + block, b""
            if padded:
                self.record(83, self.words(len(block)) + block + b"\xff" * (-len(block) % 8))
            else:
                self.record(81, block)

    # Whole files.

    def magic(self):
        return b"2ELIFREP" if self.order == ">" else b"PERFILE2"

    def file(self, killed=False, long_bits=64):
        """With `killed`, as perf leaves it before it has written the size of the data and the features."""
        data, count = b"".join(self.records), len(self.events)
        ids_at = 104 + 144 * count
        data_at = ids_at + 8 * count
        present = sum(1 << number for number in self.features)
        bitmap = b"".join(self.pack("Q" if long_bits == 64 else "I", present >> at & (1 << long_bits) - 1)
                          for at in range(0, 256, long_bits))
        parts = [self.magic(), self.words(104, 144, 104, 144 * count, data_at, 0 if killed else len(data), 0, 0),
                 bitmap, *(self.attr(event) + self.words(ids_at + 8 * n, 8) for n, event in enumerate(self.events)),
                 self.words(*map(self.id, range(count))), data]
        bodies = [] if killed else [body for _, body in sorted(self.features.items())]
        at = data_at + len(data) + 16 * len(bodies)
        for body in bodies:
            parts.append(self.words(at, len(body)))
            at += len(body)
        return b"".join(parts + bodies)

    def pipe(self, events_last=False):
        records, self.records = self.records, []
        for index, event in enumerate(self.events):
            self.record(64, self.attr(event) + self.words(self.id(index)))
        events = self.take()
        for number, body in sorted(self.features.items()):
            if number == 1:
                self.record(66, self.pack("I", len(body)))
                self.records.append(body)
            else:
                self.record(80, self.words(number) + body)
        features, self.records = self.take(), records
        preamble = features + events if events_last else events + features
        return self.magic() + self.words(16) + preamble + b"".join(records)
