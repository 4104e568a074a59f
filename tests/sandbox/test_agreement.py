"""The sandbox gives the same result as CPython, or names the missing feature."""

import contextlib
import io
import json
import textwrap

import pytest
from langchain.agents import create_agent
from langchain.tools import tool

from components.llm.clients import create_chat_model
from components.llm.connection import STAND_IN
from components.sandbox.errors import CodeError, UnsupportedCodeError
from components.sandbox.interpreter import Interpreter
from tests.sandbox.sample_tools import TOOLS

PRODUCTS = [{"item": "hat", "price": 399, "stock": 30}, {"item": "bag", "price": 12.5, "stock": 0}]
MISSING_FEATURES = {
    "key=prices.get": "a method as a value",
    "key=str.lower": "a method as a value",
    "map(str.strip": "a method as a value",
    "next((": "generator expression",
    "import string": "this module",
    "import difflib": "this module",
    "import calendar": "this module",
    "del cart": "del",
}


def run_in_cpython(code, arguments):
    namespace, printed = {"PRODUCTS": PRODUCTS}, io.StringIO()
    exec(code, namespace)
    try:
        with contextlib.redirect_stdout(printed):
            value = namespace["f"](**arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return value if isinstance(value, str) else json.dumps(value), printed.getvalue()


def run_in_sandbox(code, arguments):
    try:
        return tuple(Interpreter(code, PRODUCTS).call("f", arguments))
    except CodeError as error:
        return error.cause.removeprefix(f"Line {error.line}: ")


def format_function(body, arguments):
    return f"def f({', '.join(arguments)}):\n{textwrap.indent(body, '    ')}"


@pytest.mark.parametrize(("body", "arguments"), TOOLS, ids=range(len(TOOLS)))
def test_sample_tool_matches_cpython_or_names_missing_feature(body, arguments):
    code = format_function(body, arguments)
    features = [feature for syntax, feature in MISSING_FEATURES.items() if syntax in body]
    if features:
        with pytest.raises(UnsupportedCodeError) as raised:
            Interpreter(code, PRODUCTS).call("f", arguments)
        assert raised.value.line
        assert "sandbox" in raised.value.next_step
        assert features[0] in raised.value.next_step
    elif body.endswith("[item]"):  # the sandbox omits the quotation marks around a KeyError's key
        assert run_in_sandbox(code, arguments) == run_in_cpython(code, arguments).replace("'", "")
    else:
        assert run_in_sandbox(code, arguments) == run_in_cpython(code, arguments)


@pytest.mark.parametrize(
    "value", ["['a', 'é']", "('a',)", "['a', 1]", "{'a': None}", "2.0", "None"]
)
def test_result_is_serialized_as_langchain_does(value):
    real_tool = tool("colours", description="List the colours.")(lambda: eval(value))
    agent = create_agent(create_chat_model(STAND_IN), [real_tool])
    sent = agent.invoke({"messages": ["List the colours"]})["messages"][2].content
    assert run_in_sandbox(f"def f(): return {value}", {})[0] == sent
