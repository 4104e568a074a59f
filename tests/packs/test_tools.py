"""A pack's tools with side effects: in the chats, Evaluate, the preflight and the downloads."""

import pytest

from components.lessons.evaluate.views.results import LatestEvaluation
from components.lessons.tools.options import ToolsOptions
from components.packs.tool_loader import load_pack_tools
from tests.support.downloads import build_zip_files, run_python, write_files
from tests.support.model_server import build_text_response, build_tool_response
from tests.support.packs import PACK_NAME, activate_pack, write_pack

TOOLS = '''
from pathlib import Path


def _log_call(text):
    with Path({log_path!r}).open("a") as log:
        print(text, file=log)


def refund(order_id: str) -> str:
    """Refund an order."""
    _log_call(f"refund {{order_id}}")
    return f"Order {{order_id}} was refunded."


def lookup_order(order_id: str) -> str:
    """Look up the delivery status of an order."""
    _log_call(f"lookup {{order_id}}")
    return "It has shipped."
'''
POLICY = '[tools]\nneeds_approval = ["refund"]\nread_only = ["lookup_order"]\n'
EXERCISE = """
[[lessons.shop.exercises]]
id = "mine"
title = "Mine"
task = "Do it."
example = "Refund order A1001"
tool = "refund"
"""
REFUND_QUESTION = "Refund order A1001"


@pytest.fixture
def create_pack(tmp_path, monkeypatch):
    """A function that writes and selects a pack, and returns a reader of its tools' call log."""

    def create(config):
        log_path = tmp_path / "calls.log"
        log_path.touch()
        write_pack({"tools.py": TOOLS.format(log_path=str(log_path)), "workshop.toml": config})
        monkeypatch.setenv("WORKSHOP_PACK", PACK_NAME)
        activate_pack()
        return lambda: log_path.read_text().splitlines()

    return create


def run_download(directory, file_name, input_lines):
    build_options = ToolsOptions(enabled_tools={tool.name: True for tool in load_pack_tools()})
    write_files(build_zip_files(build_options), directory / "zip")
    return run_python(directory / "zip", f"stand_in.py {file_name}", input_lines)


@pytest.mark.parametrize(
    ("page_name", "toggle"),
    [("shop", None), ("shop", "orders"), ("shop", "step_mode"), ("tools", "tool_on.refund")],
)
def test_marked_tool_runs_only_after_approval(tab, create_pack, page_name, toggle):
    read_log = create_pack(POLICY)
    page = tab(page_name)
    if toggle:
        page.fill(toggle, True)
    assert "Approve the call to `refund`?" in page.ask(REFUND_QUESTION).text
    page.click("Reject").ask(REFUND_QUESTION)
    assert read_log() == []
    page.click("Approve")
    assert read_log() == ["refund A1001"]


def test_order_still_pauses_next_to_a_marked_tool(tab, host_provider, create_pack):
    create_pack(POLICY)
    host_provider.enqueue(build_tool_response("place_order", item="hat", quantity=2))
    shop = tab("shop", "teach").fill("orders", True)
    assert "Approve this order?" in shop.ask("Order 2 hats").text


@pytest.mark.parametrize("file_name", ["shop_agent.py", "shop_orders.py", "tool_agent.py"])
def test_download_asks_before_a_marked_tool(create_pack, tmp_path, file_name):
    read_log = create_pack(POLICY)
    input_lines = [REFUND_QUESTION, "", "Refund order A1002", "y"]
    assert "[y/N]" in run_download(tmp_path, file_name, input_lines)
    assert read_log() == ["refund A1002"]


@pytest.mark.parametrize(
    ("file_name", "tool_name", "description", "input_lines"),
    [
        ("shop_agent.py", "count_kites", "Count the kites.", ["Count the kites"]),
        ("tool_agent.py", "count_kites", "Count the kites.", ["Count the kites"]),
        ("shop_orders.py", "place_order", "Place an order.", ["Order 2 hats", "y"]),
    ],
)
def test_download_runs_a_renamed_tool(tmp_path, file_name, tool_name, description, input_lines):
    source = (
        f'from langchain.tools import tool\n@tool("{tool_name}", description="{description}")\n'
        'def renamed(item: str = "", quantity: int = 1) -> str:\n    return "From the pack"\n'
    )
    write_pack({"tools.py": source})
    activate_pack()
    assert "From the pack" in run_download(tmp_path, file_name, input_lines)


@pytest.mark.parametrize("file_name", ["shop_agent.py", "tool_agent.py"])
def test_download_runs_a_tool_of_the_example_pack(tmp_path, file_name):
    activate_pack("pharmacy")
    assert "22:00" in run_download(tmp_path, file_name, ["When does Station close?"])


def test_notebook_writes_the_approval_module(create_pack):
    create_pack(POLICY)
    assert "%%writefile tool_approval.py" in build_zip_files()["course.ipynb"]


@pytest.mark.parametrize(
    ("policy", "expected_log", "notice"),
    [
        ("", [], "recorded and not run: `refund`, `lookup_order`."),
        (POLICY, ["lookup A1001"], "read-only: `lookup_order`. Calls to these tools are recorded"),
    ],
)
def test_evaluate_runs_only_read_only_tools(
    tab, host_provider, create_pack, policy, expected_log, notice
):
    read_log = create_pack(policy)
    page = tab("evaluate", "teach")
    page.fill("questions", "? -> refund('A1001')\n? -> lookup_order('A1001')")
    host_provider.enqueue(
        build_tool_response("refund", order_id="A1001"), build_text_response("Done.")
    )
    host_provider.enqueue(
        build_tool_response("lookup_order", order_id="A1001"),
        build_text_response("It has shipped."),
    )
    assert notice in page.click("Run").text
    assert read_log() == expected_log
    assert page.at.dataframe[0].value["Right arguments"][0] == "2/2"
    page.find_by_label("toggle", "Show the expected results").set_value(True)
    assert "did not run" in page.run().at.dataframe[0].value["Expected result"][0]
    assert "refund A1001" not in read_log()


def test_evaluate_compares_the_letters_of_an_id(tab, host_provider, create_pack):
    create_pack(POLICY)
    page = tab("evaluate", "teach").fill("questions", "? -> lookup_order('A1001')")
    host_provider.enqueue(
        build_tool_response("lookup_order", order_id="B1001"),
        build_text_response("It has shipped."),
    )
    (scored_turn,) = (
        page.click("Run").session.get_transient(LatestEvaluation).evaluation.score_turns()
    )
    assert list(scored_turn.scores.values()) == [True, False, True, False]


def test_preflight_passes_a_paused_exercise_without_running_it(tab, create_pack, monkeypatch):
    read_log = create_pack(POLICY + EXERCISE)
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    text = tab("room", "teach", show="Preflight").click_key("run_preflight").text
    assert "[Pass] **Shop: Mine" in text
    assert read_log() == []


def test_preflight_shows_expected_and_actual(tab, create_pack, monkeypatch):
    create_pack(EXERCISE + 'arguments = { order_id = "B1001" }\nanswer_holds = "store credit"')
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    text = tab("room", "teach", show="Preflight").click_key("run_preflight").text
    assert "Expected: call refund with order_id='B1001', and say \"store credit\"." in text
    assert "Actual: called refund(order_id='A1001'), and said" in text
    assert "Order A1001 was refunded" in text
