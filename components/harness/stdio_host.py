"""Runs the harness in a child process: `python -m components.harness.stdio_host`.

Each line is one JSON value. The parent writes a command, and then a response to each request.
The child writes `{"event": ...}` and `{"request": ...}`, and then `{"result": ...}`.
"""

import json
import os
import threading
from typing import BinaryIO, cast

from .commands import execute
from .protocol import HarnessEvent, HostRequest, HostResponse


class StdioHost:
    """A `Host` on a pair of pipes. It has one request in progress at a time."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader = reader
        self._writer = writer
        self._request_lock = threading.Lock()  # LangChain runs tools and batches in threads
        self._write_lock = threading.Lock()

    def serve(self) -> None:
        """Execute commands until the parent closes the pipe."""
        while line := self._reader.readline():
            self._write_message("result", execute(json.loads(line), self))

    def emit(self, event: HarnessEvent) -> None:
        self._write_message("event", event)

    def request(self, message: HostRequest) -> HostResponse:
        with self._request_lock:
            self._write_message("request", message)
            line = self._reader.readline()
        if not line:
            return {"type": "abort", "message": "The parent process closed the pipe."}
        return cast(HostResponse, json.loads(line))

    async def request_async(self, message: HostRequest) -> HostResponse:
        return self.request(message)

    def _write_message(self, key: str, value: object) -> None:
        with self._write_lock:
            self._writer.write(json.dumps({key: value}).encode() + b"\n")
            self._writer.flush()


def main() -> None:
    """Serve on copies of stdin and stdout, so that a program's subprocess cannot corrupt them."""
    with os.fdopen(os.dup(0), "rb") as reader, os.fdopen(os.dup(1), "wb") as writer:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        StdioHost(reader, writer).serve()


if __name__ == "__main__":
    main()
