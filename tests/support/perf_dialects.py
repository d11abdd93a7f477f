"""Writes the perf.data files of simpleperf and hiperf. A symbol is (address, size, name)."""
from perf_data import Event, Recording, terminated

KERNEL, MODULE, ELF, DEX, SYMBOL_MAP = range(5)
JIT_METHOD = 0x4000


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


class Simpleperf(Recording):
    def __init__(self, *events, old_files=False, **meta):
        super().__init__(*events, names=False)
        self.old_files = old_files
        meta["event_type_info"] = "\n".join(f"{event.name},{event.type},{event.config}" for event in self.events)
        self.features[129] = b"".join(terminated(text, 1) for pair in meta.items() for text in pair)

    def symbols(self, path, kind, *symbols, code_address=0, code_offset=None):
        if self.old_files:
            entry = terminated(path, 1) + self.pack("IQI", kind, code_address, len(symbols))
            entry += b"".join(self.pack("QI", at, size) + terminated(name, 1) for at, size, name in symbols)
            entry += self.pack("I", 0) if kind == DEX else b"" if code_offset is None else self.words(code_offset)
        else:
            entry = field(1, path.encode()) + field(2, kind) + field(3, code_address)
            entry += b"".join(field(4, field(1, at) + field(2, size) + field(3, name.encode()))
                              for at, size, name in symbols)
            entry += b"" if code_offset is None else field(7 if kind == MODULE else 6, field(1, code_offset))
        number = 128 if self.old_files else 132
        self.features[number] = self.features.get(number, b"") + self.pack("I", len(entry)) + entry

    def split_last(self, piece):
        whole = self.records.pop()
        for at in range(0, len(whole), piece):
            self.record(32772, whole[at:at + piece])
        self.record(32773)


class Hiperf(Recording):
    def __init__(self):
        super().__init__(Event("hw-cpu-cycles", flags=""))
        self.text_feature(6, "aarch64")
        self.text_feature(11, "hiperf record -a")
        self.text_feature(194, "noon")
        self.files = []

    def symbols(self, path, kind, *symbols, code_address=0, code_offset=0, build_id=""):
        self.files.append(b"".join([
            self.sized_text(path), self.pack("IQQ", kind, code_address, code_offset), self.sized_text(build_id),
            self.pack("I", len(symbols)), *(self.pack("QI", at, size) + self.sized_text(name)
                                            for at, size, name in symbols)]))
        self.features[192] = self.pack("I", len(self.files)) + b"".join(self.files)

    def stack_table(self, pid, chain, feature=197):
        """Stores one callchain, and returns the bytes with which a sample refers to it."""
        nodes = b""
        for index, address in enumerate(chain, 1):
            following = index + 1 if index < len(chain) else 0
            nodes += self.pack("IQ", index, address & (1 << 40) - 1 | following << 40 | address & 1 << 63)
        self.features[feature] = self.pack("4I", 1, pid, 4096, len(chain)) + nodes
        return self.words(len(chain) << 23 | 1)
