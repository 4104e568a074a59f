"""An error shows Python's message, and advice only if its type and syntax node support it."""

import textwrap

import pytest

from components.sandbox.errors import CodeError, UnsupportedCodeError
from components.sandbox.interpreter import Interpreter

PRODUCTS = [{"item": "hat", "price": 399, "stock": 30}]


def capture_error(body):
    """Run `body` in a function, where its first line is line 4."""
    code = "item, stock = 'Cap', {'hat': 1}\nrow = PRODUCTS[0]\ndef f():\n"
    with pytest.raises(CodeError) as raised:
        Interpreter(code + textwrap.indent(body, "    "), PRODUCTS).call("f", {})
    return raised.value


@pytest.mark.parametrize(
    ("body", "expected_advice"),
    [
        ("if item.lower not in stock: pass", "item.lower is a method. Add () to call it."),
        ("return stock[item.lower]", "Add ()"),
        ("return 'é牛🥛', f'{item.title}'", "item.title is a method. Add ()"),
        ("name = item.strip\nreturn name", "Add ()"),
        ("for key in stock.keys: pass", "Add ()"),
        ("return stock.get[item]", "stock.get is a method. Add ()"),
        ("list = [2, 1]\nlist.sort", "list.sort is a method. Add ()"),
        ("return sorted(stock.values)", "Add ()"),
        ("from datetime import date\nreturn date.today.year", "date.today is a method. Add ()"),
        ("return row.price", 'write row["price"].'),
        ("return stock[item.lower()]", "stock does not have that key."),
        ("return math.ceil(1.5)", "add: import math"),
        ("total += 1", "Give total an initial value inside the function"),
    ],
)
def test_advice_matches_cause(body, expected_advice):
    error = capture_error(body)
    assert type(error) is CodeError
    assert expected_advice in error.next_step
    assert "`" not in error.next_step  # it is shown as plain text


@pytest.mark.parametrize(
    ("body", "expected_feature"),
    [
        ("return max(stock, key=stock.get)", "a method as a value"),
        ("get = stock.get\nreturn get(item)", "a method as a value"),
        ("return {'up': str.upper}", "a method as a value"),
        ("return item.format_map({})", "str.format_map"),
        ("from statistics import NormalDist", "statistics.NormalDist"),
        ("return vars()", "the built-in vars"),
        ("return input()", "the keyboard"),
    ],
)
def test_missing_feature_is_named(body, expected_feature):
    error = capture_error(body)
    assert type(error) is UnsupportedCodeError
    assert expected_feature in error.next_step


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ("return totl", "NameError: name 'totl' is not defined"),
        ("return 'Fee: ' + 40", 'TypeError: can only concatenate str (not "int") to str'),
        ("return item.lowercase()", "AttributeError: 'str' object has no attribute 'lowercase'"),
        ("return stock.add(item)", "AttributeError: 'dict' object has no attribute 'add'"),
        ("return stock.get(item).price", "'NoneType' object has no attribute 'price'"),
        ("return PRODUCTS['price']", "TypeError: list indices must be integers"),
        ("return next([1])", "TypeError: 'list' object is not an iterator"),
        ("from math import sqr", "ImportError: cannot import name 'sqr'"),
        ("if False: sum = 1\nreturn sum", "UnboundLocalError"),
        ("raise KeyError(item)", "KeyError: Cap"),
        ("raise TimeoutError('Past the limit.')", "TimeoutError: Past the limit."),
        ("raise NotImplementedError", "NotImplementedError"),
        ("raise PermissionError('Staff only.')", "PermissionError: Staff only."),
    ],
)
def test_message_has_no_advice_without_evidence(body, expected_message):
    error = capture_error(body)
    assert expected_message in error.cause
    assert error.next_step == ""


@pytest.mark.parametrize(
    ("body", "expected_line"),
    [("total += 1", 4), ("for each in PRODUCTS:\n    total += 1", 5), ("global n\nn += 1", 5)],
)
def test_unbound_augmented_assignment_reports_its_line(body, expected_line):
    assert capture_error(body).line == expected_line


@pytest.mark.parametrize("statement", ["return total", "if True: return 1", "class A: return 1"])
def test_return_outside_function_gives_cpython_message(statement):
    code = f"def f():\n    total = 1\n{statement}"
    with pytest.raises(SyntaxError) as expected:
        compile(code, "learner.py", "exec")
    with pytest.raises(CodeError) as actual:
        Interpreter(code, [])
    assert actual.value.cause == f"Line {expected.value.lineno}: SyntaxError: {expected.value.msg}"
