#!/usr/bin/env python3
"""Add to tests/public-interface.txt the tables, columns, queries and parameters that it lacks. Nothing is removed."""
import pathlib
import sqlite3

import schema_comments
from canned_queries import read_queries

LIST = pathlib.Path(__file__).resolve().parents[1] / "tests/public-interface.txt"
HEADING = "# What users may rely on. A line is never changed or removed; tools/public_interface.py adds new ones.\n"


def offered() -> set[str]:
    lines = set()
    db = sqlite3.connect(":memory:")
    for path in sorted(schema_comments.FOLDER.glob("*.sql")):
        db.executescript(path.read_text(encoding="utf-8"))
    for relation in schema_comments.read_relations():
        if relation.is_public():
            lines |= {f"table {relation.name} column {column.name}" for column in relation.columns}
    for query in read_queries():
        lines |= {f"query {query.name} parameter {name}" for name in query.parameters}
        columns = db.execute(query.sql, dict.fromkeys(query.parameters)).description
        lines |= {f"query {query.name} column {column[0]}" for column in columns}
    return lines


def promised() -> set[str]:
    return {line for line in LIST.read_text(encoding="utf-8").splitlines() if not line.startswith("#")}


if __name__ == "__main__":
    LIST.touch()
    LIST.write_text(HEADING + "".join(f"{line}\n" for line in sorted(promised() | offered())), encoding="utf-8")
