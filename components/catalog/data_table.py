"""Read any table, such as a pack's orders. Nobody previews it, so a doubtful line is an error."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import multimode

from components.catalog.amounts import Cell, is_number
from components.catalog.column_types import TypedColumn, convert_columns
from components.catalog.dates import parse_date
from components.catalog.file_reader import (
    HEADER_SEARCH_LINES,
    MAX_CELL_CHARS,
    Record,
    TruncatedText,
    create_row_limit_error,
    read_file,
)
from components.common import limits
from components.common.errors import WorkshopError

MAX_TITLE_CELLS = 2  # in a line above the header, such as "Exported:" and a date
TOTAL_LABEL_PATTERN = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def read_data_table(data: bytes, filename: str) -> list[TypedColumn]:
    """Return the columns of the CSV, TSV or xlsx file `data`, or raise `WorkshopError`."""
    records = _get_only_worksheet(read_file(data, filename).worksheets)
    header_index = _find_header_index(records)
    header_cells = records[header_index].cells
    names = _build_column_names(header_cells)
    body = [record for record in records[header_index + 1 :] if record.cells != header_cells]
    while body and _is_footer(body[-1], len(names)):
        body.pop()
    if len(body) > limits.TABLE_ROWS:
        raise create_row_limit_error()
    cells_by_name: dict[str, list[Cell]] = {name: [] for name in names.values()}
    for record in body:
        cells = {index: cell for index, cell in enumerate(record.cells) if cell}
        _validate_cells(cells, names, record.line_number)
        for index, name in names.items():
            cells_by_name[name].append(cells.get(index, ""))
    return convert_columns(cells_by_name, [record.line_number for record in body])


def convert_to_sql_name(text: str) -> str:
    """Convert a header or a file name such as "Order ID" or "OrderId" to `order_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).replace("#", " number ")
    return re.sub(r"[\s!-/:-@\[-`{-~]+", "_", spaced.lower()).strip("_")  # ASCII punctuation


def _get_only_worksheet(worksheets: dict[str, list[Record]]) -> list[Record]:
    nonempty = {name: records for name, records in worksheets.items() if records}
    if not nonempty:
        raise WorkshopError("It is empty.", "The host can add a header line, or remove the file.")
    if len(nonempty) > 1:
        raise WorkshopError(
            f"It has several worksheets: {', '.join(nonempty)}.",
            "The host can save each one as its own file.",
        )
    return next(iter(nonempty.values()))


def _find_header_index(records: Sequence[Record]) -> int:
    """Return the index of the first line that is as wide as most lines, and has only words."""
    lines = [list(filter(None, record.cells)) for record in records[:HEADER_SEARCH_LINES]]
    widths = [len(cells) for cells in lines]
    usual_width = max(multimode([width for width in widths if width > 1] or widths))
    for index, cells in enumerate(lines):
        if len(cells) >= usual_width:
            if not any(is_number(cell) or parse_date(str(cell)) for cell in cells):
                return index
            if len(cells) > MAX_TITLE_CELLS:
                break
    raise WorkshopError(
        "It has no header line.",
        "The host can add a line above the rows, with a name for every column.",
    )


def _build_column_names(header_cells: Sequence[Cell]) -> dict[int, str]:
    """Return the SQL name of each named column, by index."""
    all_names = enumerate(convert_to_sql_name(str(cell)) for cell in header_cells)
    names = {index: name for index, name in all_names if name}
    for name, count in Counter(names.values()).items():
        if count > 1:
            cause = f"{count} columns have the name {name}."
            raise WorkshopError(cause, "The host can give each column its own header.")
    return names


def _is_footer(record: Record, column_count: int) -> bool:
    """Return whether `record` is a line of totals, or a remark that has no separator."""
    label, *other_cells = filter(None, record.cells)
    is_total = TOTAL_LABEL_PATTERN.fullmatch(str(label)) and all(map(is_number, other_cells))
    return bool(is_total) or len(record.cells) == 1 < column_count


def _validate_cells(cells: dict[int, Cell], names: dict[int, str], line_number: int) -> None:
    """Raise if one of a line's non-empty `cells`, by index, has no header or was truncated."""
    for index, cell in cells.items():
        if index not in names:
            raise WorkshopError(
                f"Line {line_number} has a value in column {index + 1}, which has no header.",
                "The host can name the column, or quote a value that contains the separator.",
            )
        if isinstance(cell, TruncatedText):
            raise WorkshopError(
                f"Line {line_number}: {names[index]} has more than {MAX_CELL_CHARS} characters.",
                "The host can shorten it, or move the text to documents/.",
            )
