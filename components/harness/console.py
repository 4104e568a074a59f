"""The standard streams, `input` and `getpass`, connected to the host."""

import builtins
import getpass
import io
import sys
import warnings
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .channel import find_channel, get_channel
from .protocol import MAX_EVENT_TEXT_CHARS, StreamName
from .replacement import replace_attributes
from .workspace import PLACEHOLDER_KEY

_original_format_warning = warnings.formatwarning


class _OutputWriter(io.RawIOBase):
    """Writes to the command that is running, because a library may keep a stream for later."""

    def __init__(self, name: StreamName) -> None:
        self.name = f"<{name}>"
        self._stream_name = name

    def writable(self) -> bool:
        return True

    def write(self, data: Buffer, /) -> int:
        content = bytes(data)
        if channel := find_channel():
            if self._stream_name == "stdout":  # Python's own error handlers write to stderr
                channel.raise_if_aborted()
            channel.write_output(self._stream_name, content.decode(errors="replace"))
        return len(content)


class _InputReader(io.TextIOBase):
    """A `sys.stdin` that requests each line from the host."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        try:
            return _read_input() + "\n"
        except EOFError:
            return ""

    def read(self, size: int | None = -1, /) -> str:
        return "".join(iter(self.readline, ""))


@contextmanager
def redirect_console() -> Iterator[None]:
    """Connect the console to the current channel for the block."""
    stdout, stderr = _open_output("stdout"), _open_output("stderr")
    with (
        replace_attributes(sys, stdin=_InputReader(), stdout=stdout, stderr=stderr),
        replace_attributes(builtins, input=_read_input),
        replace_attributes(getpass, getpass=_get_placeholder_password),
        replace_attributes(warnings, formatwarning=_format_warning),
    ):
        try:
            yield
        finally:
            with suppress(Exception):  # the code may have replaced or closed the stream
                sys.stdout.flush()


def _open_output(name: StreamName) -> io.TextIOWrapper[_OutputWriter]:
    writer = _OutputWriter(name)
    return io.TextIOWrapper(writer, "utf-8", "backslashreplace", "\n", write_through=True)


def _read_input(prompt: object = "", /) -> str:
    """Request a line, then write `prompt` and the line to stdout, as a terminal shows them."""
    channel = get_channel()
    response = channel.request({"type": "input", "prompt": str(prompt)[:MAX_EVENT_TEXT_CHARS]})
    line = response["text"] if response["type"] == "input" else None
    channel.write_output("stdout", f"{prompt}{line or ''}\n")
    if line is None:
        raise EOFError("EOF when reading a line")
    return line


def _get_placeholder_password(*args: Any, **kwargs: Any) -> str:
    """Return a placeholder without asking, so that nobody types a real key into a program."""
    get_channel().write_note("getpass() returned a placeholder. No API key is needed here.")
    return PLACEHOLDER_KEY


def _format_warning(*args: Any, **kwargs: Any) -> str:
    text, channel = _original_format_warning(*args, **kwargs), find_channel()
    return channel.workspace.shorten_paths(text) if channel else text
