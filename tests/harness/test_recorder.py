"""The events that describe a program's tool calls, graphs and subagents."""

import textwrap
from pathlib import Path

import pytest

TUTORIALS = Path(__file__).with_name("tutorials")
PRELUDE = '''
from langchain.agents import create_agent
from langchain.tools import tool

@tool
def double(number: int) -> int:
    """Double a number."""
    return number * 2
'''


@pytest.fixture
def run_tutorial(harness):
    return lambda name: harness.run_successfully((TUTORIALS / f"{name}.py").read_text("utf-8"))


@pytest.fixture
def run_source(harness):
    return lambda source: harness.run_program(PRELUDE + textwrap.dedent(source))


def get_results(record, *fields):
    return [tuple(event[name] for name in fields) for event in record.get_events("tool_result")]


def get_path_names(message):
    return tuple(segment["name"] for segment in message["path"])


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-6-luna", "ollama:qwen3"])
@pytest.mark.parametrize("call", ["agent.invoke", "await agent.ainvoke"])
def test_an_agent_emits_its_graph_nodes_and_tool_result(run_source, model, call):
    record = run_source(f"agent = create_agent({model!r}, [double])\n{call}({{'messages': 'Go'}})")
    graph, *_ = record.events
    assert graph["nodes"] == ["__start__", "model", "tools", "__end__"]
    assert ["tools", "model", True] in graph["edges"]
    assert [event["name"] for event in record.events[1:]] == ["model", "double", "tools", "model"]
    assert record.events[1]["updated_keys"] == ["messages"]
    assert get_results(record, "call_id", "args", "text", "failed", "executed", "path") == [
        ("call_1_double", {"number": 3}, "6", False, True, [])
    ]


def test_a_chain_emits_its_graph_once(run_source):
    source = """
        from langchain_core.prompts import PromptTemplate
        from langchain_openai import ChatOpenAI
        chain = PromptTemplate.from_template("{x}") | ChatOpenAI()
        chain.invoke("a"), chain.invoke("b")
    """
    [graph] = run_source(source).events
    assert graph["nodes"][1:3] == ["PromptTemplate", "ChatOpenAI"]


def test_a_subagents_calls_have_the_path_of_its_tool(run_tutorial):
    record = run_tutorial("supervisor_with_subagents")
    research_path = [{"name": "research", "call_id": "call_1_research"}]
    assert dict(get_results(record, "name", "path")) == {
        "get_population": research_path,
        "research": [],
        "write": [],
    }
    request_paths = sorted(map(get_path_names, record.requests))
    assert request_paths == [(), (), ("research",), ("research",), ("write",)]
    graph_paths = sorted(map(get_path_names, record.get_events("graph")))
    assert graph_paths == [(), ("research",), ("write",)]


def test_a_subgraphs_calls_have_the_path_of_its_node(run_source):
    source = """
        from langgraph.graph import MessagesState, StateGraph
        builder = StateGraph(MessagesState).add_node("team", create_agent("gpt-4o", [double]))
        builder.set_entry_point("team").compile().invoke({"messages": "Go"})
    """
    record = run_source(source)
    path = [{"name": "team", "call_id": ""}]
    assert get_results(record, "name", "path") == [("double", path)]
    assert [request["path"] for request in record.requests] == [path, path]


def test_middleware_is_a_node_and_can_replace_a_tools_error(run_tutorial):
    record = run_tutorial("custom_middleware")
    assert record.get_events("node")[0]["name"] == "log_message_count.before_model"
    assert get_results(record, "text", "tool_output", "failed") == [
        ("Tool error: division by zero", "ZeroDivisionError: division by zero", True)
    ]


def test_each_attempt_of_a_retried_call_has_a_result(run_tutorial):
    assert get_results(run_tutorial("built_in_middleware"), "call_id", "failed") == [
        ("call_1_check_status", True),
        ("call_1_check_status", False),
    ]


def test_a_rejected_call_is_not_executed(run_tutorial):
    results = get_results(run_tutorial("human_approval"), "name", "executed", "failed")
    assert results == [("book_hotel", True, False), ("book_hotel", False, True)]


def test_a_tools_unhandled_exception_is_its_result(run_source):
    source = """
        import time
        def fail():
            "Fail."
            time.sleep(0.01)
            raise KeyError("missing")
        create_agent("gpt-4o", [fail]).invoke({"messages": "Go"})
    """
    [(text, failed, seconds)] = get_results(run_source(source), "text", "failed", "seconds")
    assert (text, failed) == ("KeyError: 'missing'", True)
    assert seconds > 0


def test_an_interrupt_inside_a_tool_is_not_a_result(run_source):
    source = """
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.types import Command, interrupt
        def ask():
            "Ask."
            return interrupt("Continue?")
        agent = create_agent("ollama:qwen3", [ask], checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": "1"}}
        agent.invoke({"messages": "Go"}, config)
        agent.invoke(Command(resume="yes"), config)
    """
    assert get_results(run_source(source), "call_id", "text") == [("call_1_ask", "yes")]


@pytest.mark.parametrize(
    ("name", "expected_results"),
    [
        ("manual_tool_loop", [("call_1_add", "6"), ("call_1_multiply", "9"), ("", "20")]),
        ("ollama_client", [("call_1_subtract", "0")]),
        ("openai_responses", [("call_1_count_moons", "2")]),
        ("tool_updates_state", [("call_1_add_to_cart", "Added.")]),
    ],
)
def test_each_result_is_reported_once_with_the_models_id(run_tutorial, name, expected_results):
    assert get_results(run_tutorial(name), "call_id", "text") == expected_results


def test_arguments_and_results_are_bounded_json(run_source):
    source = """
        @tool
        def echo(value: object):
            "Echo."
            return value
        for value in ({1}, float("nan"), "x" * 100_000):
            echo.invoke({"value": value})
    """
    *small_results, large_result = get_results(run_source(source), "args", "text")
    assert small_results == [({"value": "{1}"}, "{1}"), ({"value": "NaN"}, "nan")]
    assert len(str(large_result)) < 30_000
