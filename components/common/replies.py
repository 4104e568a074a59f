"""A model's reply, in one format for all providers. Browsers store these with each chat."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from components.common.limitations import Limitation

TOKEN_LIMIT = "length"  # the value of `Reply.ended_by` for a reply that reached its token limit


@dataclass(frozen=True, slots=True)
class ToolCall:
    """The model's request to run the tool `name` with `args`."""

    id: str
    name: str
    args: dict[str, Any]

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.args.items())
        return f"{self.name}({arguments})"


@dataclass(frozen=True, slots=True)
class ServerFields:
    """Provider-specific fields of a reply, which that server requires in later requests."""

    server: str = ""  # `Connection.fingerprint` of the only server that may receive them
    on_message: dict[str, Any] = field(default_factory=dict)
    on_calls: dict[str, dict[str, Any]] = field(default_factory=dict)  # by tool call id


@dataclass(frozen=True, slots=True)
class Reply:
    """One message from the model: text, tool calls, or both."""

    tag: ClassVar[str] = "Reply"  # its type in stored chats; never change it

    text: str
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    ended_by: str = ""  # empty for a normal end, or else TOKEN_LIMIT or the server's finish reason
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # whether the token counts are estimates
    seconds: float = 0.0
    server_fields: ServerFields | None = None
    limitations: tuple[Limitation, ...] = ()  # only the stand-in sets them
    is_human: bool = False  # whether the learner wrote it, with Be the model

    @property
    def is_declined(self) -> bool:
        """Whether the stand-in could not give this answer."""
        return Limitation.DECLINED in self.limitations

    @property
    def incomplete_message(self) -> str:
        """A sentence that says why the reply is incomplete, or "" if it is complete."""
        if self.ended_by == TOKEN_LIMIT:
            return "The model was cut off by its token limit."
        if self.ended_by:
            return f'The provider ended the reply early, with the finish reason "{self.ended_by}".'
        return ""
