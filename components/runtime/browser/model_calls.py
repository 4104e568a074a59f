"""Answering the model requests of one command, in its run's thread and within its limits."""

import time

from components.browser_python import relay
from components.browser_python.messages import ChatRequestMessage, JsonObject, ModelRequestMessage
from components.browser_python.request_bodies import parse_chat_body, parse_embedding_texts
from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.common.replies import Reply
from components.common.tokens import estimate_tokens
from components.runtime.runs.failures import create_failure
from components.runtime.runs.observer import STEP_RECORDER
from components.runtime.runs.run import Run
from components.runtime.runs.steps import EmbeddingCall


class ModelCaller:
    """Converts each request to a call on the model of `run`, and its outcome to a response."""

    def __init__(self, run: Run) -> None:
        self.last_error: WorkshopError | None = None  # of the last call that failed
        self._run = run
        self._relay = relay.Relay(run.connection)
        self._call_count = 0

    def answer_request(self, request: ModelRequestMessage) -> JsonObject:
        """Return the response to `request`. A failed call is an HTTP error that code can catch.

        At a limit, the response aborts the code. Unlike a stop, that keeps Python's state.
        """
        self.raise_if_aborted()  # the code has ignored the abort
        try:
            self._count_call()
            if isinstance(request, ChatRequestMessage):
                body = self._complete_chat(request.body)
            else:
                body = self._embed_texts(parse_embedding_texts(request.body))
        except Exception as error:
            self._run.raise_if_cancelled()
            failure = create_failure(error, self._run.connection)
            self.last_error = WorkshopError(failure.cause, failure.next_step, code=failure.code)
            if failure.code == ErrorCode.STEP_LIMIT:
                return {"type": "abort", "message": failure.cause}
            return relay.build_error_response(self.last_error)
        finally:
            self._run.wait, self._run.streamed_text = None, ""
        return {"type": "api", "status": 200, "body": body}

    def raise_if_aborted(self) -> None:
        """Raise the limit's error if a request was answered with an abort."""
        if self.last_error and self.last_error.code == ErrorCode.STEP_LIMIT:
            raise self.last_error

    def _complete_chat(self, body: JsonObject) -> JsonObject:
        chat_body = parse_chat_body(body)
        relay.report_ignored_fields(body)
        with STEP_RECORDER.set(None):  # the browser's LangChain reports the tools and the graph
            self._relay.send_chat(chat_body)
        self._run.raise_if_cancelled()
        return self._relay.build_completion(self._run.turn.get_steps(Reply)[-1])

    def _embed_texts(self, texts: list[str]) -> JsonObject:
        started_at = time.monotonic()
        body = self._relay.embed_texts(texts)
        embedder = self._relay.embedder
        call = EmbeddingCall(
            embedder.connection.provider,
            embedder.model,
            text_count=len(texts),
            input_tokens=sum(map(estimate_tokens, texts)),
            seconds=time.monotonic() - started_at,
        )
        self._run.add_step(call)
        return body

    def _count_call(self) -> None:
        """Raise `WorkshopError` at the limit on calls, or on the total size of their replies."""
        self._call_count += 1
        reply_chars = sum(len(str(reply)) for reply in self._run.turn.get_steps(Reply))
        if self._call_count > limits.PROGRAM_MODEL_CALLS:
            limit = f"{limits.PROGRAM_MODEL_CALLS} model calls"
        elif reply_chars > limits.CONVERSATION_CHARS:
            limit = f"{limits.CONVERSATION_CHARS:,} characters of replies"
        else:
            return
        raise WorkshopError(
            f"The run reached its limit of {limit}.",
            "Check it for an endless loop, or make fewer calls.",
            code=ErrorCode.STEP_LIMIT,
        )
