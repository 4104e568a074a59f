"""The app as a real Streamlit server on loopback."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))
SETTING_PREFIXES = ("OPENAI_", "OLLAMA_", "WORKSHOP_")


class Server:
    """A server that runs in `directory`, with only `settings` and none of the developer's own.

    As a context manager, it fails the test if the server has logged a traceback.
    """

    def __init__(self, directory, settings=(), command=STREAMLIT_COMMAND):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.directory, self.log = directory, directory / "log"
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(SETTING_PREFIXES)
        } | {"WORKSHOP_PRELOAD_PYTHON": "0", **dict(settings)}
        self._command = [
            *command,
            f"--server.port={self.port}",
            "--server.address=127.0.0.1",
            "--server.headless=true",
            f"--secrets.files={directory / 'secrets.toml'}",
        ]

    def __enter__(self):
        return self.start()

    def __exit__(self, *exc_info):
        self.stop()
        assert "Traceback" not in self.log.read_text()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.directory, env=self._environment, stdout=log, stderr=log
            )
        wait_until(self._is_listening)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    def count_sessions(self):
        """Return the number of connected tabs, from Streamlit's metrics."""
        url = f"{self.url}/_stcore/metrics?families=active_sessions"
        metrics = httpx.get(url, trust_env=False, timeout=60).text
        return int(re.search(r"(?m)^active_sessions (\d+)", metrics)[1])

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
