"""Parsing and validating the browser's messages. `harness/protocol.py` describes their meaning.

A learner's code can forge every message, so each has a bounded size and depth and a checked shape.
"""

import json
import math
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from components.common import limits
from components.common.errors import WorkshopError
from components.llm.reasoning import join_surrogates

MAX_DEPTH = 40  # of nested arrays and objects
MAX_GRAPH_NODES = 100
MAX_GRAPH_EDGES = 400
BYTES_PER_VALUE = 64  # about what Python needs for an empty list or a short string

JsonObject = dict[str, Any]
Name = Annotated[str, Meta(max_length=500)]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Seconds = Annotated[float, Meta(ge=0, le=10**6)]


class InvalidMessageError(WorkshopError):
    """The browser sent something that the protocol does not allow. `reason` says what."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"The browser sent an invalid message: {reason[:200]}.",
            "Run the code again. If this repeats, reload the page.",
        )


class Packet(Struct, rename="camel"):
    """A part of the browser's text stream for one command. See `runtime/browser/channel.py`."""

    command_id: Name
    offset: Count  # of `text` in the stream
    text: Annotated[str, Meta(max_length=limits.BROWSER_PACKET_CHARS)]
    received_count: Count  # of the characters in the server's stream


class CallPathItem(Struct):
    """A running tool, or a graph node that contains another graph."""

    name: Name


CallPathItems = Annotated[list[CallPathItem], Meta(max_length=MAX_DEPTH)]


# Requests


class InputRequestMessage(Struct, tag="input"):
    prompt: str


class ChatRequestMessage(Struct, tag="chat"):
    body: JsonObject  # the relay validates it
    stream: bool = False
    path: CallPathItems = []


class NextChunkRequestMessage(Struct, tag="next_chunk"):
    stream_id: Count


class EmbeddingsRequestMessage(Struct, tag="embeddings"):
    body: JsonObject  # the relay validates it


ModelRequestMessage = ChatRequestMessage | EmbeddingsRequestMessage


# Events


class OutputMessage(Struct, tag="output"):
    text: str


class ToolResultMessage(Struct, tag="tool_result"):
    call_id: Name
    name: Name
    args: JsonObject
    text: str
    failed: bool = False
    executed: bool = True
    tool_output: str | None = None
    seconds: Seconds = 0
    path: CallPathItems = []


class GraphMessage(Struct, tag="graph"):
    nodes: Annotated[tuple[Name, ...], Meta(min_length=1)]
    edges: tuple[tuple[Name, Name, bool], ...]
    path: CallPathItems = []

    @property
    def is_drawable(self) -> bool:
        """Whether the graph is small enough for the inspector, and has every node of its edges."""
        if len(self.nodes) > MAX_GRAPH_NODES or len(self.edges) > MAX_GRAPH_EDGES:
            return False
        return all(name in self.nodes for edge in self.edges for name in edge[:2])


class NodeMessage(Struct, tag="node"):
    name: Name
    updated_keys: tuple[Name, ...] = ()
    seconds: Seconds = 0
    path: CallPathItems = []


class ExchangeMessage(Struct, tag="exchange"):
    request: JsonObject
    status: Annotated[int, Meta(ge=100, le=599)]
    response: JsonObject
    path: CallPathItems = []


class RecordedRequest(Struct):
    """The fields of an exchange's request that the inspector reads."""

    messages: Annotated[list[JsonObject], Meta(min_length=1)]
    tools: list[JsonObject] | None = None


TraceMessage = ToolResultMessage | GraphMessage | NodeMessage | ExchangeMessage


# Envelopes: each line of the stream is one of these.


class EventEnvelope(Struct, tag="event"):
    event: OutputMessage | TraceMessage


class RequestEnvelope(Struct, tag="request"):
    id: Count
    request: InputRequestMessage | NextChunkRequestMessage | ModelRequestMessage


class ResultEnvelope(Struct, tag="result"):
    """The command has ended. The code that sent it validates the fields of `result`."""

    result: JsonObject


class RuntimeErrorEnvelope(Struct, tag="error"):
    """The runtime could not start, or has ended without a result."""

    message: str


Envelope = EventEnvelope | RequestEnvelope | ResultEnvelope | RuntimeErrorEnvelope


class ReportedError(Struct):
    """The `error` of a result: an exception that the learner's code did not handle."""

    type: Name
    message: str = ""
    traceback: str = ""
    line: Count | None = None
    advice: str = ""


class ParsedLine(NamedTuple):
    """An envelope, and an estimate of the bytes that it occupies in memory."""

    envelope: Envelope
    size: int


def parse_line(line: str) -> ParsedLine:
    """Parse one `line` of JSON. Raise `InvalidMessageError` unless it is a valid envelope."""
    # Estimated before parsing, which multiplies the size. Most commas are in text, not in arrays.
    value_count = sum(map(line.count, ("[", "{", '",'))) + line.count(",") // 4
    size = len(line) + BYTES_PER_VALUE * value_count
    if size > limits.BROWSER_PENDING_MB * 2**20:
        raise InvalidMessageError("it has too many values")
    try:
        value = _sanitize_value(json.loads(line), MAX_DEPTH)
    except (ValueError, RecursionError) as error:
        raise InvalidMessageError(str(error)) from None
    return ParsedLine(convert_message(value, Envelope), size)


def convert_message(value: object, message_type: Any) -> Any:
    """Convert the JSON `value` to `message_type`, or raise `InvalidMessageError`.

    `message_type` is any type that msgspec supports. Unknown fields are dropped.
    """
    try:
        return msgspec.convert(value, message_type)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidMessageError(str(error)) from None


def _sanitize_value(value: Any, remaining_depth: int) -> Any:
    """Replace lone surrogates and non-finite numbers, which cannot be rendered or stored."""
    if remaining_depth < 0:
        raise ValueError(f"it has more than {MAX_DEPTH} levels of nesting")
    match value:
        case str():
            return value if value.isascii() else join_surrogates(value)
        case float() if not math.isfinite(value):
            return None
        case list():
            return [_sanitize_value(item, remaining_depth - 1) for item in value]
        case dict():
            return {
                join_surrogates(key): _sanitize_value(item, remaining_depth - 1)
                for key, item in value.items()
            }
    return value
