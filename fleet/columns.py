"""One type for each column of the result, where SQLite has a type for each value."""
from worker import Answer, Value

# Spark's names, narrowest first. A column takes the widest type of its values, or text if all are NULL.
TYPES = [(type(None), "string"), (int, "long"), (float, "double"), (str, "string")]
WIDTHS = {kind: width for width, (kind, _) in enumerate(TYPES)}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Widths = dict[str, int]  # For each column, in order, an index of TYPES.


def widths_of(answer: Answer) -> Widths:
    return {name: max((WIDTHS[type(row[name])] for row in answer.rows), default=0) for name in answer.columns}


def widest(first: Widths, second: Widths) -> Widths:
    return {name: max(first.get(name, 0), second.get(name, 0)) for name in {**first, **second}}


def schema(widths: Widths) -> list[tuple[str, str]]:
    """Names and types, after that of the trace. A query's own `trace` is renamed as tr2sql renames a repeated one."""
    own = [("trace:1" if name == "trace" else name, TYPES[width][1]) for name, width in widths.items()]
    return [("trace", "string"), *own]


def rows_of(answer: Answer, widths: Widths) -> list[list[Value]]:
    def converted(value: Value, width: int) -> Value:
        if value is None or WIDTHS[type(value)] == width:
            return value
        return float(value) if width == WIDTHS[float] else str(value)

    return [[answer.trace, *(converted(row.get(name), width) for name, width in widths.items())] for row in answer.rows]


def inert(value: Value) -> Value:
    """As in tr2sql's own CSV, text that a spreadsheet would evaluate gets an apostrophe."""
    return "'" + value if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
