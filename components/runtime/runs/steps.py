"""`Turn`, and the immutable steps that record what happened in it.

The chat, the inspector, the exercises and the storage all read steps, so nothing runs again when a
page is redrawn. A step's `tag` is its type in stored chats, and must never change.
"""

import uuid
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from components.common.errors import ErrorCode
from components.common.replies import Reply, ToolCall

MAX_STAGE_CHARS = 20_000


@dataclass(frozen=True, slots=True)
class Request:
    """An HTTP request to the model. `body` is compressed, or None once it has been discarded."""

    tag: ClassVar[str] = "Request"

    path: str
    body: bytes | None


@dataclass(frozen=True, slots=True)
class Response:
    """The HTTP response to the previous request. `body` is stored like the request's."""

    tag: ClassVar[str] = "Response"

    status: int
    body: bytes | None


@dataclass(frozen=True, slots=True)
class ToolResult:
    """The result of one tool call. The tool, the learner or LangChain is its `author`."""

    tag: ClassVar[str] = "Result"

    call: ToolCall
    text: str  # as the model received it
    author: Literal["tool", "you", "langchain"] = "tool"
    failed: bool = False
    seconds: float = 0.0
    tool_output: str | None = None  # what the tool returned, if LangChain added text to it


@dataclass(frozen=True, slots=True)
class Pause:
    """The run waits for a person to decide on `calls`."""

    tag: ClassVar[str] = "Pause"

    calls: tuple[ToolCall, ...]


@dataclass(frozen=True, slots=True)
class Decision:
    """A person's decision on one paused tool call."""

    tag: ClassVar[str] = "Decision"

    call: ToolCall  # with the edited arguments, if any
    choice: Literal["approve", "edit", "reject", "respond"]
    result: str = ""  # the person's own result, for "respond"


@dataclass(frozen=True, slots=True)
class ChainStage:
    """An intermediate value of a chain, or the return value of a program."""

    tag: ClassVar[str] = "Stage"

    name: Literal["page", "prompt", "parser", "returned"]
    text: str
    omitted_chars: int = 0  # cut from the end of `text`

    @classmethod
    def create_truncated(cls, name: Literal["page", "prompt"], text: str) -> ChainStage:
        """Keep only the start of a long `text`. The request has all of it, compressed."""
        return cls(name, text[:MAX_STAGE_CHARS], max(len(text) - MAX_STAGE_CHARS, 0))


@dataclass(frozen=True, slots=True)
class TextSplit:
    """A text was too long for one model call, and was split. `call_count` is an estimate."""

    tag: ClassVar[str] = "Split"

    char_count: int
    part_count: int
    call_count: int


@dataclass(frozen=True, slots=True)
class TextPart:
    """The next reply summarizes this part: of the text in round 1, then of earlier summaries."""

    tag: ClassVar[str] = "Part"

    round: int
    number: int
    part_count: int
    is_cached: bool = False  # summarized in an earlier attempt, so the model is not called

    @property
    def is_last(self) -> bool:
        """Whether this is the final call, which combines all the summaries."""
        return self.part_count == 1


class Footnote(NamedTuple):
    """A line of text under an answer."""

    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class LessonStep(ABC):
    """Base class for steps that a lesson defines. A subclass is a frozen dataclass with a `tag`."""

    tag: ClassVar[str]

    @property
    @abstractmethod
    def description(self) -> str:
        """The text for the timeline, which continues the subject "Your Python"."""

    @classmethod
    @abstractmethod
    def build_footnote(cls, turn: Turn) -> Footnote:
        """Summarize all steps of this class in `turn`, for display under its answer."""


@dataclass(frozen=True, slots=True)
class Note:
    """A message for the learner, such as that a parameter was not sent."""

    tag: ClassVar[str] = "Note"

    text: str


@dataclass(frozen=True, slots=True)
class Failure:
    """The error or stop that ended a turn. The first three fields are a `WorkshopError`'s."""

    tag: ClassVar[str] = "Failure"

    cause: str
    next_step: str
    code: ErrorCode
    error_type: str = ""  # empty if the app itself ended the run
    error_message: str = ""
    traceback: str = ""
    line: int | None = None  # in the learner's program, if it ran in the browser


@dataclass(frozen=True, slots=True)
class Graph:
    """The structure of a chain or an agent, by node name."""

    nodes: tuple[str, ...]
    edges: tuple[tuple[str, str, bool], ...]  # source, target, and whether it is conditional


@dataclass(frozen=True, slots=True)
class Scope:
    """The next steps happen inside the tool or subgraph `name`, as those of a subagent do."""

    tag: ClassVar[str] = "Scope"

    name: str  # empty for the top level
    graph: Graph | None = None  # set if a chain or an agent starts there


@dataclass(frozen=True, slots=True)
class NodeRun:
    """A graph node other than the model and the tools has run, such as a middleware hook."""

    tag: ClassVar[str] = "Node"

    name: str
    updated_keys: tuple[str, ...] = ()  # of the graph's state
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class EmbeddingCall:
    """A learner's code has embedded texts. The model is not the turn's chat model."""

    tag: ClassVar[str] = "Embedding"

    provider: str
    model: str
    text_count: int
    input_tokens: int  # an estimate
    seconds: float


@dataclass(frozen=True, slots=True)
class ProgramOutput:
    """Text that a learner's code printed."""

    tag: ClassVar[str] = "Output"

    text: str


Step = (
    Request | Response | Reply | ToolResult | Pause | Decision
    | ChainStage | TextSplit | TextPart | LessonStep | Note | Failure
    | Scope | NodeRun | EmbeddingCall | ProgramOutput
)  # fmt: skip


class CallOutcome(NamedTuple):
    """A tool call that the model requested, with its decision and its result, if any."""

    requested_call: ToolCall
    decision: Decision | None = None
    result: ToolResult | None = None

    @property
    def call(self) -> ToolCall:
        """The call with the arguments that were really used, which a person may have edited."""
        return self.decision.call if self.decision else self.requested_call

    @property
    def choice(self) -> str | None:
        return self.decision.choice if self.decision else None


@dataclass(eq=False)
class Turn:
    """One question, and the steps that answered it."""

    question: str
    provider: str = ""
    model: str = ""
    options: object = None  # the lesson's options when the question was asked
    prediction: bool | None = None  # the learner's prediction of whether a tool would be called
    history_length: int | None = None  # the number of earlier messages that were sent
    steps: list[Step] = field(default_factory=list)
    graph: Graph | None = None
    unsourced_numbers: tuple[str, ...] = ()  # in the answer, but in no tool result or question
    is_program: bool = False  # if true, `question` is the name of a program that ran
    state: Literal["running", "paused", "done"] = "running"
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    def get_steps[S: Step](self, step_class: type[S]) -> list[S]:
        """Return the steps that are instances of `step_class`, in order."""
        return [step for step in self.steps if isinstance(step, step_class)]

    def get_options[Options](self, options_class: type[Options]) -> Options:
        """Return `options`, narrowed to `options_class` for the type checker."""
        assert isinstance(self.options, options_class)
        return self.options

    def find_stage_text(self, name: str) -> str | None:
        """Return the text of the first `ChainStage` called `name`, if there is one."""
        stages = self.get_steps(ChainStage)
        return next((stage.text for stage in stages if stage.name == name), None)

    @property
    def calls(self) -> list[ToolCall]:
        """All tool calls that the model requested."""
        return [call for reply in self.get_steps(Reply) for call in reply.calls]

    @property
    def rounds(self) -> list[tuple[Reply, list[CallOutcome]]]:
        """Each reply, with the outcomes of its tool calls."""
        return _group_into_rounds(self.steps)

    @property
    def last_outcomes(self) -> list[CallOutcome]:
        """The outcomes of the last reply's tool calls."""
        steps = self.steps
        for index in reversed(range(len(steps))):
            if isinstance(steps[index], Reply):
                _, outcomes = _group_into_rounds(steps[index:])[0]
                return outcomes
        return []

    @property
    def outcomes(self) -> list[CallOutcome]:
        """The outcomes of all tool calls."""
        return [outcome for _, outcomes in self.rounds for outcome in outcomes]

    @property
    def answer(self) -> str:
        """The final reply's text. Empty if that requests a tool, or summarizes only one part."""
        candidates = (step for step in reversed(self.steps) if isinstance(step, Reply | TextPart))
        last = next(candidates, None)
        if isinstance(last, Reply) and not last.calls and not self.current_part:
            return last.text
        return ""

    @property
    def current_part(self) -> TextPart | None:
        """The part of a long text that is being summarized. None from the final call onward."""
        part = next((step for step in reversed(self.steps) if isinstance(step, TextPart)), None)
        return None if not part or part.is_last else part

    @property
    def failure(self) -> Failure | None:
        return next(iter(self.get_steps(Failure)), None)

    @property
    def tokens_by_call(self) -> list[tuple[int, int]]:
        """The input and output tokens of each model call."""
        return [(reply.input_tokens, reply.output_tokens) for reply in self.get_steps(Reply)]

    @property
    def tokens(self) -> tuple[int, int]:
        """The total input and output tokens."""
        replies = self.get_steps(Reply)
        input_tokens = sum(reply.input_tokens for reply in replies)
        return input_tokens, sum(reply.output_tokens for reply in replies)

    @property
    def seconds(self) -> float:
        """The time spent in the model and in tools, which excludes pauses."""
        total, is_nested = 0.0, False  # a subagent's time is part of its caller's tool result
        for step in self.steps:
            if isinstance(step, Scope):
                is_nested = bool(step.name)
            elif isinstance(step, ToolResult | Reply) and not is_nested:
                total += step.seconds
        return total or sum(reply.seconds for reply in self.get_steps(Reply))  # only subgraphs ran


def _group_into_rounds(steps: list[Step]) -> list[tuple[Reply, list[CallOutcome]]]:
    """Match each decision and result to the latest call with its id, preferring an open one.

    A model may reuse an id in a later reply, and a subagent's replies precede its caller's result.
    """
    rounds: list[tuple[Reply, dict[str, CallOutcome]]] = []
    for step in steps:
        if isinstance(step, Reply):
            rounds.append((step, {call.id: CallOutcome(call) for call in step.calls}))
        elif isinstance(step, Decision | ToolResult):
            call_id = step.call.id
            matches = [outcomes for _, outcomes in rounds if call_id in outcomes]
            unanswered = [outcomes for outcomes in matches if not outcomes[call_id].result]
            for outcomes in (unanswered or matches)[-1:]:  # a retried call has several results
                if isinstance(step, Decision):
                    outcomes[call_id] = outcomes[call_id]._replace(decision=step)
                else:
                    outcomes[call_id] = outcomes[call_id]._replace(result=step)
    return [(reply, [by_id[call.id] for call in reply.calls]) for reply, by_id in rounds]


def compress(body: bytes) -> bytes:
    """Compress an HTTP body for a step, at the fastest level."""
    return zlib.compress(body, level=1)


def decompress(body: bytes) -> str:
    """Return the text of a body from `compress`."""
    return zlib.decompress(body).decode(errors="replace")
