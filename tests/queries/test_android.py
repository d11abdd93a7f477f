"""The queries on frames, launches and binder calls, against answers worked out by hand."""
from asking import MS, ask
import harness
import scene

ON_TIME, APP_DEADLINE_MISSED = 1, 64


def add_frame(trace, token, expected, actual, jank):
    tokens = f'token: {token} display_frame_token: {token + 100} pid: 10 layer_name: "list"'
    for kind, (start, end), cookie, more in (("expected", expected, 2 * token, ""),
                                             ("actual", actual, 2 * token + 1, f"jank_type: {jank}")):
        trace.packet(start, f"""frame_timeline_event {{
            {kind}_surface_frame_start {{ cookie: {cookie} {tokens} {more} }} }}""")
        if end:
            trace.packet(end, f"frame_timeline_event {{ frame_end {{ cookie: {cookie} }} }}")


def add_call(trace, number, tid, start, end, method=None):
    trace.ftrace(start, tid, f"binder_transaction {{ debug_id: {number} to_proc: 20 reply: 0 flags: 0 }}")
    trace.ftrace(start + 1, 20, f"binder_transaction_received {{ debug_id: {number} }}")
    if method:
        trace.slice(20, method, start + 2, end - 2)
    trace.ftrace(end - 1, 20, f"binder_transaction {{ debug_id: {number + 1} to_proc: 10 to_thread: {tid} reply: 1 }}")
    trace.ftrace(end, tid, f"binder_transaction_received {{ debug_id: {number + 1} }}")


class Frames(harness.TestCase):
    def setUp(self):
        super().setUp()
        trace = scene.Scene()
        add_frame(trace, 1, (100, 116), (100, 110), ON_TIME)
        add_frame(trace, 2, (116, 132), (118, 150), APP_DEADLINE_MISSED)
        add_frame(trace, 3, (150, 166), (154, 166), ON_TIME)
        add_frame(trace, 4, (166, 182), (180, 183), ON_TIME)
        add_frame(trace, 5, (190, 206), (190, None), APP_DEADLINE_MISSED)
        self.db = self.load(trace.bytes())

    def test_jank_counts_finished_frames(self):
        self.assertEqual(ask(self.db, "jank"),
                         [("app", 10, "None", 3, 75, 12), ("app", 10, "App Deadline Missed", 1, 25, 32)])
        self.assertEqual(ask(self.db, "jank", "frames frames_pct", window=(150, None)), [(2, 100)])

    def test_a_frame_is_late_by_its_end_and_not_by_its_length(self):
        self.assertEqual(ask(self.db, "late_frames", "ts process layer_name dur_ms overrun_ms jank_type"), [
            (118 * MS, "app", "list", 32, 18, "App Deadline Missed"),
            (180 * MS, "app", "list", 3, 1, "None")])
        self.assertEqual(ask(self.db, "late_frames", pid=20), [])


class Launches(harness.TestCase):
    def test_a_launch_takes_its_package_and_type_from_its_completion(self):
        trace = scene.busy_machine()
        trace.slice(20, "launchingActivity#1", 125, 162)
        trace.instant(20, "launchingActivity#1:completed-cold:app", 163)
        trace.slice(20, "launchingActivity#12", 170, 180)
        trace.instant(20, "launchingActivity#12:completed:other", 181)
        trace.slice(20, "launchingActivity#3", 182, 190)
        trace.instant(20, "launchingActivity#3:completed-same-process:app", 191)
        trace.slice(20, "launching: app", 192, 199)
        db = self.load(trace.bytes())
        self.assertEqual(ask(db, "startup"),
                         [(125 * MS, "app", "cold", 37, 5, 2, 0), (170 * MS, "other", None, 10, None, None, None)])
        self.assertEqual(ask(db, "startup", "package", package="o*"), [("other",)])

    def test_older_versions_name_the_package_in_the_slice(self):
        trace = scene.busy_machine()
        trace.slice(20, "launching: app", 170, 195)
        self.assertEqual(ask(self.load(trace.bytes()), "startup"), [(170 * MS, "app", None, 25, 15, 10, 0)])


class Binder(harness.TestCase):
    def test_calls_are_grouped_by_thread_and_method(self):
        trace = scene.Scene()
        add_call(trace, 10, 10, 100, 110, "AIDL::java::IStore::get::server")
        add_call(trace, 20, 10, 120, 150, "AIDL::java::IStore::get::server")
        add_call(trace, 30, 11, 160, 168, "not a method")
        trace.ftrace(170, 10, "binder_transaction { debug_id: 40 to_proc: 20 reply: 0 flags: 1 }")
        trace.ftrace(171, 20, "binder_transaction_received { debug_id: 40 }")
        db = self.load(trace.bytes())
        self.assertEqual(ask(db, "binder"), [
            ("app", 10, "main", 10, 1, "db", "AIDL::java::IStore::get::server", 2, 40, 30),
            ("app", 10, "worker", 11, 0, "db", None, 1, 8, 8)])
        self.assertEqual(ask(db, "binder", "calls total_ms", window=(None, 120), thread="main"), [(1, 10)])
