"""Skips a test, with the reason, for want of what only `./dev setup` installs."""
import functools
import pathlib
import shutil
import subprocess
import tempfile
import unittest


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


@functools.cache
def builds_32_bits():
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(["gcc", "-m32", "-xc", "-", "-o", pathlib.Path(folder, "probe")], capture_output=True,
                              input=b"#include <errno.h>\nint main(void) { return errno; }").returncode == 0


def need_for(command):
    """The command's program, and the linker or the libraries that its options ask for."""
    program, *options = map(str, command)
    need(program, *("ld." + option.removeprefix("-fuse-ld=") for option in options if option.startswith("-fuse-ld=")))
    if "-m32" in options and not builds_32_bits():
        raise unittest.SkipTest("gcc cannot build 32-bit x86 programs without gcc-multilib")
