"""The connection to the host during one command.

Patched libraries and redirected streams outlive a command, so they find it with `get_channel`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

from .protocol import (
    MAX_EVENT_TEXT_CHARS,
    MAX_OUTPUT_CHARS,
    AbortResponse,
    ApiResponse,
    ChatRequest,
    EmbeddingsRequest,
    GraphEvent,
    HarnessEvent,
    Host,
    HostRequest,
    HostResponse,
    StreamName,
)
from .workspace import Workspace

type LocalModel = Callable[[ChatRequest | EmbeddingsRequest], ApiResponse | AbortResponse]

OUTPUT_LIMIT_MESSAGE = f"\n[Output after the first {MAX_OUTPUT_CHARS:,} characters is not shown.]\n"


class CommandAbortedError(BaseException):
    """The host ended the command. As with `KeyboardInterrupt`, retry code does not catch it."""


class HostChannel:
    """Sends events and requests to `host`. If there is a `model`, it answers the model calls."""

    def __init__(self, host: Host, workspace: Workspace, model: LocalModel | None) -> None:
        self.workspace = workspace
        self.abort_message: str | None = None
        self.emitted_graphs: list[GraphEvent] = []
        self._host = host
        self._model = model
        self._output_char_count = 0
        self._written_notes: set[str] = set()

    def emit(self, event: HarnessEvent) -> None:
        self._host.emit(event)

    def write_output(self, stream: StreamName, text: str) -> None:
        """Emit the part of `text` that is within `MAX_OUTPUT_CHARS`, and report the limit once."""
        remaining_count = MAX_OUTPUT_CHARS - self._output_char_count
        if remaining_count < 0 or self.abort_message is not None:
            return
        self._output_char_count += len(text)
        allowed_text = text[:remaining_count]
        for start in range(0, len(allowed_text), MAX_EVENT_TEXT_CHARS):
            part = allowed_text[start : start + MAX_EVENT_TEXT_CHARS]
            self.emit({"type": "output", "stream": stream, "text": part})
        if len(text) > remaining_count:
            self.emit({"type": "output", "stream": "stderr", "text": OUTPUT_LIMIT_MESSAGE})

    def write_note(self, text: str) -> None:
        """Write `text` to stderr, once. A note states a difference from an ordinary Python."""
        if text not in self._written_notes:
            self._written_notes.add(text)
            self.write_output("stderr", f"Note: {text}\n")

    def request(self, message: HostRequest) -> HostResponse:
        """Return the response to `message`, or raise `CommandAbortedError`."""
        self.raise_if_aborted()
        return self._check_response(self._respond_locally(message) or self._host.request(message))

    async def request_async(self, message: HostRequest) -> HostResponse:
        """Await the response to `message`, or raise `CommandAbortedError`."""
        self.raise_if_aborted()
        response = self._respond_locally(message) or await self._host.request_async(message)
        return self._check_response(response)

    def raise_if_aborted(self) -> None:
        """Raise again after an abort. A bare `except` catches the error, and so does `ainvoke`."""
        if self.abort_message is not None:
            raise CommandAbortedError(self.abort_message)

    def _respond_locally(self, message: HostRequest) -> HostResponse | None:
        if self._model is None or message["type"] == "input" or message["type"] == "next_chunk":
            return None
        response = self._model(message)
        if message["type"] == "chat" and response["type"] == "api":
            self.emit(
                {
                    "type": "exchange",
                    "request": message["body"],
                    "status": response["status"],
                    "response": response["body"],
                    "path": message["path"],
                }
            )
        return response

    def _check_response(self, response: HostResponse) -> HostResponse:
        if response["type"] == "abort":
            self.abort_message = response["message"]
        self.raise_if_aborted()
        return response


_channel: HostChannel | None = None  # not a context variable, because new threads must see it
DETACHED_THREADS: WeakSet[threading.Thread] = WeakSet()  # still running after their program ended


@contextmanager
def use_channel(channel: HostChannel) -> Iterator[None]:
    """Make `channel` the current one for the block."""
    global _channel
    outer_channel, _channel = _channel, channel
    try:
        yield
    finally:
        _channel = outer_channel


def find_channel() -> HostChannel | None:
    """Return the channel of the running command, unless the caller is a detached thread."""
    return None if threading.current_thread() in DETACHED_THREADS else _channel


def get_channel() -> HostChannel:
    """Return the channel of the running command. Code that outlives its command is aborted."""
    if channel := find_channel():
        return channel
    raise CommandAbortedError("The program has ended.")
