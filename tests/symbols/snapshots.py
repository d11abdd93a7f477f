"""The stack that programs/snapshot.c takes of itself, on four kinds of machine, as samples of a perf.data."""
import struct
from typing import NamedTuple

import binaries
import perf_data

CHAIN = ["leaf", "large_frame", "floating_point", "variable_frame", *["recursive"] * 3, "begin", "_start"]
REGISTER_COUNT = 33


class Machine(NamedTuple):
    target: str
    emulator: str
    uname: str
    abi: int
    pc: int
    mask: int


X86_64 = Machine("x86_64-linux-gnu", "qemu-x86_64", "x86_64", 2, 8, 0xff0fff)
I386 = Machine("i386-linux-gnu", "qemu-i386", "x86_64", 1, 8, 0xff0fff)
ARM64 = Machine("aarch64-linux-gnu", "qemu-aarch64", "aarch64", 2, 32, (1 << 33) - 1)
ARM = Machine("armv7-linux-gnueabihf", "qemu-arm", "armv7l", 1, 15, 0xffff)
TABLES, NO_TABLES = ["-fasynchronous-unwind-tables"], ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


class Snapshot:
    def __init__(self, case, machine, *flags):
        self.machine, self.program = machine, case.folder / "snapshot"
        case.tool("clang", "-target", machine.target, "-O1", "-fomit-frame-pointer", "-fno-optimize-sibling-calls",
                  "-fno-pic", "-static", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id", *flags,
                  binaries.PROGRAMS / "snapshot.c", "-o", self.program)
        output = case.tool(machine.emulator, self.program)
        self.registers = list(struct.unpack_from(f"<{REGISTER_COUNT}Q", output))
        self.stack = output[8 * REGISTER_COUNT:]

    def recording(self, path=None):
        """One with no samples yet, in which the program is mapped from its own path or from this one."""
        recording = perf_data.Recording(perf_data.Event(fields="ip tid time callchain regs_user stack_user",
                                                        registers=self.machine.mask))
        recording.text_feature(6, self.machine.uname)
        self.map(recording, 1, path)
        return recording

    def map(self, recording, ts, path=None):
        for offset, address, size in binaries.segments(self.program):
            recording.mmap(ts, 10, address, size, str(path or self.program), offset)

    def sample(self, recording, ts):
        machine = self.machine
        packed = [value for number, value in enumerate(self.registers) if machine.mask >> number & 1]
        recording.sample(ts, 10, [self.registers[machine.pc]], chain=[],
                         regs_user=recording.words(machine.abi, *packed),
                         memory=self.stack + bytes(-len(self.stack) % 8))
