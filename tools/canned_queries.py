"""The canned queries in queries/, with what their opening comments say."""
import itertools
import pathlib
import re
from typing import NamedTuple

FOLDER = pathlib.Path(__file__).resolve().parents[1] / "queries"
PARAMETER = re.compile(r":(\w+) +(.*)")
IF_EMPTY = "If empty: "


class Query(NamedTuple):
    name: str
    question: str
    description: str
    parameters: dict[str, str]  # Each name with its help, in the order of a form.
    if_empty: str
    sql: str  # The whole file.


def read_query(path: pathlib.Path) -> Query:
    """The comment is the question, then paragraphs: prose, a line for each parameter, and advice for no rows."""
    sql = path.read_text(encoding="utf-8")
    comment = itertools.takewhile(lambda line: line.startswith("--"), sql.splitlines())
    question, *lines = (line[2:].strip() for line in comment)
    description, parameters, if_empty = [], {}, ""
    for paragraph in "\n".join(lines).strip().split("\n\n"):
        matches = [PARAMETER.fullmatch(line) for line in paragraph.split("\n")]
        prose = paragraph.replace("\n", " ")
        if all(matches):
            parameters.update({match[1]: match[2] for match in matches if match})
        elif prose.startswith(IF_EMPTY):
            if_empty = prose.removeprefix(IF_EMPTY)
        else:
            description.append(prose)
    return Query(path.stem, question, " ".join(description), parameters, if_empty, sql)


def read_queries() -> list[Query]:
    return [read_query(path) for path in sorted(FOLDER.glob("*.sql"))]
