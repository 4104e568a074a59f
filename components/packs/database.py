"""Build `data.db`, the SQLite file that has one table for each file in a pack's data/."""

import functools
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from components.catalog.column_types import TypedColumn
from components.catalog.data_table import convert_to_sql_name, read_data_table
from components.common import limits
from components.common.errors import WorkshopError
from components.packs.loader import Pack

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


@functools.lru_cache(maxsize=4)
def build_database(pack: Pack) -> bytes:
    """Return the content of `data.db`, or raise a `WorkshopError` that names the invalid file."""
    if len(pack.data_files) > limits.DATA_TABLES:
        raise WorkshopError(
            f"{pack.name}/data has more than {limits.DATA_TABLES} files.",
            "The host can remove those that the workshop does not use.",
        )
    with closing(sqlite3.connect(":memory:", autocommit=False)) as connection:
        connection.execute("PRAGMA user_version = 1")  # an empty database cannot be serialized
        for path in pack.data_files:
            try:
                _add_table(connection, path)
            except WorkshopError as error:
                cause = f"{pack.name}/data/{path.name} cannot be used. {error.cause}"
                raise WorkshopError(cause, error.next_step) from None
        return connection.serialize()


def _add_table(connection: sqlite3.Connection, path: Path) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES or not path.is_file():
        raise WorkshopError("It is not a CSV, TSV or xlsx file.", "The host can move it elsewhere.")
    columns = read_data_table(path.read_bytes(), path.name)
    try:
        _insert_columns(connection, convert_to_sql_name(path.stem), columns)
    except sqlite3.OperationalError as error:  # the name is reserved, or another file has it
        raise WorkshopError(f"SQLite says: {error}.", "The host can rename the file.") from None
    if len(connection.serialize()) > limits.DATABASE_MB * 2**20:
        raise WorkshopError(
            f"With it, the tables have more than {limits.DATABASE_MB} MB.",
            "The host can remove rows or columns. Every learner's browser receives all tables.",
        )


def _insert_columns(
    connection: sqlite3.Connection, table_name: str, columns: Sequence[TypedColumn]
) -> None:
    """Create the table. `convert_to_sql_name` has removed any quotation mark from the names."""
    definitions = ", ".join(f'"{column.name}" {column.sql_type}' for column in columns)
    connection.execute(f'CREATE TABLE "{table_name}" ({definitions})')
    placeholders = ", ".join("?" * len(columns))
    rows = zip(*(column.values for column in columns), strict=True)
    connection.executemany(f'INSERT INTO "{table_name}" VALUES ({placeholders})', rows)
    connection.commit()
