"""Turns as files that a learner downloads: JSON for one turn, and Markdown for a chat."""

import json
import re
from collections.abc import Iterable
from typing import Any

from components.runtime.runs.serialization import serialize_step, serialize_turn_fields
from components.runtime.runs.steps import CallOutcome, Request, Response, Step, Turn, decompress

RESULT_HEADINGS = {  # by the author of the result
    "tool": "Tool call and result",
    "you": "Tool call, with a result that you wrote",
    "langchain": "Tool call, and LangChain's message in place of a result",
}
UNFINISHED_HEADINGS = {
    "running": "Still running",
    "paused": "Paused, and waiting for your decision",
}


def format_turn_as_json(turn: Turn) -> str:
    """Format `turn` as JSON, with the HTTP bodies and tracebacks that storage omits."""
    steps = [_serialize_with_body(step) for step in turn.steps]
    record = {"state": turn.state, **serialize_turn_fields(turn), "steps": steps}
    return json.dumps(record, indent=2, ensure_ascii=False)


def format_chat_as_markdown(title: str, turns: Iterable[Turn]) -> str:
    """Format `turns` as a Markdown transcript.

    Every text is in a code block, so that no viewer loads an image or runs HTML from it.
    """
    blocks = [f"# {title}"]
    for turn in turns:
        blocks += ["## You", _format_code_block(turn.question)]
        for reply, outcomes in turn.rounds:
            if reply.text:
                heading = "### Your answer, as the model" if reply.is_human else "### Answer"
                blocks += [heading, _format_code_block(reply.text)]
            blocks += map(_format_tool_call, outcomes)
        if turn.failure:
            blocks += ["### No answer", _format_code_block(turn.failure.cause)]
        if turn.state != "done":
            blocks.append(f"### {UNFINISHED_HEADINGS[turn.state]}")
    return "\n\n".join(blocks) + "\n"


def _serialize_with_body(step: Step) -> dict[str, Any]:
    record = serialize_step(step)
    if isinstance(step, Request | Response) and step.body:
        text = decompress(step.body)
        # A response stays text, because it may be an event stream or an error page.
        record["body"] = json.loads(text) if text and isinstance(step, Request) else text
    return record


def _format_tool_call(outcome: CallOutcome) -> str:
    lines = [str(outcome.requested_call)]
    if outcome.choice == "edit":
        lines.append(f"changed by you to {outcome.call}")
    if outcome.choice == "reject":
        heading = "Tool call that you rejected"
    elif result := outcome.result:
        heading = RESULT_HEADINGS[result.author]
        lines.append(result.tool_output or result.text)
    else:
        heading = "Tool call with no result"
    return f"### {heading}\n\n" + _format_code_block("\n".join(lines))


def _format_code_block(text: str) -> str:
    """Fence `text` with more backticks than it contains in a row."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{text}\n{fence}"
