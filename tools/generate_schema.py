#!/usr/bin/env python3
"""generate_schema.py OUT_DIR FILE.sql...: write store/rows.h, rows.c and upgrade_steps.c from the schema.

SQLite itself parses the DDL, and makes the empty database that every import starts from, which spares each some 20 ms.
What the bulk loader cannot write is refused here, at build time.
"""
import pathlib
import re
import sqlite3
import sys
import tempfile
from typing import NamedTuple

import upgrade_steps

PAGE_SIZE = 4096
INDEX_MAX_COLUMNS = 3
TEXT_TYPE_SIZE = 5
LONGEST_HEADER = 127
C_TYPES = {"INTEGER": "int64_t", "REAL": "double", "TEXT": "struct str"}
NULLS = {"INTEGER": "NONE", "REAL": "__builtin_nan(\"\")"}
SHORT_RECORD = 127  # As BTREE_SHORT_RECORD.
BANNER = "/* Generated from schema/ by tools/generate_schema.py. */"


class Column(NamedTuple):
    name: str
    type: str
    nullable: bool

    def cell(self) -> str:
        return "CELL_NULLABLE_INTEGER" if self.type == "INTEGER" and self.nullable else f"CELL_{self.type}"


class Index(NamedTuple):
    name: str
    columns: list[int]
    partial: bool
    root: int


class Table(NamedTuple):
    name: str
    columns: list[Column]
    has_id: bool
    key_count: int
    indexes: list[Index]
    root: int

    def has_text(self) -> bool:
        return any(column.type == "TEXT" for column in self.columns)

    def has_short_records(self) -> bool:
        """A number takes at most nine bytes, and the header's size and the id one each."""
        return not self.has_text() and 2 + 9 * len(self.columns) <= SHORT_RECORD

    def stem(self) -> str:
        return self.name.lstrip("_")


def require(holds: object, where: str, rule: str) -> None:
    if not holds:
        sys.exit(f"schema: {where}: {rule}")


def root_page(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [name]).fetchone()[0])


def read_index(db: sqlite3.Connection, name: str, partial: bool, columns: list[Column]) -> Index:
    integers = {column.name: at for at, column in enumerate(columns) if column.type == "INTEGER"}
    keys = db.execute("SELECT name, desc FROM pragma_index_xinfo(?) WHERE key", [name]).fetchall()
    require(len(keys) <= INDEX_MAX_COLUMNS and all(key in integers and not falling for key, falling in keys),
            name, f"an index has at most {INDEX_MAX_COLUMNS} stored INTEGER columns, ascending")
    sql, = db.execute("SELECT sql FROM sqlite_schema WHERE name = ?", [name]).fetchone()
    require(not partial or re.search(rf"WHERE {keys[0][0]} IS NOT NULL\s*$", sql),
            name, "a partial index only leaves out the NULLs of its first column")
    return Index(name, [integers[key] for key, _ in keys], partial, root_page(db, name))


def read_table(db: sqlite3.Connection, name: str, without_rowid: bool) -> Table:
    stored = db.execute("SELECT name, type, \"notnull\", pk, dflt_value, hidden FROM pragma_table_xinfo(?) "
                        "WHERE hidden != 2", [name]).fetchall()
    require(all(kind in C_TYPES and default is None and not hidden for _, kind, _, _, default, hidden in stored),
            name, "columns are INTEGER, REAL or TEXT, with no default, and generated ones are VIRTUAL")
    keys = [pk for _, kind, _, pk, _, _ in stored if pk]
    require([row[3] for row in stored[:len(keys)] if row[1] == "INTEGER"] == list(range(1, len(keys) + 1)),
            name, "the primary key is the first columns, all INTEGER")
    require(len(keys) <= INDEX_MAX_COLUMNS, name, f"the primary key has at most {INDEX_MAX_COLUMNS} columns")
    has_id = bool(keys) and not without_rowid
    columns = [Column(column, kind, not not_null) for column, kind, not_null, *_ in stored[has_id:]]
    require(columns, name, "a table has a stored column besides its id")
    require(2 + sum(TEXT_TYPE_SIZE if column.type == "TEXT" else 1 for column in columns) <= LONGEST_HEADER,
            name, "a table has few enough columns for the size of a record's header to fit one byte")
    listed = db.execute("SELECT name, \"unique\", partial FROM pragma_index_list(?) WHERE NOT (origin = 'pk' AND ?) "
                        "ORDER BY name", [name, without_rowid]).fetchall()
    require(not any(unique or without_rowid for _, unique, _ in listed),
            name, "no index is unique or on a WITHOUT ROWID table")
    indexes = [read_index(db, index, bool(partial), columns) for index, _, partial in listed]
    return Table(name, columns, has_id, len(keys) if without_rowid else 0, indexes, root_page(db, name))


def read_tables(db: sqlite3.Connection) -> list[Table]:
    for view, in db.execute("SELECT name FROM sqlite_schema WHERE type = 'view'").fetchall():
        db.execute(f"SELECT * FROM {view}")
    listed = db.execute("SELECT s.name, t.wr FROM sqlite_schema s JOIN pragma_table_list t USING (name) "
                        "WHERE s.type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY s.rowid").fetchall()
    return [read_table(db, name, bool(without_rowid)) for name, without_rowid in listed]


def header(db: sqlite3.Connection, tables: list[Table]) -> list[str]:
    lines = [BANNER, "#pragma once", "", '#include "store/table.h"', "", "struct store;", "",
             f"#define DATABASE_APPLICATION_ID {db.execute('PRAGMA application_id').fetchone()[0]}",
             f"#define DATABASE_FORMAT_VERSION {db.execute('PRAGMA user_version').fetchone()[0]}", "",
             "extern const struct schema database_schema;", "", "enum {"]
    lines += [f"    TABLE_{table.stem().upper()}," for table in tables] + ["};"]
    for table in tables:
        defaults = "".join(f" .{column.name} = {NULLS[column.type] if column.nullable else 0},"
                           for column in table.columns if column.type in NULLS)
        lines += ["", f"struct {table.stem()}_row {{"]
        lines += [f"    {C_TYPES[column.type]} {column.name};" for column in table.columns]
        lines += ["};", f"#define {table.stem()}_row_table TABLE_{table.stem().upper()}",
                  f"#define {table.stem()}_row_defaults{defaults}"]
    return lines


def table_parts(table: Table) -> list[str]:
    stem = table.stem()
    lines = ["", f"static const struct column {stem}_columns[] = {{"]
    lines += [f'    {{"{column.name}", {column.cell()}, offsetof(struct {stem}_row, {column.name})}},'
              for column in table.columns]
    lines += ["};"]
    if table.has_short_records():
        lines += [f"static uint8_t *put_{stem}(uint8_t *at, const char *row)",
                  f"{{ return put_numbers(at, row, {stem}_columns, {len(table.columns)}, {int(table.has_id)}); }}"]
    return lines


def table_entry(table: Table) -> str:
    stem = table.stem()
    indexes = ", ".join(f'{{"{index.name}", {len(index.columns)}, {{{", ".join(map(str, index.columns))}}}, '
                        f'{int(index.partial)}, {index.root}}}' for index in table.indexes)
    listed = f"(const struct table_index[]){{{indexes}}}" if indexes else "NULL"
    return (f'    {{"{table.name}", sizeof(struct {stem}_row), {stem}_columns, {len(table.columns)}, '
            f"{int(table.has_id)}, {table.key_count}, {listed}, {len(table.indexes)}, {int(table.has_text())}, "
            f"{table.root}, {f'put_{stem}' if table.has_short_records() else 'NULL'}}},")


def source(db: sqlite3.Connection, tables: list[Table], image: bytes) -> list[str]:
    lines = [BANNER, '#include "store/pen.h"', '#include "store/rows.h"', "", "static const char image[] ="]
    lines += ['    "' + "".join(f"\\{byte:o}" for byte in image[at:at + 512]) + '"' for at in range(0, len(image), 512)]
    lines += ["    ;", *(line for table in tables for line in table_parts(table))]
    lines += ["", "static const struct table tables[] = {", *map(table_entry, tables)]
    return lines + ["};", "", "const struct schema database_schema = {{image, sizeof image - 1}, "
                    f"{root_page(db, 'sqlite_stat1')}, tables, COUNT_OF(tables)}};"]


def create(path: pathlib.Path, sql: str) -> sqlite3.Connection:
    """Analysing the schema table makes sqlite_stat1, and in some builds of SQLite sqlite_stat4."""
    db = sqlite3.connect(path)
    db.executescript(f"PRAGMA page_size = {PAGE_SIZE}; PRAGMA auto_vacuum = NONE; BEGIN; {sql}; "
                     "ANALYZE sqlite_schema; DROP TABLE IF EXISTS sqlite_stat4; COMMIT; VACUUM")
    return db


def write(path: pathlib.Path, lines: list[str]) -> None:
    """Leaves a file that would not change, so that what includes it is not compiled again."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def main(out: str, *paths: str) -> None:
    folder = pathlib.Path(out, "store")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        empty = pathlib.Path(scratch, "empty.db")
        db = create(empty, "".join(pathlib.Path(path).read_text(encoding="utf-8") for path in paths))
        tables = read_tables(db)
        write(folder / "rows.h", header(db, tables))
        write(folder / "rows.c", source(db, tables, empty.read_bytes()))
        write(folder / "upgrade_steps.c", [BANNER, *upgrade_steps.source(db)])
        db.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
