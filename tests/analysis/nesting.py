"""nesting.py LIMIT: print the statements of the project that this Python's SQLite refuses at that depth of expressions.

Each is tried on today's schema, and on a version 1 database with the stand-ins that the program gives it.
"""
import collections
import lzma
import pathlib
import sqlite3
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tools"))
import library  # noqa: E402
import schema_comments  # noqa: E402
import upgrade_steps  # noqa: E402


def todays_database():
    db = sqlite3.connect(":memory:")
    db.executescript("\n".join(sql for _, sql in schema_comments.read_sources()))
    return db


def older_database(today):
    db = sqlite3.connect(":memory:")
    db.deserialize(lzma.decompress((ROOT / "testdata/version1/perfetto.db.xz").read_bytes()))
    released = upgrade_steps.read_released()
    for step in upgrade_steps.read_steps(today, released):
        if step.stand_in and step.name not in library.stored_tables():  # Those are stored before they are read.
            db.execute(f"CREATE TEMP VIEW {step.name} AS {step.stand_in}")
        elif step.kind == "view" or step.kind == "table" and step.name not in released:
            db.execute(step.create.replace("CREATE", "CREATE TEMP", 1))
    return db


def statements(today):
    for path in *ROOT.glob("queries/*.sql"), *ROOT.glob("importer/analysis/view/sql/*.sql"):
        yield path.stem, path.read_text()
    for view, in today.execute("SELECT name FROM sqlite_schema WHERE type = 'view'"):
        yield view, f"SELECT * FROM {view}"
    for table in library.stored_tables().values():
        yield table.name, table.select


def main(limit):
    today = todays_database()
    every = list(statements(today))
    for version, db in ("today", today), ("version 1", older_database(today)):
        db.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, limit)
        for name, sql in every:
            try:
                db.execute(f"EXPLAIN {sql}", collections.defaultdict(lambda: None))
            except sqlite3.OperationalError as error:
                print(f"{name} ({version}): {error}")


if __name__ == "__main__":
    main(int(sys.argv[1]))
