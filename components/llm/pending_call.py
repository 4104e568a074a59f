"""`PendingCall`: a chat request that waits for a person's reply, and the replies that it allows."""

import threading
import uuid
from typing import Annotated, Any

import msgspec

from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.common.replies import Reply

MAX_TOOLS = 128  # OpenAI's limit for one request


class Function(msgspec.Struct):
    """A function in a tool's schema, in `tool_choice`, or in a tool call."""

    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    arguments: str = ""  # JSON, in a tool call


class FunctionReference(msgspec.Struct):
    """The wrapper that the API puts around each `Function`. Only a tool call has an `id`."""

    function: Function
    id: str = ""


class ChatMessage(msgspec.Struct):
    """One message of a request."""

    role: str
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[FunctionReference] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        """The content as text. A content block of another type is replaced by its type."""
        if not isinstance(self.content, list):
            return self.content or ""
        return "\n".join(str(block.get("text", f"[{block.get('type')}]")) for block in self.content)


class NamedSchema(msgspec.Struct):
    """The JSON schema that a structured reply must match."""

    name: str = "JSON"
    schema: dict[str, Any] = msgspec.field(default_factory=lambda: {"type": "object"})


class RequestedFormat(msgspec.Struct):
    """The `response_format` of a request."""

    type: str = "text"
    json_schema: NamedSchema = msgspec.field(default_factory=NamedSchema)


class ChatRequestBody(msgspec.Struct):
    """The fields of a Chat Completions request that determine the valid replies."""

    messages: list[ChatMessage]
    tools: Annotated[list[FunctionReference], msgspec.Meta(max_length=MAX_TOOLS)] | None = None
    tool_choice: str | FunctionReference | None = None
    parallel_tool_calls: bool | None = None
    response_format: RequestedFormat | None = None

    @property
    def functions(self) -> list[Function]:
        return [tool.function for tool in self.tools or ()]

    @property
    def callable_functions(self) -> list[Function]:
        """The functions that `tool_choice` allows the reply to call."""
        if isinstance(choice := self.tool_choice, FunctionReference):
            return [tool for tool in self.functions if tool.name == choice.function.name]
        return [] if choice == "none" else self.functions

    @property
    def requires_tool_call(self) -> bool:
        return bool(self.callable_functions) and self.tool_choice not in (None, "auto")

    @property
    def max_tool_calls(self) -> int:
        is_forced = isinstance(self.tool_choice, FunctionReference)
        return 1 if is_forced or self.parallel_tool_calls is False else limits.HUMAN_TOOL_CALLS

    @property
    def response_schema(self) -> NamedSchema | None:
        """The schema of the reply's text, or None if any text is valid."""
        response_format = self.response_format or RequestedFormat()
        return None if response_format.type == "text" else response_format.json_schema


class PendingCall:
    """A model call that is blocked until `reply` is set and `is_answered` is signaled.

    Raise `WorkshopError` if `body` is not a valid request, as a learner's program can send any.
    """

    def __init__(self, body: dict[str, Any]) -> None:
        try:
            self.request = msgspec.convert(body, ChatRequestBody)
        except msgspec.ValidationError as error:
            cause = f"The request to the model is not valid: {error}"
            raise WorkshopError(cause, code=ErrorCode.REQUEST_REJECTED) from None
        self.body = body
        self.id = uuid.uuid4().hex[:12]
        self.draft: dict[str, Any] = {}  # the form's values by widget key, kept across pages
        self.reply = Reply("")
        self.is_answered = threading.Event()
