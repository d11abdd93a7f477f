"""pprof profiles and simpleperf reports from text protos, and a way to read stacks back from a database."""
import re
import struct

from perfetto_text import encode


def pprof(text):
    """A profile in whose text each <word> stands for that word's position in the string table."""
    strings = list(dict.fromkeys(["", *re.findall(r"<(.*?)>", text)]))
    table = "".join(f' string_table: "{string}"' for string in strings)
    return encode("PprofProfile", re.sub(r"<(.*?)>", lambda word: str(strings.index(word[1])), text) + table)


def simpleperf_report(text, version=1):
    """A report of the `record { ... }` messages in the text."""
    data, parts = encode("SimpleperfRecords", text), [b"SIMPLEPERF", struct.pack("<H", version)]
    while data:
        end = next(at for at in range(1, len(data)) if data[at] < 0x80) + 1
        size = sum((byte & 0x7f) << 7 * at for at, byte in enumerate(data[1:end]))
        parts += [struct.pack("<I", size), data[end:end + size]]
        data = data[end + size:]
    return b"".join(parts) + bytes(4)


def with_stacks(db, columns, table="sample", frame="coalesce(f.name, '?')"):
    """These columns of each row of a table, and then its stack, outermost first, as 'main > work'."""
    callsites = {id: (parent, text) for id, parent, text in db.rows(f"""
        SELECT c.id, c.parent_id, {frame} FROM stack_profile_callsite c
        JOIN stack_profile_frame f ON f.id = c.frame_id JOIN stack_profile_mapping m ON m.id = f.mapping""")}

    def stack(callsite):
        parent, text = callsites[callsite]
        return text if parent is None else f"{stack(parent)} > {text}"

    return [(*row[:-1], None if row[-1] is None else stack(row[-1]))
            for row in db.rows(f"SELECT {columns}, callsite_id FROM {table} s ORDER BY s.id")]
