"""A filtered query takes one of several shortcuts, by how much passes. Each must equal a plain count over the rows."""
import collections
import itertools
from unittest import mock

from asking import MS, QUERIES, ask, rounded
import harness
import perf_data
from small_traces import runs_with_a_late_one
from test_summaries import END, random_trace

# From nearly nothing to everything, with edges both on and between the times of events.
WINDOWS = (1000, 1003), (500.5, 1400), (0, 1490), (301, 2900), (20.25, 2 * END), (2 * END, 3 * END)
THREAD_FILTERS = ({}, "TRUE"), ({"pid": 10}, "pid = 10"), ({"tid": 20}, "tid = 20")


def with_threshold(old, new):
    """Lets a small trace take the way of a large one."""
    changed = {name: text.replace(old, new) for name, text in QUERIES.items() if old in text}
    assert changed
    return mock.patch.dict(QUERIES, changed)


def sums(pairs):
    totals = collections.Counter()
    for key, value in pairs:
        totals[key] += value
    return totals


class Shortcuts(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = random_trace()

    def setUp(self):
        super().setUp()
        self.db = self.load(self.trace)

    def filters(self, threads=THREAD_FILTERS):
        """Each filter's parameters, and its conditions in SQL: `chosen` for a thread, and `starts` and `overlaps`."""
        for window, (parameters, condition) in itertools.product(WINDOWS, threads):
            since, until = (round(ms * MS) for ms in window)
            yield {"window": window, "limit": -1, **parameters}, {
                "chosen": f"utid IN (SELECT utid FROM named_thread WHERE {condition})" if parameters else "TRUE",
                "starts": f"ts >= {since} AND ts < {until}",
                "overlaps": f"dur >= 0 AND ts < {until} AND (ts >= {since} OR ts + dur > {since})",
                "clipped": f"(min(ts + dur, {until}) - max(ts, {since}))"}

    def assert_rows(self, query, columns, parameters, expected):
        self.assertCountEqual(ask(self.db, query, columns, **parameters), rounded(expected), (query, parameters))

    def do_without_indexes(self):
        """As with a version 1 file."""
        stand_in = (harness.ROOT / "schema/upgrade/_time_indexes.sql").read_text()
        self.db.connection.execute(f"CREATE TEMP VIEW _time_indexes AS {stand_in}")

    def test_slices_without_the_index(self):
        queries = "slice_stats", "slice_states", "slowest_slices"
        expected = [ask(self.db, query, window=(500, 900), pid=10) for query in queries]
        self.do_without_indexes()
        self.assertTrue(all(expected))
        self.assertEqual([ask(self.db, query, window=(500, 900), pid=10) for query in queries], expected)

    def test_thread_states_with_marks_and_without_the_index(self):
        self.assertGreater(len(self.db.rows("SELECT * FROM _state_mark")), 30)
        for has_indexes in True, False:
            if not has_indexes:
                self.do_without_indexes()
            for parameters, sql in self.filters():
                self.assert_rows("thread_states", "tid running_ms runnable_ms blocked_ms sleeping_ms", parameters,
                                 self.db.rows("""
                    SELECT tid, sum(t * (state = 'Running')), sum(t * (state IN ('R', 'R+'))), sum(t * (state = 'D')),
                      sum(t * (state IN ('S', 'T')))
                    FROM (SELECT *, {clipped} / 1e6 AS t FROM thread_state WHERE {chosen} AND {overlaps})
                    JOIN thread USING (utid) GROUP BY utid""".format(**sql)))

    def test_the_marks_of_an_upgrade_are_those_of_an_import(self):
        self.assertCountEqual(self.db.rows((harness.ROOT / "schema/upgrade/_state_mark.sql").read_text()),
                              self.db.rows("SELECT * FROM _state_mark"))

    def test_cpu_time_and_load(self):
        for parameters, sql in self.filters():
            times = self.db.rows("""SELECT tid, sum({clipped}) / 1e6 FROM sched JOIN thread USING (utid)
                                    WHERE NOT is_idle AND {chosen} AND {overlaps} GROUP BY utid""".format(**sql))
            self.assert_rows("cpu_time", "tid cpu_ms", parameters, times)
            buckets = ask(self.db, "cpu_load", "cpu_ms", bucket_ms=400, **parameters)
            self.assertAlmostEqual(sum(ms or 0 for ms, in buckets), sum(ms for _, ms in times), places=4)

    def test_the_time_at_each_level(self):
        for query, level in ("cpu_frequency", "khz"), ("cpu_idle", "state"):
            for parameters, sql in self.filters(THREAD_FILTERS[:1]):
                self.assert_rows(query, f"cpu {level} time_ms", parameters, self.db.rows("""
                    SELECT cpu, iif(value = 4294967295, -1, value), sum({clipped}) / 1e6 AS time
                    FROM counter JOIN track ON track.id = track_id WHERE type = '{query}' AND {overlaps}
                    GROUP BY 1, 2 HAVING time > 0""".format(query=query, **sql)))

    def test_slices_by_the_index_and_by_one_pass(self):
        for threshold, (parameters, sql) in itertools.product(("50000", "30"), self.filters(THREAD_FILTERS[::2])):
            slices = self.db.rows("""SELECT name, dur, id, utid FROM slice JOIN named_track USING (track_id)
                                     WHERE dur >= 0 AND {chosen} AND {starts} ORDER BY dur DESC, id""".format(**sql))
            stats = []
            for name in {row[0] for row in slices}:
                durs = sorted(dur for other, dur, _, _ in slices if other == name)
                ranked = (durs[(len(durs) * percent + 99) // 100 - 1] / MS for percent in (50, 90, 99, 100))
                stats.append((name, len(durs), sum(durs) / MS, *ranked))
            with with_threshold("50000", threshold):
                found = ask(self.db, "slice_stats", "name count total_ms p50_ms p90_ms p99_ms max_ms", **parameters)
                self.assertCountEqual([row for row in found if row[1]], rounded(stats), parameters)
                self.assertEqual(ask(self.db, "slowest_slices", "id", **{**parameters, "limit": 3, "name": "b"}),
                                 [(row[2],) for row in slices if row[0] == "b"][:3])
                self.assert_rows("slice_states", "name count", parameters,
                                 sums((row[0], 1) for row in slices if row[3] is not None).items())

    def test_one_pass_finds_a_slice_that_missed_its_round(self):
        layout = "\tfield:unsigned int vec;\toffset:8;\tsize:4;\tsigned:0;\n"
        r = perf_data.Recording(*(
            perf_data.Event(f"irq:softirq_{edge}", perf_data.TRACEPOINT, config, perf_data.USUAL_FIELDS + " raw",
                            layout=layout) for config, edge in ((1, "entry"), (2, "exit"))))
        starts = [*range(1000, 16_000, 10), 500, *range(16_000, 31_000, 10)]
        for ts in starts:
            for event in 0, 1:
                r.sample(ts + event, 10, [perf_data.TEXT], cpu=int(ts == 500), event=event, raw=r.pack("8xI", 1))
            r.round()
        db = self.load(r.file())
        self.assertNotEqual(db.column("SELECT ts FROM slice ORDER BY id"), sorted(starts))
        with with_threshold("50000", "1"):
            for since, until in (0, 1000), (0, 2000), (15_980, 16_000), (20_000, 40_000):
                window = {"from": since, "to": until}
                expected = [(ts,) for ts in starts if since <= ts < until]
                self.assertCountEqual(ask(db, "slowest_slices", "ts", limit=-1, **window), expected)
                self.assertEqual(ask(db, "slice_stats", "count", **window), [(len(expected),)])

    def test_cpu_time_finds_a_run_that_missed_its_round(self):
        db = self.load(runs_with_a_late_one(late_before_ms=3000, until_ms=5000))
        self.assertEqual(db.value("SELECT id FROM sched WHERE ts = 500e6"), 199)
        self.assertEqual(ask(db, "cpu_time", "tid cpu_ms", to=600 * MS), [(11, 4)])
        self.assertEqual(ask(db, "cpu_time", "tid cpu_ms", **{"from": 600 * MS}), [(10, 1600)])

    def stacks(self, sql):
        """The weight of each sample that passes, and its functions with their files, outermost first."""
        frames = collections.defaultdict(list)
        for sample, *function in self.db.rows("SELECT sample_id, function, file FROM sample_stack ORDER BY depth"):
            frames[sample].append(tuple(function))
        return [(frames[sample] or [("[unknown]", None)], weight) for sample, weight
                in self.db.rows("SELECT id, weight FROM sample WHERE {chosen} AND {starts}".format(**sql))]

    def test_functions_files_and_calls(self):
        for parameters, sql in self.filters(THREAD_FILTERS[:2]):
            stacks = self.stacks(sql)
            whole = sum(weight for _, weight in stacks)
            selves = sums((stack[-1], weight) for stack, weight in stacks)
            totals = sums((function, weight) for stack, weight in stacks for function in set(stack))
            rows = [(*key, selves[key], total, 100 * total / whole) for key, total in totals.items()]
            self.assert_rows("top_functions", "function file self total total_pct", parameters, rows)
            for by, key in ("self", lambda row: row[2:4]), ("total", lambda row: row[3]):
                leaders = ask(self.db, "top_functions", "function file self total", **{**parameters, "limit": 2}, by=by)
                self.assertEqual(list(map(key, leaders)), sorted(map(key, rows), reverse=True)[:2])
            self.assert_rows("missing_symbols", "file self total", parameters,
                             [row[1:4] for row in rows if row[0] == "[unknown]" and row[1]])
            self.assert_rows("top_files", "file total", parameters, sums(
                (file, weight) for stack, weight in stacks for file in {file for _, file in stack}).items())
            calls = sums((call, weight) for stack, weight in stacks
                         for call in {(a, b) for (a, _), (b, _) in zip(stack, stack[1:]) if a != b})
            for query, end in ("callees", 0), ("callers", 1):
                self.assert_rows(query, None, {**parameters, "function": "f"},
                                 [(*call, weight) for call, weight in calls.items() if call[end] == "f"])

    def test_flame_graph_by_ancestors_and_by_the_summarys_bound(self):
        for (parameters, sql), file in itertools.product(self.filters(THREAD_FILTERS[:1]), ("", "*lib*")):
            stacks = [([name for name, _ in stack], weight) for stack, weight in self.stacks(sql)
                      if not file or "lib" in (stack[-1][1] or "")]
            values = sums((("total", *names[:depth]), weight)
                          for names, weight in stacks for depth in range(len(names) + 1))
            shown = [(len(path) - 1, value, path[-1]) for path, value in sorted(values.items())
                     if 100 * value >= 2 * values["total",]]
            for threshold in "10000", "0":
                with with_threshold("10000", threshold):
                    self.assertEqual(
                        ask(self.db, "flame_graph", "level value label", min_pct=2, file=file, **parameters), shown)

    def test_threads_in_a_file_that_has_few_stacks_or_most(self):
        for file in "*lib*", "*":
            self.assert_rows("top_threads", "tid samples", {"file": file}, self.db.rows(f"""
                SELECT tid, count(*) FROM sample JOIN thread USING (utid)
                WHERE (SELECT file FROM sample_stack WHERE sample_id = sample.id ORDER BY depth DESC) GLOB '{file}'
                GROUP BY tid"""))

    def test_call_tree_has_the_nodes_that_share_a_row(self):
        self.assertTrue(self.db.rows("SELECT * FROM _call_weight WHERE sharers > 1"))
        stacks = self.stacks({"chosen": "TRUE", "starts": "TRUE"})
        selves = sums((tuple(stack), weight) for stack, weight in stacks)
        totals = sums((tuple(stack[:depth + 1]), weight) for stack, weight in stacks for depth in range(len(stack)))
        paths, found = {None: ()}, []
        for node, parent, function, file, *weights in self.db.rows(
                "SELECT id, parent_id, function, file, self, total FROM call_tree ORDER BY id"):
            paths[node] = *paths[parent], (function, file)
            found.append((paths[node], *weights))
        self.assertCountEqual(found, [(path, selves[path], total) for path, total in totals.items()])
