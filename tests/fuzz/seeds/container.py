import gzip
import lzma
import tarfile
import zipfile

from archives import tar, zipped, zstd
from ark_files import Profile


def seeds():
    trace = Profile().module(0x1000, 7, "/app.abc").sample(5, [(0x1000, 90)]).data
    members = {"a": trace, "b.gz": gzip.compress(trace, mtime=0), "notes": b'{"traceEvents": []}'}
    yield from members.values()
    yield zstd(trace) * 2
    yield lzma.compress(trace, preset=0) * 2
    yield tar(members)
    yield gzip.compress(tar(members, tarfile.PAX_FORMAT), mtime=0)
    yield zipped(members)
    yield zipped({"inner.zip": zipped(members)}, zipfile.ZIP_STORED, streamed=True)
    yield b"# tracer: nop\n  sh-1 [000] .... 1.000000: sched_switch: prev_comm=sh\n"
