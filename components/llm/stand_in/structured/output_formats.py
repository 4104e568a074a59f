"""Find the structured output that a request asks for: as a tool call, or as JSON text."""

import json
import re
from typing import Any, NamedTuple

from components.llm.stand_in.json_schema import Schema
from components.llm.stand_in.messages import SYSTEM_ROLES, get_message_text, split_at_question

# LangChain's output parsers put the schema in the prompt, in a code block.
FORMAT_INSTRUCTIONS = re.compile(
    r"(?s)(?:STRICT OUTPUT FORMAT:|The output should be formatted as a JSON).{0,1500}?```\n(?=\{)"
)
NAMES_AFTER_KEYS = r"(?i)\b(?:key|field)s?:? ([^.\n]{1,200})"  # "with the keys name and age"
NAMES_BEFORE_KEYS = r"(?i)\bwith ([^.\n]{1,200}?) (?:key|field)"  # "with `name` and `age` keys"
MAX_PROMPT_CHARS = 20_000


class OutputFormat(NamedTuple):
    """A schema for the final reply."""

    schema: Schema
    tool_name: str = ""  # empty if the object is the text of the reply


def find_output_formats(request: dict[str, Any]) -> list[OutputFormat]:
    """Return the formats of which the final reply must have one. Plain text has none.

    With `tool_choice="required"`, LangChain's `ToolStrategy` lists the output tools last, and
    names them after their classes.
    """
    choice = request.get("tool_choice")
    formats = [
        OutputFormat(tool["function"].get("parameters") or {}, tool["function"]["name"])
        for tool in request.get("tools") or ()
    ]
    if isinstance(choice, dict) and "function" in choice:
        return [item for item in formats if item.tool_name == choice["function"]["name"]]
    if formats and choice in ("required", "any"):
        return [item for item in formats if item.tool_name[:1].isupper()] or formats[-1:]

    response_format = request.get("response_format") or {}
    if response_format.get("type") == "json_schema":
        return [OutputFormat(response_format["json_schema"].get("schema") or {"type": "object"})]
    history, question, _ = split_at_question(request["messages"])
    instructions = [get_message_text(item) for item in history if item["role"] in SYSTEM_ROLES]
    prompt = "\n".join(text[:MAX_PROMPT_CHARS] for text in [*instructions, question])
    if schema := _find_parser_schema(prompt):
        return [OutputFormat(schema)]
    if response_format.get("type") == "json_object":
        return [OutputFormat(_infer_schema_from_keys(prompt))]
    return []


def list_ordinary_tools(request: dict[str, Any], formats: list[OutputFormat]) -> list[Any]:
    """Return the tools of `request` that the stand-in may call before its final reply."""
    choice = request.get("tool_choice")
    if choice == "none" or isinstance(choice, dict):
        return []
    output_names = {item.tool_name for item in formats}
    tools = request.get("tools") or []
    return [tool for tool in tools if tool["function"]["name"] not in output_names]


def remove_format_instructions(text: str) -> str:
    """Return `text` without the instructions of an output parser, whose example is not data."""
    match = FORMAT_INSTRUCTIONS.search(text)
    if not match:
        return text
    return f"{text[: match.start()]}\n{text[match.end() :].partition('```')[2]}".strip()


def _find_parser_schema(prompt: str) -> Schema | None:
    """Return the schema in the instructions of an output parser, if `prompt` has them."""
    match = FORMAT_INSTRUCTIONS.search(prompt)
    try:
        return json.JSONDecoder().raw_decode(prompt, match.end())[0] if match else None
    except ValueError:
        return None


def _infer_schema_from_keys(prompt: str) -> Schema:
    """Return the schema for JSON mode: an object with the keys that `prompt` names."""
    match = re.search(NAMES_AFTER_KEYS, prompt) or re.search(NAMES_BEFORE_KEYS, prompt)
    words = re.findall(r"\w+", match[1]) if match else []
    keys = [word for word in words if word not in ("the", "and", "a", "an")] or ["answer"]
    return {"properties": {key: {"type": ["string", "number"]} for key in keys}, "required": keys}
