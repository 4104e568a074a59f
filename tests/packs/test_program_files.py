import os
import sqlite3
from contextlib import closing

import pytest

from components.common import limits
from components.common.errors import WorkshopError
from components.packs.loader import load_pack
from components.packs.program_files import get_program_files
from tests.support.packs import PACK_NAME, write_pack

ORDERS = 'Order ID,"Say ""hi""",Group\n007,x,2\n'


def query_database(statement):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(get_program_files(load_pack(PACK_NAME))["data.db"])
        return connection.execute(statement).fetchall()


def test_each_file_is_one_table():
    write_pack({"data/Open Orders.CSV": ORDERS, "data/people.tsv": "name\tcity\nA\tB\n"})
    assert query_database("SELECT name FROM sqlite_master") == [("open_orders",), ("people",)]
    assert query_database('SELECT order_id, say_hi, "group" FROM open_orders') == [("007", "x", 2)]


def test_an_edited_table_is_read_again():
    write_pack({"data/orders.csv": ORDERS})
    query_database("SELECT * FROM orders")
    write_pack({"data/orders.csv": ORDERS.replace("007", "008")})
    os.utime(f"packs/{PACK_NAME}/data/orders.csv", (1, 1))
    assert query_database("SELECT order_id FROM orders") == [("008",)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"orders.csv": ORDERS}, "move a table into data/"),
        ({"data/orders.json": "{}"}, r"mine/data/orders.json cannot be used. It is not a CSV"),
        ({"data/a.csv": ORDERS, "data/A.tsv": ORDERS}, "already exists. The host can rename"),
        ({"data/a.csv": "a,day\nx,01/02/2027\n"}, r"mine/data/a.csv cannot be used. Line 2"),
        ({f"data/t{index}.csv": ORDERS for index in range(21)}, "more than 20 files"),
    ],
)
def test_a_mistake_names_the_file(files, message):
    write_pack(files)
    with pytest.raises(WorkshopError, match=message):
        get_program_files(load_pack(PACK_NAME))


def test_tables_over_the_size_limit_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_MB", 0)
    write_pack({"data/orders.csv": ORDERS})
    with pytest.raises(WorkshopError, match="more than 0 MB"):
        get_program_files(load_pack(PACK_NAME))


def test_documents_become_text_files():
    write_pack({"documents/a.md": "Köln is open on Sunday.".encode("utf-16")})
    files = get_program_files(load_pack(PACK_NAME))
    assert files.keys() == {"data.db", "documents/a.md"}
    assert files["documents/a.md"].decode() == "Köln is open on Sunday."


def test_a_pack_with_no_project_uses_the_default_project_with_its_data():
    write_pack({"data/orders.csv": ORDERS})
    assert load_pack(PACK_NAME).project_pack.is_default
