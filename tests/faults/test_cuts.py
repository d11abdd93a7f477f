"""A trace cut at any length gives a sound database and a warning, or a refusal of one line."""
import concurrent.futures
import gzip
import itertools
import lzma
import os
import random
import subprocess

from archives import tar, zipped, zstd
from ark_files import Profile
from harness import TESTDATA, TIMEOUT, TR2SQL, Database, TestCase
from limits import SANITIZED
from perf_data import TEXT, Recording
from perfetto_text import field, split_packets
from small_traces import slice_packets, slices

SAMPLED_CUTS = 10
# A sanitized program is slow to start. There the fuzz targets take the cuts, in one process: see tests/fuzz/run --cuts.
STRIDE = 9 if SANITIZED else 1
EVENTS = "SELECT (SELECT count(*) FROM sample) + (SELECT count(*) FROM slice)"


def ends(records):
    return set(itertools.accumulate(map(len, records)))


def recording():
    perf = Recording()
    perf.launch(100, pid=10, name="a", path="/a")
    for ts in (200, 300):
        perf.sample(ts, pid=10, stack=[TEXT + 8])
    return perf


def perf_pipe_records(data):
    at, header_size = 16, 8
    yield data[:at]
    while at < len(data):
        size = max(header_size, int.from_bytes(data[at + 6:at + 8], "little"))
        yield data[at:at + size]
        at += size


def record_ends(data):
    if data.startswith(b"PERFILE2\x10"):
        return ends(perf_pipe_records(data))
    return {end for _, end in split_packets(data)} if data.startswith(b"\n") else ()


PPROF_FIELDS = [field(1, field(1, 1) + field(2, 2)), field(2, field(1, 1) + field(2, 5)),
                field(4, field(1, 1) + field(3, 0x40)), field(6, b""), field(6, b"cpu"), field(6, b"ns")]


class Cuts(TestCase):
    def import_cut(self, data, length):
        """The count of events, or None for a refusal; and whether anything was said."""
        trace, out = self.write(data[:length], f"cut{length}"), self.folder / f"cut{length}.db"
        run = subprocess.run([TR2SQL, "--quiet", "--no-symbols", trace.name, out], cwd=self.folder, timeout=TIMEOUT,
                             capture_output=True, text=True)
        trace.unlink()
        if run.returncode:
            self.assertEqual((run.returncode, out.exists()), (1, False), run.stderr)
            self.assertRegex(run.stderr, f"\\Atr2sql: cut{length}: [^\n]+\n\\Z")
            return None, True
        db = Database(out)
        try:
            self.assertEqual(db.rows("PRAGMA integrity_check") + db.rows("PRAGMA foreign_key_check"), [("ok",)], length)
            return db.value(EVENTS), "warning" in run.stderr
        finally:
            db.connection.close()
            out.unlink()

    def check(self, data, lengths=None, may_be_silent=()):
        """A stream that is cut between two records looks whole, so there it `may_be_silent`."""
        lengths = sorted(lengths or range(len(data)))[::-STRIDE][::-1]
        whole, _ = self.import_cut(data, len(data))
        self.assertTrue(whole)
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            results = dict(zip(lengths, pool.map(lambda length: self.import_cut(data, length), lengths)))
        silent = {length for length, (_, told) in results.items() if not told}
        self.assertEqual(silent - set(may_be_silent), set())
        warned = [length for length, (count, told) in results.items() if count is not None and told]
        for length in warned[-1:]:
            self.tr2sql("--strict", "--no-symbols", self.write(data[:length]), "strict.db", status=1)
        return [count for count, _ in results.values() if count is not None]

    def check_keeps_the_start(self, data, events, **options):
        counts = self.check(data, **options)
        self.assertEqual(counts, sorted(counts))
        self.assertGreaterEqual(counts[-1], events - 1)

    def test_perfetto(self):
        packets = slice_packets(["a", "b"])
        self.check_keeps_the_start(b"".join(packets), 2, may_be_silent=ends(packets))

    def test_perf_file(self):
        self.check_keeps_the_start(recording().file(), 2)

    def test_perf_pipe(self):
        data = recording().pipe()
        self.check_keeps_the_start(data, 2, lengths=range(0, len(data), 3), may_be_silent=record_ends(data))

    def test_pprof(self):
        self.check(b"".join(PPROF_FIELDS), may_be_silent=ends(PPROF_FIELDS))

    def test_simpleperf_proto(self):
        sample = field(1, field(1, 100) + field(2, 10) + field(4, 1))
        record = len(sample).to_bytes(4, "little") + sample
        self.check_keeps_the_start(b"SIMPLEPERF\1\0" + record * 2 + bytes(4), 2)

    def test_ark(self):
        records = [Profile("b32").module(9, 1, "/a").data] + [Profile("b32").sample(1, [(9, 70), (9, 80)]).data] * 2
        whole_in_layout_a = len(records[0]) + len(Profile("a32").sample(1, [(9, 70), (9, 80)]).data)
        self.check_keeps_the_start(b"".join(records), 2, may_be_silent={*ends(records), whole_in_layout_a})

    def test_compression(self):
        self.check_keeps_the_start(gzip.compress(slices("a", "b")), 2)
        self.check(zstd(slices("a", "b")))
        self.check_keeps_the_start(lzma.compress(slices("a", "b")), 2)

    def test_archives(self):
        trace = slices("a", "b")
        data = zipped({"t": trace})
        self.check_keeps_the_start(data, 2, lengths=range(data.index(b"PK\1\2")))
        self.check_keeps_the_start(tar({"t": trace}), 2, lengths=[*range(0, 512, 50), *range(512, 512 + len(trace), 5)])

    def test_the_recordings_in_testdata(self):
        traces = sorted(path for path in TESTDATA.rglob("*") if path.suffix in (".pftrace", ".data") and path.is_file())
        self.assertTrue(traces)
        for path in traces:
            with self.subTest(trace=path.name):
                data = path.read_bytes()
                lengths = random.Random(1).sample(range(len(data)), SAMPLED_CUTS)
                self.check(data, lengths, may_be_silent=record_ends(data))
