"""Caps for a run of the program, to pass as `preexec_fn`."""
import pathlib
import resource

from harness import TR2SQL

SANITIZED = any(mark in pathlib.Path(TR2SQL).read_bytes() for mark in (b"__asan_init", b"__tsan_init"))


def capped():
    """A minute of CPU time, and 512 MiB of address space. A sanitizer needs far more of both."""
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
