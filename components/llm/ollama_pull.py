"""Downloading a model into Ollama, in a background thread that reports its progress."""

import threading
from collections.abc import Callable
from contextlib import closing
from typing import Literal

import httpx2
import msgspec

from components.common import limits
from components.common.cancellation import CANCELLABLE, Cancellable
from components.common.errors import ErrorCode, WorkshopError
from components.llm.api_errors import ProviderError
from components.llm.connection import Connection
from components.llm.error_messages import convert_model_error
from components.llm.transport.network_sender import NetworkSender


class PullEvent(msgspec.Struct):
    """One line of the response of /api/pull. Only the line of a layer has a `digest`."""

    status: str = ""
    digest: str = ""
    total: int = 0
    completed: int = 0
    error: str = ""


class ModelPull(Cancellable):
    """A download of `connection.model`, which starts when it is created.

    It is cancelled when `get_disconnected_seconds` exceeds the disconnect timeout. Ollama keeps
    the bytes that it has received, so a later pull resumes.
    """

    def __init__(
        self, connection: Connection, get_disconnected_seconds: Callable[[], float]
    ) -> None:
        self.connection = connection
        self.state: Literal["running", "succeeded", "failed", "cancelled"] = "running"
        self.status = "starting"  # Ollama's description of the current stage
        self.completed_bytes = 0
        self.total_bytes = 0  # of the layers that Ollama has reported so far
        self.error: WorkshopError | None = None
        self._get_disconnected_seconds = get_disconnected_seconds
        threading.Thread(target=self._execute, daemon=True).start()

    def cancel(self) -> None:
        """Mark a running pull as cancelled. Its thread then closes the connection to Ollama."""
        if self.state == "running":
            self.state = "cancelled"

    def raise_if_cancelled(self) -> None:
        if self._get_disconnected_seconds() > limits.DISCONNECT_TIMEOUT_SECONDS:
            self.cancel()
        if self.state == "cancelled":
            raise WorkshopError("The download was cancelled.", code=ErrorCode.STOPPED)

    def _execute(self) -> None:
        CANCELLABLE.set(self)
        try:
            self._read_events()
        except Exception as error:
            if self.state == "running":
                self.error = convert_model_error(error, self.connection) or WorkshopError(
                    "The server's response is not in Ollama's format.", "Check its URL."
                )
                self.state = "failed"
        else:
            self.state = "succeeded"

    def _read_events(self) -> None:
        """Request the pull, and return when Ollama reports success. Raise otherwise."""
        connection = self.connection
        send = NetworkSender(connection, limits.MODEL_PULL_SECONDS, limits.MODEL_PULL_PROGRESS_MB)
        body = {"model": connection.model, "stream": True}
        request = httpx2.Request("POST", f"{connection.base_url}/api/pull", json=body)
        layers: dict[str, PullEvent] = {}
        with closing(send(request)) as response:
            if response.is_error:
                response.read()
                raise ProviderError.from_response(response)
            for line in filter(None, response.iter_lines()):
                self.raise_if_cancelled()
                event = msgspec.json.decode(line, type=PullEvent)
                if event.error:
                    raise ProviderError(response.status_code, line, {})
                if event.status == "success":
                    return
                if event.digest:
                    layers[event.digest] = event
                    self.total_bytes = sum(layer.total for layer in layers.values())
                    self.completed_bytes = sum(layer.completed for layer in layers.values())
                self.status = "downloading" if event.digest else event.status
        raise WorkshopError(
            "Ollama closed the connection before the download finished.",
            "Try again.",
            code=ErrorCode.STREAM_INTERRUPTED,
        )
