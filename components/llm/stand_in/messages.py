"""Read and create messages in the format of OpenAI's Chat Completions API."""

import json
import uuid
from typing import Any, NamedTuple

Message = dict[str, Any]
Arguments = dict[str, Any]  # values by parameter name

SYSTEM_ROLES = ("system", "developer")


class PlannedCall(NamedTuple):
    """A tool call without an id."""

    name: str
    arguments: Arguments


class ToolOutput(NamedTuple):
    """A tool call and the text that the tool returned."""

    call: PlannedCall
    text: str


class Refusal(str):
    """The text of an answer in which the stand-in says that it cannot do what was asked."""

    __slots__ = ()


# What the stand-in does next: call tools, or answer with a text.
Action = list[PlannedCall] | str


def create_tool_call(name: str, arguments: Arguments) -> dict[str, Any]:
    """Return an item for a message's `tool_calls`, with a unique id."""
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}


def get_message_text(message: Message) -> str:
    """Return the text of `message`, whose content is a string or a list of parts."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part if isinstance(part, str) else part.get("text", "") for part in content)


def split_at_question(messages: list[Message]) -> tuple[list[Message], str, list[Message]]:
    """Return the messages before the last user message, its text, and the messages after it."""
    for index in reversed(range(len(messages))):
        if messages[index]["role"] == "user":
            question = get_message_text(messages[index]).strip()
            return messages[:index], question, messages[index + 1 :]
    return [], "", messages


def find_tool_outputs(messages: list[Message]) -> list[ToolOutput]:
    """Pair each tool message in `messages` with the call that it answers."""
    functions_by_id = {
        call["id"]: call["function"]
        for message in messages
        for call in message.get("tool_calls") or ()
    }
    return [
        ToolOutput(_parse_function_call(function), get_message_text(message).strip())
        for message in messages
        if (function := functions_by_id.get(message.get("tool_call_id")))
    ]


def _parse_function_call(function: dict[str, str]) -> PlannedCall:
    try:
        return PlannedCall(function["name"], dict(json.loads(function["arguments"])))
    except (ValueError, TypeError):  # another model may have written invalid JSON into the history
        return PlannedCall(function["name"], {})
