"""Reporting an exception in CPython's own format, with only the learner's frames."""

import traceback
from collections.abc import Iterator

from .advice import get_advice
from .protocol import MAX_EVENT_TEXT_CHARS, ErrorReport
from .workspace import Workspace

_OMISSION = "\n[...]\n"


def build_error_report(error: BaseException, workspace: Workspace) -> ErrorReport:
    """Describe `error`. Frames of files outside `workspace` are omitted."""
    summary = traceback.TracebackException.from_exception(error)
    _remove_library_frames(summary, workspace)
    message = _get_message(error, summary)
    return {
        "type": type(error).__name__,
        "message": truncate_text(workspace.shorten_paths(message)),
        "traceback": truncate_text(workspace.shorten_paths("".join(summary.format()))),
        "line": next(_iterate_line_numbers(summary, str(workspace.main_path)), None),
        "advice": get_advice(error, message),
    }


def build_internal_error_report(error: Exception) -> ErrorReport:
    """Describe an `error` of the harness itself, or of an invalid command, with all its frames."""
    return {
        "type": type(error).__name__,
        "message": truncate_text(str(error)),
        "traceback": truncate_text("".join(traceback.format_exception(error))),
        "line": None,
        "advice": "",
    }


def truncate_text(text: str) -> str:
    """Remove the middle of a `text` over `MAX_EVENT_TEXT_CHARS`, and escape lone surrogates."""
    text = text.encode(errors="backslashreplace").decode()
    if len(text) <= MAX_EVENT_TEXT_CHARS:
        return text
    kept_count = (MAX_EVENT_TEXT_CHARS - len(_OMISSION)) // 2
    return text[:kept_count] + _OMISSION + text[-kept_count:]


def _get_message(error: BaseException, summary: traceback.TracebackException) -> str:
    """Return the message. Unlike `str(error)`, `str(summary)` cannot raise."""
    return str(error.msg) if isinstance(error, SyntaxError) else str(summary)


def _remove_library_frames(root: traceback.TracebackException, workspace: Workspace) -> None:
    """Filter the frames of `root` and of every exception that is chained to it or grouped in it."""
    pending = [root]
    while pending:
        summary = pending.pop()
        summary.stack[:] = [frame for frame in summary.stack if workspace.contains(frame.filename)]
        context = summary.__context__
        if context and not any(workspace.contains(frame.filename) for frame in context.stack):
            summary.__context__ = None  # a library raised and handled it
        related = [summary.__cause__, summary.__context__, *(summary.exceptions or ())]
        pending += filter(None, related)


def _iterate_line_numbers(summary: traceback.TracebackException, path: str) -> Iterator[int]:
    """Yield the lines of the file `path` that `summary` refers to, innermost first."""
    if getattr(summary, "filename", None) == path and summary.lineno:  # a `SyntaxError`
        yield int(summary.lineno)
    for member in summary.exceptions or ():
        yield from _iterate_line_numbers(member, path)
    for frame in reversed(summary.stack):
        if frame.filename == path and frame.lineno:
            yield frame.lineno
