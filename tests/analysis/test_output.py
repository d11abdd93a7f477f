"""The table, CSV and JSON that `tr2sql query` prints, with names that try to be more than text."""
import csv
import fcntl
import io
import json
import math
import os
import pty
import struct
import subprocess
import termios
import unicodedata

import harness
from recordings import HOSTILE_NAMES, as_text, profile, slices

NAMES = "SELECT name FROM slice ORDER BY ts"


class OutputTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.db = self.load(slices([(name, 1) for name in HOSTILE_NAMES])).path

    def printed(self, *arguments):
        return self.tr2sql("query", self.db, *arguments).stdout

    def on_terminal(self, columns, *arguments):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        subprocess.run([harness.TR2SQL, "query", self.db, *arguments], stdout=theirs, check=True)
        os.write(theirs, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(ours, 1 << 16)
        return shown[:-1].decode().replace("\r\n", "\n")

    def assert_inert(self, text):
        self.assertEqual([c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf")], [])

    def test_a_table_aligns_by_displayed_width_with_numbers_to_the_right(self):
        self.assertEqual(self.printed("SELECT '日本語' AS name, 5 AS n, 2.0 / 3 AS x_ms, 12.3456 AS x_pct "
                                      "UNION ALL SELECT 'é', 1234, NULL, 100.0 UNION ALL SELECT NULL, 0, 1e-6, 0.0"),
                         "name       n   x_ms   x_pct\n"
                         "------  ----  -----  ------\n"
                         "日本語     5  0.667   12.35\n"
                         "é       1234         100.00\n"
                         "           0  1e-06    0.00\n")

    def test_long_text_is_shortened_for_a_terminal_only(self):
        sql = "SELECT 'start' || hex(zeroblob(100)) || 'end' AS name, 42 AS n"
        self.assertEqual(self.on_terminal(28, sql).splitlines()[2], "start000…000000000000end  42")
        self.assertIn("start" + "0" * 200 + "end", self.printed(sql))

    def test_a_long_table_loses_no_row_between_batches(self):
        lines = self.printed("WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60000) "
                             "SELECT i, hex(zeroblob(50)) FROM n").splitlines()
        self.assertEqual([int(line.split()[0]) for line in lines[2:]], list(range(1, 60001)))

    def test_names_cannot_act_on_a_terminal(self):
        table = self.printed(NAMES)
        self.assert_inert(table)
        self.assertEqual(len(table.splitlines()), 2 + len(HOSTILE_NAMES))
        self.assertIn("two\\nlines\n\\x1b[2Jcleared\n", table)
        self.assert_inert(self.on_terminal(80, "--csv", NAMES))
        self.assert_inert(self.printed("SELECT 1 AS '\x1b[1m'"))
        self.assert_inert(self.tr2sql("query", self.db, "SELECT \x1b", status=1).stderr)

    def test_names_cannot_break_a_folded_line(self):
        self.db = self.load(profile({("main", name): 1 for name in HOSTILE_NAMES})).path
        lines = self.printed("folded")
        self.assert_inert(lines)
        self.assertEqual([line[:5] + line[-2:] for line in lines.splitlines()], ["main; 1"] * len(HOSTILE_NAMES))

    def test_json_gives_names_back_exactly(self):
        text = self.printed("--json", NAMES)
        self.assertEqual([row["name"] for row in json.loads(text)], [as_text(name) for name in HOSTILE_NAMES])
        self.assertNotRegex(text, "[<\x1b\x9b]")

    def test_csv_gives_names_back_but_disarms_formulas(self):
        rows = list(csv.reader(io.StringIO(self.printed("--csv", NAMES), newline="")))
        self.assertEqual(rows, [["name"], *([as_text(name).replace("=1+1", "'=1+1")] for name in HOSTILE_NAMES)])
        self.assertEqual(self.printed("--csv", "SELECT -1 AS '@a', '-1' AS b, NULL AS c, '' AS d, 'x;=1' AS e"),
                         "'@a,b,c,d,e\n-1,'-1,,\"\",\"x;=1\"\n")

    def test_an_empty_answer_is_still_valid(self):
        self.assertEqual(self.printed("--csv", "SELECT 1 AS a, 2 AS b WHERE 0"), "a,b\n")
        self.assertEqual(self.printed("--json", "SELECT 1 WHERE 0"), "[]\n")

    def test_values_keep_their_type_and_every_digit(self):
        (row,) = json.loads(self.printed("--json", "SELECT 9223372036854775807, 2.0, 0.1 + 0.2, 1e100, -1e999, NULL, "
                                                   "x'00ff', CAST(x'61ff' AS TEXT), 'a' || char(0) || 'b'"))
        self.assertEqual(repr(list(row.values())),
                         repr([2**63 - 1, 2.0, 0.1 + 0.2, 1e100, -math.inf, None, "00ff", "a\ufffd", "a\0b"]))

    def test_json_keeps_columns_that_share_a_name(self):
        self.assertEqual(json.loads(self.printed("--json", "SELECT 1 AS id, 2 AS id, 3 AS id")),
                         [{"id": 1, "id:1": 2, "id:2": 3}])

    def test_json_that_fails_midway_does_not_parse(self):
        run = self.tr2sql("query", "--json", self.db, "SELECT abs(column1) FROM (VALUES (1), (-1 << 63))", status=1)
        self.assertIn("overflow", run.stderr)
        self.assertRaises(ValueError, json.loads, run.stdout)

    def test_output_that_cannot_be_written_ends_even_an_endless_query(self):
        for style in ([], ["--csv"], ["--json"]):
            with open("/dev/full", "w") as full:
                run = subprocess.run([harness.TR2SQL, "query", *style, self.db,
                                      "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"],
                                     stdout=full, stderr=subprocess.PIPE, timeout=harness.TIMEOUT)
            self.assertEqual(run.returncode, 1, run.stderr)
