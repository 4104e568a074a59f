"""What happened in a turn, and the result of scoring it. All of it is plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..protocol import ErrorReport

type CheckKind = Literal[
    "run", "script", "tool", "arguments", "result", "needless_tool", "answer", "grounding",
    "sent", "approval", "database", "structured", "subagent", "cost",
]  # fmt: skip


@dataclass(frozen=True)
class ToolCallRecord:
    """A tool call that the model requested."""

    name: str
    arguments: dict[str, Any]
    result: str | None = None  # as the model received it, or the exception
    is_executed: bool = False
    is_failed: bool = False
    is_paused: bool = False  # the agent waited for a decision on it


@dataclass(frozen=True)
class ModelCallRecord:
    """A request to the chat model."""

    messages: tuple[tuple[str, str], ...] = ()  # the role and the text of each
    tool_names: tuple[str, ...] = ()
    path: tuple[str, ...] = ()  # the names of the tools and subgraphs that it was made in
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class ScriptProblem:
    """What the scripted model should have done, and why the request did not allow it."""

    expected: str
    cause: str


@dataclass(frozen=True)
class TurnRecord:
    """Everything that a check can read about one turn."""

    answer: str = ""
    tool_calls: tuple[ToolCallRecord, ...] = ()
    model_calls: tuple[ModelCallRecord, ...] = ()
    structured_response: Any = None  # as JSON
    rows_by_query: dict[str, list[list[Any]] | str] = field(default_factory=dict)  # or an error
    error: str = ""  # why the turn ended without an answer
    script_problem: ScriptProblem | None = None


@dataclass(frozen=True)
class CaseCheck:
    """One comparison. `label`, `expected` and `actual` are plain text for the learner."""

    kind: CheckKind
    label: str
    is_passed: bool
    expected: str
    actual: str
    turn_index: int = 0  # in `Case.expanded_turns`


@dataclass(frozen=True)
class CaseResult:
    """The outcome of one case. A case ends at its first turn with a failed check."""

    case_id: str
    is_live: bool
    checks: tuple[CaseCheck, ...]
    answers: tuple[str, ...] = ()  # one for each turn that was played
    model_call_count: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    error: ErrorReport | None = None  # an exception in the learner's code, with its line

    @property
    def failures(self) -> list[CaseCheck]:
        """The failed checks. The first one is usually the cause of the others."""
        return [check for check in self.checks if not check.is_passed]

    @property
    def is_passed(self) -> bool:
        return bool(self.checks) and not self.failures
