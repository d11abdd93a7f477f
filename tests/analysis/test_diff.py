"""What `tr2sql diff` lists, and what makes it fail a build."""
import csv
import io
import json
import random

import harness
import perf_data
from recordings import MS, profile, schedule, slices

SAMPLED = (("samples", "count"), ("cpu", "nanoseconds"))


def sampled(counts):
    return profile({stack: (count, count * 1000) for stack, count in counts.items()}, SAMPLED)


def recorded(user, kernel):
    """A perf.data with that many samples in a program, and in the kernel below it."""
    recording = perf_data.Recording(perf_data.Event("cpu-clock", type=perf_data.SOFTWARE))
    recording.kernel_mmap()
    recording.launch(1, pid=10, name="app", path="/no/such/app")
    for n in range(user + kernel):
        recording.sample(2 + n, pid=10, stack=[perf_data.KERNEL_TEXT] * (n < kernel) + [perf_data.TEXT], period=MS)
    return recording.file()


class DiffTest(harness.TestCase):
    def diff(self, base, new, *arguments, status=0):
        return self.tr2sql("diff", self.load(base).path, self.load(new).path, *arguments, status=status)

    def changes(self, base, new, *arguments):
        rows = json.loads(self.diff(base, new, "--json", *arguments).stdout)
        return [(row["kind"], row["name"], row["metric"], row["base"], row["new"], row["status"]) for row in rows]

    def regressions(self, base, new, *arguments, above="10%"):
        run = self.diff(base, new, "--fail-above", above, *arguments, status=3)
        return [line.removeprefix("tr2sql: regression: ") for line in run.stderr.splitlines() if "regression" in line]

    def assert_passes(self, base, new, *arguments, above="10%"):
        self.assertNotIn("regression", self.diff(base, new, "--fail-above", above, *arguments).stderr)

    def test_functions_are_compared_by_share(self):
        base = profile({"main;parse": 50, "main;old": 30, "main;same": 20})
        new = profile({"main;parse;scan": 20, "main;parse": 140, "main;same": 40})
        self.assertEqual(self.changes(base, new), [
            ("profile", "cpu", "weight", 100, 200, "grew"),
            ("function", "parse", "self_pct", 50, 70, "grew"), ("function", "parse", "total_pct", 50, 80, "grew"),
            ("function", "scan", "self_pct", None, 10, "appeared"),
            ("function", "scan", "total_pct", None, 10, "appeared"),
            ("function", "old", "self_pct", 30, None, "vanished"),
            ("function", "old", "total_pct", 30, None, "vanished")])

    def test_slices_are_compared_by_count_total_and_percentiles(self):
        base = slices([("draw", 1), ("draw", 2), ("draw", 3), ("same", 5), ("gone", 1)])
        new = slices([("same", 5), ("draw", 1), ("draw", 2.5)])
        self.assertEqual(self.changes(base, new, "limit=1"), [
            ("slice", "draw", "total_ms", 6, 3.5, "shrank"), ("slice", "draw", "count", 3, 2, "shrank"),
            ("slice", "draw", "p50_ms", 2, 1, "shrank"), ("slice", "draw", "p99_ms", 3, 2.5, "shrank")])
        self.assertEqual({row[1] for row in self.changes(base, new)}, {"draw", "gone"})

    def test_threads_are_matched_by_name_and_not_by_id(self):
        base, new = schedule([("render", 10), ("audio", 5)]), schedule([("audio", 5), ("render", 15)], first_tid=500)
        self.assertEqual(self.changes(base, new), [("thread", "render", "cpu_ms", 10, 15, "grew")])
        self.assertEqual(self.regressions(base, new), ["thread 'render' grew by 50.0%"])

    def test_people_get_a_table_and_programs_csv(self):
        base, new = slices([("=\x1b", 10)]), slices([("=\x1b", 12)])
        self.assertEqual(self.diff(base, new).stdout.splitlines()[2].split(),
                         ["=\\x1b", "total_ms", "10.000", "12.000", "20.00", "grew", "20.00"])
        row = next(csv.DictReader(io.StringIO(self.diff(base, new, "--csv").stdout)))
        self.assertEqual((row["kind"], row["name"], row["change_pct"]), ("slice", "'=\x1b", "20.0"))
        self.assertEqual(self.diff(base, base).stderr, "No changes to list.\n")

    def test_the_gate_fails_only_above_its_threshold(self):
        base, new = slices([("draw", 10)] * 5), slices([("draw", 11)] * 5)
        self.assertEqual(self.regressions(base, new, above="9.9%"), ["slice 'draw' grew by 10.0%"])
        self.assert_passes(base, new, above="10%")
        self.assert_passes(new, base, above="0%")

    def test_more_slices_fail_but_one_outlier_does_not(self):
        base = slices([("draw", 10)] * 10)
        self.assertEqual(self.regressions(base, slices([("draw", 10)] * 15)), ["slice 'draw' grew by 50.0%"])
        self.assert_passes(base, slices([("draw", 10)] * 9 + [("draw", 100)]))

    def test_what_is_small_does_not_matter_unless_it_is_singled_out(self):
        base, new = slices([("draw", 100), ("log", 1)]), slices([("draw", 100), ("log", 3)])
        self.assert_passes(base, new)
        self.assertEqual(self.regressions(base, new, "name=log"), ["slice 'log' grew by 200.0%"])

    def test_something_new_fails_but_something_renamed_does_not(self):
        base = slices([("draw", 80), ("layout", 20)])
        self.assert_passes(base, slices([("draw", 80), ("measure", 20)]))
        self.assertEqual(self.regressions(base, slices([("draw", 80), ("layout", 20), ("sleep", 25)])),
                         ["slice 'sleep' appeared, and the whole grew by 25.0%"])

    def test_a_slower_function_fails_whatever_the_limit_shows(self):
        base, new = sampled({"main;a": 1000, "main;b": 3000}), sampled({"main;a": 1500, "main;b": 3000})
        self.assertEqual(self.regressions(base, new, "limit=0"), ["function 'a' grew by 50.0%"])

    def test_a_share_that_grew_because_another_function_got_faster_passes(self):
        self.assert_passes(sampled({"main;a": 1000, "main;b": 3000}), sampled({"main;a": 1000, "main;b": 500}))

    def test_a_caller_fails_when_many_small_callees_got_slower(self):
        base, new = (sampled({"main;b": 3000, **{f"main;a;part{n}": cost for n in range(50)}}) for cost in (20, 30))
        self.assertEqual(self.regressions(base, new), ["function 'a' grew by 50.0%"])

    def test_the_kernel_is_judged_only_where_it_is_most_of_the_base(self):
        self.assert_passes(recorded(1000, 200), recorded(1000, 700))
        self.assert_passes(recorded(1000, 700), recorded(1200, 200))
        self.assertEqual(self.regressions(recorded(500, 600), recorded(500, 1200)),
                         ["function '[unknown] in [kernel.kallsyms]' grew by 100.0%"])

    def test_samples_of_a_clock_give_threads_their_cpu_time(self):
        self.assertIn(("thread", "app / app", "cpu_ms", 10, 13, "grew"), self.changes(recorded(10, 0), recorded(13, 0)))

    def test_too_few_samples_prove_nothing(self):
        self.assert_passes(sampled({"main;a": 10, "main;b": 30}), sampled({"main;a": 15, "main;b": 30}))

    def test_everything_slower_alike_fails_only_beyond_what_a_busy_machine_explains(self):
        base = sampled({"main;a": 1000, "main;b": 3000})
        self.assert_passes(base, sampled({"main;a": 1300, "main;b": 3900}))
        self.assertEqual(self.regressions(base, sampled({"main;a": 2000, "main;b": 6000})),
                         ["profile 'cpu' grew by 100.0%"])

    def test_instructions_get_no_allowance_for_a_busy_machine(self):
        base, new = (profile({"main": count}, [("instructions:u", "count")]) for count in (1000, 1200))
        self.assertEqual(self.regressions(base, new), ["profile 'instructions:u' grew by 20.0%"])

    def test_samplings_of_one_program_pass(self):
        chance = random.Random(1)
        stacks, odds = [f"main;part{n % 4};f{n}" for n in range(30)], [1 / (n + 1) for n in range(30)]

        def record(count):
            drawn = chance.choices(stacks, odds, k=count)
            return sampled({stack: drawn.count(stack) for stack in stacks})

        for count in (50, 200, 1000, 5000):
            self.assert_passes(record(count), record(count * 11 // 10))

    def test_another_event_can_be_chosen(self):
        base, new = sampled({"a": 1}), sampled({"a": 2})
        self.assertEqual(self.changes(base, new, "event=samples"), [("profile", "samples", "weight", 1, 2, "grew")])
        self.assertIn("no event is named 'cycles'", self.diff(base, new, "event=cycles", status=1).stderr)

    def test_a_gate_cannot_pass_by_seeing_nothing(self):
        cycles = profile({"a": 1}, [("cycles", "count")])
        self.assertIn("nothing to compare", self.diff(slices([("a", 1)]), cycles, status=1).stderr)
        self.assertIn("nothing to compare", self.diff(sampled({"a": 1}), cycles, status=1).stderr)
        self.assertIn("slices are not compared: only BASE has any",
                      self.diff(slices([("a", 1)]) + schedule([("a", 1)]), schedule([("a", 1)])).stderr)

    def test_wrong_usage_is_explained(self):
        for arguments, advice in ((["--fail-above", "0.1"], "such as 10%"), (["--csv", "--json"], "choose one"),
                                  (["proces=a"], "did you mean 'process'?")):
            self.assertIn(advice, self.tr2sql("diff", "a.db", "b.db", *arguments, status=2).stderr)
