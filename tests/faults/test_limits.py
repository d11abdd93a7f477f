"""Past a limit comes a refusal or a counted skip, and all else is imported, within a cap on memory and time."""
import os

from harness import TestCase
from limits import capped
from perf_data import TEXT, Recording
from perfetto_text import field, varint
from small_traces import BEGIN, TRACK_UUID, packet, slices

KIB, MIB = 1 << 10, 1 << 20
INSTANT = 3
LENGTH_DELIMITED = 2
SEQUENCE_FLAGS_CLEARED = field(13, 1)


def event(ts, kind, *fields):
    return packet(field(8, ts), field(11, field(9, kind) + field(11, TRACK_UUID) + b"".join(fields)))


def header(number, size):
    """The start of a field that claims so many bytes."""
    return varint(number << 3 | LENGTH_DELIMITED) + varint(size)


def nested(number, depth, innermost):
    headers, size = [], len(innermost)
    for _ in range(depth):
        headers.append(header(number, size))
        size += len(headers[-1])
    return b"".join(reversed(headers)) + innermost


class Limits(TestCase):
    def capped(self, *traces):
        return self.load(*traces, preexec_fn=capped)

    def between_slices(self, *packets):
        db = self.capped(slices("before", start=10) + b"".join(packets) + slices("after", start=10**9))
        self.assertEqual(db.column("SELECT name FROM slice WHERE ts IN (10, 1e9)"), ["before", "after"])
        return db

    def test_a_false_length_allocates_nothing(self):
        for size in (255 * MIB, 1 << 40, (1 << 64) - 1):
            with self.subTest(size=size):
                db = self.capped(slices("before") + header(1, size) + b"x")
                self.assertEqual(db.column("SELECT name FROM slice"), ["before"])
                self.assertIn("warning", db.stderr)

    def test_a_packet_that_is_too_large_is_skipped(self):
        path, size = self.write(slices("before", start=10)), 257 * MIB
        with path.open("ab") as file:
            file.write(header(1, size))
            file.truncate(file.tell() + size)
            file.write(slices("after"))
        db = self.capped(path)
        self.assertEqual(db.column("SELECT name FROM slice"), ["before", "after"])
        self.assertGreaterEqual(db.stat("damaged_bytes"), size)

    def test_a_pprof_profile_that_is_too_large_is_refused(self):
        path = self.write(field(1, field(1, 1) + field(2, 2)))
        os.truncate(path, 1024 * MIB + 1)
        run = self.tr2sql("--format=pprof", path, "out.db", status=1, preexec_fn=capped)
        self.assertIn("at most 1024 MiB", run.stderr)

    def test_long_text_is_cut(self):
        text = b"x" * (16 * MIB + 1)
        arg = field(4, field(10, b"k" * 5 * KIB) + field(6, text))
        db = self.between_slices(event(100, INSTANT, field(23, text), arg))
        self.assertEqual(db.rows("""SELECT length(name), length(key), length(string_value)
                                    FROM slice JOIN args USING (arg_set_id) WHERE ts = 100"""),
                         [(16 * MIB, 4 * KIB, 16 * MIB)])
        self.assertEqual((db.stat("text_too_long"), db.stat("arg_key_too_long")), (2, 1))

    def test_args_that_nest_without_end(self):
        array_values, int_value = 12, 4
        arg = field(4, field(10, b"deep") + nested(array_values, 200000, field(int_value, 1)))
        self.assertEqual(self.between_slices(event(100, INSTANT, arg)).stat("track_event_unreadable_args"), 1)

    def test_slices_that_nest_without_end(self):
        db = self.capped(slices() + b"".join(event(ts, BEGIN) for ts in range(1, 20001)))
        self.assertEqual((db.value("SELECT max(depth) FROM slice"), db.stat("slice_max_depth_exceeded")),
                         (511, 20000 - 512))

    def test_a_snapshot_of_too_many_clocks(self):
        clocks = b"".join(field(1, field(1, 128 + number) + field(2, 5)) for number in range(33))
        self.assertEqual(self.between_slices(packet(field(6, clocks))).stat("invalid_clock_snapshots"), 1)

    def test_a_stack_may_be_as_deep_as_its_record_allows(self):
        recording = Recording()
        recording.launch(1, 10, "app", "/no/such/app")
        recording.sample(2, 10, [TEXT] * 8000)
        frames = 100000
        pprof = (field(1, field(1, 1) + field(2, 2)) + field(6, b"") + field(6, b"cpu") + field(6, b"ns")
                 + field(4, field(1, 1) + field(3, 0x40)) + field(2, field(1, b"\1" * frames) + field(2, 5)))
        interned = field(12, field(6, field(1, 1) + field(3, 1)) + field(19, field(1, 1))
                         + field(7, field(1, 1) + field(2, 1) * frames))
        sample = field(66, field(2, 10) + field(3, 10) + field(4, 1))
        perfetto = slices() + packet(SEQUENCE_FLAGS_CLEARED, interned) + packet(field(8, 5), sample)
        for trace, depth in ((recording.file(), 8000), (pprof, frames), (perfetto, frames)):
            with self.subTest(depth=depth):
                db = self.capped(trace)
                self.assertEqual(db.value("SELECT max(depth) + 1 FROM stack_profile_callsite"), depth)
                self.tr2sql("query", db.path, "top_functions", preexec_fn=capped)
