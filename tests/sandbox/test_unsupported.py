"""Code that needs more than the sandbox has is recognized before it runs."""

import sys

import pydantic_monty as monty
import pytest

from components.sandbox.errors import UnsupportedCodeError
from components.sandbox.tools import LearnerCode
from components.sandbox.unsupported import IMPORTABLE_MODULES

TOOL = '@tool\ndef f(a: int):\n    "Do."\n'


@pytest.mark.parametrize(
    ("code", "line", "feature"),
    [
        ("from langchain.agents import create_agent", 1, "LangChain"),
        ("from langchain.tools import ToolRuntime, tool", 1, "LangChain"),
        ("import math, sqlite3", 1, "module sqlite3"),
        (
            f"from pydantic import BaseModel\n{TOOL.replace('tool', 'tool(args_schema=A)')}",
            1,
            "pyd",
        ),
        (TOOL.replace("tool", "tool(args_schema=A)"), 1, "@tool"),
        (TOOL.replace("int", "ToolRuntime[Context]"), 2, "ToolRuntime"),
        (f"class A: pass\n{TOOL.replace('int', 'list[A]')}", 3, "A as the type"),
        (TOOL.replace("def", "async def"), 2, "async"),
        (f"{TOOL}    yield a", 4, "yield"),
        (f"{TOOL}    del a", 4, "del"),
        (f"{TOOL}print(f.invoke(1))", 4, "f.invoke"),
    ],
)
def test_unsupported_code_has_one_error_that_names_feature(code, line, feature):
    [error] = LearnerCode(code, []).errors
    assert (type(error), error.line) == (UnsupportedCodeError, line)
    assert feature in error.cause


@pytest.mark.parametrize(
    "header",
    [
        "from __future__ import annotations\nfrom langchain_core.tools import tool",
        "import csv\nfrom datetime import date",
        "try:\n    import numpy\nexcept ImportError:\n    pass",
        "class A: pass\ndef _helper(a: A): pass",
    ],
)
def test_supported_code_has_no_error(header):
    code = LearnerCode(f"{header}\n{TOOL}    return a", [])
    assert code.errors == []
    assert code.call_tool("f", {"a": 1}).text == "1"


def test_importable_modules_are_those_of_installed_sandbox():
    actual = set()
    with monty.Monty() as pool, pool.checkout() as sandbox:
        for name in sys.stdlib_module_names:
            try:
                sandbox.feed_run(f"import {name}")
            except monty.MontyError:
                continue
            actual.add(name)
    assert actual == IMPORTABLE_MODULES
