"""Code that needs more than Build's sandbox has can be opened in the Playground."""

import pytest

from components.curriculum.saved_programs import PlaygroundOptions
from components.lessons.tools.options import SavedCode

FEE_HEADER = "@tool\ndef delivery_fee(kg: float):\n    'Get the delivery fee.'\n    "


def get_offer_keys(page):
    return [button.key for button in page.at.button if button.label == "Open in the Playground"]


def test_copy_runs_in_cpython_and_code_stays_in_build(tab):
    code = f"import string\n{FEE_HEADER}return PRODUCTS[0]['item'] + string.digits[:2]"
    page = tab("tools").fill("tool_code", code).click_key("open_in_playground")
    namespace = {}
    exec(page.get_options(PlaygroundOptions).programs["build.py"], namespace)
    assert namespace["delivery_fee"].invoke({"kg": 1}) == "shoes01"
    assert page.get_options(SavedCode).by_task == {"delivery-fee": code}


def test_whole_program_gets_offer_instead_of_reserved_name_error(tab):
    code = "from langchain.agents import create_agent\nagent = create_agent('ollama:qwen3')"
    assert get_offer_keys(tab("tools").fill("tool_code", code)) == ["open_in_playground"]


@pytest.mark.parametrize(("body", "is_offered"), [("return vars()", True), ("return kgs", False)])
def test_error_during_call_gets_offer_only_for_missing_feature(tab, body, is_offered):
    page = tab("tools").fill("tool_code", FEE_HEADER + body)
    assert get_offer_keys(page) == []
    page.ask("What is the delivery fee for 5 kg?").click_key("check").click("Call, with no model")
    expected_keys = ["check_to_playground", "call_to_playground", "chat_to_playground"]
    assert get_offer_keys(page) == (expected_keys if is_offered else [])
