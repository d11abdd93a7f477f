"""The file that `tr2sql report` writes."""
import json
import re

import harness
from recordings import profile, system_trace


class ReportTest(harness.TestCase):
    def report(self, recording):
        self.db, out = self.load(recording).path, self.fresh_path(".html")
        self.tr2sql("report", self.db, out)
        self.size = out.stat().st_size
        return json.loads(re.search(r'type="application/json">(.*?)</script>', out.read_text(), re.DOTALL)[1])

    def test_its_tables_are_the_answers_of_canned_queries(self):
        data = self.report(system_trace())
        for query in ("overview", "slice_stats", "cpu_time", "counter_stats", "late_frames"):
            self.assertTrue(data[query], query)
            self.assertEqual(data[query], json.loads(self.tr2sql("query", "--json", self.db, query).stdout))
        self.assertAlmostEqual(sum(row["cpu_ms"] for row in data["cpu_load"]), 25)

    def test_a_huge_flame_graph_is_thinned_but_keeps_its_weight(self):
        stacks = {(f"branch{n}", *(f"{'long' * 50}{depth}" for depth in range(30))): n for n in range(1, 1001)}
        flame = self.report(profile(stacks))["profiles"][0]["flame"]
        self.assertLess(self.size, 5_000_000)
        self.assertGreater(flame["min_pct"], 0.05)
        self.assertEqual(sum(node["self"] for node in flame["nodes"]), 500500)

    def test_events_beyond_the_limit_are_counted(self):
        data = self.report(profile({"main": [1] * 20}, [(f"event{n}", "count") for n in range(20)]))
        self.assertEqual((len(data["profiles"]), data["events_left_out"]), (16, 4))

    def test_only_an_earlier_report_is_replaced(self):
        db, notes = self.load(system_trace()).path, self.write("notes", "notes.html")
        self.tr2sql("report", db, "out.html")
        self.tr2sql("report", db, "out.html")
        self.assertIn("is not a tr2sql report;", self.tr2sql("report", db, notes, status=1).stderr)
        self.assertEqual(notes.read_text(), "notes")
        self.tr2sql("report", "--force", db, notes)
        self.assertEqual(notes.read_bytes(), (self.folder / "out.html").read_bytes())
        self.tr2sql("report", "--force", db, db, status=1)
        self.open(db)
