"""A pack that the host exports loads with the content that the host had."""

import io
import zipfile

import pytest

from components.admin.pack_archive import PackDraft, PackTexts, build_pack_zip
from components.catalog.table import Row
from components.extraction.result import ExtractedText
from components.lessons.documents.library import Library
from components.lessons.shop.options import ShopOptions
from components.packs.active import get_pack
from components.packs.project import get_project_files, load_project
from tests.support.packs import PACK_NAME, write_pack


@pytest.fixture(autouse=True)
def host_code(monkeypatch):
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")


def export_and_select_pack(session, texts, monkeypatch):
    with zipfile.ZipFile(io.BytesIO(build_pack_zip(session, "exported", texts))) as archive:
        archive.extractall("packs")
    monkeypatch.setenv("WORKSHOP_PACK", "exported")


@pytest.mark.parametrize("pack_name", ["", "pharmacy"])
def test_exported_pack_has_the_hosts_content(tab, monkeypatch, pack_name):
    monkeypatch.setenv("WORKSHOP_PACK", pack_name)
    prompt, rows = 'Say "hi" \\ be\nbrief.', [Row("=kite, red", 12.5, None)]
    host = tab("shop", "teach").fill("shop_prompt", prompt).session
    host.state.inventory.replace_rows(rows)
    host.get_transient(PackDraft).uploads["documents/0.md"] = b"Kites fly."
    document = ExtractedText("Strings: long/short", "Strings are 30 m long.")
    host.get_transient(Library).add_document(document)
    export_and_select_pack(host, PackTexts("Kites", "", ["How long are strings?"]), monkeypatch)

    learner = tab("home")
    assert learner.at.title[0].value == "Kites"
    assert learner.get_options(ShopOptions).system_prompt == prompt
    assert learner.session.state.inventory.rows == rows
    assert bool(get_pack().tools_file) == bool(pack_name)
    assert "Kites fly." in learner.switch_page("summarizer").click("The sample page").text
    learner.switch_page("documents").click("How long")
    assert "30 m" in learner.get_turns("documents")[0].answer


def test_exported_pack_has_the_same_tables_and_project(tab, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PACK", "pharmacy")
    host = tab("home", "teach").session
    expected_project, expected_files = load_project(get_pack()), get_project_files(get_pack())
    export_and_select_pack(host, PackTexts("Counter", "", []), monkeypatch)

    tab("home")
    project = load_project(get_pack())
    assert project.directory.parent.name == "exported"
    assert project.stages == expected_project.stages
    assert project.starting_code == expected_project.starting_code
    assert get_project_files(get_pack()) == expected_files


def test_export_replaces_the_named_catalog_columns(tab, monkeypatch):
    catalog = "Code,Name,Fit,Price A,Price B,Pack size qty\nC1,coat,slim,4,5,6\n,,wide,7,8,6"
    config = '[catalog]\nprice = "price b"\nstock = ""\nvariants = ["Fit"]'
    write_pack({"catalog.csv": catalog, "workshop.toml": config})
    monkeypatch.setenv("WORKSHOP_PACK", PACK_NAME)
    expected_rows = [("coat slim", 5, None), ("coat wide", 8, None)]
    host = tab("shop", "teach").session
    assert host.state.inventory.rows == expected_rows

    export_and_select_pack(host, PackTexts("Coats", "", []), monkeypatch)
    assert tab("shop").session.state.inventory.rows == expected_rows
    assert get_pack().config.catalog.price == "price"
