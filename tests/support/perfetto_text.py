"""Perfetto traces from text protos, through protoc and the definitions in protos/.

    db = self.load(trace('packet { timestamp: 5 track_event { type: TYPE_INSTANT name: "tick" } }'))

As a program, it turns a text proto on standard input into a trace on standard output.
"""
import functools
import itertools
import pathlib
import re
import subprocess
import sys
import tempfile

PROTOS = pathlib.Path(__file__).parent / "protos"
HEADING = re.compile(r"^(syntax|import)\b.*$", re.MULTILINE)
EXTEND = re.compile(r"^extend (\w+) \{(.*?)\}", re.MULTILINE | re.DOTALL)


@functools.lru_cache(maxsize=None)
def definitions():
    """All the files as one, with each extension moved into its message, so that text need not bracket its name."""
    text = HEADING.sub("", "\n".join(path.read_text() for path in sorted(PROTOS.glob("*.proto"))))
    extensions = EXTEND.findall(text)
    text = re.sub(r"^ *extensions .*$", "", EXTEND.sub("", text), flags=re.MULTILINE)
    for name, fields in extensions:
        text = text.replace(f"\nmessage {name} {{", f"\nmessage {name} {{{fields}\n")
    return 'syntax = "proto2";\n' + text


def encode(message, text):
    """The bytes of any message in protos/."""
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "all.proto").write_text(definitions())
        run = subprocess.run(["protoc", f"--encode={message}", "all.proto"], cwd=folder, input=text.encode(),
                             capture_output=True)
    if run.returncode:
        raise ValueError(run.stderr.decode())
    return run.stdout


def trace(text):
    return encode("Trace", text)


def quoted(data):
    """Bytes as a string of a text proto."""
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def field(number, value):
    """One field, of a number or of bytes, for what text cannot say."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def split_packets(data):
    """Each packet of a sound trace, with the offset at which it ends."""
    end = 0
    while end < len(data):
        size = shift = 0
        for at in itertools.count(end + 1):
            size, shift = size | (data[at] & 0x7f) << shift, shift + 7
            if data[at] < 0x80:
                break
        end = at + 1 + size
        yield data[at + 1:end], end


if __name__ == "__main__":
    sys.stdout.buffer.write(trace(sys.stdin.read()))
