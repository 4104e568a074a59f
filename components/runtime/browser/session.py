"""`BrowserSession`: the server's handle on the Python runtime of one browser tab."""

import re
import threading
from collections.abc import Mapping
from typing import Any

from components.browser_python.messages import JsonObject, ReportedError, convert_message
from components.common.errors import ErrorCode, WorkshopError
from components.harness.protocol import MAX_EVENT_TEXT_CHARS
from components.runtime.browser.channel import encode_line
from components.runtime.browser.execution import Execution
from components.runtime.browser.files import encode_file
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure

MAX_MESSAGE_CHARS = 1_500
MATCHED_CHARS = 30


class BrowserSession:
    """Executes one command at a time. Get it with `session.get_transient(BrowserSession)`."""

    def __init__(self) -> None:
        self._execution: Execution | None = None
        self._cached_digests: set[str] = set()  # of the files that the browser is known to have
        self.model_error: WorkshopError | None = None  # of a failed call in the last command
        self._lock = threading.Lock()

    @property
    def execution(self) -> Execution | None:
        """The command that the browser should be executing. None as soon as its run has ended."""
        execution = self._execution
        return execution if execution and execution.run.turn.state != "done" else None

    def execute(
        self, run: Run, command: Mapping[str, Any], files: Mapping[str, bytes | str] | None = None
    ) -> JsonObject:
        """Execute `command` in the browser, and return its result. Call it in the job of `run`.

        It blocks, serves the code's model requests, and records its events as steps of `run`.
        `files` maps relative paths to content. The run of an unfinished command is stopped.

        The result is bounded, but not validated: pass its fields to `convert_message`. Raise
        `WorkshopError` if `run` is stopped, reaches a limit, or gets no result from the browser.
        """
        run.raise_if_cancelled()
        encoded_files = {path: encode_file(content) for path, content in (files or {}).items()}
        digests = {path: file.digest for path, file in encoded_files.items()}
        message = {"type": "command", "command": command, "files": digests if files else None}
        with self._lock:
            previous = self.execution
            lines = {file.digest: file.line for file in encoded_files.values()}
            if files:  # the browser keeps only the files of the last command that had any
                self._cached_digests &= lines.keys()
            new_lines = [lines[digest] for digest in lines if digest not in self._cached_digests]
            execution = self._execution = Execution(run, [*new_lines, encode_line(message)])
        if previous:
            previous.run.stop()
        try:
            return execution.serve_requests()
        finally:
            with self._lock:
                if self._execution is execution:
                    self._execution, self.model_error = None, execution.model_error
                    if run.turn.failure and run.turn.failure.code != ErrorCode.STOPPED:
                        self._cached_digests.clear()  # the browser may have lost its state
                    elif execution.is_command_received:
                        self._cached_digests |= lines.keys()

    def create_failure(self, report: object) -> Failure:
        """Convert `report`, the `error` in the last command's result, to a step.

        If a failed model call caused the exception, the step has that call's cause and advice.
        """
        error: ReportedError = convert_message(report, ReportedError)
        message = error.message[:MAX_MESSAGE_CHARS]
        user_error = WorkshopError(
            f"{error.type}: {message}" if message else error.type,
            error.advice[:MAX_MESSAGE_CHARS],
            code=ErrorCode.PROGRAM_EXCEPTION,
        )
        if self.model_error and _is_quoted(self.model_error.cause, error.message):
            user_error = self.model_error
        return Failure(
            user_error.cause,
            user_error.next_step,
            user_error.code,
            error_type=error.type,
            error_message=message,
            traceback=error.traceback[-MAX_EVENT_TEXT_CHARS:],
            line=error.line,
        )


def _is_quoted(cause: str, message: str) -> bool:
    """Return whether `message` contains the start of `cause`, whose quotes it may have escaped."""
    return re.sub(r"\W", "", cause)[:MATCHED_CHARS] in re.sub(r"\W", "", message)
