"""What format version 1 promised is still there, and its databases can still be read."""
import json
import lzma

import harness
from project_tools import canned_queries, public_interface
from recordings import EACH_KIND, KALLSYMS


class InterfaceTest(harness.TestCase):
    def test_nothing_that_was_promised_is_gone(self):
        self.assertEqual(public_interface.promised() - public_interface.offered(), set())

    def test_everything_public_is_promised(self):
        self.assertEqual(public_interface.offered() - public_interface.promised(), set(), "run tools/freeze-format")


class OldDatabasesTest(harness.TestCase):
    def old(self, kind):
        return self.write(lzma.decompress((harness.TESTDATA / f"version1/{kind}.db.xz").read_bytes()), f"{kind}.db")

    def ask(self, db, query, *columns):
        rows = json.loads(self.tr2sql("query", "--json", db, query).stdout)
        return [tuple(row[column] for column in columns) for row in rows]

    def test_they_give_the_answers_of_their_recordings(self):
        self.assertIn(("draw", 30), self.ask(self.old("perfetto"), "slice_stats", "name", "total_ms"))
        self.assertEqual(self.ask(self.old("perfetto"), "cpu_time", "thread", "cpu_ms"), [("render", 20), ("audio", 5)])
        self.assertEqual(self.ask(self.old("perf"), "top_threads", "thread", "weight"), [("app", 40)])
        self.assertEqual(self.ask(self.old("pprof"), "top_functions", "function", "self", "total"),
                         [("parse", 30, 30), ("main", 10, 40)])
        self.assertEqual(self.ask(self.old("ark"), "top_files", "file", "self"), [("/no/such/app.abc", 1)])

    def test_every_canned_query_runs_on_them(self):
        for kind in EACH_KIND:
            db = self.old(kind)
            for query in canned_queries.read_queries():
                self.tr2sql("query", db, query.name)

    def test_diff_and_report_take_them_beside_new_ones(self):
        for kind, record in EACH_KIND.items():
            old, new = self.old(kind), self.load(record()).path
            self.assertEqual(self.tr2sql("diff", "--json", old, new).stdout, "[]\n")
            self.tr2sql("report", "--base", new, old, "out.html")
            self.assertIn(f'"title":"{kind}.db"', (self.folder / "out.html").read_text())

    def test_symbolize_adds_names_to_them(self):
        for kind in EACH_KIND:
            self.tr2sql("symbolize", "--kallsyms", self.write(KALLSYMS), self.old(kind))
            self.open(self.folder / f"{kind}.db")
        self.assertEqual(self.ask(self.folder / "perf.db", "top_functions", "function", "self")[0], ("do_work", 30))
        self.assertEqual(self.ask(self.folder / "pprof.db", "top_functions", "function"), [("parse",), ("main",)])
