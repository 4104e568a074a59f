"""The fields that the relay accepts in a chat or embedding request. All others are dropped.

No accepted field can make a provider fetch a URL: content is text, and tools are functions.
"""

import json
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from components.browser_python.messages import JsonObject, Name
from components.common import limits
from components.common.errors import ErrorCode, WorkshopError

MAX_TOOLS = 128  # OpenAI's own limit
MAX_STOP_SEQUENCES = 16
SUPPORTED_CONTENT = (
    "Only text messages and function tools are supported here. Images, audio, files and a "
    "provider's built-in tools need a download of the program and your own API key."
)

TokenCount = Annotated[int, Meta(ge=1, le=2**31)]


class TextBlock(Struct):
    type: Literal["text"]
    text: str


class CalledFunction(Struct):
    name: Name
    arguments: str = "{}"

    def parse_arguments(self) -> JsonObject:
        """Return the arguments, or raise `WorkshopError` unless they are a JSON object."""
        try:
            return msgspec.json.decode(self.arguments or "{}", type=JsonObject)
        except msgspec.DecodeError, RecursionError:
            cause = f"The arguments of the earlier call to {self.name} are not a JSON object."
            raise WorkshopError(cause, code=ErrorCode.REQUEST_REJECTED) from None


class BodyToolCall(Struct):
    id: Name
    function: CalledFunction


class BodyMessage(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[TextBlock] | None = None
    tool_calls: list[BodyToolCall] | None = None
    tool_call_id: Name | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(block.text for block in self.content)
        return self.content or ""


class FunctionSchema(Struct, omit_defaults=True):
    name: Name
    description: str | None = None
    parameters: JsonObject | None = None
    strict: bool | None = None


class FunctionTool(Struct):
    """An item of `tools`, or a `tool_choice` that names one."""

    type: Literal["function"]
    function: FunctionSchema


class OutputSchema(Struct, omit_defaults=True):
    name: Name
    schema: JsonObject
    description: str | None = None
    strict: bool | None = None


class ResponseFormat(Struct, omit_defaults=True):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: OutputSchema | None = None

    def __post_init__(self) -> None:
        if (self.type == "json_schema") != (self.json_schema is not None):
            raise ValueError('`json_schema` is required if and only if `type` is "json_schema"')


class ChatBody(Struct):
    """A Chat Completions request. Its `model` is dropped, because the sidebar selects the model."""

    messages: Annotated[list[BodyMessage], Meta(min_length=1)]
    tools: Annotated[list[FunctionTool], Meta(max_length=MAX_TOOLS)] | None = None
    tool_choice: Literal["none", "auto", "required"] | FunctionTool | None = None
    response_format: ResponseFormat | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    stop: Name | Annotated[list[Name], Meta(max_length=MAX_STOP_SEQUENCES)] | None = None
    max_tokens: TokenCount | None = None
    max_completion_tokens: TokenCount | None = None


class EmbeddingsBody(Struct):
    input: Annotated[list[str], Meta(min_length=1)]


def parse_chat_body(body: JsonObject) -> ChatBody:
    """Return the accepted fields of `body`. Raise `WorkshopError` if one of them is invalid."""
    _validate_references([body.get("tools"), body.get("tool_choice"), body.get("response_format")])
    return _convert_body(body, ChatBody)


def parse_embedding_texts(body: JsonObject) -> list[str]:
    """Return the texts in `body`. Raise `WorkshopError` if they are invalid or too many."""
    texts = _convert_body(body, EmbeddingsBody).input
    if len(texts) > limits.PROGRAM_EMBEDDING_TEXTS:
        raise WorkshopError(
            f"This request embeds {len(texts):,} texts, and the limit is "
            f"{limits.PROGRAM_EMBEDDING_TEXTS}.",
            f"Embed them in batches: pass chunk_size={limits.PROGRAM_EMBEDDING_TEXTS} to "
            "OpenAIEmbeddings.",
            code=ErrorCode.INPUT_TOO_LONG,
        )
    return texts


def _convert_body[Body](body: JsonObject, body_type: type[Body]) -> Body:
    try:
        return msgspec.convert(body, body_type)
    except msgspec.ValidationError as error:
        is_unsupported = str(error).endswith(".type`")
        raise WorkshopError(
            f"The request is not valid: {str(error)[:200]}.",
            SUPPORTED_CONTENT if is_unsupported else "",
            code=ErrorCode.REQUEST_REJECTED,
        ) from None


def _validate_references(schema: Any) -> None:
    """Raise `WorkshopError` if `schema` has a `$ref` to another document: a server may fetch it."""
    if isinstance(schema, dict):
        reference = schema.get("$ref")
        if isinstance(reference, str) and not reference.startswith("#"):
            raise WorkshopError(
                f"A schema refers to {json.dumps(reference[:100])}.",
                'A "$ref" must start with "#".',
                code=ErrorCode.REQUEST_REJECTED,
            )
        schema = list(schema.values())
    if isinstance(schema, list):
        for item in schema:
            _validate_references(item)
