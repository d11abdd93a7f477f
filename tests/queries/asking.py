"""Runs the files in queries/ through stock SQLite."""
import collections

import harness

QUERIES = {path.stem: path.read_text() for path in sorted((harness.ROOT / "queries").glob("*.sql"))}
MS = 1_000_000


def run(db, query, parameters):
    return db.connection.execute(QUERIES[query], collections.defaultdict(lambda: None, parameters))


def rounded(rows):
    return [tuple(round(value, 6) if isinstance(value, float) else value for value in row) for row in rows]


def ask(db, query, columns=None, window=(None, None), **parameters):
    """The rows, with only the named columns and with reals rounded. The window is in milliseconds."""
    parameters.update({name: round(ms * MS) for name, ms in zip(("from", "to"), window) if ms is not None})
    cursor = run(db, query, parameters)
    names = [column[0] for column in cursor.description]
    wanted = [names.index(name) for name in columns.split()] if columns else range(len(names))
    return rounded([row[at] for at in wanted] for row in cursor)
