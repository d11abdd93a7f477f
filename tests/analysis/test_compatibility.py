"""What each format version promised is still there, and its databases can still be read."""
import json
import lzma
import re
import sqlite3

import harness
from project_tools import canned_queries, public_interface, schema_comments
from recordings import EACH_KIND, KALLSYMS

CURRENT = public_interface.current_version()


class InterfaceTest(harness.TestCase):
    def test_nothing_that_was_promised_is_gone_moved_or_of_another_type(self):
        self.assertEqual(public_interface.promised(CURRENT) - public_interface.offered(), set())

    def test_everything_public_is_promised(self):
        self.assertEqual(public_interface.offered() - public_interface.promised(CURRENT), set(),
                         "run tools/freeze-format")

    def test_a_changed_type_or_order_breaks_a_promise(self):
        promised = public_interface.promised(1)
        start, end, real_end = ("start_ts", "INTEGER"), ("end_ts", "INTEGER"), ("end_ts", "REAL")
        self.assertLessEqual(public_interface.table_lines("trace_bounds", [start, end]), promised)
        for changed in [end, start], [start, real_end]:
            self.assertFalse(public_interface.table_lines("trace_bounds", changed) <= promised)


class OldDatabaseCase(harness.TestCase):
    version = 1

    def old(self, kind, sql=""):
        frozen = harness.TESTDATA / f"version{self.version}/{kind}.db.xz"
        path = self.write(lzma.decompress(frozen.read_bytes()), f"{kind}.db")
        with sqlite3.connect(path) as connection:
            connection.executescript(sql)
        connection.close()
        return path

    def answer(self, db, query):
        return json.loads(self.tr2sql("query", "--json", db, query).stdout)

    def ask(self, db, query, *columns):
        return [tuple(row[column] for column in columns or row) for row in self.answer(db, query)]


class OldDatabasesTest(OldDatabaseCase):
    def test_they_give_the_answers_of_their_recordings(self):
        self.assertIn(("draw", 30), self.ask(self.old("perfetto"), "slice_stats", "name", "total_ms"))
        self.assertEqual(self.ask(self.old("perfetto"), "cpu_time", "thread", "cpu_ms"), [("render", 20), ("audio", 5)])
        self.assertEqual(self.ask(self.old("perf"), "top_threads", "thread", "weight"), [("app", 40)])
        self.assertEqual(self.ask(self.old("pprof"), "top_functions", "function", "self", "total"),
                         [("parse", 30, 30), ("main", 10, 40)])
        self.assertEqual(self.ask(self.old("ark"), "top_files", "file", "self"), [("/no/such/app.abc", 1)])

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

    def test_they_have_todays_tables_and_columns_and_are_not_changed(self):
        db = self.old("perfetto")
        before = db.read_bytes()
        public = [relation for relation in schema_comments.read_relations() if relation.is_public()]
        listed = " UNION ALL ".join(f"SELECT '{each.name}' AS relation, name FROM pragma_table_xinfo('{each.name}')"
                                    for each in public)
        self.assertEqual(self.ask(db, listed),
                         [(relation.name, column.name) for relation in public for column in relation.columns])
        self.assertEqual(self.ask(db, "SELECT version, command FROM database_writer"),
                         [(f"{self.version}.0.0", "import")])
        self.assertEqual(db.read_bytes(), before)

    def test_their_startups_are_in_a_table_by_the_time_that_they_are_read(self):
        sql = "SELECT type FROM pragma_table_list('_android_startup_process')"
        self.assertEqual(self.ask(self.old("perfetto"), sql), [("table",)])

    def test_a_script_may_give_its_temporary_view_any_name(self):
        for name in "sample_stack", '"slice"', "Database_Writer":
            sql = f"CREATE TEMP VIEW {name} AS SELECT 7 AS mine; SELECT * FROM {name}"
            self.assertEqual(self.ask(self.old("pprof"), sql), [(7,)])


class Version2Test(OldDatabasesTest):
    version = 2

    def test_every_canned_query_runs_on_them(self):
        android, pytorch = self.old("android"), self.old("pytorch")
        answers = {query.name: self.answer(android, query.name) for query in canned_queries.read_queries()}
        self.assertTrue(answers["late_frames"] and answers["wait_chain"] and self.answer(pytorch, "gpu_kernels"))

    def test_other_tables_or_views_need_another_format_version(self):
        def shape(db):
            listed = db.rows("SELECT type, name, sql FROM sqlite_schema")
            return {(kind, name, " ".join(re.sub(r"--.*", "", sql or "").split())) for kind, name, sql in listed}

        self.assertEqual(CURRENT, self.version, "freeze the new version's databases, and move this test to them")
        self.assertEqual(shape(self.load(EACH_KIND["pprof"]())), shape(self.open(self.old("pprof"))))


class UpgradeTest(OldDatabaseCase):
    SCHEMA = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"

    def test_the_schema_becomes_that_of_a_new_import(self):
        old = self.old("perfetto")
        self.assertIn(f"upgraded from format version 1 to {CURRENT}", self.tr2sql("upgrade", old).stderr)
        upgraded, new = self.open(old), self.load(EACH_KIND["perfetto"]())
        self.assertEqual(upgraded.rows(self.SCHEMA), new.rows(self.SCHEMA))
        self.assertEqual(upgraded.value("PRAGMA user_version"), CURRENT)
        self.assertEqual(upgraded.rows("SELECT format_version, command FROM database_writer"),
                         [(1, "import"), (CURRENT, "upgrade")])
        self.assertEqual(new.rows("SELECT 'tr2sql ' || version, command FROM database_writer"),
                         [(self.tr2sql("--version").stdout.strip(), "import")])

    def test_every_public_row_and_id_is_kept(self):
        for kind in EACH_KIND:
            old = self.open(self.old(kind))
            names = old.column("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') "
                               "AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'")
            before = {name: old.connection.execute(f"SELECT * FROM {name}") for name in names}
            before = {name: (len(rows.description), sorted(rows, key=repr)) for name, rows in before.items()}
            self.tr2sql("upgrade", old.path)
            new = self.open(old.path)
            for name, (width, rows) in before.items():
                kept = [row[:width] for row in new.rows(f"SELECT * FROM {name}")]
                self.assertEqual(sorted(kept, key=repr), rows, name)

    def test_every_query_answers_alike_before_and_after(self):
        queries = [query.name for query in canned_queries.read_queries() if query.name != "overview"]
        queries.append("SELECT * FROM sample_stack ORDER BY sample_id, depth")
        for kind in "perfetto", "perf":
            db = self.old(kind)
            self.answer(db, "overview")
            before = {query: self.answer(db, query) for query in queries}
            self.tr2sql("upgrade", db)
            self.assertEqual({query: self.answer(db, query) for query in queries}, before)
            self.assertTrue(any(before.values()))

    def test_until_then_a_users_table_wins_over_a_new_one_of_its_name(self):
        db = self.old("pprof", "CREATE TABLE sample_stack AS SELECT 7 AS mine")
        self.assertEqual(self.ask(db, "SELECT * FROM sample_stack"), [(7,)])

    def test_what_the_user_added_is_kept(self):
        path = self.old("perfetto", """
            CREATE TABLE notes (slice_id REFERENCES _slice (id), note);
            INSERT INTO notes (rowid, slice_id, note) VALUES (40, 1, 'slow');
            CREATE VIEW noted AS SELECT name, note FROM notes JOIN slice ON id = notes.slice_id;
            ALTER TABLE counter ADD "my flag" TEXT;
            UPDATE counter SET "my flag" = 'high' WHERE value = 5;
            CREATE INDEX by_flag ON counter ("my flag");
            CREATE TRIGGER note_it AFTER INSERT ON counter BEGIN INSERT INTO notes VALUES (0, 'new'); END""")
        noted = self.open(path).rows("SELECT * FROM noted")
        path.chmod(0o640)
        self.tr2sql("upgrade", path)
        db = self.open(path)
        self.assertEqual(db.rows("SELECT rowid, note FROM notes"), [(40, "slow")])
        self.assertEqual(db.rows("SELECT * FROM noted"), noted)
        self.assertEqual(db.rows('SELECT value FROM counter INDEXED BY by_flag WHERE "my flag" = \'high\''), [(5,)])
        self.assertEqual(db.column("SELECT name FROM sqlite_schema WHERE type = 'trigger'"), ["note_it"])
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)

    def test_a_file_that_cannot_be_upgraded_is_left_alone(self):
        for sql, message in [("CREATE VIEW Sample_Stack AS SELECT 1", "of your own called sample_stack"),
                             ("DROP TABLE flow; CREATE VIEW flow AS SELECT 1", "lacks the table flow")]:
            path = self.old("perfetto", sql)
            before = path.read_bytes()
            self.assertIn(message, self.tr2sql("upgrade", path, status=1).stderr)
            self.assertEqual(path.read_bytes(), before)
            self.assertEqual(list(self.folder.iterdir()), [path])

    def test_a_current_file_is_left_alone(self):
        path = self.load(EACH_KIND["pprof"]()).path
        before = path.stat()
        self.assertIn("already has", self.tr2sql("upgrade", path).stderr)
        self.assertEqual((path.stat().st_ino, path.stat().st_mtime_ns), (before.st_ino, before.st_mtime_ns))
