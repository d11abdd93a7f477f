#!/usr/bin/env python3
"""Print docs/schema.md, from the comments in schema/."""
import itertools
import re

from schema_comments import Column, Relation, read_relations

INTRODUCTION = """\
# The schema

<!-- Generated from schema/ by tools/freeze-format. -->

Every database has all of these tables and views, even when they are empty. `.schema NAME` in the `sqlite3` shell shows
the same comments.

- Times are nanoseconds on the trace's clock. A `dur` of -1 means that the thing never ended.
- An `id` that rises with `ts` does so, except where perf handed over a record late: `stats` counts those as
  `perf_records_out_of_order`.
- A column holds one type, or NULL. Text is valid UTF-8.
- Names that start with `_` are internal, and are not listed. The others keep their columns, in the same
  order and of the same types, in every later version: see [compatibility](compatibility.md).
- [SQL recipes](recipes.md) shows how the tables fit together.
"""


def cell(text: str) -> str:
    """Text that Markdown would take for a column's end, a tag or emphasis is escaped, outside code."""
    return re.sub(r"`[^`]*`|[<*]", lambda match: match[0] if len(match[0]) > 1 else "\\" + match[0],
                  text).replace("|", "\\|")


def link(name: str) -> str:
    return f"[`{name}`](#{name})"


def column_row(column: Column) -> str:
    joins = f" (→ {link(column.references)})" if column.references and not column.references.startswith("_") else ""
    return f"| `{column.name}` | {column.type} | {(cell(column.description) + joins).strip()} |"


def section(relation: Relation) -> list[str]:
    return ["", f"### {relation.name}", "", f"{cell(relation.description)} ({relation.kind.capitalize()})", "",
            "| Column | Type | Meaning |", "|---|---|---|", *map(column_row, relation.columns)]


def reference() -> str:
    public = [relation for relation in read_relations() if relation.is_public()]
    topics = [(re.sub(r"[\d_-]+", " ", file).strip(), list(relations))
              for file, relations in itertools.groupby(public, lambda relation: relation.file)]
    lines = [INTRODUCTION, "| Topic | Tables and views |", "|---|---|"]
    lines += [f"| {topic} | {', '.join(link(relation.name) for relation in relations)} |"
              for topic, relations in topics]
    for topic, relations in topics:
        lines += ["", f"## Topic: {topic}", *(line for relation in relations for line in section(relation))]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference())
