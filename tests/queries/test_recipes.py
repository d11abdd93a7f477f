"""Each recipe of docs/recipes.md gives the answer that its recording was made to have, and narrow questions seek."""
import re

import harness
from asking import MS
from profile_files import pprof
from scene import RSS_ANON, SLEEPING, Scene

PAGE = (harness.ROOT / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"^### ([^\n]*)\n.*?^```sql\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))

# `next` is inlined into `parse`, which calls itself in the second sample.
PROFILE = pprof("""
    sample_type { type: <objects> unit: <count> } sample_type { type: <space> unit: <bytes> }
    function { id: 1 name: <main> } function { id: 2 name: <parse> } function { id: 3 name: <next> }
    location { id: 1 line { function_id: 1 } }
    location { id: 2 line { function_id: 2 } }
    location { id: 3 line { function_id: 3 } line { function_id: 2 } }
    sample { location_id: [3, 1] value: [1, 100] }
    sample { location_id: [2, 3, 1] value: [2, 20] }
    sample { location_id: [1] value: [4, 3] }""")


def timeline():
    scene = Scene()
    scene.slice(10, "frame", 1010, 1030, "flow_ids: 7")
    scene.slice(10, "layout", 1011, 1015, 'debug_annotations { name: "rows" int_value: 12 }')
    scene.slice(10, "measure", 1012, 1013)
    scene.slice(10, "layout", 1020, 1022)
    scene.slice(11, "upload", 1035, 1036, "terminating_flow_ids: 7")
    scene.switch(1000, 0, 10)
    scene.switch(1018, 0, 11, leaving=SLEEPING)
    scene.wake(1024, 10, by=11)
    scene.switch(1025, 0, 10)
    scene.switch(1040, 0, 0, leaving=SLEEPING)
    scene.counter("queue", {1000: 2, 1001: 5, 1010: 1})
    scene.sample(1001, 10, "main walk walk")
    scene.sample(1002, 10, "main")
    scene.sample(1019, 11, "main upload")
    return scene.bytes()


OF_PROFILE = {
    "Never add different events": [("objects", "count", 3, 7), ("space", "bytes", 3, 123)],
    "Time under a function": [(120,)],
    "Time under one function, but not under another": [(3,)],
    "The stack of one sample": [(0, "main"), (1, "parse"), (2, "next")],
}

OF_TIMELINE = {
    "The total of every function in one thread": [("main", 2), ("walk", 1)],
    "The slices that overlap a window": [
        (1010 * MS, 20 * MS, "frame", "main"), (1011 * MS, 4 * MS, "layout", "main"),
        (1012 * MS, MS, "measure", "main")],
    "The children of a slice": [(1010 * MS, "layout", 4 * MS, 3 * MS), (1010 * MS, "layout", 2 * MS, 2 * MS)],
    "Everything below a slice": [
        (0, "frame", 14 * MS), (1, "layout", 3 * MS), (2, "measure", MS), (1, "layout", 2 * MS)],
    "One arg of each slice": [("layout", 4 * MS, 12), ("layout", 2 * MS, None)],
    "How long a flow took": [("frame", "upload", 25 * MS)],
    "A slice's thread, on the right of a LEFT JOIN": [(0, "upload", "worker")],
    "A thread's states in a window": [("R", MS), ("Running", 10 * MS), ("S", 6 * MS)],
    "A thread's states during each of its slices": [
        (1010 * MS, "R", MS), (1010 * MS, "Running", 13 * MS), (1010 * MS, "S", 6 * MS)],
    "A counter's value at a time": [("queue", 5)],
    "A counter's mean": [("queue", (2 * 1 + 5 * 9 + 1 * 30) / 40)],
}


class Recipes(harness.TestCase):
    def test_each_gives_its_answer(self):
        self.assertEqual(set(RECIPES), {*OF_PROFILE, *OF_TIMELINE})
        for recording, answers in (PROFILE, OF_PROFILE), (timeline(), OF_TIMELINE):
            db = self.load(recording)
            for title, rows in answers.items():
                with self.subTest(title):
                    self.assertEqual(db.rows(RECIPES[title]), rows)

    def test_sample_stack_is_the_same_from_either_end(self):
        db = self.load(PROFILE)
        expected = [(2, 0, "main", 1), (2, 1, "parse", 1), (2, 2, "next", 1), (2, 3, "parse", 0)]
        select = "SELECT sample_id, depth, function, is_outermost FROM sample_stack"
        self.assertEqual(db.rows(f"{select} WHERE sample_id = 2 ORDER BY depth"), expected)
        self.assertEqual(db.rows(f"{select} WHERE +sample_id = 2 ORDER BY depth"), expected)


class Seeking(harness.TestCase):
    def test_narrow_questions_scan_no_large_table(self):
        scene = Scene()
        for ms in range(1000, 1200):
            tid = 10 + ms % 2
            scene.switch(ms, 0, tid)
            scene.slice(tid, "outer", ms, ms + 0.8, f"flow_ids: {ms // 2 + 1}")
            scene.slice(tid, "inner", ms + 0.2, ms + 0.4)
            scene.sample(ms, tid, f"main f{ms % 50}")
        scene.counter("queue", {ms: ms % 7 for ms in range(1000, 1200)})
        db = self.load(scene.bytes())
        questions = [f"{table} WHERE ts BETWEEN 5 AND 6"
                     for table in ("slice", "counter", "sched", "thread_state", "sample")]
        questions += [f"{table} WHERE utid = 1" for table in ("thread_slice", "sched", "thread_state", "sample")]
        questions += ["slice WHERE parent_id = 5", "slice WHERE track_id = 1", "counter WHERE track_id = 1 AND ts < 5",
                      "flow WHERE slice_in = 5", "flow WHERE slice_out = 5", "sample_stack WHERE sample_id = 5"]
        for question in questions:
            plan = [row[-1] for row in db.rows(f"EXPLAIN QUERY PLAN SELECT * FROM {question}")]
            self.assertEqual([step for step in plan if re.match(r"SCAN (?![ktp]\b|CONSTANT)", step)], [], question)
        plan = [row[-1] for row in db.rows("EXPLAIN QUERY PLAN SELECT * FROM sample_stack WHERE function_id = 2")]
        self.assertEqual([step for step in plan if re.match("SCAN (?!CONSTANT)", step)], ["SCAN n"])

    def test_counters_come_in_time_order(self):
        scene = Scene()
        scene.counter("queue", {1000: 1, 1002: 2, 1004: 3, 1008: 4})
        scene.rss(1003, 30, RSS_ANON, 4096)  # Its process is known only later.
        scene.rss(1001, 11, RSS_ANON, 8192)
        scene.packet(1005, "process_tree { threads { tid: 30 tgid: 10 } }")
        scene.power("cpu_frequency", 0, {1000.5: 300, 1006: 600})
        self.assertEqual(self.load(scene.bytes()).column("SELECT ts / 1e6 FROM counter"),
                         [1000, 1000.5, 1001, 1002, 1003, 1004, 1006, 1008])
        self.assertEqual(self.load("--from", "5ms", scene.bytes()).column("SELECT ts / 1e6 FROM counter"),
                         [1000.5, 1003, 1004, 1006, 1008])
