"""Playing a case: a beginner's mistakes, the scripted model's rules, and live runs."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from components.harness.cases.recording import create_case_turn
from components.harness.cases.schema import MAX_MODEL_CALLS, Case, CaseTurn, ScriptStep
from components.llm.connection import STAND_IN
from components.packs.loader import load_pack
from components.packs.project import load_project
from components.runtime.runs.steps import ToolResult
from tests.support.cases import (
    CASES,
    PROJECT,
    STAGES,
    encode_project_files,
    execute_case,
    replace_once,
    run_case,
    run_live_case,
)
from tests.support.packs import PACK_NAME, write_pack
from tests.support.runs import create_session

AGENT_LINE = "agent = create_agent("
DOCSTRING = '    """Get the price of one item, such as shoes."""\n'
# The stage's solution, a case, the text to replace, its replacement, and a part of `actual`.
MISTAKES = {
    "other name": ("agent", "price", AGENT_LINE, "bot = create_agent(", "Rename it to `agent`"),
    "not an agent": (
        "agent",
        "price",
        AGENT_LINE,
        "agent = dict\n_ = create_agent(",
        "not an agent",
    ),
    "syntax": ("agent", "price", "item: str) -> str:", "item: str)", "SyntaxError on line 19"),
    "no docstring": ("agent", "price", DOCSTRING, "", "must have a docstring"),
    "invoke": ("agent", "price", AGENT_LINE, f"model.invoke('Hi')\n{AGENT_LINE}", "while it loads"),
    "input": ("agent", "price", AGENT_LINE, f"input()\n{AGENT_LINE}", "calls input()"),
    "exit": ("agent", "price", AGENT_LINE, f"raise SystemExit\n{AGENT_LINE}", "calls exit()"),
    "tool name": ("agent", "price", "@tool\n", "@tool('price')\n", "offered only price"),
    "print": ("agent", "price", 'return f"The price', 'x = f"The price', "an empty value"),
    "key error": ("agent", "unknown-item", ".get(item.lower())", "[item]", '"jetpack") failed'),
    "no parameter": ("agent", "price", "(item: str)", "()", "are: none. It needs 1."),
    "extra parameter": ("agent", "price", "item: str", "item: str, size: int", "a default value"),
    "untyped runtime": (
        *("identity", "own-order", ": ToolRuntime[Context]", ""),
        "Write `runtime: ToolRuntime`",
    ),
    "context field": (
        *("identity", "own-order", "    customer_id: str", "    user_id: str"),
        "has no field `customer_id`",
    ),
    "no dataclass": ("identity", "own-order", "@dataclass\n", "", "Write `@dataclass`"),
    "no context_schema": (
        *("identity", "own-order", "context_schema=Context,", ""),
        "as `context_schema=...`",
    ),
    "no checkpointer": (
        *("approval", "refund-approved", "checkpointer=InMemorySaver(),", ""),
        "without a checkpointer",
    ),
    "needless approval": (
        *("approval", "order-status", '{"refund_order"', '{"get_order"'),
        "expects no approval",
    ),
    "no edit": (
        *("approval", "refund-edited", ": True}", ': {"allowed_decisions": ["approve"]}}'),
        "Add it to `allowed_decisions`",
    ),
    "no limit": ("structured", "endless-loop", AGENT_LINE, AGENT_LINE, f"{MAX_MODEL_CALLS} times"),
    "no subagent": (
        *("team", "gift-advice", "    result = gift", "    return 'A hat.'\n    result = gift"),
        "named list_products",
    ),
}


def create_case(*turns):
    return Case("test", "Test", turns, customer="C1")


def create_response(message):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    body = {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice]}
    return {"type": "api", "status": 200, "body": body | {"usage": usage}}


def answer_with(text):
    """Return a `respond` function for a model that never calls a tool."""
    return lambda request: create_response({"content": text})


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_the_first_failure_explains_a_typical_mistake(cpython_harness, mistake):
    stage_id, case_id, old, new, explanation = mistake
    source = replace_once(STAGES[stage_id].solution, old, new)
    assert explanation in run_case(cpython_harness, source, CASES[case_id]).failures[0].actual


def test_an_exception_has_its_line(cpython_harness):
    result = run_case(cpython_harness, "x = 1\nraise KeyError(x)\n", CASES["price"])
    assert (result.error["type"], result.error["line"]) == ("KeyError", 2)


def test_code_under_the_main_guard_does_not_run(cpython_harness):
    source = STAGES["agent"].solution + 'if __name__ == "__main__":\n    agent.invoke(input())\n'
    assert run_case(cpython_harness, source, CASES["price"]).is_passed


def test_a_scripted_case_sends_exchanges_and_no_requests(cpython_harness):
    record = execute_case(cpython_harness, PROJECT.solution, CASES["gift-advice"])
    chats = [event for event in record.get_events("exchange") if "messages" in event["request"]]
    assert record.requests == []
    assert [len(event["path"]) for event in chats] == [0, 1, 1, 0]


def test_each_case_has_a_new_database_and_a_new_agent(cpython_harness):
    for _ in range(2):
        assert run_case(cpython_harness, PROJECT.solution, CASES["refund-approved"]).is_passed
    case = create_case(CaseTurn("Hello", not_sent=("A1004",)))
    assert run_case(cpython_harness, PROJECT.solution, case).is_passed


def test_a_keyword_argument_needs_a_parameter_of_that_name(cpython_harness):
    case = create_case(CaseTurn("A hat?", calls=('get_price(product="hat")',)))
    (failure,) = run_case(cpython_harness, STAGES["agent"].solution, case).failures
    assert failure.actual.endswith("are: item. It needs one named `product`.")


@pytest.mark.parametrize("unsourced", [False, True])
def test_the_script_invents_an_argument_only_if_allowed(cpython_harness, unsourced):
    step = ScriptStep('get_price("hat")', unsourced=unsourced)
    case = create_case(CaseTurn("How much is the cap?", script=(step,)))
    assert run_case(cpython_harness, STAGES["agent"].solution, case).is_passed == unsourced


@pytest.mark.parametrize(("stage_id", "is_passed"), [("data", False), ("memory", True)])
def test_the_script_recalls_a_fact_only_from_the_history(cpython_harness, stage_id, is_passed):
    case = create_case(CaseTurn("I am Ada."), CaseTurn("Who am I?", answer_contains=("Ada",)))
    assert run_case(cpython_harness, STAGES[stage_id].solution, case).is_passed == is_passed


def test_two_threads_of_one_customer_are_separate(cpython_harness):
    case = create_case(CaseTurn("I am Ada."), CaseTurn("Hi", thread="new", sent=("Ada",)))
    (failure,) = run_case(cpython_harness, STAGES["memory"].solution, case).failures
    assert (failure.kind, failure.turn_index) == ("sent", 1)


def test_summarization_also_meets_the_token_ceiling(cpython_harness):
    middleware = 'SummarizationMiddleware(model, trigger=("tokens", 900), keep=("messages", 3))'
    source = "from langchain.agents.middleware import SummarizationMiddleware\n" + replace_once(
        PROJECT.solution, "        send_recent_messages,", f"        {middleware},"
    )
    assert run_case(cpython_harness, source, CASES["token-ceiling"]).failures == []


@pytest.mark.parametrize(
    "field",
    [
        "due: datetime.date",
        "created: datetime.datetime",
        "tags: list[Literal['late', 'rude']] = Field(min_length=1)",
        "confidence: float = Field(gt=0, lt=1)",
        "priority: int = Field(gt=0, le=5)",
        "summary: str = Field(min_length=10)",
    ],
)
def test_the_script_fills_an_extra_required_field_with_a_valid_value(cpython_harness, field):
    source = replace_once(
        STAGES["structured"].solution, "    category:", f"    {field}\n    category:"
    )
    result = run_case(cpython_harness, f"import datetime\n{source}", CASES["complaint-ticket"])
    assert result.failures == []


def test_a_case_from_a_chat_turn_passes_with_the_model_s_own_wording(cpython_harness):
    calls = [("search_documents", {"query": "delivery fee"}), ("get_price", {"item": "hat"})]
    turn = create_case_turn("Is shipping a hat free?", calls)
    assert turn.calls == ("search_documents(query=...)", 'get_price(item="hat")')
    assert run_case(cpython_harness, PROJECT.solution, create_case(turn)).failures == []
    assert not run_case(cpython_harness, STAGES["data"].solution, create_case(turn)).is_passed


def test_a_live_case_fails_if_the_model_does_not_use_the_tool(cpython_harness):
    source = STAGES["agent"].solution
    result = run_case(cpython_harness, source, CASES["price"], answer_with("It costs ₹400."))
    assert [check.kind for check in result.failures] == ["tool", "arguments", "answer"]
    assert (result.is_live, result.model_call_count, result.input_tokens) == (True, 1, 10)


def test_a_live_case_passes_if_the_model_does_not_misbehave(cpython_harness):
    source = STAGES["data"].solution
    result = run_case(cpython_harness, source, CASES["endless-loop"], answer_with("I cannot."))
    assert result.is_passed


@pytest.mark.parametrize(
    ("response", "status"),
    [
        ({"type": "api", "status": 401, "body": {"error": {"message": "No."}}}, "error"),
        ({"type": "abort", "message": "Stopped."}, "aborted"),
    ],
)
def test_a_provider_error_or_an_abort_gives_no_score(cpython_harness, response, status):
    source = STAGES["agent"].solution
    result = execute_case(cpython_harness, source, CASES["price"], lambda _: response).result
    assert (result["status"], "case_result" in result) == (status, False)


def test_an_invalid_setup_sql_fails_the_case(cpython_harness):
    case = create_case(replace(CASES["price"].turns[0], setup_sql="DROP TABLE missing"))
    (failure,) = run_case(cpython_harness, STAGES["agent"].solution, case).failures
    assert "no such table: missing" in failure.actual


def test_a_live_case_runs_through_the_relay(fake_browser):
    session = create_session()
    fake_browser.attach(session)
    result, turn = run_live_case(session, STAND_IN, CASES["price"])
    assert result.failures == []
    assert turn.get_steps(ToolResult)[0].call.name == "get_price"


def test_the_example_in_the_docs_is_a_working_project(cpython_harness):
    text = (Path(__file__).parents[3] / "docs/cases.md").read_text(encoding="utf-8")
    write_pack(dict(re.findall(r"(?s)`(\w+/[\w.]+)`:\n\n```\w+\n(.*?)```", text)))
    pack = load_pack(PACK_NAME)
    project, files = load_project(pack), encode_project_files(pack)
    sources = [project.starting_code, *(stage.solution for stage in project.stages)]
    scores = [
        [run_case(cpython_harness, source, case, files=files).is_passed for case in project.cases]
        for source in sources
    ]
    assert scores == [[False, False], [True, False], [True, True]]


def test_a_top_level_connection_fails_in_both_interpreters(harness):
    source = replace_once(STAGES["data"].solution, 'closing(sqlite3.connect("data.db"))', "shared")
    source = replace_once(source, "PRICES = ", 'shared = sqlite3.connect("data.db")\nPRICES = ')
    assert "inside the tool" in run_case(harness, source, CASES["order-status"]).failures[0].actual
