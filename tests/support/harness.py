"""What every end-to-end test needs: a scratch folder, the program, and the rows of a database."""
import os
import pathlib
import sqlite3
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
TR2SQL = os.path.abspath(os.environ.get("TR2SQL", ROOT / "build/tr2sql"))
TIMEOUT = 300


class Database:
    def __init__(self, path, stderr=""):
        self.path, self.stderr = path, stderr
        self.connection = sqlite3.connect(f"{pathlib.Path(path).as_uri()}?mode=ro", uri=True)

    def rows(self, sql, parameters=()):
        return self.connection.execute(sql, parameters).fetchall()

    def column(self, sql, parameters=()):
        return [value for value, in self.rows(sql, parameters)]

    def value(self, sql, parameters=()):
        value, = self.column(sql, parameters)
        return value

    def stat(self, name):
        return self.value("SELECT coalesce(sum(value), 0) FROM stats WHERE name = ?", [name])


class TestCase(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name).resolve()
        self.serial = 0

    def fresh_path(self, suffix):
        self.serial += 1
        return self.folder / f"{self.serial}{suffix}"

    def write(self, content, name=None):
        path = self.folder / name if name else self.fresh_path(".trace")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def tr2sql(self, *arguments, status=0, **options):
        """Runs the program and checks its exit status. Its output comes back as text."""
        options.setdefault("cwd", self.folder)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        run = subprocess.run([TR2SQL, *map(str, arguments)], capture_output=True, timeout=TIMEOUT, **options)
        run.stdout, run.stderr = run.stdout.decode(), run.stderr.decode()
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def open(self, path, stderr=""):
        """Opens a database and checks that it is sound."""
        db = Database(path, stderr)
        self.addCleanup(db.connection.close)
        self.assertEqual(db.rows("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(db.rows("PRAGMA foreign_key_check"), [])
        return db

    def load(self, *arguments, **options):
        """Imports with these options and traces; a trace is a path, or its bytes."""
        out = self.fresh_path(".db")
        words = [self.write(word) if isinstance(word, bytes) else word for word in arguments]
        return self.open(out, self.tr2sql(*words, out, **options).stderr)
