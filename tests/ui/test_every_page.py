"""Behavior that all pages share: opening, navigation, errors, limits and lazy imports."""

import gc
import os
import re
import subprocess
import sys
import weakref

import pytest
import streamlit as st

from components.common import limits
from components.course import COURSE
from components.lessons.memory import views as memory_views
from components.ui import guide
from components.ui.widgets.model_picker import STAND_IN_NOTE
from tests.support.tab import APP_PATH

LESSONS = {lesson.id: lesson for lesson in COURSE.lessons}
EXPECTED_CODE = {
    "home": "model.invoke(messages)",
    "summarizer": "prompt | model",
    "memory": "MessagesPlaceholder",
    "shop": "def get_price",
    "tools": "def delivery_fee",
    "break_it": "def run_broken_tool",
    "documents": "InMemoryVectorStore(embeddings)",
    "project": "create_agent",
    "evaluate": "def score",
}


def run_script(script):
    """Run `script` in a new interpreter, and return its output."""
    environment = os.environ | {"PYTHONPATH": str(APP_PATH.parent)}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)


@pytest.mark.parametrize("lesson_id", LESSONS)
def test_page_opens_on_the_stand_in_and_shows_its_code(tab, lesson_id):
    page = tab(lesson_id)
    assert STAND_IN_NOTE in page.text
    if lesson_id in EXPECTED_CODE:
        assert EXPECTED_CODE[lesson_id] in page.click_key("code").text


@pytest.mark.parametrize(("code", "has_room_link"), [("learn", False), ("teach", True)])
def test_only_the_host_has_a_link_to_room(tab, host_provider, code, has_room_link):
    labels = [link.proto.label for link in tab("home", code).at.sidebar.get("page_link")]
    assert "Evaluate" in labels
    assert ("Room" in labels) == has_room_link


def test_home_sends_no_history(tab):
    home = tab("home").ask("My name is Ada.").ask("What is my name?")
    assert "One `AIMessage` came out" in home.text
    assert "Ada" not in home.get_turns("home")[-1].answer


def test_home_shows_progress_and_start_over_clears_it(tab):
    home = tab("summarizer").click("The sample page").switch_page("home")
    assert "1/3 done" in home.at.progress[0].text
    assert "0/3 done" in home.click("Yes, clear it all").at.progress[0].text


def test_invalid_setting_shows_an_error(tab, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PROVIDER", "gemini")
    assert "must be offline, openai or ollama" in tab("shop").text


def test_question_over_a_limit_shows_an_error(tab, monkeypatch):
    monkeypatch.setattr(limits, "CONVERSATION_TURNS", 1)
    page = tab("memory")
    assert "the limit is 4,000" in page.ask("x" * 4_001).text
    assert "This chat is full" in page.ask("Hi").ask("Hi again").text
    assert len(page.get_turns("memory")) == 1


@pytest.mark.parametrize("lesson_id", ["home", "memory", "shop", "tools", "documents"])
def test_question_survives_an_interrupted_script_run(tab, monkeypatch, lesson_id):
    page = tab(lesson_id)
    render_progress = guide._render_progress

    def rerun_once(*args):
        monkeypatch.setattr(guide, "_render_progress", render_progress)
        st.rerun()

    monkeypatch.setattr(guide, "_render_progress", rerun_once)
    assert [turn.question for turn in page.ask("Hi").run().get_turns(lesson_id)] == ["Hi"]


def test_closed_session_is_garbage_collected(tab):
    shop = tab("shop").ask("How much is the hat?")
    references = [weakref.ref(shop.session), weakref.ref(shop.get_turns("shop")[0])]
    del shop
    tab("home")  # the script thread keeps the last session's context until another session runs
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_internal_error_fails_a_page_test(tab, monkeypatch):
    monkeypatch.setattr(memory_views, "render_sent_history", lambda turns: 1 / 0)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        tab("memory")


@pytest.mark.parametrize(
    ("provider", "unused_module"), [("offline", "ollama"), ("ollama", "openai")]
)
def test_shop_imports_only_the_client_in_use(provider, unused_module):
    run_script(f"""
import sys
from dataclasses import replace
from components.lessons.shop import options, run
from components.llm.connection import STAND_IN
from components.runtime.runs import runner
from components.runtime.storage.state import create_default_inventory
runner.warm_up_libraries(on_ollama={provider == "ollama"})
connection = replace(STAND_IN, provider={provider!r})
run.build_shop(connection, options.ShopOptions(), create_default_inventory())
assert {unused_module!r} not in sys.modules
""")


def test_pages_open_without_importing_langchain():
    lesson_ids = ["home", "summarizer", "memory", "shop", "room"]
    paths = [LESSONS[lesson_id].script_path for lesson_id in lesson_ids]
    module_names = run_script(f"""
import sys
from streamlit.testing.v1 import AppTest
from components.ui import preloading
preloading._start_thread = lambda target: None
for path in {paths!r}:
    at = AppTest.from_file({str(APP_PATH)!r}, default_timeout=60).switch_page(path).run()
    assert at.title and not at.exception, path
print(sorted({{name.partition(".")[0] for name in sys.modules}}))
""")
    assert "'streamlit'" in module_names
    assert re.findall(r"'(lang(?:chain|graph)\w*|openai|ollama|trafilatura)'", module_names) == []
