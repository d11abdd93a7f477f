"""Android's frame timeline."""
from harness import TestCase
from perfetto_text import trace


def frame(cookie, ts, dur, kind, fields):
    return f"""packet {{ timestamp: {ts + dur} frame_timeline_event {{ frame_end {{ cookie: {cookie} }} }} }}
               packet {{ timestamp: {ts}
                         frame_timeline_event {{ {kind}_frame_start {{ cookie: {cookie} {fields} }} }} }}"""


class Frames(TestCase):
    def test_an_apps_frames_flow_into_the_display_frame(self):
        app = "token: 1 display_frame_token: 2 pid: 50"
        db = self.load(trace(
            frame(1, 10, 16, "expected_surface", f'{app} layer_name: "top"') +
            frame(2, 10, 16, "expected_surface", f'{app} layer_name: "bar"') +
            frame(3, 11, 30, "actual_surface", f'{app} layer_name: "top" present_type: 2 jank_type: 66') +
            frame(4, 12, 5, "actual_surface", f'{app} layer_name: "bar" jank_type: 1 on_time_finish: true') +
            frame(5, 40, 8, "actual_display", "token: 2 pid: 60 jank_severity_score: 0.5")))
        self.assertEqual(db.rows("SELECT ts, dur, name, pid, surface_frame_token, display_frame_token, layer_name "
                                 "FROM expected_frame_timeline_slice "
                                 "JOIN (SELECT upid, pid FROM process) USING (upid)"),
                         [(10, 16, "1", 50, 1, 2, "top")])
        self.assertEqual(db.rows("SELECT ts, dur, depth, present_type, on_time_finish, jank_type, jank_severity_type, "
                                 "jank_score FROM actual_frame_timeline_slice ORDER BY id"), [
            (11, 30, 0, "Late Present", 0, "SurfaceFlinger Scheduling, App Deadline Missed", "Unknown", 0),
            (12, 5, 0, "Unspecified Present", 1, "None", "None", 0),
            (40, 8, 0, "Unspecified Present", 0, "Unspecified", "Unknown", 0.5)])
        self.assertCountEqual(db.rows("SELECT a.ts, b.ts FROM flow JOIN slice a ON a.id = slice_out "
                                      "JOIN slice b ON b.id = slice_in"), [(11, 40), (12, 40)])
        self.assertEqual(db.stat("frame_timeline_unpaired_end_event"), 0)

    def test_the_tag_says_who_is_to_blame(self):
        cases = [("surface", "jank_type: 72", "Self Jank"), ("surface", "jank_type: 8", "Other Jank"),
                 ("surface", "jank_type: 128", "Buffer Stuffing"), ("surface", "jank_type: 1024", "No Jank"),
                 ("surface", "jank_type: 1 present_type: 4", "Dropped Frame"),
                 ("display", "jank_type: 8", "Self Jank"), ("display", "jank_type: 128", "No Jank"),
                 ("display", "jank_type: 512", "SurfaceFlinger Stuffing"),
                 ("display", "jank_type: 1024", "Dropped Frame"),
                 ("display", "jank_type: 8192", "Non-perceivable Jank"), ("display", "", "Unspecified")]
        tokens = {"surface": "token: 1 display_frame_token: 2", "display": "token: 3"}
        db = self.load(trace("".join(frame(at, at, 1, f"actual_{kind}", f"pid: 5 {tokens[kind]} {fields}")
                                     for at, (kind, fields, _) in enumerate(cases, 1))))
        self.assertEqual(db.column("SELECT jank_tag FROM actual_frame_timeline_slice ORDER BY ts"),
                         [tag for _, _, tag in cases])

    def test_a_start_that_lacks_a_token_is_counted_and_so_is_its_end(self):
        db = self.load(trace(frame(1, 10, 5, "expected_display", "pid: 5")))
        self.assertEqual(db.rows("SELECT * FROM slice"), [])
        self.assertEqual((db.stat("frame_timeline_event_parser_errors"), db.stat("frame_timeline_unpaired_end_event")),
                         (1, 1))

    def test_an_end_at_an_unknown_time_leaves_the_frame_open(self):
        db = self.load(trace(frame(1, 10, 2**63 - 1000, "actual_display", "token: 2 pid: 60")))
        self.assertEqual(db.rows("SELECT ts, dur, end_ts FROM slice, trace_bounds"), [(10, -1, 11)])
        self.assertEqual(db.stat("frame_timeline_event_parser_errors"), 1)
