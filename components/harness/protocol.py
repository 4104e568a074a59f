"""The JSON messages between the harness and its host. Each has a `type`.

The host sends a command to `commands.execute`, which returns a result. Until then, the harness
emits events, which get no answer, and sends requests, which block until the host responds.
Learners' code can forge every one of these, so the server must validate them.
"""

from typing import Any, Literal, NotRequired, Protocol, TypedDict

type JsonObject = dict[str, Any]
type StreamName = Literal["stdout", "stderr"]

MAX_OUTPUT_CHARS = 200_000  # of stdout and stderr together, for one command
MAX_EVENT_TEXT_CHARS = 20_000  # of any one text in an event or an error
PROGRAM_FILE_NAME = "main.py"


# Commands and results


class BinaryFile(TypedDict):
    """The content of a file that is not text."""

    base64: str


type Files = dict[str, str | BinaryFile]  # by relative path, with "/" as the separator


class RunProgramCommand(TypedDict):
    """Run `source` as `__main__`, in a new working directory that contains `files`."""

    type: Literal["run_program"]
    source: str
    files: NotRequired[Files]


class ErrorReport(TypedDict):
    """An exception that the learner's code did not handle."""

    type: str  # the name of its class
    message: str
    traceback: str  # in CPython's format, with only the learner's frames
    line: int | None  # the innermost line of the main file in the traceback, from 1
    advice: str  # what to do about it, or ""


class CommandResult(TypedDict):
    """How a command ended. A command other than `run_program` may add fields.

    "error" has an `error`. "aborted" means that the host sent an `AbortResponse`, and has its
    `message`. `sys.exit()` is "ok", and sets `exit_code`.
    """

    status: Literal["ok", "error", "aborted"]
    error: NotRequired[ErrorReport]
    message: NotRequired[str]
    exit_code: NotRequired[int]


# Requests


class PathSegment(TypedDict):
    """A tool call that is running, or a graph node that contains another graph."""

    name: str
    call_id: str  # "" for a node, and for a tool that the code invoked without a tool call


type CallPath = list[PathSegment]  # outermost first; empty outside tools and subgraphs


class InputRequest(TypedDict):
    """Ask for one line. The harness then writes `prompt` and the line to stdout."""

    type: Literal["input"]
    prompt: str


class ChatRequest(TypedDict):
    """Call the chat model. `body` is in Chat Completions format, without `stream`.

    Its `model` is whatever the code named. If `stream` is true, the host may respond with
    `ChunkResponse`s before the `ApiResponse`.
    """

    type: Literal["chat"]
    body: JsonObject
    stream: bool
    path: CallPath


class NextChunkRequest(TypedDict):
    """Continue the reply that the `ChunkResponse` with `stream_id` belongs to."""

    type: Literal["next_chunk"]
    stream_id: int


class EmbeddingsRequest(TypedDict):
    """Embed texts. `body` is `{"model": str, "input": list[str]}`.

    Each vector in the response is a list of floats, or 32-bit floats in base64.
    """

    type: Literal["embeddings"]
    body: JsonObject
    path: CallPath


type HostRequest = InputRequest | ChatRequest | NextChunkRequest | EmbeddingsRequest


# Responses


class InputResponse(TypedDict):
    """The line without its newline, or None for end of file, which raises `EOFError`."""

    type: Literal["input"]
    text: str | None


class ChunkResponse(TypedDict):
    """More text of a streamed reply. The harness sends a `NextChunkRequest` for the rest."""

    type: Literal["chunk"]
    stream_id: int
    text: str


class ApiResponse(TypedDict):
    """A complete reply in OpenAI's format, including any text that was sent in chunks.

    For a `status` of 400 or more, `body` is `{"error": {"message": ...}}`, and the client raises
    its own exception.
    """

    type: Literal["api"]
    status: int
    body: JsonObject


class AbortResponse(TypedDict):
    """End the command, in response to any request. `except Exception` does not catch this."""

    type: Literal["abort"]
    message: str


type HostResponse = InputResponse | ChunkResponse | ApiResponse | AbortResponse


# Events


class OutputEvent(TypedDict):
    """Text that the code wrote."""

    type: Literal["output"]
    stream: StreamName
    text: str


class ToolResultEvent(TypedDict):
    """A tool call has a result: from a tool, from LangChain or middleware, or from the code.

    `call_id` is the id in the model's reply. A call that middleware retries has several results.
    """

    type: Literal["tool_result"]
    call_id: str  # "" if the code invoked the tool without a tool call
    name: str
    args: JsonObject
    text: str  # as the model receives it, or the exception
    failed: bool
    executed: bool  # false if the tool did not run: an unknown name, a rejection, a limit
    tool_output: str | None  # what the tool returned, if middleware changed it
    seconds: float
    path: CallPath  # of the caller


class GraphEvent(TypedDict):
    """A graph, an agent or a chain starts. It is emitted once for each structure and `path`."""

    type: Literal["graph"]
    nodes: list[str]
    edges: list[tuple[str, str, bool]]  # source, target, and whether it is conditional
    path: CallPath


class NodeEvent(TypedDict):
    """A graph node ended. A middleware hook is a node, such as "PIIMiddleware.before_model"."""

    type: Literal["node"]
    name: str
    updated_keys: list[str]  # of the graph's state
    seconds: float
    path: CallPath


class ExchangeEvent(TypedDict):
    """A model call that was answered inside the harness, so the host saw no request."""

    type: Literal["exchange"]
    request: JsonObject
    status: int
    response: JsonObject
    path: CallPath


type HarnessEvent = OutputEvent | ToolResultEvent | GraphEvent | NodeEvent | ExchangeEvent


class Host(Protocol):
    """The other side of the protocol: the browser's worker, or a parent process."""

    def emit(self, event: HarnessEvent) -> None:
        """Send `event` without waiting."""

    def request(self, message: HostRequest) -> HostResponse:
        """Send `message`, and block until the response arrives."""

    async def request_async(self, message: HostRequest) -> HostResponse:
        """Send `message`, and await the response."""
