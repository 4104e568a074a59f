"""Assertions that the screen, the storage and a model request agree with an `ExpectedState`."""

import json

from playwright.sync_api import expect

from tests.support.random_walk.expected_state import (
    HAT_ROW,
    HISTORY_LABELS,
    HOST_MODEL,
    LESSONS,
    OWN_KEY,
    OWN_MODEL,
    PRICES_BY_INPUT,
    PROMPT_FIELDS,
    STEP_COUNTS,
)
from tests.support.runs import HOST_KEY
from tests.support.waiting import wait_until


def check_screen(window, expected):
    sidebar = window.page.get_by_test_id("stSidebar")
    if expected.is_key_missing:
        expect(sidebar.get_by_test_id("stAlertContentWarning")).to_contain_text("key")
    else:
        model_names = {"offline": "the stand-in", "compatible": OWN_MODEL}
        expect(sidebar).to_contain_text(f"Using {model_names.get(expected.provider, HOST_MODEL)}")
    expect(window.page.get_by_test_id("stException")).to_have_count(0)
    if expected.page in STEP_COUNTS:
        _check_guide(window, expected)
    if expected.page == "tools" and expected.build_task in expected.code:
        expect(window.get_input("tool_code")).to_have_value(expected.code[expected.build_task])
    if expected.page == "playground" and expected.program:
        expect(window.get_input("playground_code")).to_have_value(expected.program)
    if expected.page == "memory":
        check_history_mode(window, expected)
    if expected.page == "shop":
        expect(sidebar.get_by_label("Orders", exact=True)).to_be_checked(checked=expected.orders)
        cell = window.table.get_by_test_id(f"glide-cell-2-{HAT_ROW}")
        inputs = [text for text, price in PRICES_BY_INPUT.items() if price == expected.price]
        wait_until(lambda: cell.text_content() in (expected.price, *inputs))


def _check_guide(window, expected):
    index, step_count = expected.step_indexes[expected.page], STEP_COUNTS[expected.page]
    required_count = len(LESSONS[expected.page].required_steps)
    if index < required_count:
        window.expect_text(f"Step {index + 1} of {required_count}")
    elif index < step_count:
        window.expect_text(f"Stretch {index + 1 - required_count} of {step_count - required_count}")
    else:
        window.expect_text("Review")
    expect(window.page.locator(".st-key-guide")).to_have_count(0 if expected.is_guide_hidden else 1)


def check_history_mode(window, expected):
    label = HISTORY_LABELS[expected.history_modes[expected.page]]
    expect(window.page.get_by_role("radio", name=label)).to_be_checked()


def check_storage(window, expected, default_provider):
    sections = window.stored_sections

    def get_option(page, name, default):
        return sections.get(f"options.{page}", {}).get(name, default)

    for page, prompt in PROMPT_FIELDS.items():
        assert get_option(page, prompt.option_name, prompt.default) == expected.prompts[page]
    for page, mode in expected.history_modes.items():
        assert get_option(page, "history", "all") == mode
        turns = sections.get(f"chat.{page}", {}).values()
        assert set(expected.questions[page]) <= {turn["question"] for turn in turns}
    code_entries = {f"by_task.{task}": code for task, code in expected.code.items()}
    assert sections.get("options.code", {}) == code_entries
    assert get_option("playground", "programs.first_agent.py", "") == expected.program
    assert get_option("model", "provider", default_provider) == expected.provider
    assert get_option("documents", "retrieval", True) == expected.retrieval
    assert get_option("shop", "orders", False) == expected.orders
    assert get_option("shop", "currency", "₹") == expected.currency
    assert get_option("summarizer", "pasted", "") == expected.pasted_text
    assert sections.get("table", {}).get("1 hat", ["hat", 399])[1] == float(expected.price)
    assert [key for key in (HOST_KEY, OWN_KEY) if key in json.dumps(sections)] == []


def check_request(body, question, expected):
    """Check the first request for `question`, which is not in `expected.questions` yet."""
    page, messages = expected.page, body["messages"]
    contents = [message["content"] for message in messages]
    if page == "summarizer":
        assert contents == [expected.prompts[page].format(website=question, tone="like a pirate")]
    elif page == "documents":
        assert contents[:2] == [expected.prompts[page], question]
        assert bool(body.get("tools")) == expected.retrieval
    elif page in expected.history_modes:
        earlier = expected.questions[page]
        history = {"all": earlier, "last": earlier[-1:], "off": []}[expected.history_modes[page]]
        sent_questions = [message["content"] for message in messages if message["role"] == "user"]
        assert contents[0] == expected.prompts[page]
        assert sent_questions == [*history, question]
    if page == "shop":
        tool_names = [tool["function"]["name"] for tool in body["tools"]]
        assert ("place_order" in tool_names) == expected.orders
