"""The Spark job, against a plain loop of `tr2sql query`."""
import csv
import json
import os
import subprocess

import harness
from project_tools import python_with
from recordings import slices

# Java's optimising compiler costs jobs this short more than it gives.
ENVIRONMENT = {**os.environ, "TR2SQL": harness.TR2SQL, "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}

READ_PARQUET = """
import json, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
tables = [spark.read.parquet(folder) for folder in sys.argv[2:]]
json.dump([[table.dtypes, [row.asDict() for row in table.collect()]] for table in tables], open(sys.argv[1], "w"))
"""

# Ends its own task's Python worker, once, after the worker has answered for other traces.
CRASH_ONCE = """#!/bin/sh
case "$*" in *31.pftrace*) if mkdir '{mark}' 2>/dev/null; then kill -KILL $PPID; fi ;; esac
exec '{program}' "$@"
"""


class FleetTest(harness.TestCase):
    def fleet(self, *arguments, status=0):
        self.python = python_with("pyspark")
        run = subprocess.run([harness.ROOT / "fleet/run", *map(str, arguments)], cwd=self.folder, capture_output=True,
                             text=True, env=ENVIRONMENT, timeout=3 * harness.TIMEOUT)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr

    def parquet_tables(self):
        subprocess.run([self.python, "-c", READ_PARQUET, "tables.json", "out/result", "out/errors"], cwd=self.folder,
                       env={**ENVIRONMENT, "SPARK_LOCAL_IP": "127.0.0.1"}, check=True, capture_output=True)
        return json.loads((self.folder / "tables.json").read_text())

    def csv_table(self, name):
        rows = []
        for part in (self.folder / "out" / name).glob("part-*.csv"):
            with part.open(newline="", encoding="utf-8") as file:
                rows += csv.DictReader(file)
        return rows

    def test_two_executors_agree_with_a_loop_despite_a_damaged_trace_and_a_retry(self):
        expected = []
        for n in range(50):
            content = slices([("draw", n + 1), ("layout", 0.5), ("skipped", 1)] * (n % 3 + 1))
            path = self.write(content if n != 17 else b"\xff" * 9 + content[9:], f"traces é/{n:02}.pftrace")
            if n != 17:
                run = self.tr2sql("query", "--json", self.load(path).path, "slice_stats", "name=*a*")
                expected += [{"trace": str(path), **row} for row in json.loads(run.stdout)]
        crashing = self.write(CRASH_ONCE.format(mark=self.folder / "crashed", program=harness.TR2SQL), "crash-once")
        crashing.chmod(0o755)

        summary = self.fleet("--master", "local-cluster[2,1,1024]", "--tr2sql", crashing,
                             self.folder / "traces é/*.pftrace", "out", "slice_stats", "name=*a*")

        self.assertTrue((self.folder / "crashed").exists())
        self.assertIn("98 rows from 49 traces", summary)
        (types, result), (_, errors) = self.parquet_tables()
        self.assertCountEqual(result, expected)
        self.assertEqual(types[:4], [["trace", "string"], ["name", "string"], ["count", "bigint"],
                                     ["total_ms", "double"]])
        self.assertEqual([(row["trace"], row["step"]) for row in errors],
                         [(str(self.folder / "traces é/17.pftrace"), "import")])

    def test_traces_and_databases_on_another_file_system_give_csv(self):
        self.write(slices([('=a "b",\nc', 1)]), "store/a trace")
        self.write(self.load(slices([("d", 2.5)])).path.read_bytes(), "store/deeper/b.db")
        self.write(b"", "store/empty")
        sql = self.write("\ufeffSELECT name, iif(dur % 1000000, dur / 1e6, dur / 1000000) AS ms, NULL AS trace\r\n"
                         "FROM slice", "question.sql")

        self.fleet("--format", "csv", "--conf", f"spark.hadoop.fs.viewfs.mounttable.t.link./in={self.folder.as_uri()}",
                   "viewfs://t/in/store", "out", sql)

        self.assertCountEqual(self.csv_table("result"), [
            {"trace": "viewfs://t/in/store/a trace", "name": "'=a \"b\",\nc", "ms": "1.0", "trace:1": ""},
            {"trace": "viewfs://t/in/store/deeper/b.db", "name": "d", "ms": "2.5", "trace:1": ""}])
        self.assertEqual([(row["trace"], row["step"]) for row in self.csv_table("errors")],
                         [("viewfs://t/in/store/empty", "read")])

    def test_the_job_fails_if_every_trace_does(self):
        self.write(slices([("a", 1)]), "store/a")
        self.write(b"", "store/empty")
        message = self.fleet("--format", "csv", "store", "out", "SELECT nme FROM slice", status=1)
        self.assertIn("no such column: nme", message)
        self.assertCountEqual([row["step"] for row in self.csv_table("errors")], ["query", "import"])

    def test_a_wrong_name_is_refused_before_any_work(self):
        self.assertIn("did you mean 'slice_stats'?", self.fleet("absent", "out", "slice_stat", status=2))
