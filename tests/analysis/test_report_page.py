"""The report in a real browser."""
import re

import harness
from browser import Browser
from recordings import HOSTILE_NAMES, as_text, counter, profile, slices, system_trace

STACKS = {"main;parse;scan": 300, "main;parse": 100, "main;draw;scan;scan": 200, "main;draw;blit": 400}


class ReportPageTest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def tearDown(self):
        self.assertEqual(self.page.complaints(), [])

    def show(self, recording, base=None, scheme="light"):
        out = self.fresh_path(".html")
        self.tr2sql("report", *(["--base", self.load(base).path] if base else []), self.load(recording).path, out)
        self.page.open(out, scheme)

    def widths(self):
        """Each frame's label and its percentage of the graph's width."""
        return sorted(map(tuple, self.page.evaluate(
            "[...document.querySelectorAll('.frame')].map(frame => [frame.textContent, "
            "Math.round(100 * frame.offsetWidth / frame.parentNode.offsetWidth)])")))

    def colour(self, selector, text=None):
        value = self.page.evaluate("getComputedStyle(arguments[0]).backgroundColor", self.page.find(selector, text))
        return [float(number) for number in re.findall(r"[\d.]+", value)]

    def test_only_sections_with_data_are_shown(self):
        self.show(profile(STACKS))
        self.assertEqual(self.page.texts("h2"), ["Overview", "Profile"])
        self.show(system_trace())
        self.assertEqual(self.page.texts("nav a"), ["Overview", "Slices", "CPU", "Counters", "Frames"])
        self.assertIn("draw\t2\t30 ms", self.page.evaluate(
            "[...document.querySelectorAll('#slices tr')].map(row => "
            "[...row.cells].slice(0, 3).map(cell => cell.textContent).join('\\t'))"))
        self.assertIn("9 ms", self.page.texts("#frames td"))

    def test_lost_data_is_shown_first(self):
        self.show(slices([("draw", 1)] * 3)[:-3])
        self.assertEqual(self.page.texts("#overview .warning h3"), ["Data was lost"])

    def test_a_click_zooms_the_flame_graph_and_another_resets_it(self):
        self.show(profile(STACKS))
        whole = [("blit", 40), ("draw", 60), ("main", 100), ("parse", 40), ("scan", 20), ("scan", 20), ("scan", 30),
                 ("total", 100)]
        self.assertEqual(self.widths(), whole)
        self.page.click(".frame", "parse")
        self.assertEqual(self.widths(), [("main", 100), ("parse", 100), ("scan", 75), ("total", 100)])
        self.page.click(".reset")
        self.assertEqual(self.widths(), whole)

    def test_a_search_marks_frames_and_counts_recursion_once(self):
        self.show(profile(STACKS))
        self.page.type(".flame input", "SC.n")
        self.assertEqual(self.page.texts(".frame.match"), ["scan"] * 3)
        self.assertEqual(self.page.texts(".found"), ["50.0% matched"])
        self.page.type(".flame input", "(")
        self.assertEqual(self.page.texts(".found"), ["0.0% matched"])
        self.page.click("td.function button", "blit")
        self.assertEqual(self.page.texts(".frame.match"), ["blit"])

    def test_pointing_gives_the_numbers(self):
        self.show(profile(STACKS))
        self.page.hover(".frame", "parse")
        self.assertEqual(self.page.texts("#tooltip > *"), ["parse", "Total 400 ns (40.0%)", "Self 100 ns (10.0%)"])
        self.show(counter("queue", [1, 7, 7, 7, 2]))
        self.page.hover("figure svg")
        self.assertEqual(self.page.texts("#tooltip strong"), ["7"])

    def test_each_event_has_its_flame_graph(self):
        self.show(profile({"a": (3, 1024), "b": (1, 3072)}, [("objects", "count"), ("space", "bytes")]))
        self.assertEqual(self.widths(), [("a", 25), ("b", 75), ("total", 100)])
        self.assertIn("3 KiB", self.page.texts("#profile td"))
        self.page.click(".choices button", "objects")
        self.assertEqual(self.widths(), [("a", 75), ("b", 25), ("total", 100)])

    def test_a_table_sorts_unfolds_and_filters(self):
        self.show(slices([(f"step {n:02}", n) for n in range(1, 16)]))
        self.assertEqual(self.page.texts("td.name"), [f"step {n:02}" for n in range(15, 5, -1)])
        self.page.click("#slices th button", "name")
        self.page.click("#slices .more")
        self.assertEqual(self.page.texts("td.name"), [f"step {n:02}" for n in range(1, 16)])
        self.page.type("#slices input", "STEP 12")
        self.assertEqual(self.page.texts("td.name"), ["step 12"])

    def test_against_a_base_growth_is_red_and_shrinkage_blue(self):
        self.show(profile({"main;parse": 80, "main;draw": 20}), base=profile({"main;parse": 40, "main;draw": 40,
                                                                              "main;gone": 20}))
        (red, _, blue), (other_red, _, other_blue) = self.colour(".frame", "parse"), self.colour(".frame", "draw")
        self.assertTrue(red > blue and other_red < other_blue)
        self.assertIn("vanished", self.page.texts("#changes td"))
        self.page.click(".choices button", "Widths from base")
        self.assertIn(("gone", 20), self.widths())
        self.page.hover(".frame", "parse")
        self.assertIn("40.0% in the base, 80.0% now", self.page.texts("#tooltip div"))

    def test_it_follows_the_colour_scheme_until_told_otherwise(self):
        for scheme, is_dark in (("light", False), ("dark", True)):
            self.show(profile(STACKS), scheme=scheme)
            self.assertEqual(max(self.colour("body")) < 128, is_dark)
            self.page.click("#theme")
            self.assertEqual(max(self.colour("body")) < 128, not is_dark)

    def test_names_stay_text(self):
        names = [as_text(name) for name in HOSTILE_NAMES]
        self.show(profile({(name,): 1 for name in HOSTILE_NAMES}, [(HOSTILE_NAMES[3], "__proto__")]))
        self.assertCountEqual(self.page.texts(".frame"), [*names, "total"])
        self.page.hover(".frame", names[3])
        self.assertEqual(self.page.texts("#tooltip strong"), [names[3]])
        self.assertEqual(self.page.texts("img"), [])
        self.show(slices([(name, 1) for name in HOSTILE_NAMES]) + counter(HOSTILE_NAMES[3], [1, 2]))
        self.assertCountEqual(self.page.texts("#slices td.name"), names)
        self.assertEqual(self.page.texts("figcaption"), [names[3]])
        self.assertEqual(self.page.texts("img"), [])
