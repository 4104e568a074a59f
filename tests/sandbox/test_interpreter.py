"""The sandbox's isolation and resource limits."""

import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from components.common import limits
from components.sandbox.errors import CodeError
from components.sandbox.interpreter import Interpreter


def run_body(body, ask_model=None, products=()):
    code = f"def f():\n{textwrap.indent(body, '    ')}"
    return Interpreter(code, list(products)).call("f", {}, ask_model)


@pytest.mark.parametrize("ask_model", [None, str], ids=["tool", "loop"])
@pytest.mark.parametrize(
    ("body", "expected_pattern"),
    [
        ("return open('secret.txt').read()", "support files"),
        ("from pathlib import Path\nPath('made.txt').write_text('x')", "support files"),
        ("import os\nreturn os.getenv('OPENAI_API_KEY')", "environment variables"),
        ("import os\nreturn os.listdir('.')", "support files"),
        ("import requests", "does not support this module"),
        ("import subprocess", "does not support this module"),
        ("import components", "No module named"),
        ("return input('Name?')", "keyboard"),
        ("return ().__class__.__base__.__subclasses__()", "AttributeError"),
        ("while True: pass", "may run for 1 s"),
        (
            "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
            "may run for 1 s",
        ),
        ("rows = []\nwhile True: rows.append('x' * 999)", "may use 16 MB"),
        ("return 9 ** 9 ** 9", "may use 16 MB"),
        ("x = [0]\nfor _ in range(99): x = [x, x]\nreturn x", "may (use|run)"),
        ("return f()", "^Line 2: RecursionError: maximum recursion depth exceeded$"),
        ("return 'x' * 20_001", "more than 20,000"),
        ("raise SystemExit('x' * 10**6)", "^Line 2: SystemExit: x{1,300}$"),
        ("class Mine(Exception): pass", "custom exception classes"),
        ("yield 1", "does not support yield"),
        ("from statistics import NormalDist, nonsense", "ImportError"),
    ],
)
def test_forbidden_code_raises_and_next_call_succeeds(
    body, expected_pattern, ask_model, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "a-secret")
    (tmp_path / "secret.txt").write_text("a-secret")
    with pytest.raises(CodeError, match=expected_pattern) as raised:
        run_body(body, ask_model)
    assert "a-secret" not in str(raised.value)
    assert not (tmp_path / "made.txt").exists()
    assert run_body("import time\ntime.sleep(600)\nreturn 1").text == "1"


def test_type_alias_is_reported_as_unsupported():
    with pytest.raises(CodeError, match=r"Line 1: .*type aliases.* does not support"):
        Interpreter("type Rows = list[dict]\ndef f(): return PRODUCTS", []).call("f", {})


def test_printed_output_is_truncated_and_attached_to_error():
    with pytest.raises(CodeError) as raised:
        run_body("while True: print('again')")
    assert raised.value.printed.startswith("again\n")
    assert len(raised.value.printed) < limits.CODE_OUTPUT_CHARS + 50


@pytest.mark.parametrize(
    ("code", "line"),
    [("def f():\n    return ask_model([])", 2), ("def f(): pass\n\nask_model([])", 3)],
)
def test_ask_model_outside_run_raises(code, line):
    with pytest.raises(CodeError, match=f"Line {line}: .*works only when the chat or Check"):
        Interpreter(code, []).call("f", {})


def test_products_keep_values_and_types():
    table = [{"item": 'Crème "5%" \\ 牛乳 🥛', "price": 0.1 + 0.2, "stock": 10**15}, {"price": 3.0}]
    assert run_body("return repr(PRODUCTS)", products=table).text == repr(table)


def test_worker_is_released_during_ask_model():
    loop_count = 3 * limits.SANDBOX_WORKERS
    barrier = threading.Barrier(loop_count, timeout=30)

    def ask_model(messages):
        barrier.wait()
        return messages

    with ThreadPoolExecutor(loop_count) as pool:
        results = pool.map(
            lambda n: run_body(f"return ask_model([{n}])", ask_model).text, range(loop_count)
        )
    assert list(results) == [f"[{n}]" for n in range(loop_count)]
