"""Parses a tool call that is written as Python, such as `get_price("hat")`. It never runs."""

import ast
import json
from typing import Any, NamedTuple


class CallPattern(NamedTuple):
    """A tool's name and arguments. An argument that is `...` stands for any value."""

    name: str
    positional: tuple[Any, ...]
    keywords: dict[str, Any]

    def __str__(self) -> str:
        arguments = [
            *map(_format_value, self.positional),
            *(f"{name}={_format_value(value)}" for name, value in self.keywords.items()),
        ]
        return f"{self.name}({', '.join(arguments)})"


def parse_call(text: str) -> CallPattern:
    """Parse `text`. Raise `ValueError` unless it is one call with JSON values or `...`."""
    try:
        node = ast.parse(text.strip(), mode="eval").body
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            positional = tuple(map(_parse_value, node.args))
            keywords = {keyword.arg or "": _parse_value(keyword.value) for keyword in node.keywords}
            if "" not in keywords:
                return CallPattern(node.func.id, positional, keywords)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        pass
    raise ValueError(
        f"{text[:200]!r} is not a tool call. Write the tool's name and its arguments, with text in "
        'straight quotation marks: get_price("hat")'
    )


def format_call(name: str, arguments: dict[str, Any]) -> str:
    """Return the text of a call with the keyword `arguments`."""
    return str(CallPattern(name, (), arguments))


def _parse_value(node: ast.expr) -> Any:
    value = ast.literal_eval(node)
    return value if value is ... else json.loads(json.dumps(value))  # a set raises TypeError


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "..." if value is ... else repr(value)
