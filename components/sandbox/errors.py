"""The error types for a learner's code."""

from components.common.errors import ErrorCode, WorkshopError

MAX_MESSAGE_CHARS = 300  # of an exception's message, whose length the learner's code controls


class CodeError(WorkshopError):
    """An error in a learner's code. It ends a run, as an uncaught exception does.

    `line` is the line number in that code, and `printed` is what it printed before the error.
    """

    ERROR_CODE = ErrorCode.PROGRAM_EXCEPTION

    def __init__(self, message: str, next_step: str = "", line: int | None = None) -> None:
        cause = f"Line {line}: {message}" if line else message
        super().__init__(cause, next_step, code=self.ERROR_CODE)
        self.line = line
        self.printed = ""


class UnsupportedCodeError(CodeError):
    """Valid Python that needs more than the sandbox has. Build offers to run it elsewhere."""

    ERROR_CODE = ErrorCode.UNSUPPORTED_CODE
