"""Reads and writes bodies in OpenAI's Chat Completions format."""

import json
from contextlib import suppress

from ..protocol import JsonObject


def get_message_text(message: JsonObject) -> str:
    """Return the content of `message`, followed by the arguments of its tool calls."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text", "") for part in content)
    arguments = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
    return "\n".join(filter(None, [content, *arguments]))


def get_tool_schemas(body: JsonObject) -> dict[str, JsonObject]:
    """Return the JSON Schema of the parameters of each tool that `body` offers, by name."""
    functions = (tool["function"] for tool in body.get("tools") or () if "function" in tool)
    return {function["name"]: function.get("parameters") or {} for function in functions}


def parse_arguments(tool_call: JsonObject) -> JsonObject:
    """Return the arguments of `tool_call`, or {} if they are not a JSON object."""
    with suppress(ValueError):
        if isinstance(arguments := json.loads(tool_call["function"]["arguments"]), dict):
            return arguments
    return {}


def create_tool_call_message(call_id: str, name: str, arguments: JsonObject) -> JsonObject:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    tool_call = {"id": call_id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [tool_call]}
