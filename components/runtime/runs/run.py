"""`Run`: the state of a turn while it executes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from components.common import limits
from components.common.cancellation import POLL_SECONDS, Cancellable
from components.common.errors import ErrorCode, WorkshopError
from components.common.events import Listener, Progress, Wait
from components.common.replies import Reply, ToolCall
from components.common.tokens import estimate_tokens
from components.llm.call_limit import CallLimit
from components.llm.connection import Connection
from components.llm.pending_call import PendingCall
from components.llm.reasoning import split_reasoning
from components.runtime.runs.steps import (
    Decision,
    Failure,
    Note,
    Pause,
    Request,
    Response,
    Step,
    ToolResult,
    Turn,
    compress,
)

Job = Callable[["Run"], object]  # invokes the chain, loop or agent that a run records
ResumeCallback = Callable[[Sequence[Decision]], object]
STOPPED = Failure("This answer was stopped.", "", code=ErrorCode.STOPPED)
REPLY_TIMED_OUT = Failure(
    f"You were the model, and sent no reply within {limits.HUMAN_REPLY_SECONDS // 60} minutes.",
    "Try again.",
    code=ErrorCode.TIMEOUT,
)


class Run(Listener, Cancellable):
    """Records events as the steps of `turn`, and calls `on_done` once, when it finishes.

    It is thread-safe: any thread may read it, stop it or resume it.
    """

    def __init__(
        self,
        turn: Turn,
        connection: Connection,
        *,
        call_limit: CallLimit | None = None,
        on_done: Callable[[Turn], None] = lambda turn: None,
    ) -> None:
        turn.provider, turn.model = connection.provider, connection.model
        self.turn = turn
        self.connection = connection
        self.call_limit = call_limit or CallLimit()
        self.earlier_turns: Sequence[Turn] = ()  # the source of its history
        # How long the browser that is waiting for this run has been disconnected.
        self.get_disconnected_seconds: Callable[[], float] = lambda: 0

        self.started_at = time.monotonic()  # reset when it resumes after a pause
        self.streamed_text = ""  # the received part of the current reply
        self.wait: Wait | None = None
        self.progress: Progress | None = None
        self.pending_call: PendingCall | None = None  # waits for the learner's reply
        # Set while it is paused or has a `pending_call`, and when it has finished.
        self.idle = threading.Event()

        self._request_tokens = 0
        self._on_done = on_done
        self._resume: ResumeCallback | None = None
        self._lock = threading.RLock()
        self._pending_call_lock = threading.Lock()  # parallel calls are shown one at a time

    def pause(self, calls: Sequence[ToolCall], resume: ResumeCallback) -> None:
        """Ask a person to decide on `calls`. The run is paused once its job returns."""
        with self._lock:
            self.add_step(Pause(tuple(calls)))
            self._resume = resume

    def finish_or_pause(self) -> None:
        """Handle the return of the job: pause if it called `pause`, and finish otherwise."""
        with self._lock:
            if self._resume and self.turn.state == "running":
                self.turn.state = "paused"
                self.idle.set()
            else:
                self.finish(None)

    def record_decisions(
        self, pause: Pause, decisions: Sequence[Decision]
    ) -> ResumeCallback | None:
        """Add `decisions`, and return the callback that continues the job.

        Return None if the run is not waiting at `pause`, as after a repeated or late click.
        """
        with self._lock:
            if self.turn.state != "paused" or self.turn.steps[-1] is not pause:
                return None
            resume, self._resume = self._resume, None
            self.turn.steps.extend(decisions)
            self.turn.state = "running"
            self.started_at = time.monotonic()
            self.idle.clear()
            return resume

    def submit_reply(self, call: PendingCall, reply: Reply) -> None:
        """Answer `call` with `reply`. Do nothing if it is no longer pending."""
        with self._lock:
            if self.pending_call is call:
                self.pending_call = None
                self.started_at = time.monotonic()
                self.idle.clear()
                call.reply = reply
                call.is_answered.set()

    def stop(self) -> None:
        """Finish as stopped. The job's thread ends at its next `raise_if_cancelled`."""
        self.finish(STOPPED)

    def finish(self, failure: Failure | None) -> None:
        """Mark the turn as done, with `failure` as its last step. Later calls do nothing."""
        with self._lock:
            if self.turn.state == "done":
                return
            if failure:
                self._save_partial_reply()
                self.add_step(failure)
            self.turn.state = "done"
            self.streamed_text = ""
            self.pending_call = None
            self._resume = None
            try:
                self._on_done(self.turn)
            finally:
                self.idle.set()

    def add_step(self, step: Step) -> None:
        """Append `step`. After the run has finished, only a tool result is still recorded."""
        with self._lock:
            if self.turn.state != "done":
                self.turn.steps.append(step)
            elif isinstance(step, ToolResult):  # the tool was running when the run was stopped
                self.turn.steps.insert(-1, step)
            if isinstance(step, Reply):
                self.streamed_text = ""

    def iter_replies(self) -> Iterator[Reply]:
        """Yield the replies of the earlier turns, and then those of this turn."""
        for turn in (*self.earlier_turns, self.turn):
            yield from turn.get_steps(Reply)

    def replace_last_calls(self, calls: tuple[ToolCall, ...]) -> None:
        """Set the last reply's calls to the client's version: Ollama's client generates the ids."""
        with self._lock:
            if isinstance(reply := self.turn.steps[-1], Reply) and reply.calls != calls:
                self.turn.steps[-1] = replace(reply, calls=calls)

    def _save_partial_reply(self) -> None:
        """Keep the text that was streamed before a failure, unless it summarizes only one part."""
        reasoning, text = split_reasoning(self.streamed_text)
        if text and not self.turn.current_part:
            reply = Reply(
                text,
                reasoning=reasoning,
                input_tokens=self._request_tokens,
                output_tokens=estimate_tokens(text),
                estimated=True,
            )
            self.add_step(reply)

    # Cancellable

    def raise_if_cancelled(self) -> None:
        if self.get_disconnected_seconds() > limits.DISCONNECT_TIMEOUT_SECONDS:
            self.stop()
        if self.turn.state == "done":
            raise WorkshopError(STOPPED.cause, code=ErrorCode.STOPPED)

    def is_disconnected(self) -> bool:
        return self.get_disconnected_seconds() > 0

    # Listener

    def on_wait(self, wait: Wait | None) -> None:
        self.wait = wait

    def on_progress(self, progress: Progress | None) -> None:
        self.wait = None
        self.progress = progress

    def on_request(self, path: str, body: bytes) -> None:
        self.wait = None
        self.streamed_text = ""
        self._request_tokens = estimate_tokens(body)
        self.add_step(Request(path, compress(body)))

    def on_token(self, text: str) -> None:
        self.streamed_text += text

    def on_response(self, status: int, body: bytes) -> None:
        self.add_step(Response(status, compress(body)))

    def on_reply(self, reply: Reply) -> None:
        if self.connection.is_mock:
            reply = replace(reply, estimated=True, is_human=self.connection.is_human)
        self.add_step(reply)

    def wait_for_reply(self, body: dict[str, Any]) -> Reply:
        """Publish `body` as `pending_call`, and block until `submit_reply`, a stop or a timeout."""
        call = PendingCall(body)
        with self._pending_call_lock:
            with self._lock:
                self.raise_if_cancelled()
                self.pending_call = call
                self.idle.set()
            deadline = time.monotonic() + limits.HUMAN_REPLY_SECONDS
            while not call.is_answered.wait(POLL_SECONDS):
                if time.monotonic() > deadline:
                    self.finish(REPLY_TIMED_OUT)
                self.raise_if_cancelled()
        return call.reply

    def on_note(self, text: str) -> None:
        if Note(text) not in self.turn.steps:
            self.add_step(Note(text))
