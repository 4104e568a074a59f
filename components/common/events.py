"""Events that low-level code reports to the run or page that started it.

Model clients are cached between turns, so they cannot hold a listener. It is a context variable
instead, which LangChain copies into its worker threads.
"""

from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

from components.common.errors import WorkshopError
from components.common.replies import Reply


class Wait(NamedTuple):
    """The reason that an operation is blocked, and the number of callers queued before it."""

    reason: Literal["queue", "rate limit", "own rate", "budget", "job slot"]
    queue_position: int = 0


class Progress(NamedTuple):
    """The status text of a long job, and its completed fraction from 0 to 1."""

    text: str
    fraction: float


class Listener:
    """Receives events. Each `on_` method does nothing unless a subclass overrides it."""

    def on_wait(self, wait: Wait | None) -> None:
        """Handle a blocked operation. `wait` is None when the operation continues."""

    def on_progress(self, progress: Progress | None) -> None:
        """Handle the progress of a long job. `progress` is None when the job has finished."""

    def on_request(self, path: str, body: bytes) -> None:
        """Handle the HTTP request that is about to be sent to the model."""

    def on_token(self, text: str) -> None:
        """Handle the next chunk of a streamed reply."""

    def on_response(self, status: int, body: bytes) -> None:
        """Handle the raw HTTP response, which may be an error or incomplete."""

    def on_reply(self, reply: Reply) -> None:
        """Handle the complete, parsed reply."""

    def on_note(self, text: str) -> None:
        """Handle a message for the learner about the current call."""

    def wait_for_reply(self, body: dict[str, Any]) -> Reply:
        """Return the learner's reply to the chat request `body`. Only a run can ask for one."""
        raise WorkshopError("Be the model is not available here.", "Select another model.")


_NULL_LISTENER = Listener()
LISTENER: ContextVar[Listener] = ContextVar("listener", default=_NULL_LISTENER)
