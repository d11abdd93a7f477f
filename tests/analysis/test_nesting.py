"""From 3.54 on, SQLite limits how many tables a statement names, once each view and WITH table is written out in full.

The limit is SQLITE_MAX_EXPR_DEPTH, which is 1000 in most builds. The tests need a Python whose SQLite is that new.
"""
import os
import subprocess
import unittest

import harness
from project_tools import python_with

# This leaves room for a user's own SQL around a query.
BUDGET = 750


class Nesting(unittest.TestCase):
    def python(self, *arguments):
        return subprocess.run([python_with("sqlite3"), "-B", *arguments], check=True, stdout=subprocess.PIPE, text=True,
                              timeout=harness.TIMEOUT).stdout

    def refusals(self, limit):
        is_older = self.python("-c", "import sqlite3; print(sqlite3.sqlite_version_info < (3, 54))") == "True\n"
        if is_older and "TR2SQL_PYTHON" not in os.environ:
            self.skipTest("set TR2SQL_PYTHON to a Python with SQLite 3.54 or later")
        return self.python(harness.ROOT / "tests/analysis/nesting.py", str(limit)).splitlines()

    def test_every_query_and_view_is_within_the_budget(self):
        self.assertEqual(self.refusals(BUDGET), [])

    def test_this_sqlite_has_the_limit(self):
        self.assertIn("flame_graph (today): VIEWs and/or subqueries nested too deep", self.refusals(100))
