"""What the tests of perf.data ask of a database."""
import harness

SAMPLES = "SELECT ts, tid, cpu, weight FROM sample LEFT JOIN thread USING (utid) ORDER BY sample.id"
EVENTS = "SELECT name, weight FROM sample JOIN sample_event e ON e.id = event_id ORDER BY sample.id"


class PerfTest(harness.TestCase):
    def stacks(self, db, table="sample"):
        """Each row's stack, innermost first. A frame is its name, or else FILE+OFFSET."""
        frames = {}
        for callsite, parent, name, path, offset in db.rows("""
                SELECT c.id, parent_id, f.name, m.name, printf('%x', rel_pc) FROM stack_profile_callsite c
                JOIN stack_profile_frame f ON f.id = frame_id JOIN stack_profile_mapping m ON m.id = mapping
                ORDER BY c.id"""):
            frames[callsite] = [name or f"{path.rpartition('/')[2]}+{offset}", *frames.get(parent, [])]
        return [" ".join(frames.get(callsite, [])) for callsite in db.column(f"SELECT callsite_id FROM {table}")]

    def metadata(self, db, name):
        return db.value("SELECT coalesce(str_value, int_value) FROM metadata WHERE name = ?", [name])

    def assert_no_loss(self, db):
        self.assertEqual(db.rows("SELECT name FROM stats WHERE value AND severity IN ('error', 'data_loss')"), [])
