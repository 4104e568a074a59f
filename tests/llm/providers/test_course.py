"""Every lesson against every fake provider.

Providers differ only below the model client. So the lessons run without a page on all of them, and
the pages run once for each client.
"""

from functools import partial

import pytest

from components.admin import preflight
from components.common.errors import ErrorCode
from components.common.replies import Reply
from components.curriculum.turns import start_turn
from components.lessons.break_it.case import load_cases
from components.lessons.break_it.run import run_case
from components.lessons.evaluate.questions import parse_questions
from components.lessons.evaluate.run import Configuration
from components.lessons.evaluate.shop_evaluation import ShopEvaluation
from components.lessons.home.lesson import LESSON as HOME
from components.lessons.memory.lesson import LESSON as MEMORY
from components.lessons.shop.lesson import LESSON as SHOP
from components.lessons.shop.options import ShopOptions
from components.lessons.summarizer.lesson import LESSON as SUMMARIZER
from components.lessons.summarizer.options import SummarizerOptions
from components.lessons.tools.lesson import LESSON as TOOLS
from components.lessons.tools.options import LOOP_PROGRAMS, ToolsOptions
from components.lessons.tools.run import run_loop_program
from components.llm.choice import ModelChoice
from components.llm.discovery import check_connection, list_models
from components.runtime.runs.background import Batch, resume_run
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Decision, Pause, Turn
from tests.support.fake_providers import FAKE_PROVIDERS, FakeOpenAI, FakeReasoningOpenAI
from tests.support.model_server import FakeModelServer
from tests.support.runs import wait_for_turn
from tests.support.stored_sections import SECTIONS, dump_section, merge_section
from tests.support.tab import Tab

TWO_CALL_QUESTION = "Is the bag in stock, and what does it cost?"
ARITHMETIC_QUESTION = "What is 47 * 89?"
EVALUATION_QUESTION = "How much is the hat? -> get_price('hat')"


class FakeOllama(FakeModelServer):
    """The base fake server, which implements Ollama's API."""


on_each_client = pytest.mark.parametrize("server", [FakeOpenAI, FakeOllama], indirect=True)


@pytest.fixture(params=[*FAKE_PROVIDERS, FakeOllama])
def server(request, use_host_server, monkeypatch):
    server = use_host_server(request.param)
    if isinstance(server, FakeOllama):
        monkeypatch.setenv("WORKSHOP_PROVIDER", "ollama")
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("OLLAMA_MODEL", server.model)
    return server


def ask_question(session, lesson, question, options=None):
    """Start a turn as the lesson's page does, and return it when it has finished or paused."""
    start_turn(session, lesson, question, options=options)
    return wait_for_turn(session.state.chats[lesson.id].run)


def get_answer(turn, server):
    """Check that `server` answered `turn` without a failure, and return the answer."""
    assert (turn.failure, turn.model) == (None, server.model)
    return turn.answer


def wait_for_turns(batch):
    assert batch.idle.wait(60)
    return batch.turns


def test_learner_completes_the_lessons_without_tools(server, sign_in):
    session = sign_in("learn")
    assert get_answer(ask_question(session, HOME, "Hello!"), server)

    options = SummarizerOptions(source="sample", part_kilobytes=1)
    assert "yeast" in get_answer(ask_question(session, SUMMARIZER, "Sample", options), server)

    ask_question(session, MEMORY, "My name is Ada.")
    assert "Ada" in get_answer(ask_question(session, MEMORY, "What is my name?"), server)


def test_learner_approves_an_order_after_a_reload(server, sign_in):
    old_session = sign_in("learn")
    turn = ask_question(old_session, SHOP, TWO_CALL_QUESTION)
    assert "₹1420" in get_answer(turn, server)
    assert len(turn.calls) == 2

    session = sign_in("learn")
    for name in SECTIONS:
        merge_section(session.state, name, None, dump_section(old_session.state, name))
    turn = ask_question(session, SHOP, "Order 2 hats", ShopOptions(orders=True))
    chat, (pause,) = session.state.chats[SHOP.id], turn.get_steps(Pause)
    assert len(chat.turns) == 2
    resume_run(chat.run, pause, [Decision(call, "approve") for call in pause.calls])
    assert get_answer(wait_for_turn(chat.run), server)
    assert session.state.inventory.stock["hat"] == 28


def test_learner_runs_break_it_and_build(server, sign_in):
    session, case = sign_in("learn"), load_cases()["tool-error"]
    arguments = {parameter.name: parameter.default for parameter in case.parameters}
    batch = run_case(case, arguments, session.connection, session.state.inventory)
    broken, fixed, _ = wait_for_turns(batch)
    assert (broken.failure.error_type, fixed.failure) == ("SyntaxError", None)

    session.state.update_options(ToolsOptions, enabled_tools={"calculate": True})
    assert "4183" in get_answer(ask_question(session, TOOLS, ARITHMETIC_QUESTION), server)


def test_host_checks_the_connection_and_lists_models(server, sign_in):
    connection = sign_in("teach").connection
    assert [result.ok for result in check_connection(connection)] == [True, True]
    assert list_models(connection).keys() - {"plain"} == {server.model}


def test_host_runs_an_evaluation(server, sign_in):
    session = sign_in("teach")
    configuration = Configuration("A", session.connection, "Be brief.")
    questions = parse_questions(EVALUATION_QUESTION)
    evaluation = ShopEvaluation(questions, [configuration], session.state.inventory, "₹")
    wait_for_turns(evaluation.batch)
    assert [scored.failed_metrics for scored in evaluation.score_turns()] == [[]]


def test_preflight_passes(server, sign_in):
    turns = wait_for_turns(preflight.start_preflight(sign_in("teach").access))
    assert all(map(preflight.has_passed, preflight.build_demonstrations(), turns, strict=True))
    if not isinstance(server, FakeOllama):  # the others report the same usage for every call
        replies = [reply for turn in turns for reply in turn.get_steps(Reply)]
        assert {reply.input_tokens + reply.output_tokens for reply in replies} == {110}


def test_three_loops_agree(server, sign_in):
    connection = sign_in("teach").connection
    jobs = [
        (Run(Turn(ARITHMETIC_QUESTION), connection), partial(run_loop_program, program=program))
        for program in LOOP_PROGRAMS.values()
    ]
    turns = wait_for_turns(Batch(jobs))
    if isinstance(server, FakeReasoningOpenAI):  # the SDK's loop uses only Chat Completions
        sdk_turn, *turns = turns
        assert sdk_turn.failure.code == ErrorCode.NO_TOOL_SUPPORT
    (answer,) = {get_answer(turn, server) for turn in turns}
    assert "4183" in answer
    assert len({tuple(map(str, turn.calls)) for turn in turns}) == 1


def test_chat_continues_after_another_models_unfinished_tool_round(server, sign_in):
    session, options = sign_in("teach"), ShopOptions(orders=True)
    host_provider = session.provider
    session.state.update_options(ModelChoice, provider="offline")
    ask_question(session, SHOP, TWO_CALL_QUESTION, options)
    paused_turn = ask_question(session, SHOP, "Order 2 hats", options)

    session.state.update_options(ModelChoice, provider=host_provider)
    turn = ask_question(session, SHOP, "How much are the shoes?", options)
    assert paused_turn.failure.code == ErrorCode.STOPPED
    assert "₹799" in get_answer(turn, server)


@on_each_client
def test_learner_pages_use_the_hosts_model(server):
    def get_last_answer(page):
        return get_answer(page.get_turns(page.page)[-1], server)

    page = Tab("home", "learn").ask("Hello!")
    assert get_last_answer(page)
    page.switch_page("summarizer").click("The sample in small parts")
    assert "yeast" in get_last_answer(page)
    page.switch_page("memory").ask("My name is Ada.").ask("What is my name?")
    assert "Ada" in get_last_answer(page)

    assert "₹1420" in get_last_answer(page.switch_page("shop").ask(TWO_CALL_QUESTION))
    page = page.reload("learn").fill("orders", True).ask("Order 2 hats").click("Approve")
    assert get_last_answer(page)
    assert page.stock["hat"] == 28

    page.switch_page("break_it").fill("on_real_model", True).click("Run")
    broken, fixed, _ = page.session.batches["tool-error"].turns
    assert (broken.failure.error_type, fixed.failure) == ("SyntaxError", None)
    assert "4183" in get_last_answer(
        page.switch_page("tools").fill("tool_on.calculate", True).ask(ARITHMETIC_QUESTION)
    )


@on_each_client
def test_host_pages_use_the_hosts_model(server):
    page = Tab("evaluate", "teach").fill("questions", EVALUATION_QUESTION)
    assert list(page.click("Run").at.dataframe[0].value["Right tool"]) == ["1/1"]

    room = Tab("room", "teach", show="Preflight").click("Run each")
    turns = wait_for_turns(room.session.batches["preflight"])
    assert all(get_answer(turn, server) for turn in turns)

    page = Tab("tools", "teach", view="One loop, three ways").ask(ARITHMETIC_QUESTION)
    assert "same tool calls, and gave the same answer" in page.text


@pytest.mark.parametrize("server", [FakeReasoningOpenAI], indirect=True)
def test_loops_page_explains_why_only_the_sdk_loop_fails(server):
    page = Tab("tools", "teach", view="One loop, three ways").ask(ARITHMETIC_QUESTION)
    assert page.text.count("[ToolMessage] 4183") == 2
    assert "Choose a model that can disable reasoning, such as gpt-6-luna" in page.text
