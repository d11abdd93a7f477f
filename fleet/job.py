"""Ask one question of many traces or tr2sql databases, with Apache Spark.

The rows go to OUT/result, after a column that names their trace. Each trace that fails is a row of OUT/errors.
"""
from __future__ import annotations

import argparse
import functools
import os
import pathlib
import shutil
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence
from typing import Union

import pyspark
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

import columns
import worker

HERE = pathlib.Path(__file__).resolve().parent
EXIT_USAGE = 2
MAX_CONTENT_SIZE = 2_000_000_000  # A JVM array holds a little more.
TASKS_FOR_EACH_CORE = 4
MAX_TRACES_IN_TASK = 200  # Which bounds what a retry repeats.
ERRORS_SCHEMA = [(name, "string") for name in worker.Failure._fields]
CSV_OPTIONS = {"header": "true", "escape": '"', "ignoreLeadingWhiteSpace": "false", "ignoreTrailingWhiteSpace": "false"}

Source = tuple[str, Union[pathlib.Path, bytes]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fleet", description=__doc__)
    parser.add_argument("pattern", help="a folder or a quoted glob, on any file system that Spark reads")
    parser.add_argument("out", help="the folder for the two tables")
    parser.add_argument("query", help="a canned query's name, SQL, or a file of SQL")
    parser.add_argument("parameters", nargs="*", default=[], metavar="PARAMETER=VALUE", help="as for tr2sql query")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet", help="default: parquet")
    parser.add_argument("--overwrite", action="store_true", help="replace the tables of an earlier run")
    parser.add_argument("--import-option", action="append", default=[], metavar="OPTION",
                        help="pass this to each import, as in --import-option=--strict")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS",
                        help="for one import or one query (default: 600)")
    parser.add_argument("--master", help="Spark's master URL (default: this machine, with all its cores)")
    parser.add_argument("--conf", action="append", default=[], metavar="KEY=VALUE", help="a setting of Spark")
    parser.add_argument("--tr2sql", default=os.environ.get("TR2SQL", "tr2sql"), help="the program to send to executors")
    options = parser.parse_intermixed_args()
    if not shutil.which(options.tr2sql):
        parser.error(f"cannot find the program {options.tr2sql}; name it with --tr2sql")
    options.tr2sql = os.path.abspath(str(shutil.which(options.tr2sql)))
    return options


def read_question(options: argparse.Namespace) -> worker.Question:
    """A wrong name or parameter ends the job here, and not once for each trace."""
    def query(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([options.tr2sql, "query", *arguments], stdin=subprocess.DEVNULL, capture_output=True)

    trial = query("--", os.devnull, options.query, *options.parameters)
    if trial.returncode == EXIT_USAGE:
        sys.stderr.buffer.write(trial.stderr)
        sys.exit(EXIT_USAGE)
    if query(f"--show={options.query}").returncode == 0:
        name, sql = options.query, b""
    elif os.path.isfile(options.query) or options.query.endswith(".sql"):
        name, sql = "-", pathlib.Path(options.query).read_bytes()
    else:
        name, sql = "-", os.fsencode(options.query)
    return worker.Question(name, sql, options.parameters, options.import_option, options.timeout)


def start_spark(options: argparse.Namespace) -> SparkSession:
    settings = {"spark.app.name": "tr2sql fleet", "spark.sql.caseSensitive": "true", "spark.log.level": "ERROR"}
    if options.master:
        settings["spark.master"] = options.master
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if not is_submitted and (options.master or "local").startswith("local"):
        # On one machine nothing needs to listen beyond it, and executors use this very Python and Spark.
        settings["spark.ui.enabled"] = "false"
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_HOME", os.path.dirname(pyspark.__file__))
        os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    settings.update(setting.partition("=")[::2] for setting in options.conf)
    spark: SparkSession = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    spark.sparkContext.addFile(options.tr2sql)
    for module in ("worker.py", "columns.py"):
        spark.sparkContext.addPyFile(str(HERE / module))
    return spark


def examine_all(program_name: str, question: worker.Question, sources: Iterable[Source]) -> Iterator[worker.Outcome]:
    program = pyspark.SparkFiles.get(program_name)
    # An executor that cannot run the program fails its task, instead of blaming the traces.
    subprocess.run([program, "--version"], stdout=subprocess.DEVNULL, check=True)
    return (worker.examine(program, question, trace, source) for trace, source in sources)


def local_sources(spark: SparkSession, uris: list[str]) -> pyspark.RDD[Source]:
    """The program reads these itself, so they may be of any size."""
    paths = [urllib.parse.unquote(urllib.parse.urlsplit(uri).path) for uri in uris]
    tasks = max(TASKS_FOR_EACH_CORE * spark.sparkContext.defaultParallelism, len(paths) // MAX_TRACES_IN_TASK)
    sources: list[Source] = [(path, pathlib.Path(path)) for path in paths]
    return spark.sparkContext.parallelize(sources, min(tasks, len(paths)))


def remote_sources(files: DataFrame, uris: list[str]) -> tuple[pyspark.RDD[Source], list[worker.Outcome]]:
    """Spark reads these, each as one value, and passes over those that it cannot."""
    readable = files.where(f"length BETWEEN 1 AND {MAX_CONTENT_SIZE}")
    passed_over = set(map(urllib.parse.unquote, uris)) - {row.path for row in readable.select("path").collect()}
    message = f"is empty, or has over {MAX_CONTENT_SIZE} bytes and is not on a mounted file system"
    return (readable.select("path", "content").rdd.map(lambda row: (row.path, bytes(row.content))),
            [worker.Failure(trace, "read", message) for trace in sorted(passed_over)])


def examine_traces(spark: SparkSession, options: argparse.Namespace,
                   question: worker.Question) -> pyspark.RDD[worker.Outcome]:
    files = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(options.pattern)
    uris = sorted(files.inputFiles())
    if not uris:
        sys.exit(f"fleet: there is no file in {options.pattern}")
    examine = functools.partial(examine_all, os.path.basename(options.tr2sql), question)
    if uris[0].startswith("file:"):
        return local_sources(spark, uris).mapPartitions(examine)
    sources, failures = remote_sources(files, uris)
    return sources.mapPartitions(examine).union(spark.sparkContext.parallelize(failures, 1))


def write_table(spark: SparkSession, options: argparse.Namespace, name: str, schema: list[tuple[str, str]],
                rows: pyspark.RDD[Sequence[worker.Value]]) -> None:
    """Spark commits each task's file once, however often the task ran."""
    fields = [{"name": column, "type": kind, "nullable": True, "metadata": {}} for column, kind in schema]
    is_csv = options.format == "csv"
    plain = rows.map(lambda row: [columns.inert(value) if is_csv else value for value in row])
    writer = spark.createDataFrame(plain, StructType.fromJson({"fields": fields})).write
    writer.options(**CSV_OPTIONS if is_csv else {}).save(f"{options.out}/{name}", options.format,
                                                         "overwrite" if options.overwrite else "error")


def run(spark: SparkSession, options: argparse.Namespace, question: worker.Question) -> int:
    start = time.monotonic()
    outcomes = examine_traces(spark, options, question).persist(pyspark.StorageLevel.MEMORY_AND_DISK)
    failures = outcomes.flatMap(lambda outcome: [outcome] if isinstance(outcome, worker.Failure) else [])
    answers = outcomes.flatMap(lambda outcome: [outcome] if isinstance(outcome, worker.Answer) else [])

    # This comes first because Spark refuses an existing folder before it does the work.
    write_table(spark, options, "errors", ERRORS_SCHEMA, failures.map(lambda failure: list(failure)))
    nothing: tuple[columns.Widths, int, int, int] = ({}, 0, 0, 0)
    widths, answered, failed, row_count = outcomes.map(
        lambda one: (columns.widths_of(one), 1, 0, len(one.rows)) if isinstance(one, worker.Answer) else ({}, 0, 1, 0)
    ).fold(nothing, lambda a, b: (columns.widest(a[0], b[0]), a[1] + b[1], a[2] + b[2], a[3] + b[3]))
    write_table(spark, options, "result", columns.schema(widths),
                answers.flatMap(lambda answer: columns.rows_of(answer, widths)))

    print(f"fleet: {row_count} rows from {answered} traces in {options.out}/result, {failed} failed in "
          f"{options.out}/errors, {time.monotonic() - start:.1f} s", file=sys.stderr)
    if not answered:
        print(f"fleet: every trace failed; the first: {failures.first().message}", file=sys.stderr)
    return 0 if answered else 1


def main() -> int:
    options = parse_options()
    try:
        question = read_question(options)
        with start_spark(options) as spark:
            return run(spark, options, question)
    except (AnalysisException, OSError) as error:
        advice = " Or pass --overwrite." if "PATH_ALREADY_EXISTS" in str(error) else ""
        print(f"fleet: {error}{advice}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
