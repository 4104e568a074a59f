"""A learner's function gets LangChain's own schema, and none of their code runs to build it."""

import pytest
from langchain_core.tools import BaseTool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from components.common.errors import WorkshopError
from components.sandbox.tools import LearnerCode

IMPORTS = (
    "import typing\n"
    "from datetime import date\n"
    "from typing import *\n"
    "from langchain.tools import tool\n"
)
GOOGLE_STYLE = '"""Do it.\n\n    Args:\n        a: The first.\n    """'


@pytest.mark.parametrize(
    ("preamble", "arguments", "docstring"),
    [
        ("", "", '"""Do it."""'),
        ("", "a: int, b: float = 1.5, c: str = 'x', d: bool = False", '"""Do it."""'),
        (
            "@tool",
            "a: list[int], b: List[str] = [], c: list = ['x']",
            '"""Do\n    it.\n\n      Well.\n    """',
        ),
        (
            "",
            "a: Literal['S', 'M'], b: typing.Literal[1, 2] = 1, c: list[Literal['x']] = []",
            '"Do it."',
        ),
        ("", "a: Optional[int], b: str | None = None, c: Union[int, str] = -1", '"""Do it."""'),
        (
            "",
            "a: dict[str, float], b: tuple[int, ...], c: set[str], d: Any, *, e: 'int' = 2",
            '"""Do it."""',
        ),
        ("", "a: Annotated[int, 'How many'], day: date", '"""Do it."""'),
        ("TAX = 0.18\nSize = Literal['S', 'L']", "size: Size, rate: float = TAX", '"""Do it."""'),
        ("@tool('other_name', description='Other words.')", "a: int", "pass"),
        ("@tool(parse_docstring=True)", "a: int", GOOGLE_STYLE),
        ("@tool()", "a: int", GOOGLE_STYLE),
    ],
)
def test_schema_matches_langchain(preamble, arguments, docstring):
    code = f"{IMPORTS}{preamble}\ndef f({arguments}) -> str:\n    {docstring}\n    return ''\n"
    exec(compile(code, "learner.py", "exec", dont_inherit=True), namespace := {})
    expected_tool = namespace["f"] if isinstance(namespace["f"], BaseTool) else tool(namespace["f"])
    learner_code = LearnerCode(code, [])
    assert learner_code.errors == []
    assert convert_to_openai_tool(learner_code.tools["f"]) == convert_to_openai_tool(expected_tool)


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "def f(a: {}): 'Do.'",
        "def f(a: int = {}): 'Do.'",
        "@tool({})\ndef f(): 'Do.'",
        "@{}\ndef f(): 'Do.'",
        "def f(a: Literal[{}]): 'Do.'",
        'def f(a: "{}"): "Do."',
        'def f(a: List["{}"]): "Do."',
        "def f(a: Annotated[int, {}]): 'Do.'",
    ],
)
def test_parsing_runs_no_code(template, tmp_path):
    LearnerCode(template.format("open('ran', 'w')"), [])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [
        ("\ndef f(a):\n    'Do.'", "Line 2: The parameter a of f has no type hint"),
        ("\n\ndef f(a: int):\n    return a", "Line 3: f has no docstring"),
        ("def f(PRODUCTS): 'Do.'", "Remove the parameter"),
        ("def f(PRODUCTS: list): 'Do.'", "Remove the parameter"),
        ("def f(a: Str): 'Do.'", "Line 1: The type hint of a is not supported"),
        ("def f(a: int = 2 * 3): 'Do.'", "The default value of a"),
        pytest.param(
            f"def f(a: int = 1{'+1' * 9_000}): 'Do.'", "The default value of a", id="deep"
        ),
        pytest.param(f"def f(a: int{'|1' * 9_000}): 'Do.'", "type hint of a", id="deep hint"),
        ("def f(*a: int): 'Do.'", "cannot fill in"),
        ("def f(a: int, a: int): 'Do.'", "have the same name"),
        ("async def f(): 'Do.'", "cannot be async"),
        ("def größe(): 'Do.'", "cannot have the name"),
        ("def f(callbacks: int): 'Do.'", "parameter name callbacks"),
        ("def f(_a: int): 'Do.'", "Line 1: LangChain"),
    ],
)
def test_invalid_function_is_reported_and_others_become_tools(code, expected_message):
    learner_code = LearnerCode(f"{code}\ndef good(): 'Do.'\ndef _helper(x): pass", [])
    assert expected_message in str(learner_code.errors[0])
    assert list(learner_code.tools) == ["good"]


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [
        ("\ndef f()\n    pass", "Line 2: SyntaxError: expected ':'"),
        ("def f():\nreturn 1", "Line 2: IndentationError: expected an indented block"),
        ("x = “a”", "Line 1: .*invalid character"),
        ("\0", "SyntaxError: .*null bytes"),
        ("-" * 19_000 + "1", "cannot parse"),
        ("#" * 20_001, "limit is 20,000"),
        ("".join(f"def f{n}(): 'Do.'\n" for n in range(13)), "Line 13: .* limit is 12"),
    ],
    ids=range(7),
)
def test_invalid_code_raises_with_reason(code, expected_message):
    with pytest.raises(WorkshopError, match=expected_message):
        LearnerCode(code, [])


def test_crlf_code_keeps_line_numbers():
    code = (
        "from langchain.tools import tool\r\n"
        "\r\n"
        "@tool\r\n"
        "def f() -> int:\r\n"
        "\t'Do.'\r\n"
        "\treturn 1 // 0\r\n"
    )
    with pytest.raises(WorkshopError, match="Line 6: ZeroDivisionError"):
        LearnerCode(code, []).tools["f"].invoke({})
