"""Writers of the Ark sampler's .aspt files, and of the panda (.abc) files that name their frames."""
import struct
import zlib

LAYOUTS = ["a64", "b64", "c64", "a32", "b32", "c32"]
FRAME_SIZES = dict(zip(LAYOUTS, [16, 24, 40, 8, 12, 20]))
UNDECLARED, RUNNING, SUSPENDED = range(3)
BRIDGE = (1, 1)
DYNAMIC_KEY = 2


class Profile:
    """Records, in the order of the calls. A frame is (module key, method offset), innermost first."""

    def __init__(self, layout="a64", padding=0xa5):
        self.pointer = "Q" if layout.endswith("64") else "I"
        self.frame_size, self.padding = FRAME_SIZES[layout], bytes([padding])
        self.data = b""

    def pack(self, fields, *values):
        return struct.pack("<" + fields.replace("P", self.pointer), *values)

    def module(self, key, checksum, path):
        name = str(path).encode()
        self.data += self.pack("PPIP", 0xffffffff, key, checksum, len(name)) + name
        return self

    def sample(self, thread, frames, status=RUNNING):
        self.data += self.pack("IIP", thread, status, len(frames))
        for key, method in frames:
            self.data += self.pack("PP", method, key).ljust(self.frame_size, self.padding)
        return self


# The version, the header's size, and where it has the class table and the region table.
FORMS = {
    "old static": (bytes([0, 0, 0, 5]), 64, 32, 56),
    "new static": (bytes([0, 1, 0, 7]), 72, 32, 64),
    "dynamic": (bytes([11, 0, 2, 0]), 60, 28, 52),
}


def uleb128(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + uleb128(value >> 7)


def string(text):
    encoded = text.encode("utf-16-le")
    units = struct.unpack(f"<{len(encoded) // 2}H", encoded)
    modified = b"".join(chr(unit).encode("utf-8", "surrogatepass") if unit else b"\xc0\x80" for unit in units)
    return uleb128(len(units) << 1 | text.isascii()) + modified + b"\0"


class Panda:
    """A file with a region for each dict given, from class descriptors to their methods' names."""

    def __init__(self, *regions, form="old static", version=None):
        usual_version, header_size, classes_at, regions_at = FORMS[form]
        class_count = sum(map(len, regions))
        region_table = header_size + 4 * class_count
        self.body = bytearray(region_table + 40 * len(regions))
        self.offsets = {}
        classes = []
        for number, region in enumerate(regions):
            start = len(self.body)
            index = [self.add_class(position, *entry) for position, entry in enumerate(region.items())]
            place = self.add(struct.pack(f"<{len(index)}I", *index))
            struct.pack_into("<4I", self.body, region_table + 40 * number, start, len(self.body), len(index), place)
            classes += index
        struct.pack_into(f"<{class_count}I", self.body, header_size, *classes)
        struct.pack_into("<II", self.body, classes_at, class_count, header_size)
        struct.pack_into("<II", self.body, regions_at, len(regions), region_table)
        struct.pack_into("<4sI", self.body, 12, version or usual_version, len(self.body))
        self.checksum = zlib.adler32(self.body[12:])
        struct.pack_into("<8sI", self.body, 0, b"PANDA", self.checksum)
        self.data = bytes(self.body)

    def add(self, content):
        self.body += content
        return len(self.body) - len(content)

    def add_class(self, position, descriptor, methods):
        names = [self.add(string(method)) for method in methods]
        offset = self.add(string(descriptor) + bytes(4) + bytes([1, 0]) + uleb128(len(methods)) + b"\0")
        for method, name in zip(methods, names):
            self.offsets[method] = self.add(struct.pack("<HHI", position, 0, name) + b"\x01\0")
        return offset
