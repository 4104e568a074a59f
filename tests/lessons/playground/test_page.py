"""The Playground page, with the harness in a CPython process in place of the browser."""

import contextlib
import io
import zipfile

import pytest

from components.browser_python.assets.preparation import ASSET_PREPARER, AssetStatus
from components.catalog.table import Row
from components.common import limits
from components.common.errors import ErrorCode
from components.common.replies import Reply
from components.course import COURSE
from components.curriculum.saved_programs import FIRST_PROGRAM_NAME, PlaygroundOptions
from components.lessons.playground import programs
from components.lessons.shop.options import ORDERS_PROGRAM, ShopOptions
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.steps import ToolResult
from components.runtime.runs.timeline import build_timeline
from tests.support.browser_runs import get_output
from tests.support.fake_browser import FakeBrowser
from tests.support.human_model import open_as_model, send_text
from tests.support.model_server import build_error_response
from tests.support.runs import HOST_KEY, create_session
from tests.support.waiting import wait_until

CALL_MODEL = """from langchain.chat_models import init_chat_model
print(init_chat_model("openai:named-model").invoke("Hello").text)
"""
LESSON_PROGRAMS = [
    (lesson.id, program.file_name)
    for lesson in COURSE.lessons
    for program in lesson.build_programs(create_session())
]


def get_run(page):
    return page.session.state.chats["playground"].run


@pytest.fixture
def run_program(fake_browser):
    """Clicks Run, types each of `inputs` and then empty lines, and returns the finished turn."""

    def run(page, *inputs, fake_browser=fake_browser):
        fake_browser.attach(page.session)
        browser, remaining_inputs = page.session.get_transient(BrowserSession), list(inputs)
        run = get_run(page.click_key("run"))
        while True:
            wait_until(
                lambda: run.idle.is_set() or getattr(browser.execution, "pending_input", None), 300
            )
            if run.idle.is_set():
                page.run()
                return run.turn
            text = remaining_inputs.pop(0) if remaining_inputs else ""
            page.run().at.text_input(key="program_input").set_value(text)
            page.click_key("send_input")

    return run


@pytest.fixture(scope="module")
def pyodide_browser(pyodide_command):
    with contextlib.closing(FakeBrowser(pyodide_command)) as browser:
        yield browser


@pytest.fixture
def page(tab, fake_browser):
    return tab("playground")


def add_example(page, label):
    page.at.menu_button(key="new_program").click(label)
    return page.run()


def edit_and_run(page, file_name):
    page.click_key("code").click_key(f"edit_{file_name}")
    assert page.at.title[0].value == "Playground"
    return page.switch_page("playground")


def test_first_program_runs_and_can_be_inspected(page, run_program):
    turn = run_program(page)
    assert "It is sunny in Paris." in page.text
    assert "2 model calls · 1 tool call" in page.text
    assert [outcome.result.text for outcome in turn.outcomes] == ["It is sunny in Paris."]
    assert "ran first_agent.py" in page.click("Inspect").text


@pytest.mark.parametrize(
    ("label", "inputs", "expected"),
    [
        ("An empty program", [], "it printed nothing"),
        ("A chat that streams", ["My name is Ada.", "What is my name?"], "Your name is Ada"),
        ("Structured output", [], "ada@example.com"),
        ("The workshop's files", [], "2-shop-handbook.md"),
    ],
)
def test_example_runs(page, run_program, label, inputs, expected):
    assert run_program(add_example(page, label), *inputs).failure is None
    assert expected in page.text


def test_timeline_shows_the_subagent_and_the_middleware(page, run_program):
    turn = run_program(add_example(page, "A subagent and middleware"))
    assert all(outcome.result for outcome in turn.outcomes)
    positions = [(event.scope, event.node) for event in build_timeline(turn)]
    assert ("", "count_messages.before_model") in positions
    assert ("ask_forecaster", "model") in positions
    assert ("ask_forecaster", "tools") in positions
    page.at.session_state[f"timeline_index_{turn.id}"] = positions.index(
        ("ask_forecaster", "tools")
    )
    assert "Inside `ask_forecaster`" in page.click("Inspect").text


def test_exception_shows_its_traceback_and_line(page, run_program):
    turn = run_program(page.fill("playground_code", "print('**a**')\n1 / 0\n"))
    assert (turn.failure.error_type, turn.failure.line) == ("ZeroDivisionError", 2)
    output, traceback = (code.value for code in page.at.code)
    assert output == "**a**"
    assert "line 2" in traceback


def test_exit_code_is_a_failure(page, run_program):
    run_program(page.fill("playground_code", "raise SystemExit(3)"))
    assert "exited with the code 3" in page.text


def test_sidebar_model_answers_and_its_error_has_advice(
    tab, host_provider, run_program, fake_browser
):
    page = tab("playground", "learn").fill("playground_code", CALL_MODEL)
    assert run_program(page).failure is None
    assert host_provider.chat_requests[0].body["model"] == page.session.connection.model
    host_provider.enqueue(build_error_response(401, f"Incorrect API key {HOST_KEY}."))
    failure = run_program(page).failure
    assert (failure.code, failure.line) == (ErrorCode.INVALID_KEY, 2)
    assert len(host_provider.chat_requests) == 2
    assert HOST_KEY not in page.text + str(fake_browser.commands)


def test_learner_can_be_the_model(tab, fake_browser):
    page = open_as_model(tab, "playground").fill("playground_code", CALL_MODEL)
    run = get_run(page.click_key("run"))
    send_text(fake_browser.wait_for_idle(page, run), "Typed by me")
    wait_until(lambda: run.turn.state == "done", 300)
    assert get_output(run.turn) == "Typed by me\n"
    assert "answered by you" in page.run().text


def test_declined_answer_offers_be_the_model(page, run_program, fake_browser):
    run_program(page.fill("playground_code", CALL_MODEL.replace("Hello", "Who wrote Hamlet?")))
    run = get_run(page.click("Be the model"))
    send_text(fake_browser.wait_for_idle(page, run), "Shakespeare")
    wait_until(lambda: run.turn.state == "done", 300)
    assert get_output(run.turn) == "Shakespeare\n"


def test_programs_are_saved_renamed_and_deleted(page):
    page.fill("playground_code", "first = 1")
    add_example(page, "An empty program").fill("playground_code", "second = 2")
    page.at.text_input(key="name_untitled.py").set_value("my idea")
    page = page.click_key("rename_program").reload()
    assert page.get_widget("playground_code").value == "second = 2"
    assert page.get_options(PlaygroundOptions).names == [FIRST_PROGRAM_NAME, "my_idea.py"]
    assert page.click_key("delete_program").get_widget("playground_code").value == "first = 1"
    assert "create_agent" in page.click_key("delete_program").get_widget("playground_code").value


@pytest.mark.parametrize(("name", "error"), [("../a", "A name has"), ("first_agent", "already")])
def test_invalid_name_changes_nothing(page, name, error):
    add_example(page, "An empty program").at.text_input(key="name_untitled.py").set_value(name)
    assert error in page.click_key("rename_program").text
    assert page.get_options(PlaygroundOptions).selected == "untitled.py"


def test_limits_refuse_without_losing_code(page, monkeypatch):
    long_source = "#" * (limits.PROGRAM_CHARS + 1)
    assert "the limit is 50,000" in page.fill("playground_code", long_source).click_key("run").text
    monkeypatch.setattr(limits, "SAVED_PROGRAMS", 1)
    assert "The Playground is full" in add_example(page, "An empty program").text
    assert page.get_widget("playground_code").value == long_source
    assert get_run(page) is None


def test_paste_past_the_total_limit_keeps_the_previous_code(page):
    page.fill("playground_code", "a = 1")
    page.fill("playground_code", "#" * (limits.SAVED_PROGRAMS_CHARS + 1))
    assert "the limit is 1,000,000" in page.text
    assert page.get_widget("playground_code").value == "a = 1"


def test_missing_runtime_is_explained_and_ends_the_run(page, monkeypatch):
    status = AssetStatus("failed", "The server could not download Python.")
    monkeypatch.setattr(ASSET_PREPARER, "request_assets", lambda *names: status)
    assert "make prepare" in page.run().text
    run = get_run(page.click_key("run"))
    wait_until(lambda: page.run() and run.idle.is_set())
    assert run.turn.failure.cause == status.cause


@pytest.mark.parametrize(("lesson_id", "file_name"), LESSON_PROGRAMS)
def test_lessons_program_runs_in_pyodide(tab, run_program, pyodide_browser, lesson_id, file_name):
    page = edit_and_run(tab(lesson_id), file_name)
    turn = run_program(page, "What is the return policy?", fake_browser=pyodide_browser)
    assert turn.failure is None
    assert turn.get_steps(Reply)
    assert get_output(turn)


def test_edit_and_run_has_the_learners_values_and_keeps_their_work(tab, run_program):
    page = edit_and_run(tab("shop").edit_table({1: {"price": "7"}}), "shop_agent.py")
    turn = run_program(page, "How much is the hat?")
    assert [result.text for result in turn.get_steps(ToolResult)] == ["The price of hat is ₹7."]
    edit_and_run(page.switch_page("shop"), "shop_agent.py")
    assert len(page.get_options(PlaygroundOptions).programs) == 1  # it was not edited
    page.fill("playground_code", "# mine")
    options = edit_and_run(page.switch_page("shop"), "shop_agent.py").get_options(PlaygroundOptions)
    assert (options.programs["shop_agent.py"], options.selected) == ("# mine", "shop_agent_2.py")


def test_shop_program_imports_the_packs_tools_and_the_search(tab, run_program, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PACK", "pharmacy")
    shop = tab("shop")
    shop.session.state.update_options(ShopOptions, documents=True)
    page = edit_and_run(shop, "shop_agent.py")
    turn = run_program(page, "What do you sell?")
    assert (turn.failure, [call.name for call in turn.calls]) == (None, ["list_items"])
    assert len(page.get_options(PlaygroundOptions).helpers) >= 3


def test_orders_program_runs_with_a_large_table(tab, run_program):
    shop = tab("shop")
    rows = [Row(f"product number {index}", 5.0, 9) for index in range(3_000)]
    shop.session.state.inventory.replace_rows([Row("kite", 60.0, 3), *rows])
    shop.run().fill("orders", True)
    main_file = ORDERS_PROGRAM.file_name
    page = edit_and_run(shop, main_file)
    assert "Order placed: 2 x kite" in get_output(run_program(page, "Order 2 kites", "y"))
    program = programs.get_selected_program(page.get_options(PlaygroundOptions))
    assert set(program.helpers) == {"shop_agent.py", "shop_agent_data.py", "shop_helpers.py"}
    assert "too long to edit" in page.fill(f"file_{main_file}", "shop_agent_data.py").text


def test_download_includes_the_files_that_the_program_needs():
    program = programs.load_example("read_files.py")._replace(helpers={"helper.py": "a = 1"})
    names = zipfile.ZipFile(io.BytesIO(programs.build_archive(program))).namelist()
    assert {"read_files.py", "helper.py", "data.db"} < set(names)
    assert not programs.needs_archive(programs.load_example(FIRST_PROGRAM_NAME))


def test_stop_ends_an_endless_loop(page, fake_browser):
    fake_browser.attach(page.session)
    run = get_run(page.fill("playground_code", "print('start')\nwhile True: pass").click_key("run"))
    wait_until(lambda: get_output(run.turn), 300)
    assert "was stopped" in page.run().click_key("stop").text
    assert page.session.get_transient(BrowserSession).execution is None
