"""A lesson's chat, its size limits, and the memory limit on recorded HTTP bodies."""

import weakref
from collections import deque
from dataclasses import dataclass, field, replace

from components.common import limits
from components.common.errors import WorkshopError
from components.common.replies import Reply
from components.runtime.runs.run import Run
from components.runtime.runs.steps import (
    Decision,
    LessonStep,
    NodeRun,
    ProgramOutput,
    Request,
    Response,
    Scope,
    Step,
    ToolResult,
    Turn,
)


@dataclass
class Chat:
    """A list of turns, of which only the last can be unfinished."""

    turns: list[Turn] = field(default_factory=list)
    run: Run | None = None  # the most recently started
    clear_count: int = 0  # a cache key for state that must not outlive the conversation

    def validate_capacity(self, question: str, replaced_turn: Turn | None = None) -> None:
        """Raise `WorkshopError` if `question` is too long, or if the chat is full.

        `replaced_turn` and the turns after it do not count.
        """
        validate_question(question)
        turns = self.turns[: self.turns.index(replaced_turn)] if replaced_turn else self.turns
        char_count = sum(map(_count_chars, turns))
        if len(turns) >= limits.CONVERSATION_TURNS or char_count > limits.CONVERSATION_CHARS:
            raise WorkshopError(
                f"This chat is full: the limit is {limits.CONVERSATION_TURNS:,} turns or "
                f"{limits.CONVERSATION_CHARS:,} characters.",
                "Download it if you want to keep it, then clear it.",
            )

    def stop(self) -> None:
        """Stop the last turn, if it is unfinished."""
        if self.run:
            self.run.stop()

    def rewind(self, turn: Turn | None = None) -> None:
        """Remove `turn` and all later turns. Without `turn`, clear the chat."""
        self.stop()
        if turn:
            del self.turns[self.turns.index(turn) :]
        else:
            self.turns.clear()
            self.clear_count += 1


def validate_question(question: str) -> None:
    """Raise `WorkshopError` if `question` is too long."""
    next_step = "Shorten it. For a long text, use the summarizer."
    limits.validate_length("The question", question, limits.QUESTION_CHARS, next_step)


def get_steps_for_retry(failed_turn: Turn) -> list[Step]:
    """Return the steps that a retry of `failed_turn` starts with.

    If a person decided on a tool call, these are the steps up to the last tool result, so that an
    approved call never runs twice. Otherwise the retry starts from nothing.
    """
    steps = failed_turn.steps
    result_indexes = [index for index, step in enumerate(steps) if isinstance(step, ToolResult)]
    if result_indexes and failed_turn.get_steps(Decision):
        return steps[: result_indexes[-1] + 1]
    return []


class RequestLog:
    """Limits the memory that one session's recorded HTTP bodies use.

    Each request repeats the history, so the total grows with the square of a chat's length.
    """

    def __init__(self) -> None:
        # Weak references, so that a turn that was cleared or replaced is freed.
        self._turn_sizes: deque[tuple[weakref.ref[Turn], int]] = deque()
        self._total_size = 0

    def add(self, turn: Turn) -> None:
        """Track `turn`. Over the limit, remove the bodies of the oldest turns."""
        http_steps = [step for step in turn.steps if isinstance(step, Request | Response)]
        if not (size := sum(len(step.body or b"") for step in http_steps)):
            return
        self._turn_sizes.append((weakref.ref(turn), size))
        self._total_size += size
        while self._total_size > limits.RECORDED_BODIES_MB * 2**20 and len(self._turn_sizes) > 1:
            reference, oldest_size = self._turn_sizes.popleft()
            self._total_size -= oldest_size
            if oldest_turn := reference():
                oldest_turn.steps = strip_bodies(oldest_turn.steps)


def strip_bodies(steps: list[Step]) -> list[Step]:
    """Return a copy of `steps` in which no request or response has a body."""
    return [
        replace(step, body=None) if isinstance(step, Request | Response) else step for step in steps
    ]


def _count_chars(turn: Turn) -> int:
    """Count the characters that `turn` adds to its chat's limit."""
    char_count = len(turn.question)
    for step in turn.steps:
        match step:
            case Reply():
                char_count += len(step.text) + len(step.reasoning)
                char_count += len(str(step.server_fields or ""))
            case ToolResult():
                char_count += len(step.text)
            case ProgramOutput():
                char_count += len(step.text)
            case LessonStep() | NodeRun() | Scope():
                char_count += len(str(step))
    return char_count
