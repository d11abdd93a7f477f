"""Traces for tests that are about what surrounds a format, and a way to compare whole databases."""
import random
import sqlite3

from ark_files import Profile
from perf_data import Recording
from perfetto_text import field

MS = 1_000_000
TRACK_UUID = 7
BEGIN, END = 1, 2


def packet(*fields):
    return field(1, b"".join(fields) + field(10, 1))


def slice_packets(names, start=1000):
    """A track, and a slice of 5 ns on it for each name, 10 ns apart."""
    def event(ts, kind, *fields):
        return packet(field(8, ts), field(11, field(9, kind) + field(11, TRACK_UUID) + b"".join(fields)))

    packets = [packet(field(60, field(1, TRACK_UUID) + field(2, b"work")))]
    for number, name in enumerate(names):
        packets += [event(start + 10 * number, BEGIN, field(23, name.encode())), event(start + 10 * number + 5, END)]
    return packets


def slices(*names, start=1000):
    """A Perfetto trace."""
    return b"".join(slice_packets(names, start))


def noisy_names(count, size=16):
    """Names that do not compress well."""
    generator = random.Random(count)
    return [generator.randbytes(size).hex() for _ in range(count)]


def ark_samples(count):
    profile = Profile().module(0x1000, 7, "/no/such/app.abc")
    for number in range(count):
        profile.sample(5, [(0x1000, 100 + number % 50), (0x1000, 90)])
    return profile.data


def runs_with_a_late_one(late_before_ms, until_ms):
    """A perf.data in which tid 10 runs for 4 ms of every 10, from 1 s on. Tid 11's one run, at 0.5 s, comes late."""
    r = Recording()
    for ts in [*range(1000, late_before_ms, 10), 500, *range(late_before_ms, until_ms, 10)]:
        tid = 11 if ts == 500 else 10
        r.switch(ts * MS, 10, False, tid, cpu=tid - 10)
        r.switch((ts + 4) * MS, 10, True, tid, cpu=tid - 10)
        r.round()
    return r.file()


def contents(path, but=()):
    """Every row of every table, once the file has proved sound."""
    db = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
    try:
        verdict, = db.execute("PRAGMA integrity_check").fetchone()
        assert verdict == "ok", verdict
        tables = [name for name, in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        return {name: db.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables if name not in but}
    finally:
        db.close()
