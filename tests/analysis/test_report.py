"""The file that `tr2sql report` writes."""
import json
import re

import harness
import shaped_traces
import workloads
from recordings import profile, system_trace
from viewing import marks_of, rows_of


def many_tracks(count):
    return json.dumps([{"ph": "X", "name": f"job {tid}", "pid": 1, "tid": tid, "ts": tid, "dur": 1 + tid % 50}
                       for tid in range(1, count + 1)]).encode()


class ReportTest(harness.TestCase):
    def report(self, recording):
        self.db, out = self.load(recording), self.fresh_path(".html")
        self.tr2sql("report", self.db.path, out)
        self.assertLess(out.stat().st_size, 5_000_000)
        self.data = json.loads(re.search(r'type="application/json">(.*?)</script>', out.read_text(), re.DOTALL)[1])

    def answers(self, name):
        return [entry["answer"] for entry in self.data["answers"] if entry["name"] == name]

    def test_its_tables_are_the_answers_of_canned_queries(self):
        self.report(system_trace())
        for query in ("overview", "slice_stats", "slowest_slices", "cpu_time", "counter_stats", "late_frames"):
            self.assertEqual(rows_of(*self.answers(query)),
                             json.loads(self.tr2sql("query", "--json", self.db.path, query).stdout))
        self.assertAlmostEqual(sum(row["cpu_ms"] or 0 for row in rows_of(*self.answers("cpu_load"))), 25)

    def test_each_event_s_functions_are_summed_apart(self):
        self.report(profile({"a;b;c;b;d": [5, 1], "a;e": [2, 0], "f;b": [0, 3]}, [("x", "count"), ("y", "count")]))
        found = [{row["function"]: (row["self"], row["total"]) for row in rows_of(answer)}
                 for answer in self.answers("top_functions")]
        self.assertCountEqual(found, [{"a": (0, 7), "b": (0, 5), "c": (0, 5), "d": (5, 5), "e": (2, 2)},
                                      {"a": (0, 1), "b": (3, 4), "c": (0, 1), "d": (1, 1), "f": (0, 3)}])

    def test_a_huge_flame_graph_is_thinned_but_its_figures_stay_true(self):
        stacks = {("main", f"branch{n}", *(f"{'long' * 30}{n}.{depth}" for depth in range(15)), "now"): n
                  for n in range(1, 2001)}
        self.report(profile({**stacks, ("main",): 7}))
        flame, = self.answers("flame")
        names, whole = flame["names"], 2001 * 1000
        self.assertGreater(flame["least"]["down"], 0)
        self.assertEqual(flame["down"][4:8], [0, names.index("main"), whole + 7, 7])
        self.assertEqual(flame["functions"][2 * names.index("now"):][:2], [whole, whole])
        self.assertIn([0, names.index("now"), whole, 0], [flame["up"][at:at + 4] for at in (4, 8)])

    def test_recursion_counts_once_in_functions_and_calls(self):
        self.report(profile({"a;b;a;b": 5, "a;b": 2, "c;b;b": 1}))
        flame, = self.answers("flame")
        names, calls = flame["names"], flame["calls"]
        self.assertEqual(dict(zip(names, flame["functions"][1::2])), {"total": 0, "a": 7, "b": 8, "c": 1})
        self.assertCountEqual([(names[calls[at]], names[calls[at + 1]], calls[at + 2]) for at in range(0, len(calls),
                                                                                                       3)],
                              [("a", "b", 7), ("b", "a", 5), ("c", "b", 1)])

    def test_only_so_many_events_have_flame_graphs(self):
        self.report(profile({"main": [1] * 20}, [(f"event{n}", "count") for n in range(20)]))
        self.assertEqual((len(self.answers("flame")), len(self.data["events"]["rows"])), (16, 20))

    def test_a_small_trace_s_timeline_is_whole(self):
        self.report(shaped_traces.pytorch())
        marks = [mark for strip in self.data["strips"] for mark in marks_of(int(strip), self.data)]
        self.assertCountEqual(marks, self.db.rows("SELECT ts - start_ts, dur, name, id FROM slice, trace_bounds"))

    def test_a_large_trace_s_timeline_is_merged_or_leaves_tracks_out(self):
        self.report(b"".join(workloads.track_events(40_000)))
        self.assertEqual(len(self.data["strips"]), self.db.value("SELECT count(*) FROM _strip"))
        self.assertTrue(any(strip["is_merged"] for strip in self.data["strips"].values()))
        self.report(many_tracks(10_000))
        self.assertEqual(rows_of(self.data["bounds"])[0]["tracks"], 10_000)
        self.assertIn(len(self.data["tracks"]["rows"]), range(1000, 10_000))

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
