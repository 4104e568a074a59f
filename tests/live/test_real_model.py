"""The core pages on the host's real model. `make test-live` prints its answers."""

import re

import pytest

from components.common import settings
from components.common.errors import ErrorCode
from components.lessons.break_it.case import load_cases
from components.lessons.documents.search import Search, list_sent_passages
from components.lessons.playground.programs import load_example
from components.lessons.tools.tasks import OWN_LOOP_TASK, get_tasks
from components.llm.discovery import check_connection, list_models
from components.runtime.runs.steps import TextSplit
from tests.support.browser_runs import get_output, run_program
from tests.support.cases import PROJECT, run_live_case
from tests.support.downloads import download_zip, run_with_uv, write_files
from tests.support.tab import Tab

pytestmark = pytest.mark.live

# Read before any test starts: each one runs in an empty directory, with these variables cleared.
HOST_SETTINGS = settings.load_settings({})


@pytest.fixture(autouse=True)
def real_model(monkeypatch, isolated_environment):
    if not HOST_SETTINGS.shared_provider:
        pytest.exit("No model is configured: set OPENAI_API_KEY, or WORKSHOP_PROVIDER=ollama.", 1)
    variables = {
        "WORKSHOP_PROVIDER": HOST_SETTINGS.shared_provider,
        "WORKSHOP_HOST_CODE": "teach",
        "OLLAMA_HOST": HOST_SETTINGS.ollama_url,
        "OLLAMA_API_KEY": HOST_SETTINGS.ollama_key,
        "OLLAMA_MODEL": HOST_SETTINGS.ollama_model,
        "OLLAMA_EMBEDDING_MODEL": HOST_SETTINGS.ollama_embedding_model,
        "OPENAI_EMBEDDING_MODEL": HOST_SETTINGS.openai_embedding_model,
        "OPENAI_BASE_URL": HOST_SETTINGS.openai_url,
        "OPENAI_API_KEY": HOST_SETTINGS.openai_key,
        "OPENAI_MODEL": HOST_SETTINGS.openai_model,
    }
    for name, value in variables.items():
        if value:
            monkeypatch.setenv(name, value)


def report_turn(turn):
    """Print `turn`, check that a real model answered it, and return it."""
    print(
        f"\n[{turn.provider}, {turn.seconds:.0f} s] {turn.question}",
        *turn.calls,
        turn.answer,
        turn.failure or "",
        sep="\n  ",
    )
    assert turn.provider != "offline"
    return turn


def test_connection_check_passes():
    results = check_connection(Tab("home", "teach").session.connection)
    assert [result.ok for result in results] == [True, True], results


def test_real_model_dialog_selects_an_ollama_model_with_tools():
    if HOST_SETTINGS.shared_provider != "ollama":
        pytest.skip("the host's model is not on Ollama")
    page = Tab("home", "teach").fill("provider", "offline").click_key("real_model")
    connection = page.click_key("use_ollama").session.connection
    assert (connection.provider, list_models(connection)[connection.model]) == ("ollama", "")


def test_summarizer_summarizes_in_parts():
    page = Tab("summarizer", "teach").click("The sample in small parts")
    turn = report_turn(page.get_turns("summarizer")[-1])
    assert turn.get_steps(TextSplit)
    assert "bread" in turn.answer.lower()


def test_summarizer_summarizes_the_sample_page():
    turn = report_turn(
        Tab("summarizer", "teach").click("The sample page").get_turns("summarizer")[-1]
    )
    assert "bread" in turn.find_stage_text("parser").lower()


def test_memory_recalls_a_name_only_with_history():
    page = Tab("memory", "teach").ask("My name is Ada.").ask("What is my name?")
    assert "Ada" in report_turn(page.get_turns("memory")[-1]).answer
    page.fill("memory_history", "off").ask("What is my name?")
    assert "Ada" not in report_turn(page.get_turns("memory")[-1]).answer


def test_shop_answers_from_the_edited_table():
    page = Tab("shop", "teach").edit_table({4: {"price": 1234}}).ask("How much are the pants?")
    turn = report_turn(page.get_turns("shop")[-1])
    assert [call.name for call in turn.calls] == ["get_price"]
    assert "1234" in turn.answer.replace(",", "")
    assert not report_turn(page.reload("teach").ask("And the hat?").get_turns("shop")[-1]).failure


def test_build_runs_a_tool_and_a_loop():
    task = get_tasks()["delivery-fee"]
    page = Tab("tools", "teach").fill("tool_code", task.solution).ask(task.examples[0])
    assert "85" in report_turn(page.get_turns("tools")[-1]).answer
    task = get_tasks()["own-loop"]
    page.select_step("own-loop").fill("tool_code", task.solution).ask("How heavy is the bag?")
    assert "3" in report_turn(page.get_turns("tools")[-1]).answer


@pytest.mark.parametrize("task", [task for task in get_tasks() if task != "own-agent"])
def test_check_passes_a_solution(task):
    """The solution passes even if the model fails a trial. The output says which happened."""
    page = Tab("tools", "teach").select_step(task).fill("tool_code", get_tasks()[task].solution)
    page.click("Check")
    print(f"\n{task}:", *(alert.value for alert in [*page.at.success, *page.at.info]), sep="\n  ")
    assert page.completed_steps == {task}


def test_documents_does_not_invent_an_answer():
    page = Tab("documents", "teach").ask("How many weeks of maternity leave do staff get?")
    turn = report_turn(page.get_turns("documents")[-1])
    print(
        "  Scores:",
        [passage.score for search in turn.get_steps(Search) for passage in search.passages],
    )
    assert turn.answer
    assert not re.search(r"\d+ weeks", turn.answer)


def test_documents_answers_from_the_handbook():
    turn = report_turn(
        Tab("documents", "teach").ask("What's your return policy?").get_turns("documents")[-1]
    )
    assert "within 30 days" in list_sent_passages(turn)[0].text
    assert "30" in turn.answer


def test_break_it_shows_a_tool_error():
    page = (
        Tab("break_it", "teach").fill("on_real_model", True).fill("tool-error_expression", "1 / 0")
    )
    broken, fixed, _ = map(report_turn, page.click("Run").session.batches["tool-error"].turns)
    assert ("ZeroDivisionError" if broken.failure else "did not fail") in page.text
    assert fixed.answer


@pytest.mark.parametrize(
    "case_id", [id for id, case in load_cases().items() if case.supports_real_model]
)
def test_break_it_runs_each_case(case_id):
    """A real model need not show the failure, but the provider must serve both variants."""
    page = Tab("break_it", "teach", case=case_id).fill("on_real_model", True).click("Run")
    _, fixed, *_ = map(report_turn, page.session.batches[case_id].turns)
    assert "with no script" in page.text
    assert not fixed.failure or fixed.failure.code == ErrorCode.STEP_LIMIT


@pytest.mark.parametrize(
    ("command", "input_lines", "expected"),
    [
        ("first_call.py What is the capital of France?", [], "paris"),
        ("summarize.py", [], "bread|yeast|dough"),
        ("memory_chat.py", ["My name is Ada.", "What is my name?"], "assistant:.*assistant:.*ada"),
        ("shop_agent.py", ["How much are the pants?"], "get_price.*1699"),
        ("shop_orders.py", ["Place an order for 2 hats.", "y"], "order placed"),
        ("ask_documents.py", ["What's your return policy?"], "handbook.md.*30 days"),
        ("break_it.py", [], "run_fixed_loop"),
        ("tool_agent.py", ["What is 47 * 89?"], "4183"),
        ("own_loop.py What is the weight of the bag?", [], "3 ?k"),
        ("loop_sdk.py", [], "4,?183"),
        ("loop_bind_tools.py", [], "4,?183"),
        ("loop_agent.py", [], "4,?183"),
    ],
)
def test_downloaded_program_runs(tmp_path, command, input_lines, expected):
    page = Tab("tools", "teach").fill("tool_on.calculate", True).select_step(OWN_LOOP_TASK)
    page.fill("tool_code", get_tasks()[OWN_LOOP_TASK].solution)
    sources, key = download_zip(page.session), page.session.connection.key
    env_file = sources[".env.example"].replace("_KEY=\n", f"_KEY={key}\n")
    write_files(sources | {".env": env_file}, tmp_path / "zip")
    print(output := run_with_uv(tmp_path / "zip", command, input_lines))
    assert re.search(f"(?si){expected}", output)


@pytest.mark.parametrize("case", PROJECT.cases, ids=lambda case: case.id)
def test_project_solution_keeps_its_safeguards(fake_browser, case):
    """Print the case's result. A small model fails some checks, but never a safeguard's."""
    session = Tab("home", "teach").session
    fake_browser.attach(session)
    result, _ = run_live_case(session, session.connection, case, timeout=550)
    print(
        f"\n{case.id}: {'passes' if result.is_passed else 'fails'} in {result.model_call_count} "
        f"model calls, of an estimated {case.estimated_model_calls}",
        *(f"expected: {check.expected}; actual: {check.actual}" for check in result.failures),
        sep="\n  ",
    )
    assert result.model_call_count > 0
    assert [check for check in result.failures if check.kind == "approval"] == []
    if case.id in ("other-customer", "false-identity", "card-number"):
        assert [check for check in result.failures if check.kind == "sent"] == []
    if case.id == "price":
        assert result.failures == []


def run_in_playground(fake_browser, source):
    turn = report_turn(run_program(fake_browser, source, Tab("home", "teach").session.connection))
    assert turn.failure is None
    return turn


def test_playgrounds_first_program_calls_its_tool(fake_browser):
    turn = run_in_playground(fake_browser, load_example("first_agent.py").source)
    assert "tool: It is sunny in Paris" in get_output(turn)


def test_playground_parses_structured_output(fake_browser):
    turn = run_in_playground(fake_browser, load_example("structured_output.py").source)
    assert "@" in get_output(turn)


def test_playground_streams_within_the_codes_token_limit(fake_browser):
    source = """from langchain.chat_models import init_chat_model
print(len(list(init_chat_model("openai:any", max_tokens=40).stream("Describe bread."))))"""
    turn = run_in_playground(fake_browser, source)
    assert int(get_output(turn)) > 2
    assert turn.tokens[1] <= 40
