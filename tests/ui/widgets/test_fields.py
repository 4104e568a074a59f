"""A field's value is the one that runs, is restored after a reload, and is downloaded."""

import io
import zipfile

import pytest

from components.common import limits
from components.course import COURSE
from components.ui.widgets.programs import build_course_zip
from tests.support.stored_sections import SECTIONS, dump_section


def get_widget_states(page):
    return page.at._tree.get_widget_states()


def send_stale_widget_states(page, widget_states):
    """Rerun `page` with `widget_states`, as a browser does before it renders the latest run."""
    page.at._run(widget_states)
    assert not page.at.exception


@pytest.mark.parametrize(
    ("lesson_id", "key"),
    [("memory", "memory_prompt"), ("shop", "shop_prompt"), ("summarizer", "template")],
)
@pytest.mark.parametrize("length", [9_000, 3_000_000])
def test_prompt_over_the_limit_is_kept_and_blocks_the_run(tab, lesson_id, key, length):
    text = "{website}".ljust(length, "x")
    page = tab(lesson_id).fill(key, text)
    if lesson_id == "summarizer":
        page.click_key("sample")
    else:
        page.ask("Hi")
    assert "characters, and the limit is 8,000" in page.text
    assert page.get_turns(lesson_id) == []
    assert page.get_widget(key).value.startswith(text[: limits.PASTED_CHARS])


def test_number_out_of_range_blocks_the_run(tab):
    page = tab("break_it", case="recursion-limit").fill("recursion-limit_limit", 99)
    assert '"recursion_limit" is 99.\n\nEnter a number from 1 to 50' in page.click_key("run").text
    assert page.session.batches == {}

    page = tab("memory").fill("memory_history", "last").fill("memory_turns", 0).ask("Hi")
    assert "from 1 to 99" in page.text
    assert page.get_turns("memory") == []


def test_request_after_a_reload_uses_the_saved_model_and_options(tab, host_provider):
    page = tab("shop", "teach").fill("provider", "ollama").fill("address_ollama", host_provider.url)
    page.ask("Hi").fill("shop_history", "off").fill("orders", True)
    page.reload("teach").ask("Hello")
    request = host_provider.chat_requests[-1]
    assert request.path == "/api/chat"
    assert len(request.body["messages"]) == 2
    assert len(request.body["tools"]) == 6


def test_start_over_clears_all_fields_and_credentials(tab, host_provider):
    page = tab("summarizer", "learn").fill("source", "pasted").fill("pasted", "My diary")
    page.fill("provider", "groq").fill("key_groq", "my-own-key")
    page.switch_page("shop").fill("orders", True)
    page.switch_page("home").click("Yes, clear it all")
    assert [name for name in SECTIONS if dump_section(page.session.state, name)] == ["pass"]
    assert page.session.state.passcode == ""
    assert page.session.access.role == "visitor"
    assert page.switch_page("summarizer").fill("source", "pasted").get_widget("pasted").value == ""
    assert page.fill("provider", "groq").get_widget("key_groq").value == ""


def test_zip_contains_the_values_from_every_page(tab):
    page = tab("home").fill("home_temperature", 1.7).fill("provider", "groq")
    page.switch_page("summarizer").fill("template", "Sum {website} {tone}")
    page.fill("blank.tone", "drily").fill("parse", False)
    page.switch_page("memory").fill("memory_prompt", "Be a pirate.").fill("memory_history", "off")
    page.switch_page("shop").fill("shop_prompt", "Be a grocer.")
    page.fill("orders", True).edit_table({0: {"price": "12,50"}})
    page.switch_page("tools").fill("view", "Tool list")
    page.fill("tool_doc.calculate", "Does sums.").fill("tool_on.get_weather", False)
    page.switch_page("break_it").fill("tool-error_expression", "1 / 0")

    archive = zipfile.ZipFile(io.BytesIO(build_course_zip(page.reload().session, COURSE)))
    expected_snippets = {
        "first_call.py": ['"groq:openai/gpt-oss-20b", temperature=1.7', "langchain-groq"],
        "summarize.py": ["Sum {website} {tone}", "drily", "chain = prompt | model\n"],
        "memory_chat.py": ["Be a pirate.", "MESSAGES_TO_SEND = 0"],
        "shop_agent.py": ["Be a grocer.", '"shoes": 12.5,'],
        "tool_agent.py": ["Does sums.", "return [calculate]"],
        "break_it.py": ['EXPRESSION = "1 / 0"'],
    }
    for file_name, snippets in expected_snippets.items():
        source = archive.read(file_name).decode()
        assert [snippet for snippet in snippets if snippet not in source] == [], file_name


def test_stale_value_of_a_replaced_widget_does_not_undo_a_change(tab):
    page = tab("summarizer")
    stale_states = get_widget_states(page)
    page.click_key("tone_example").run()
    send_stale_widget_states(page, stale_states)
    assert page.get_widget("template").value.startswith("Sound {tone}.")


def test_stale_code_of_one_task_does_not_overwrite_the_next_task(tab):
    page = tab("tools").fill("tool_code", "first = 1")
    stale_states = get_widget_states(page)
    page.click_key("step_next").fill("tool_code", "second = 2")
    page.switch_page("home").switch_page("tools")
    send_stale_widget_states(page, stale_states)
    assert page.get_widget("tool_code").value == "second = 2"
    assert page.click_key("step_back").get_widget("tool_code").value == "first = 1"
