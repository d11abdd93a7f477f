#!/usr/bin/env python3
"""Builds primes.c and records it with perf, into this folder. It needs cc, perf and root.

The program runs as /opt/demo/primes in a private mount namespace, and what the files say of the machine is overwritten.
"""
import pathlib
import shutil
import struct
import subprocess
import sys

HERE = pathlib.Path(__file__).resolve().parent
DEMO = pathlib.Path("/opt/demo")
RECORDINGS = {
    "primes.data": ["-g", "-F", "2000", "--switch-events", "--sample-cpu", "-k", "mono"],
    "primes-compressed.data": ["-g", "-F", "500", "-z", "--buildid-mmap"],
    "primes-dwarf.data": ["--call-graph", "dwarf,512", "-F", "200"],
}
# By feature number: the host's name, its kernel's release, and its CPU's model and id.
STAND_INS = {3: b"example", 4: b"6.1.0", 8: b"Example CPU", 9: b"example"}


def hide_machine(path):
    data = bytearray(path.read_bytes())
    table = sum(struct.unpack_from("QQ", data, 40))
    present = [number for number in range(256) if data[72 + number // 8] >> number % 8 & 1]
    for position, number in enumerate(present):
        if number in STAND_INS:
            offset, size = struct.unpack_from("QQ", data, table + 16 * position)
            data[offset + 4:offset + size] = STAND_INS[number].ljust(size - 4, b"\0")
    return data


def record_all():
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", DEMO.parent], check=True)
    DEMO.mkdir()
    shutil.copy(HERE / "primes.c", DEMO)
    subprocess.run(["cc", "-O0", "-g", "primes.c", "-o", "primes"], cwd=DEMO, check=True)
    shutil.copyfile(DEMO / "primes", HERE / "primes")
    for name, options in RECORDINGS.items():
        subprocess.run(["perf", "record", "-e", "cpu-clock:u", "--no-buildid-cache", "--no-bpf-event", *options,
                        "-o", name, "./primes"], cwd=DEMO, check=True)
        (HERE / name).write_bytes(hide_machine(DEMO / name))


if __name__ == "__main__":
    if sys.argv[1:] == ["--inside"]:
        record_all()
    else:
        subprocess.run(["unshare", "--mount", __file__, "--inside"], check=True)
