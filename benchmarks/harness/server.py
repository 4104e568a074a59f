"""Running this app or the baseline as a real Streamlit server, without the user's settings."""

import asyncio
import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from benchmarks.harness.provider import ProviderSpeed, run_provider
from components.browser_python.assets.cache import get_cache_directory
from tests.support.page_model import CheckFailedError

ROOT = Path(__file__).parents[2]
PASSCODE, HOST_CODE = "bench-learner", "bench-host"
EXCLUDED_VARIABLES = re.compile(
    r"(?i)(OPENAI|OLLAMA|WORKSHOP|STREAMLIT|LANGCHAIN|LANGSMITH)_|.*_PROXY$"
)
BYTECODE_DIRECTORY = ROOT / "benchmarks" / "__pycache__" / "servers"
START_TIMEOUT_SECONDS = 60
STOP_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class App:
    """An app to measure."""

    name: Literal["baseline", "ours"]
    prefix: Sequence[str] = ()  # a command to run the server under, such as a profiler


@dataclass(frozen=True)
class Server:
    """A running server of `app`."""

    app: App
    port: int
    process: psutil.Process
    started_at: float

    def measure_megabytes(self) -> float:
        """Return the resident memory of the server and its current worker processes."""
        total_bytes = self.process.memory_info().rss
        for worker in self.process.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if worker.cmdline() != self.process.cmdline():  # before exec, memory is shared
                    total_bytes += worker.memory_info().rss
        return total_bytes / 1e6


@contextlib.asynccontextmanager
async def run_server(
    app: App, provider_speed: ProviderSpeed = "instant", **settings: str
) -> AsyncIterator[Server]:
    """Yield a new server that is listening, and has not run its script yet."""
    with run_provider(provider_speed) as provider_url, tempfile.TemporaryDirectory() as directory:
        port = _find_free_port()
        command = _build_command(app, port, directory)
        environment = _build_environment(provider_url, directory) | settings
        started_at = time.perf_counter()
        child = psutil.Popen(command, cwd=directory, env=environment, stdout=subprocess.DEVNULL)
        try:
            await _wait_until_listening(child, port)
            yield Server(app, port, _find_streamlit_process(child), started_at)
        finally:
            _stop_server(child)


def _build_command(app: App, port: int, directory: str) -> list[str]:
    if app.name == "ours":
        script = str(ROOT / "app.py")
    else:
        script = shutil.copy(ROOT / "benchmarks" / "baseline_app.py", directory)
    return [
        *app.prefix,
        *(sys.executable, "-m", "streamlit", "run", script),
        # Without these two, Streamlit looks up the machine's external IP address.
        *("--server.address", "127.0.0.1", "--server.headless", "true"),
        *("--server.port", str(port), "--logger.level", "warning"),
        *("--server.enableXsrfProtection", "false"),  # the client uploads with no cookie
        # Secrets beside app.py would override the environment, and spend a real key.
        *("--secrets.files", str(Path(directory, "none.toml"))),
    ]


def _build_environment(provider_url: str, directory: str) -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if not EXCLUDED_VARIABLES.match(name)
    }
    return inherited | {
        # Compiling the libraries at every start would double the start time.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(BYTECODE_DIRECTORY),
        "HOME": directory,
        "USERPROFILE": directory,
        "OPENAI_BASE_URL": provider_url,
        "OPENAI_API_KEY": "sk-bench-not-a-real-key",
        "OPENAI_MODEL": "bench",
        "WORKSHOP_PASSCODE": PASSCODE,
        "WORKSHOP_HOST_CODE": HOST_CODE,
        "WORKSHOP_CACHE_DIRECTORY": str(get_cache_directory()),
        "WORKSHOP_PRELOAD_PYTHON": "0",  # it would start in the middle of a measurement
    }


def _find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


async def _wait_until_listening(child: psutil.Popen, port: int) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        await asyncio.sleep(0.005)
    raise CheckFailedError(f"The server did not start listening on port {port}.")


def _find_streamlit_process(child: psutil.Popen) -> psutil.Process:
    """Return `child`, or its descendant if the server runs under a prefix command."""
    processes = reversed([child, *child.children(recursive=True)])
    return next((process for process in processes if "streamlit" in process.cmdline()), child)


def _stop_server(child: psutil.Popen) -> None:
    """Terminate the server and not its prefix command, so that a profiler can write its report."""
    with contextlib.suppress(psutil.NoSuchProcess):
        processes = [child, *child.children(recursive=True)]
        _find_streamlit_process(child).terminate()
        _, still_running = psutil.wait_procs(processes, STOP_TIMEOUT_SECONDS)
        for process in still_running:
            process.kill()
    child.wait()
