"""Decide whether each column of a data table holds text, numbers or dates, and convert it."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import Literal, NamedTuple

from components.catalog.amounts import Cell, NumericCell, parse_amount
from components.catalog.dates import parse_date
from components.catalog.table import truncate_text
from components.common.errors import WorkshopError

type SqlValue = str | int | float | None
# A cell's possible values, by the convention that gives each: a decimal mark, or a date order.
type Readings = Mapping[str, Decimal | datetime]

IDENTIFIER_NAME_PATTERN = re.compile(
    r"(.*_)?(id|code|number|no|nr|ref|reference|sku|ean|upc|isbn|barcode|zip|postcode|phone|mobile)"
)
# A conversion to a number would change these: 007, +4930123, 16 digits, or A12.
IDENTIFIER_VALUE_PATTERN = re.compile(r"^0\d|^\+\d{7}|\d{16}|[^\W\d]\d|\d[^\W\d](?![-+]\d)")
MISSING_VALUE_TEXTS = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none")


class TypedColumn(NamedTuple):
    """A column's SQLite type, and its value in each row."""

    name: str
    sql_type: Literal["TEXT", "INTEGER", "REAL"]
    values: list[SqlValue]


def convert_columns(
    cells_by_name: Mapping[str, Sequence[Cell]], line_numbers: Sequence[int]
) -> list[TypedColumn]:
    """Convert the cells of each column. `line_numbers` has the line of each row, for errors.

    A value that proves a convention, as 31/12/2026 does, decides the ambiguous values in its
    column. A column with no such value follows the other columns.
    """
    readings_by_name = {name: _read_column(name, cells) for name, cells in cells_by_name.items()}
    table_conventions = set().union(*map(_find_proven_conventions, readings_by_name.values()))
    columns = []
    for name, cells in cells_by_name.items():
        readings = readings_by_name[name]
        conventions = _find_proven_conventions(readings) or table_conventions
        values = {}
        for line_number, cell in zip(line_numbers, cells, strict=True):
            if cell in readings:
                values[cell] = _choose_value(readings[cell], conventions, line_number, cell)
        columns.append(_build_column(name, cells, values))
    return columns


def _read_column(name: str, cells: Sequence[Cell]) -> dict[Cell, Readings]:
    """Return the readings of the dates or the numbers, if most of `cells` are of that type."""
    if IDENTIFIER_NAME_PATTERN.fullmatch(name):
        return {}
    present_cells = [cell for cell in dict.fromkeys(cells) if not _is_missing(cell)]
    dates: dict[Cell, Readings] = {
        cell: {str(order): value for order, value in values.items()}
        for cell in present_cells
        if (values := parse_date(str(cell)))
    }
    readings = max(dates, _read_numbers(present_cells), key=len)
    return readings if 2 * len(readings) > len(present_cells) else {}


def _read_numbers(cells: Sequence[Cell]) -> dict[Cell, Readings]:
    """Return the readings of the numbers. There are none among identifiers or mixed currencies."""
    if any(map(_is_identifier, cells)):
        return {}
    readings: dict[Cell, Readings] = {}
    currencies = set()
    for cell in cells:
        amount = parse_amount(cell)
        is_unit = amount.currency.isalpha() and len(amount.currency) < 3  # such as "2 L"
        if amount.is_number and not is_unit:
            readings[cell] = {str(mark): value for mark, value in amount.values_by_mark.items()}
            currencies.add(amount.currency)
    return readings if len(currencies - {""}) <= 1 else {}


def _find_proven_conventions(column: Mapping[Cell, Readings]) -> set[str]:
    return {next(iter(readings)) for readings in column.values() if len(readings) == 1}


def _choose_value(
    readings: Readings, conventions: set[str], line_number: int, cell: Cell
) -> Decimal | datetime:
    """Return the only value in `readings`, or the only one that `conventions` allows."""
    values = {readings[name] for name in conventions & readings.keys()} or set(readings.values())
    if len(values) == 1:
        return values.pop()
    is_date = isinstance(next(iter(values)), datetime)
    spellings = sorted(f"{v:%Y-%m-%d}" if is_date else f"{v:f}" for v in values)
    raise WorkshopError(
        f'Line {line_number}: "{truncate_text(str(cell))}" could mean {" or ".join(spellings)}.',
        "The host can save the table as xlsx"
        + (", or write its dates as year-month-day." if is_date else "."),
    )


def _build_column(
    name: str, cells: Sequence[Cell], values: Mapping[Cell, Decimal | datetime]
) -> TypedColumn:
    """Convert `cells`, of which `values` has the parsed ones. Any other cell stays text."""
    if not values:
        return TypedColumn(name, "TEXT", [_format_text(cell) or None for cell in cells])
    numbers = {cell: value for cell, value in values.items() if isinstance(value, Decimal)}
    dates = {cell: value for cell, value in values.items() if isinstance(value, datetime)}
    is_whole = all(number == int(number) and abs(number) < 2**63 for number in numbers.values())
    has_times = any(value.time() != time.min for value in dates.values())
    converted: dict[Cell, SqlValue] = {
        **{cell: int(value) if is_whole else float(value) for cell, value in numbers.items()},
        **{cell: str(value if has_times else value.date()) for cell, value in dates.items()},
    }
    return TypedColumn(
        name,
        "TEXT" if dates else "INTEGER" if is_whole else "REAL",
        [None if _is_missing(cell) else converted.get(cell, str(cell)) for cell in cells],
    )


def _format_text(cell: Cell) -> str:
    """Return `cell` as a spreadsheet shows it, with any leading zeros."""
    return cell.text.zfill(cell.min_digits) if isinstance(cell, NumericCell) else cell


def _is_identifier(cell: Cell) -> bool:
    if isinstance(cell, NumericCell):
        return _format_text(cell) != cell.text
    return bool(IDENTIFIER_VALUE_PATTERN.search(cell))


def _is_missing(cell: Cell) -> bool:
    return str(cell).casefold() in MISSING_VALUE_TEXTS
