"""Matching tool results to the calls that the model requested. It needs no LangChain."""

import json
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .channel import get_channel
from .protocol import MAX_EVENT_TEXT_CHARS, CallPath, JsonObject, ToolResultEvent
from .tracebacks import truncate_text

MAX_PENDING_CALLS = 200


@dataclass(frozen=True)
class RequestedCall:
    """A tool call, and the path of the code that requested it."""

    id: str
    name: str
    args: JsonObject
    path: CallPath

    def create_result(self, text: str, *, failed: bool = False) -> ToolResultEvent:
        """Return the event for this call's result `text`."""
        return {
            "type": "tool_result",
            "call_id": self.id,
            "name": self.name,
            "args": _limit_arguments(self.args),
            "text": truncate_text(text),
            "failed": failed,
            "executed": True,
            "tool_output": None,
            "seconds": 0.0,
            "path": self.path,
        }


class ToolCallLog:
    """The calls in the model's replies whose results have not been reported yet."""

    def __init__(self) -> None:
        self.get_current_path: Callable[[], CallPath] = list  # the recorder replaces it
        self._pending_calls: deque[RequestedCall] = deque(maxlen=MAX_PENDING_CALLS)
        self._lock = threading.Lock()  # LangChain runs tools in threads

    def add_reply(self, message: JsonObject, path: CallPath) -> None:
        """Remember the tool calls in the assistant's `message`."""
        with self._lock:
            self._pending_calls.extendleft(reversed(_parse_calls(message, path)))

    def claim(self, call: RequestedCall) -> RequestedCall | None:
        """Remove and return the pending call with the id of `call`, or with its name and arguments.

        `ChatOllama` replaces the ids, and a hand-written loop may pass a tool only the arguments.
        """
        with self._lock:
            candidates = [
                pending
                for pending in self._pending_calls
                if (pending.name, pending.path) == (call.name, call.path)
            ]
            matches = [pending for pending in candidates if pending.id == call.id]
            matches += [pending for pending in candidates if pending.args == call.args]
            if not matches:
                return None
            self._pending_calls.remove(matches[0])
            return matches[0]

    def report_results(self, messages: list[JsonObject], path: CallPath) -> None:
        """Emit the results at the end of a request's `messages` that no LangChain tool reported."""
        contents: dict[str, Any] = {}
        for message in reversed(messages):
            if message.get("role") == "tool":
                contents[message.get("tool_call_id", "")] = message.get("content")
                continue
            for call in _parse_calls(message, path):
                if call.id in contents and (pending := self.claim(call)):
                    get_channel().emit(pending.create_result(str(contents[call.id])))
            return


def parse_json_object(text: str | bytes) -> JsonObject:
    """Parse `text`. Return an empty dict if it is not a JSON object."""
    try:
        arguments = json.loads(text)
    except TypeError, ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def _parse_calls(message: JsonObject, path: CallPath) -> list[RequestedCall]:
    calls = []
    for call in message.get("tool_calls") or ():
        function = call.get("function", {})
        arguments = parse_json_object(function.get("arguments"))
        calls.append(RequestedCall(call.get("id", ""), function.get("name", ""), arguments, path))
    return calls


def _limit_arguments(arguments: JsonObject) -> JsonObject:
    """Convert `arguments` to strict JSON of a bounded size. Code can pass a tool any object."""
    text = json.dumps(arguments, default=repr, skipkeys=True, ensure_ascii=False)
    if len(text) > MAX_EVENT_TEXT_CHARS:
        return {"truncated_arguments": text[: MAX_EVENT_TEXT_CHARS // 4]}
    return dict(json.loads(text, parse_constant=str))
