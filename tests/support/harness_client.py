"""Sends commands to a process that has the protocol of `harness.stdio_host`."""

import json
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.tutorial_provider import TutorialRelay

ROOT = Path(__file__).parents[2]
CPYTHON_COMMAND = [sys.executable, "-m", "components.harness.stdio_host"]


class CommandRecord(NamedTuple):
    """Everything that the harness sent during one command."""

    result: dict
    events: list
    requests: list

    def get_events(self, event_type):
        return [event for event in self.events if event["type"] == event_type]

    def get_output(self, stream):
        events = self.get_events("output")
        return "".join(event["text"] for event in events if event["stream"] == stream)

    @property
    def stdout(self):
        return self.get_output("stdout")

    @property
    def stderr(self):
        return self.get_output("stderr")

    @property
    def error(self):
        return self.result["error"]


class JsonLinesProcess:
    """A child process that reads and writes one JSON value on each line."""

    def __init__(self, process):
        self._process = process

    @classmethod
    @contextmanager
    def start(cls, command, environment=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
            try:
                yield cls(process)
            finally:
                process.kill()

    def write(self, value):
        self._process.stdin.write(json.dumps(value).encode() + b"\n")
        self._process.stdin.flush()

    def read(self):
        line = self._process.stdout.readline()
        assert line, "the child process has ended"
        return json.loads(line)


class HarnessClient(JsonLinesProcess):
    def execute(self, command, respond=None):
        """Run `command`. `respond` maps a request to its response; the default is the script."""
        respond = respond or TutorialRelay()
        events, requests = [], []
        self.write(command)
        while "result" not in (message := self.read()):
            if "event" in message:
                events.append(message["event"])
            else:
                requests.append(message["request"])
                self.write(respond(message["request"]))
        return CommandRecord(message["result"], events, requests)

    def run_program(self, source, respond=None, files=None):
        source = textwrap.dedent(source).removeprefix("\n")
        command = {"type": "run_program", "source": source, "files": files or {}}
        return self.execute(command, respond)

    def run_successfully(self, source, respond=None, files=None):
        record = self.run_program(source, respond, files)
        assert record.result == {"status": "ok"}, record.result.get("error", {}).get("traceback")
        return record
