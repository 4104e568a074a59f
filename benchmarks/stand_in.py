"""Score the stand-in on a set of messages: `python -m benchmarks.stand_in [FILE]`.

A message expects either the `calls` that are made, or the strings that its answer `contains`.
`conversations` run on the app's pages. In `tool_groups`, only the first reply is scored.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from components.classroom.access import Access
from components.common.replies import Reply, ToolCall
from components.common.settings import Settings
from components.course import COURSE
from components.curriculum.turns import start_turn
from components.llm import stand_in
from components.runtime.session import Session
from components.runtime.storage.state import LearnerState
from components.startup import disable_langsmith_tracing

OUTCOMES = ("right", "declined", "wrong")


class ObservedAnswer(NamedTuple):
    """What the stand-in did for one `message` of the set."""

    group: str
    message: dict[str, Any]
    calls: Sequence[ToolCall]
    text: str
    is_declined: bool


def run_conversations(conversations: list[dict[str, Any]]) -> Iterator[ObservedAnswer]:
    lessons = {lesson.id: lesson for lesson in COURSE.lessons}
    for conversation in conversations:
        session = Session("", LearnerState(), Access(Settings))
        lesson = lessons[conversation["page"]]
        for message in conversation["messages"]:
            start_turn(session, lesson, message["text"])
            run = session.state.chats[lesson.id].run
            assert run
            run.idle.wait()
            is_declined = any(reply.is_declined for reply in run.turn.get_steps(Reply))
            yield ObservedAnswer(lesson.id, message, run.turn.calls, run.turn.answer, is_declined)


def run_tool_groups(groups: list[dict[str, Any]]) -> Iterator[ObservedAnswer]:
    for group in groups:
        tools = [{"type": "function", "function": function} for function in group["tools"]]
        for message in group["messages"]:
            messages = [{"role": "user", "content": message["text"]}]
            reply = stand_in.create_reply({"messages": messages, "tools": tools})
            functions = [call["function"] for call in reply.get("tool_calls", ())]
            calls = [
                ToolCall("", item["name"], json.loads(item["arguments"])) for item in functions
            ]
            label = "a tool fits" if message["calls"] else "no tool fits"
            yield ObservedAnswer(label, message, calls, reply["content"] or "", not calls)


def classify_answer(answer: ObservedAnswer) -> str:
    """Return the one of `OUTCOMES` that `answer` has."""
    if "calls" in answer.message:
        if [[call.name, call.args] for call in answer.calls] == answer.message["calls"]:
            return "right"
        return "declined" if answer.is_declined and not answer.calls else "wrong"
    if answer.is_declined:
        return "declined"
    is_right = all(text in answer.text.casefold() for text in answer.message["contains"])
    return "right" if is_right else "wrong"


def main() -> None:
    disable_langsmith_tracing()
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("messages.json")
    message_set = json.loads(path.read_bytes())
    counts: dict[str, Counter[str]] = {}
    for answer in (
        *run_conversations(message_set.get("conversations", [])),
        *run_tool_groups(message_set.get("tool_groups", [])),
    ):
        outcome = classify_answer(answer)
        counts.setdefault(answer.group, Counter())[outcome] += 1
        text = " ".join(answer.text.split())
        print(outcome, answer.group, answer.message["text"], *answer.calls, text, sep=" | ")
    print()
    for group, counter in counts.items():
        print(f"{group}:", ", ".join(f"{counter[outcome]} {outcome}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main()
