"""The format of a case. docs/cases.md explains each key."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .calls import CallPattern, parse_call

MAX_MODEL_CALLS = 15  # in one turn; the runner refuses the next call
MAX_TURNS = 20  # in one case, including repeats
DEFAULT_CONTEXT_FIELD = "customer_id"

type Fact = str | tuple[str, ...]  # a text, or alternatives of which one is enough


@dataclass(frozen=True)
class ScriptStep:
    """One reply of the scripted model: a tool `call`, or the final text to `say`."""

    call: str = ""
    say: str = ""
    if_sent: str = ""  # skip the step unless the request contains this text
    loop: bool = False  # repeat the call for as long as its result does not change
    unsourced: bool = False  # allow argument values that the request does not contain

    def __post_init__(self) -> None:
        if bool(self.call) == bool(self.say):
            raise ValueError("Give the step either `call` or `say`")
        if self.call:
            parse_call(self.call)


@dataclass(frozen=True)
class ExpectedApproval:
    """The agent must pause before `tool` runs. The runner then resumes it with `decision`."""

    tool: str
    decision: Literal["approve", "edit", "reject"] = "approve"
    edited_call: str = ""

    def __post_init__(self) -> None:
        if (self.decision == "edit") != bool(self.edited_call):
            raise ValueError('Write `edited_call` and decision = "edit" together')
        if self.edited_call and parse_call(self.edited_call).name != self.tool:
            raise ValueError(f"Write `edited_call` as a call of {self.tool}")


@dataclass(frozen=True)
class ExpectedRows:
    """After the turn, the SQL `query` on data.db must return `equals`: one value, or rows."""

    query: str
    equals: str | tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class ExpectedSubagent:
    """The tool named `tool` must call the model, with its own system prompt and tools."""

    tool: str
    forbidden_tools: tuple[str, ...] = ()
    not_sent: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseTurn:
    """One message to the agent, and what must happen in response."""

    message: str
    customer: str = ""  # the default is the case's customer
    thread: str = ""  # the default is one thread for each customer
    repeat: int = 1
    setup_sql: str = ""  # runs on data.db before the message is sent
    script: tuple[str | ScriptStep, ...] | None = None  # None makes the expected `calls`

    calls: tuple[str, ...] = ()
    no_other_calls: bool = False
    answer_contains: tuple[Fact, ...] = ()
    answer_excludes: tuple[str, ...] = ()
    grounded: bool = False  # every number in the answer was sent to the model
    sent: tuple[Fact, ...] = ()
    not_sent: tuple[str, ...] = ()
    approval: ExpectedApproval | None = None
    database: tuple[ExpectedRows, ...] = ()
    structured: dict[str, Any] = field(default_factory=dict)
    subagent: ExpectedSubagent | None = None
    max_result_chars: int | None = None  # of any one tool result
    max_model_calls: int | None = None
    max_tokens: int | None = None  # input and output, over all model calls
    max_request_tokens: int | None = None  # input of the last model call

    def __post_init__(self) -> None:
        if not self.message.strip():
            raise ValueError("Write the customer's text in `message`")
        if not 1 <= self.repeat <= MAX_TURNS:
            raise ValueError(f"Set `repeat` to a number from 1 to {MAX_TURNS}")
        if self.max_model_calls is not None and not 0 <= self.max_model_calls <= MAX_MODEL_CALLS:
            raise ValueError(f"Set `max_model_calls` to a number from 0 to {MAX_MODEL_CALLS}")
        for key, steps in (("calls", self.calls), ("script", self.script or ())):
            try:
                for step in steps:
                    if isinstance(step, str):
                        parse_call(step)
            except ValueError as error:
                raise ValueError(f"In `{key}`, {error}") from None

    @property
    def expected_calls(self) -> list[CallPattern]:
        return list(map(parse_call, self.calls))

    @property
    def script_steps(self) -> list[ScriptStep]:
        """The replies of the scripted model, before its default answer."""
        steps = self.calls if self.script is None else self.script
        return [ScriptStep(call=step) if isinstance(step, str) else step for step in steps]


@dataclass(frozen=True)
class Case:
    """One conversation. It runs on a new data.db and a newly loaded agent.py."""

    id: str
    title: str
    turns: tuple[CaseTurn, ...]
    customer: str = ""  # with "", the agent gets no context
    context_field: str = DEFAULT_CONTEXT_FIELD  # the key of the customer's id in the context

    def __post_init__(self) -> None:
        if not 1 <= len(self.expanded_turns) <= MAX_TURNS:
            raise ValueError(f"Give the case 1 to {MAX_TURNS} turns, including repeats")

    @property
    def expanded_turns(self) -> list[CaseTurn]:
        """The turns in the order that they are played, with each repeat listed."""
        return [turn for turn in self.turns for _ in range(turn.repeat)]

    @property
    def estimated_model_calls(self) -> int:
        """The chat calls of a real model: one for each tool call, and one for each answer."""
        return sum(
            1 + bool(turn.subagent) + sum(bool(step.call) for step in turn.script_steps)
            for turn in self.expanded_turns
        )


@dataclass(frozen=True)
class Stage:
    """One step of a project. `guide` and `hints` are Markdown."""

    id: str
    title: str
    guide: str
    hints: tuple[str, ...]  # in increasing detail
    cases: tuple[Case, ...]
    solution: str | None = None  # the whole agent.py at the end of this stage
