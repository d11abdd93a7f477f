"""Packets are prepared on another thread where that is possible, and by the reader where not. The rows are the same."""
import zlib

import workloads
from harness import TestCase
from perfetto_text import field, split_packets
from small_traces import contents

INTERNED_DATA, COMPRESSED_PACKETS = 12, 50
ABOUT_THE_FILE = ("trace_file", "metadata", "_metadata")


def packets_of(pieces):
    return [packet for packet, _ in split_packets(b"".join(pieces))]


def joined(packets):
    return b"".join(field(1, packet) for packet in packets)


def compressed(packets, count):
    return joined(field(COMPRESSED_PACKETS, zlib.compress(joined(packets[at:at + count]), 1))
                  for at in range(0, len(packets), count))


class Scanning(TestCase):
    def rows(self, trace, *options, but=ABOUT_THE_FILE):
        return contents(self.load("--jobs", 4, *options, self.write(trace)).path, but)

    def check(self, pieces, table):
        packets = packets_of(pieces)
        expected = self.rows(joined(packets))
        self.assertGreater(len(expected[table]), 10000)
        # A packet with interned data is never prepared, even if that is empty.
        self.assertTrue(self.rows(joined(field(INTERNED_DATA, b"") + packet for packet in packets)) == expected)
        self.assertTrue(self.rows(compressed(packets, len(packets) // 20)) == expected)
        # With little memory, one compressed packet holds too much to be inflated ahead.
        self.assertTrue(self.rows(compressed(packets, len(packets)), "--memory", "1M") ==
                        self.rows(joined(packets), "--memory", "1M"))

    def test_track_events(self):
        self.check(workloads.track_events(4000), "_slice")

    def test_ftrace_bundles(self):
        self.check(workloads.scheduling(20000), "_sched")

    def test_damage_far_into_a_trace_costs_only_the_damaged_packets(self):
        packets = packets_of(workloads.track_events(4000))
        damaged = [each for at, packet in enumerate(packets)
                   for each in ([packet, b"\x5a\x7f"] if at % 9000 == 8999 else [packet])]
        db = self.load("--jobs", 4, self.write(joined(damaged)))
        self.assertEqual(db.stat("damaged_packets"), len(damaged) - len(packets))
        self.assertTrue(contents(db.path)["_slice"] == self.rows(joined(packets))["_slice"])
