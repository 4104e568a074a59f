"""Running a pack's agent.py against scripted cases, in a child process with a timeout."""

import json
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import msgspec

from components.common.errors import WorkshopError
from components.concurrency.parser_pool import PROJECT_DIRECTORY
from components.harness.cases.command import build_run_case_command
from components.harness.cases.records import CaseResult
from components.harness.cases.schema import Case

HARNESS_COMMAND = (sys.executable, "-m", "components.harness.stdio_host")
CASE_TIMEOUT_SECONDS = 120  # the first case also imports LangChain


class HarnessProcess:
    """A context manager that owns the process. Each case gets a fresh copy of `files`."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = {path: {"base64": content} for path, content in files.items()}
        self._process = subprocess.Popen(
            HARNESS_COMMAND,
            cwd=PROJECT_DIRECTORY,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._process.kill()
        with suppress(OSError):  # the pipe is broken if the process had already ended
            self._process.communicate()

    def run_case(self, source: str, case: Case) -> CaseResult:
        """Play `case` against `source`. Raise `WorkshopError` if it gives no result."""
        timer = threading.Timer(CASE_TIMEOUT_SECONDS, self._process.kill)
        timer.start()
        try:
            result = self._execute({**build_run_case_command(source, case), "files": self._files})
        finally:
            timer.cancel()
        if "case_result" not in result:
            raise WorkshopError(
                f'The case "{case.id}" crashed Python, or took over {CASE_TIMEOUT_SECONDS} s.',
                "The host can check the code for an endless loop.",
            )
        return msgspec.convert(result["case_result"], CaseResult)

    def _execute(self, command: Mapping[str, object]) -> dict[str, Any]:
        """Return the result of `command`, or `{}` if the process ends. Events are ignored."""
        assert self._process.stdin
        assert self._process.stdout
        with suppress(OSError):
            self._process.stdin.write(msgspec.json.encode(command) + b"\n")  # bytes become base64
            self._process.stdin.flush()
            for line in self._process.stdout:
                if result := json.loads(line).get("result"):
                    return dict(result)
        return {}
