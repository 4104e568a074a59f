"""Decode a CSV, TSV or xlsx file into records, with limits on the time and memory that it takes."""

import csv
import functools
import io
import itertools
import pickle
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TextIO

lazy import openpyxl

from components.catalog.amounts import Cell, NumericCell, is_number
from components.catalog.table import normalize_text
from components.common import limits
from components.common.errors import WorkshopError
from components.common.text_encoding import detect_encoding

HEADER_SEARCH_LINES = 50  # the header must be within this many non-empty lines of the start
MAX_WORKSHEETS = 10
MAX_COLUMNS = 500
MAX_CELLS = 2_000_000  # including empty ones
LINE_COST_IN_CELLS = 10  # counted for each line, because an empty line also takes time to read
MAX_CELL_CHARS = 2 * limits.ITEM_CHARS  # a longer cell is not a name or a number: it is truncated
MAX_UNCOMPRESSED_MB = 100
MAX_XML_TAGS = 4_000_000  # the time to read a workbook is proportional to its tag count
DELIMITER_SAMPLE_CHARS = 200_000

ZIP_SIGNATURE = b"PK\x03\x04"
DELIMITERS = "\t;|,"  # the comma is last so that it loses a tie: it may be the decimal mark
# These two match in an Excel number format, such as `#,##0.00 [$€-407]`.
FORMAT_CURRENCY_PATTERN = re.compile(r"\[\$([^-\]]+)|(?<!\[)([$£¥₠-₿])")
FORMAT_DECIMALS_PATTERN = re.compile(r"[0#?](?:\.([0#?]*))?(?![0#?,.%E])")

SAVE_AS_ADVICE = "Save it as CSV UTF-8, or as xlsx with no password, and upload that."
REDUCE_SIZE_ADVICE = "Copy the rows and columns that you need into a new file."

type NumberedCells = tuple[int, list[Cell]]  # a line number, and that line's cells


class TruncatedText(str):
    """The start of a cell that has more than `MAX_CELL_CHARS` characters."""


class Record:
    """One non-empty line of a file.

    The cells are stored pickled: as Python objects, they would take six times the file's size.
    """

    __slots__ = ("_pickled_cells", "line_number")

    def __init__(self, line_number: int, cells: Sequence[Cell]) -> None:
        self.line_number = line_number
        self._pickled_cells = pickle.dumps(cells)

    @property
    def cells(self) -> Sequence[Cell]:
        cells: Sequence[Cell] = pickle.loads(self._pickled_cells)
        return cells


class DecodedFile(NamedTuple):
    """The records of a file, by worksheet name. A text file has one worksheet, named ""."""

    worksheets: dict[str, list[Record]]
    encoding: str | None = None  # set only if it is uncertain, so that the user can change it


def read_file(data: bytes, filename: str, encoding: str | None = None) -> DecodedFile:
    """Decode `data` as a workbook or as delimited text. Detect `encoding` if it is None."""
    if len(data) > limits.PRICE_LIST_MB * 2**20:
        raise WorkshopError(
            f"{filename} is larger than {limits.PRICE_LIST_MB} MB.", REDUCE_SIZE_ADVICE
        )
    if data.startswith(ZIP_SIGNATURE):
        return DecodedFile(_read_workbook(data, filename))
    if not (encoding := encoding or detect_encoding(data)):
        raise WorkshopError(f"{filename} is not a CSV, TSV or xlsx file.", SAVE_AS_ADVICE)
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")
    records = _collect_records(_iter_text_lines(stream))
    is_encoding_certain = data.isascii() or encoding.startswith("utf")
    return DecodedFile({"": records}, None if is_encoding_certain else encoding)


def create_row_limit_error() -> WorkshopError:
    return WorkshopError(f"The file has more than {limits.TABLE_ROWS:,} rows.", REDUCE_SIZE_ADVICE)


def _collect_records(lines: Iterable[NumberedCells]) -> list[Record]:
    """Return a record for each non-empty line. Raise as soon as `lines` exceeds a size limit."""
    records, cell_count = [], 0
    for line_number, cells in lines:
        cell_count += len(cells) + LINE_COST_IN_CELLS
        if cell_count > MAX_CELLS or any(cells[MAX_COLUMNS:]):
            raise WorkshopError(
                f"The file has too many rows or columns (at line {line_number:,}).",
                REDUCE_SIZE_ADVICE,
            )
        if any(cells):
            records.append(Record(line_number, cells))
        if len(records) > limits.TABLE_ROWS + HEADER_SEARCH_LINES:
            raise create_row_limit_error()
    return records


def _iter_text_lines(stream: TextIO) -> Iterator[NumberedCells]:
    """Yield the cells of each CSV row in `stream`, with the number of the row's first line."""
    csv.field_size_limit(limits.PRICE_LIST_MB * 2**20)  # a description can exceed the default
    sample = stream.read(DELIMITER_SAMPLE_CHARS)
    stream.seek(0)
    reader = csv.reader(
        stream,
        delimiter=max(DELIMITERS, key=lambda delimiter: _score_delimiter(delimiter, sample)),
        skipinitialspace=True,
        strict=True,  # otherwise an unclosed quote merges all later lines into one cell
    )
    line_number = 1
    try:
        for cells in reader:
            yield line_number, [_normalize_cell(cell) if cell else "" for cell in cells]
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise WorkshopError(
            f'Line {line_number} has a quotation mark (") that is not closed at the end of '
            "its cell.",
            "Remove it, or close it.",
        ) from error


def _score_delimiter(delimiter: str, sample: str) -> int:
    """Score 1 for each line of `sample` that `delimiter` splits, or 2 if that yields a number."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    return sum(
        1 + any(is_number(_normalize_cell(cell)) for cell in row[:MAX_COLUMNS])
        for row in itertools.islice(reader, HEADER_SEARCH_LINES)
        if len(row) > 1
    )


def _normalize_cell(text: str) -> str:
    normalized = normalize_text(text[:MAX_CELL_CHARS])
    return TruncatedText(normalized) if len(text) > MAX_CELL_CHARS else normalized


def _read_workbook(data: bytes, filename: str) -> dict[str, list[Record]]:
    """Return the records of the first `MAX_WORKSHEETS` visible worksheets, by name."""
    try:
        _validate_archive_size(zipfile.ZipFile(io.BytesIO(data)), filename)
        # Read-only mode streams rows, so one distant cell does not allocate the whole grid.
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        with closing(workbook):
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            return {
                worksheet.title: _collect_records(_iter_worksheet_lines(worksheet))
                for worksheet in visible[:MAX_WORKSHEETS]
            }
    except WorkshopError:
        raise
    except Exception as error:  # openpyxl raises many exception types for a damaged workbook
        raise WorkshopError(f"{filename} cannot be read as a workbook.", SAVE_AS_ADVICE) from error


def _validate_archive_size(archive: zipfile.ZipFile, filename: str) -> None:
    """Raise if `archive` exceeds `MAX_UNCOMPRESSED_MB` or `MAX_XML_TAGS`."""
    members = archive.infolist()
    tag_counts = (archive.open(member).read(member.file_size).count(b"<") for member in members)
    uncompressed_bytes = sum(member.file_size for member in members)
    if uncompressed_bytes > MAX_UNCOMPRESSED_MB * 2**20 or sum(tag_counts) > MAX_XML_TAGS:
        raise WorkshopError(f"{filename} is too large when uncompressed.", REDUCE_SIZE_ADVICE)


def _iter_worksheet_lines(worksheet: Any) -> Iterator[NumberedCells]:
    worksheet.reset_dimensions()  # the size that a file declares is often wrong
    for line_number, cells in enumerate(worksheet.iter_rows(), 1):
        yield line_number, ["" if cell.value is None else _convert_cell(cell) for cell in cells]


def _convert_cell(cell: Any) -> Cell:
    """Convert a non-empty openpyxl `cell`. A date or a boolean becomes text."""
    if type(cell.value) not in (int, float):
        return _normalize_cell(str(cell.value))
    # Excel keeps 15 significant digits, which hides the floating-point error of a formula.
    return NumericCell(f"{cell.value:.15g}", *_parse_number_format(cell.number_format))


@functools.lru_cache(maxsize=64)
def _parse_number_format(number_format: str) -> tuple[str, bool, int]:
    """Return the fields of a `NumericCell` that follow from its `number_format`."""
    currency_match = FORMAT_CURRENCY_PATTERN.search(number_format)
    currency = (currency_match[1] or currency_match[2]) if currency_match else ""
    without_literals = re.sub(r'\[.*?\]|".*?"', "", number_format)
    decimals_match = FORMAT_DECIMALS_PATTERN.search(without_literals)
    is_displayed_rounded = bool(decimals_match and len(decimals_match[1] or "") <= 2)
    min_digits = len(number_format) if set(number_format) == {"0"} else 0
    return currency, is_displayed_rounded, min_digits
