"""A turn's HTTP requests and responses, and the difference between two requests."""

import json
from typing import Any, NamedTuple

from components.runtime.runs.steps import Request, Response, Turn, decompress

MAX_INLINE_JSON_CHARS = 100


class Exchange(NamedTuple):
    """A request, and its response if one arrived."""

    request: Request
    response: Response | None

    @property
    def body(self) -> dict[str, Any] | None:
        """The parsed request body, or None if it is no longer recorded."""
        return json.loads(decompress(self.request.body)) if self.request.body else None


def list_exchanges(turn: Turn) -> list[Exchange]:
    """Pair each request of `turn` with its response."""
    exchanges: list[Exchange] = []
    for step in turn.steps:
        if isinstance(step, Request):
            exchanges.append(Exchange(step, None))
        elif isinstance(step, Response) and exchanges:
            exchanges[-1] = exchanges[-1]._replace(response=step)
    return exchanges


def get_request_messages(body: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the messages of a request `body`. The Responses API calls them `input`."""
    return list(body.get("messages") or body.get("input") or ())


def find_sent_tool_schema(turn: Turn, tool_name: str) -> dict[str, Any]:
    """Return the JSON schema of `tool_name`'s arguments in the last request of `turn`, or `{}`."""
    exchanges = list_exchanges(turn)
    body = (exchanges[-1].body if exchanges else None) or {}
    for tool in body.get("tools") or ():
        function = tool.get("function", tool)  # the Responses API has no wrapper
        if function["name"] == tool_name:
            return dict(function["parameters"])
    return {}


def format_request_diff(body: dict[str, Any], previous_body: dict[str, Any] | None) -> str:
    """Format `body` as JSON, with `+` before each field or list item that `previous_body` lacks.

    If `previous_body` is None, nothing is marked.
    """
    has_previous = previous_body is not None
    lines = ["  {"]
    for position, (name, value) in enumerate(body.items(), 1):
        previous_value = (previous_body or {}).get(name)
        comma = "," if position < len(body) else ""
        if isinstance(value, list) and value:
            lines.append(f"    {json.dumps(name)}: [")
            lines += _format_items(value, previous_value, mark_new=has_previous)
            lines.append(f"    ]{comma}")
        else:
            text = f"{json.dumps(name)}: {_format_json(value)}{comma}"
            lines += _prefix_lines(text, indent=2, is_new=has_previous and value != previous_value)
    return "\n".join([*lines, "  }"])


def _format_items(items: list[Any], previous_items: object, *, mark_new: bool) -> list[str]:
    """Format `items` as lines. Each of `previous_items` matches at most one of them."""
    unmatched = list(previous_items) if isinstance(previous_items, list) else []
    lines = []
    for position, item in enumerate(items, 1):
        if is_old := item in unmatched:
            unmatched.remove(item)
        comma = "," if position < len(items) else ""
        lines += _prefix_lines(_format_json(item) + comma, indent=4, is_new=mark_new and not is_old)
    return lines


def _format_json(value: object) -> str:
    """Format `value` on one line if it is short, and indented otherwise."""
    inline = json.dumps(value, ensure_ascii=False)
    if len(inline) <= MAX_INLINE_JSON_CHARS:
        return inline
    return json.dumps(value, indent=2, ensure_ascii=False)


def _prefix_lines(text: str, *, indent: int, is_new: bool) -> list[str]:
    marker = "+" if is_new else " "
    return [f"{marker} {' ' * indent}{line}" for line in text.split("\n")]
