"""What an executor does with one trace: import it, ask the question, and keep the rows or the reason for failure."""
import csv
import io
import json
import pathlib
import subprocess
import tempfile
from typing import NamedTuple, Union

Value = Union[int, float, str, None]

SQLITE_MAGIC = b"SQLite format 3\0"


class Question(NamedTuple):
    query: str  # A canned query's name, or "-" for `sql`.
    sql: bytes
    parameters: list[str]
    import_options: list[str]
    timeout: float  # Seconds, for the import and again for the query.


class Answer(NamedTuple):
    trace: str
    columns: list[str]
    rows: list[dict[str, Value]]


class Failure(NamedTuple):
    trace: str
    step: str  # "read", "import" or "query".
    message: str


Outcome = Union[Answer, Failure]


class StepFailed(Exception):
    """Its arguments are the step and the message."""


def run_step(step: str, command: list[str], question: Question) -> str:
    try:
        run = subprocess.run(command, input=question.sql, capture_output=True, timeout=question.timeout)
    except subprocess.TimeoutExpired:
        raise StepFailed(step, f"stopped after {question.timeout:g} s") from None
    if run.returncode < 0:
        raise StepFailed(step, f"ended by signal {-run.returncode}")
    if run.returncode > 0:
        raise StepFailed(step, run.stderr.decode(errors="replace").strip())
    return run.stdout.decode()


def is_database(path: pathlib.Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    except OSError as error:
        raise StepFailed("read", str(error)) from None


def ask(program: str, question: Question, trace: str, database: pathlib.Path) -> Answer:
    def query(style: str) -> str:
        command = [program, "query", style, "--", str(database), question.query, *question.parameters]
        return run_step("query", command, question)

    rows = json.loads(query("--json"))
    # JSON with no rows names no columns.
    return Answer(trace, list(rows[0]) if rows else next(csv.reader(io.StringIO(query("--csv"))), []), rows)


def examine(program: str, question: Question, trace: str, source: Union[pathlib.Path, bytes]) -> Outcome:
    """`source` is the trace's local file, or its content. Only a fault of the executor itself is raised."""
    with tempfile.TemporaryDirectory(prefix="tr2sql-") as scratch:
        if isinstance(source, pathlib.Path):
            path = source
        else:
            path = pathlib.Path(scratch, "trace")
            path.write_bytes(source)
        try:
            if is_database(path):
                return ask(program, question, trace, path)
            database = pathlib.Path(scratch, "trace.db")
            run_step("import", [program, "import", *question.import_options, str(path), str(database)], question)
            return ask(program, question, trace, database)
        except StepFailed as failure:
            step, message = failure.args
            return Failure(trace, step, message.replace(scratch + "/", ""))
