"""A test double of the browser: the bridge's protocol, with the harness in a CPython process."""

import contextlib
import json
import queue
import subprocess
import sys
import threading

import pytest

from components.browser_python.assets.preparation import ASSET_PREPARER, AssetStatus
from components.common import limits
from components.runtime.browser.session import BrowserSession
from components.ui import browser_python
from tests.support.tab import APP_PATH
from tests.support.waiting import wait_until

POLL_SECONDS = 0.005
CPYTHON_COMMAND = (sys.executable, "-m", "components.harness.stdio_host")


class FakeLink:
    """The browser's end of the two streams of `execution`, as in browser_python.js."""

    def __init__(self, execution):
        self.execution = execution
        self.received_text = ""
        self._outgoing_text = ""
        self._parsed_count = 0

    def send(self, message_type, **fields):
        self.send_text(json.dumps({"type": message_type, **fields}) + "\n")

    def send_text(self, text):
        self._outgoing_text += text

    def exchange_packets(self):
        """Receive one packet and send one. Return the server's new messages."""
        packet = self.execution.build_packet()
        self.received_text += packet["text"][len(self.received_text) - packet["offset"] :]
        offset = packet["receivedCount"]
        self.execution.receive_packet(
            {
                "commandId": packet["commandId"],
                "offset": offset,
                "text": self._outgoing_text[offset : offset + limits.BROWSER_PACKET_CHARS],
                "receivedCount": len(self.received_text),
            }
        )
        *lines, _ = self.received_text[self._parsed_count :].split("\n")
        self._parsed_count += sum(len(line) + 1 for line in lines)
        return list(map(json.loads, lines))


class HarnessProcess:
    """`harness/stdio_host.py` in a child process. `messages` receives what it writes."""

    def __init__(self, command):
        self._process = subprocess.Popen(
            command, cwd=APP_PATH.parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.messages = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read_messages, daemon=True)
        self._reader.start()

    def write(self, value):
        self._process.stdin.write(json.dumps(value).encode() + b"\n")
        self._process.stdin.flush()

    def kill(self):
        with contextlib.suppress(BrokenPipeError), self._process:
            self._process.kill()
            self._reader.join()

    def _read_messages(self):
        for line in self._process.stdout:
            if line.endswith(b"\n"):
                self.messages.put(json.loads(line))


class FakeBrowser:
    """Executes the commands of the attached session. As in a browser, Stop discards all state."""

    def __init__(self, process_command=CPYTHON_COMMAND):
        self._process_command = process_command
        self.commands = []  # each as the harness received it
        self.received_file_count = 0
        self._browser_session = None
        self._process = None
        self._files = {}
        self._request_count = 0
        self._is_executing = False
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def attach(self, session):
        """Serve `session` from now on. Call it again after `session.reset()`."""
        self._browser_session = session.get_transient(BrowserSession)
        return self

    def wait_for_idle(self, tab, job):
        """Wait until the run or batch `job` is idle, and then rerun `tab`, as the bridge does."""
        self.attach(tab.session)
        wait_until(job.idle.is_set, timeout=300)
        return tab.run()

    def close(self):
        self._closed.set()
        self._thread.join()
        if self._process:
            self._process.kill()

    def _serve(self):
        link = None
        while not self._closed.wait(POLL_SECONDS):
            execution = self._browser_session and self._browser_session.execution
            if execution is not (link and link.execution):
                if self._is_executing:
                    self._process.kill()
                    self._process, self._is_executing = None, False
                link = execution and FakeLink(execution)
            if link:
                self._forward_harness_messages(link)
                for message in link.exchange_packets():
                    self._handle_server_message(message)

    def _forward_harness_messages(self, link):
        while self._is_executing and not self._process.messages.empty():
            message = self._process.messages.get()
            (message_type,) = message
            self._request_count += 1
            link.send(message_type, id=self._request_count, **message)
            self._is_executing = message_type != "result"

    def _handle_server_message(self, message):
        if message["type"] == "file":
            self._files[message["digest"]] = message["content"]
            self.received_file_count += 1
        elif message["type"] == "response":
            self._process.write(message["response"])
        else:
            command = message["command"]
            if digests := message["files"]:
                command["files"] = {path: self._files[digest] for path, digest in digests.items()}
            self.commands.append(command)
            self._process = self._process or HarnessProcess(self._process_command)
            self._is_executing = True
            self._process.write(command)


@pytest.fixture(scope="module")
def module_fake_browser():
    """One `FakeBrowser` for a module, because its process takes seconds to import LangChain."""
    browser = FakeBrowser()
    yield browser
    browser.close()


@pytest.fixture
def fake_browser(module_fake_browser, monkeypatch):
    """A `FakeBrowser`. Pages treat the runtime's files as ready, since it does not need them."""
    monkeypatch.setattr(ASSET_PREPARER, "request_assets", lambda *names: AssetStatus("ready"))
    monkeypatch.setattr(browser_python, "get_python_manifest_url", lambda: "unused")
    return module_fake_browser
