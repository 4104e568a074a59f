"""`Execution`: one command that the browser is executing, and the requests that it makes.

Script runs deliver the browser's packets, and record their events immediately. Requests go into a
queue for the run's thread, because a model call blocks and a script run must not.
"""

import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from components.browser_python import messages
from components.browser_python.messages import InvalidMessageError, JsonObject, Packet
from components.common import limits
from components.common.cancellation import POLL_SECONDS
from components.common.errors import ErrorCode, WorkshopError
from components.common.langchain_loader import load_langchain
from components.llm.reasoning import split_reasoning
from components.runtime.browser.channel import Channel, encode_line
from components.runtime.browser.recorder import BrowserStepRecorder
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure
lazy from components.runtime.browser import model_calls

MAX_QUEUED_REQUESTS = 200
MAX_BACKLOG_CHARS = 100_000  # of unacknowledged responses, above which no request is served
MAX_ERROR_CHARS = 500
LONGEST_REASONING_TAG = "<reasoning>"


class PendingInput(NamedTuple):
    """A call of `input()` that waits for the learner."""

    request_id: int
    prompt: str


class _QueuedRequest(NamedTuple):
    id: int
    message: messages.ModelRequestMessage
    size: int


@dataclass
class _ReplyStream:
    """The reply to a chat request that streams. Its id is that of the request."""

    waiting_request_id: int | None  # the request that the next chunk answers
    sent_text: str = ""
    final_response: JsonObject | None = None


class Execution:
    """The state of one command of `run`. All methods are thread-safe."""

    def __init__(self, run: Run, lines: list[str]) -> None:
        """Send `lines`, which hold the command and its files."""
        self.run = run
        self.pending_input: PendingInput | None = None
        self.model_error: WorkshopError | None = None  # of the last call that failed
        self._channel = Channel()
        for line in lines:
            self._channel.send(line)
        self._command_length = self._channel.sent_count
        self._recorder = BrowserStepRecorder(run)
        self._queue: deque[_QueuedRequest] = deque()  # the first one is being served
        self._streams: dict[int, _ReplyStream] = {}
        self._result: JsonObject | None = None
        self._last_packet_time = time.monotonic()
        self._condition = threading.Condition()

    @property
    def is_command_received(self) -> bool:
        return self._channel.acknowledged_count >= self._command_length

    @property
    def transferred_count(self) -> int:
        """The number of characters in both streams so far."""
        return self._channel.sent_count + self._channel.received_count

    @property
    def is_waiting_for_browser(self) -> bool:
        """Whether the server has nothing to do until the browser sends more."""
        return not self._queue and self._result is None

    # Called by script runs

    def build_packet(self) -> JsonObject:
        """Return the next packet for the browser, including the text that has streamed by now."""
        with self._condition:
            if self._queue and self._queue[0].id in self._streams:
                self._advance_stream(self._queue[0].id)
            return self._channel.build_packet()

    def receive_packet(self, value: object) -> None:
        """Handle the packet `value`. If it is invalid, the run ends with an error."""
        try:
            packet: Packet = messages.convert_message(value, Packet)
            if packet.command_id != self._channel.command_id:
                return  # it was sent before the browser learned of this command
            with self._condition:
                self._last_packet_time = time.monotonic()
                for line in self._channel.receive(packet):
                    if self._result is None:
                        self._handle_message(*messages.parse_line(line))
                self._condition.notify()
        except WorkshopError as error:
            self.run.finish(Failure(error.cause, error.next_step, error.code))

    def submit_input(self, request_id: int, text: str) -> None:
        """Make `input()` return `text`, if the request `request_id` is still waiting."""
        with self._condition:
            if self.pending_input and self.pending_input.request_id == request_id:
                self.pending_input = None
                self._send_response(request_id, {"type": "input", "text": text})

    def _handle_message(self, envelope: messages.Envelope, size: int) -> None:
        match envelope:
            case messages.EventEnvelope(event=messages.OutputMessage(text=text)):
                self._recorder.record_output(text)
            case messages.EventEnvelope(event=event):
                assert not isinstance(event, messages.OutputMessage)
                self._recorder.record_trace(event, size)
            case messages.RequestEnvelope():
                self._accept_request(envelope, size)
            case messages.ResultEnvelope(result=result):
                self._result = result
            case messages.RuntimeErrorEnvelope(message=message):
                raise WorkshopError(message[:MAX_ERROR_CHARS], code=ErrorCode.PROGRAM_EXCEPTION)

    def _accept_request(self, envelope: messages.RequestEnvelope, size: int) -> None:
        match request := envelope.request:
            case messages.InputRequestMessage():
                if self.pending_input:
                    raise WorkshopError("The code called input() while another input() waited.")
                self.pending_input = PendingInput(envelope.id, request.prompt[-MAX_ERROR_CHARS:])
            case messages.NextChunkRequestMessage():
                if request.stream_id not in self._streams:
                    raise InvalidMessageError(f"stream {request.stream_id} does not exist")
                self._streams[request.stream_id].waiting_request_id = envelope.id
                self._advance_stream(request.stream_id)
            case _:
                self._queue.append(_QueuedRequest(envelope.id, request, size))
                is_too_large = sum(item.size for item in self._queue) > (
                    limits.BROWSER_PENDING_MB * 2**20
                )
                if is_too_large or len(self._queue) > MAX_QUEUED_REQUESTS:
                    raise WorkshopError(
                        "The code started too many model calls at the same time.",
                        "Start fewer at once, or send less text in each.",
                    )
                if isinstance(request, messages.ChatRequestMessage) and request.stream:
                    self._streams[envelope.id] = _ReplyStream(envelope.id)

    def _advance_stream(self, stream_id: int) -> None:
        """Answer the waiting request of a stream with the final response, or with new text."""
        stream = self._streams[stream_id]
        if stream.waiting_request_id is None:
            return
        if stream.final_response:
            self._send_response(stream.waiting_request_id, stream.final_response)
            del self._streams[stream_id]
            return
        _, text = split_reasoning(self.run.streamed_text)
        may_be_reasoning = text.lstrip()[:1] in "<" and len(text) <= len(LONGEST_REASONING_TAG)
        # A retry, or a closing tag that ends reasoning, replaces the text that was sent.
        has_grown = text.startswith(stream.sent_text) and text != stream.sent_text
        if has_grown and not may_be_reasoning:
            chunk = {"stream_id": stream_id, "text": text.removeprefix(stream.sent_text)}
            self._send_response(stream.waiting_request_id, {"type": "chunk", **chunk})
            stream.waiting_request_id, stream.sent_text = None, text

    def _send_response(self, request_id: int, response: JsonObject) -> None:
        message = {"type": "response", "id": request_id, "response": response}
        self._channel.send(encode_line(message))

    # Called by the run's thread

    def serve_requests(self) -> JsonObject:
        """Serve the queued requests until the command ends, and return its result."""
        load_langchain()
        caller = model_calls.ModelCaller(self.run)
        while request := self._wait_for_request():
            self._serve_request(request, caller)
        caller.raise_if_aborted()
        assert self._result is not None
        return self._result

    def _serve_request(self, request: _QueuedRequest, caller: model_calls.ModelCaller) -> None:
        if isinstance(request.message, messages.ChatRequestMessage):
            with self._condition:
                self._recorder.enter_scope(request.message.path)
        response = caller.answer_request(request.message)
        self.model_error = caller.last_error
        with self._condition:
            self._recorder.discard_old_bodies()
            self._queue.popleft()
            if stream := self._streams.get(request.id):
                stream.final_response = response
                self._advance_stream(request.id)
            else:
                self._send_response(request.id, response)

    def _wait_for_request(self) -> _QueuedRequest | None:
        """Block until a request can be served. Return None once the result has arrived."""
        while True:
            self.run.raise_if_cancelled()
            with self._condition:
                if self._result is not None:
                    return None
                if self._queue and self._channel.unacknowledged_count < MAX_BACKLOG_CHARS:
                    return self._queue[0]
                self._condition.wait(POLL_SECONDS)
            if time.monotonic() - self._last_packet_time > limits.BROWSER_SILENCE_SECONDS:
                raise WorkshopError(
                    "The code was stopped, because its page was not open for "
                    f"{limits.BROWSER_SILENCE_SECONDS // 60} minutes.",
                    "Run it again.",
                    code=ErrorCode.TIMEOUT,
                )
