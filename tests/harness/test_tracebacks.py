"""The traceback, line and advice of an unhandled exception."""

import re

import pytest

from components.harness.protocol import MAX_EVENT_TEXT_CHARS

AGENT_IMPORTS = (
    "from langchain.agents import create_agent, middleware; "
    "from langgraph.checkpoint.memory import InMemorySaver"
)


def get_frames(error):
    return re.findall(r'File "(.+)", line (\d+)', error["traceback"])


def test_a_traceback_is_cpythons_own(harness):
    error = harness.run_program("total = 1\nprint(totl)").error
    assert error["traceback"].splitlines()[:4] == [
        "Traceback (most recent call last):",
        '  File "main.py", line 2, in <module>',
        "    print(totl)",
        "          ^^^^",
    ]
    assert "Did you mean: 'total'?" in error["traceback"]
    assert (error["type"], error["line"], error["advice"]) == ("NameError", 2, "")


def test_library_frames_are_omitted_and_the_line_is_in_the_main_file(harness):
    source = """
        from langchain.agents import create_agent
        import helper
        def divide(number: int):
            "Divide."
            return helper.invert(number - 3)
        create_agent("gpt-4o", [divide]).invoke({"messages": "Go"})
    """
    error = harness.run_program(source, files={"helper.py": "def invert(x):\n  return 1 / x"}).error
    assert get_frames(error) == [("main.py", "6"), ("main.py", "5"), ("helper.py", "2")]
    assert (error["type"], error["line"]) == ("ZeroDivisionError", 5)


def test_a_syntax_error_has_its_line(harness):
    error = harness.run_program("x = 1\nif x\n    pass").error
    assert get_frames(error) == [("main.py", "2")]
    assert (error["type"], error["message"], error["line"]) == ("SyntaxError", "expected ':'", 2)


def test_a_syntax_error_in_a_helper_marks_the_import(harness):
    error = harness.run_program("\n\n\nimport helper", files={"helper.py": "def"}).error
    assert (get_frames(error), error["line"]) == ([("main.py", "3"), ("helper.py", "1")], 3)


def test_chained_exceptions_are_trimmed_too(harness):
    source = """
        import json
        try:
            json.loads("{")
        except ValueError as error:
            raise RuntimeError("invalid") from error
    """
    error = harness.run_program(source).error
    assert (get_frames(error), error["line"]) == ([("main.py", "3"), ("main.py", "5")], 5)
    assert "direct cause" in error["traceback"]


def test_a_group_marks_the_line_of_its_first_exception(harness):
    source = """
        import asyncio
        async def fail():
            raise KeyError("a")
        async with asyncio.TaskGroup() as group:
            group.create_task(fail())
    """
    error = harness.run_program(source).error
    assert get_frames(error) == [("main.py", "4"), ("main.py", "3")]
    assert (error["type"], error["line"]) == ("ExceptionGroup", 3)


@pytest.mark.parametrize(
    ("source", "error_type"),
    [
        ("raise ValueError('x' * 1_000_000)", "ValueError"),
        ("raise ValueError('\\ud800')", "ValueError"),
        ("def recurse(): recurse()\nrecurse()", "RecursionError"),
        ("class BadError(Exception): __str__ = None\nraise BadError", "BadError"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("print(1)\0", "SyntaxError"),
    ],
)
def test_an_unusual_error_gives_a_bounded_report(harness, source, error_type):
    error = harness.run_program(source).error
    assert error["type"] == error_type
    assert len(error["message"].encode()) <= MAX_EVENT_TEXT_CHARS
    assert len(error["traceback"].encode()) <= MAX_EVENT_TEXT_CHARS


AGENT_IMPORTS = (
    "from langchain.agents import create_agent, middleware; "
    "from langgraph.checkpoint.memory import InMemorySaver"
)


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        ("!pip install -qU langchain", "cannot be installed"),
        ("%pip install langchain", "cannot be installed"),
        ("pip install langchain", "cannot be installed"),
        ("%%time", "notebook command"),
        ("from langchain_community.tools import Search", "`langchain_community` is not installed"),
        ("display(1)", "`print`"),
        ("from langgraph.checkpoint.sqlite import SqliteSaver", "InMemorySaver"),
        ("import openai, os; os.environ['OPENAI_API_KEY'] = ''; openai.OpenAI()", "No key"),
        ("import asyncio; await asyncio.sleep(0); asyncio.run(None)", "`await`"),
        ("import chromadb", "InMemoryVectorStore"),
        ("from langchain.agents import AgentExecutor", "create_agent"),
        ("from langchain.prompts.chat import ChatPromptTemplate", "langchain_core.prompts"),
    ],
)
def test_code_for_another_environment_gets_advice(harness, source, expected_text):
    error = harness.run_program(source).error
    assert expected_text in error["advice"]
    assert error["line"] == 1


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        ("InMemorySaver()", "from langgraph.checkpoint.memory import InMemorySaver"),
        ("sqlite3.connect('data.db')", "import sqlite3"),
        ("import sqlite3; sqlite3.connect(':memory:').execute('SELECT ?', ('A1'))", "a comma"),
        ("from langchain.tools import tool; tool('f', description='F')(lambda: 1)()", "no paren"),
        (f"{AGENT_IMPORTS}; create_agent('gpt-4o', checkpointer=InMemorySaver)", "InMemorySaver()"),
        (
            f"{AGENT_IMPORTS}; hook = middleware.wrap_model_call(lambda request, handler: None); "
            "create_agent('gpt-4o', middleware=[hook]).invoke({'messages': 'Go'})",
            "return handler(request)",
        ),
    ],
)
def test_a_common_mistake_gets_advice(cpython_harness, source, expected_text):
    assert expected_text in cpython_harness.run_program(source).error["advice"]


def test_a_connection_that_a_tool_shares_with_the_main_thread_gets_advice(cpython_harness):
    source = """
        import contextlib, sqlite3
        from langchain.agents import create_agent
        def query():
            "Query."
            connection.execute("SELECT 1")
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            create_agent("gpt-4o", [query]).invoke({"messages": "Go"})
    """
    assert "inside the tool" in cpython_harness.run_program(source).error["advice"]
