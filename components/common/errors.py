"""`WorkshopError`, the exception whose message is shown to users, and its error codes."""

from collections.abc import Iterator
from enum import StrEnum


class ErrorCode(StrEnum):
    """The reason for a failure. Code branches on it, and the Room page counts it.

    Browsers store the values with each chat, so a value must never change.
    """

    # Errors in a run or its input
    STOPPED = "stopped"
    PROGRAM_EXCEPTION = "exception_in_a_run"
    UNSUPPORTED_CODE = "unsupported_code"  # valid Python that Build's sandbox cannot run
    INTERNAL_ERROR = "fault_in_the_app"
    STEP_LIMIT = "step_limit"
    INVALID_TOOL_CALL = "broken_tool_call"
    REPLY_TRUNCATED = "cut_off"
    INPUT_TOO_LONG = "too_long"
    WEB_PAGE_ERROR = "web_page"
    OTHER = "other"

    # Calls that the app rejects before it sends them
    MISSING_KEY = "no_key"
    ACCESS_DENIED = "no_access"
    PAUSED = "paused"
    BUDGET_EXHAUSTED = "budget_spent"
    LEARNER_RATE_LIMIT = "learners_rate"

    # Errors from the network or the provider
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    STREAM_INTERRUPTED = "stream_dropped"
    INVALID_RESPONSE = "not_a_model_server"
    INVALID_KEY = "key_refused"
    NO_CREDIT = "no_credit"
    RATE_LIMIT = "rate_limit"
    UNKNOWN_MODEL = "unknown_model"
    NO_TOOL_SUPPORT = "no_tool_support"
    REQUEST_REJECTED = "request_refused"
    PROVIDER_UNAVAILABLE = "provider_down"

    @property
    def label(self) -> str:
        """The member's name for display, such as "Rate limit"."""
        return self.name.replace("_", " ").capitalize()


class WorkshopError(Exception):
    """An error for users. `cause` says what went wrong, and `next_step` says how to fix it.

    Both are one or two sentences of plain text.
    """

    def __init__(
        self, cause: str, next_step: str = "", *, code: ErrorCode = ErrorCode.OTHER
    ) -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause = cause
        self.next_step = next_step
        self.code = code


def iter_causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error`, and then each exception in its `__cause__` or `__context__` chain."""
    while error:
        yield error
        error = error.__cause__ or error.__context__
