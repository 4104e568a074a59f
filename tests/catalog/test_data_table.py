import io
from datetime import datetime

import openpyxl
import pytest

from components.catalog.data_table import read_data_table
from components.common import limits
from components.common.errors import WorkshopError

CLEAN = """order_id,customer,quantity,total,ordered_on
007,Müller,1,1249.50,2026-12-01
012,"Lee, Sam",12,899.00,2026-12-24
"""
EXPECTED = [
    ("order_id", "TEXT", ["007", "012"]),
    ("customer", "TEXT", ["Müller", "Lee, Sam"]),
    ("quantity", "INTEGER", [1, 12]),
    ("total", "REAL", [1249.5, 899.0]),
    ("ordered_on", "TEXT", ["2026-12-01", "2026-12-24"]),
]
GERMAN = """Order ID;Customer;Quantity;Total;OrderedOn\r
007;Müller;1;1.249,50 €;01.12.2026\r
012;Lee, Sam;12;899,00 €;24.12.2026\r
"""


def read_text(text, encoding="utf-8"):
    return read_data_table(text.encode(encoding), "orders.csv")


def read_column(name, *cells):
    lines = [f"{name}\tlabel", *(f"{cell}\tx" for cell in cells)]
    return read_text("\n".join(lines))[0].values


def save_workbook(workbook):
    workbook.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (GERMAN, "cp1252"),
        (f"Orders,,,,\nExported:,2027-01-01,,,\n\n{CLEAN}", "utf-8"),
        (f"{CLEAN}\nTotal,,13,2148.50,\nSource: the web shop\n", "utf-8"),
        (CLEAN.replace("\n012", f"\n{CLEAN.splitlines()[0]}\n012"), "utf-8"),
        (CLEAN.replace("1249.50", "1.24950E+03"), "utf-8"),
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(text, encoding):
    assert read_text(text, encoding) == EXPECTED


def test_a_workbook_equals_the_clean_file():
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.append(["Orders"])
    sheet.append([name for name, _, _ in EXPECTED])
    sheet.append([7, "Müller", 1, 1249.5, datetime(2026, 12, 1)])
    sheet.append([12, "Lee, Sam", 12, 899, datetime(2026, 12, 24)])
    sheet["A3"].number_format = sheet["A4"].number_format = "000"
    assert read_data_table(save_workbook(workbook), "orders.xlsx") == EXPECTED


@pytest.mark.parametrize(
    "cells",
    [
        ("1/12/2026", "24/12/2026"),
        ("12/1/26", "12/24/26"),
        ("01-12-2026", "24-12-2026"),
        ("2026/12/01", "2026/12/24"),
        ("1 Dec 2026", "24-Dec-26"),
        ("December 1st, 2026", "Thursday, Dec 24, 2026"),
        ("2026-12-01 00:00:00", "2026-12-24T00:00"),
    ],
)
def test_date_spellings_become_iso_dates(cells):
    assert read_column("day", *cells) == ["2026-12-01", "2026-12-24"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("customer_id", ["1", "2"], ["1", "2"]),
        ("Order #", ["1", "2"], ["1", "2"]),
        ("locker", ["007", "12", "13"], ["007", "12", "13"]),
        ("part", ["R100", "R200"], ["R100", "R200"]),
        ("card", ["4111111111111111"], ["4111111111111111"]),
        ("volume", ["2 L", "5 L"], ["2 L", "5 L"]),
        ("price", ["$5", "€6"], ["$5", "€6"]),
        ("version", ["1.2.10", "1.3.0"], ["1.2.10", "1.3.0"]),
        ("size", ["26", "28", "M"], [26, 28, "M"]),
        ("price", ["2.5", "n/a", "NaN"], [2.5, None, None]),
        ("colour", ["none", "red"], ["none", "red"]),
        ("at", ["1 Dec 2026 2:30 PM", "-"], ["2026-12-01 14:30:00", None]),
    ],
)
def test_a_conversion_loses_nothing(name, cells, expected):
    assert read_column(name, *cells) == expected


def test_another_column_decides_an_ambiguous_date():
    columns = read_text("ordered,delivered\n01/02/2027,13/02/2027\n")
    assert [column.values for column in columns] == [["2027-02-01"], ["2027-02-13"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,day\nx,01/02/2027\n", 'Line 2: "01/02/2027" could mean 2027-01-02 or 2027-02-01'),
        ("a;total\nx;1,234\n", 'Line 2: "1,234" could mean 1.234 or 1234'),
        ("a,total\nx,5\ny,1,250\nz,6\n", "Line 3 has a value in column 3, which has no header"),
        ("A1,hat,5\nA2,bag,6\n", "no header line"),
        ("Name,name\nx,y\n", "2 columns have the name name"),
        (f"a,note\nx,{'word ' * 200}\n", "Line 2: note has more than 600 characters"),
        ("a,b\n" + "x,y\n" * (limits.TABLE_ROWS + 1), "more than 10,000 rows"),
        ("\n", "It is empty"),
    ],
    ids=range(8),
)
def test_a_doubtful_table_is_refused_with_its_cause(text, message):
    with pytest.raises(WorkshopError, match=message):
        read_text(text)


def test_a_workbook_with_two_tables_is_refused():
    workbook = openpyxl.Workbook()
    workbook.active.append(["a"])
    workbook.create_sheet("More").append(["b"])
    with pytest.raises(WorkshopError, match="several worksheets: Sheet, More"):
        read_data_table(save_workbook(workbook), "orders.xlsx")
