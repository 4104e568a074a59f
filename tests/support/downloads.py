"""Build a learner's downloads, and run them in separate processes outside the repository."""

import atexit
import functools
import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from components.course import COURSE
from components.export import archive
from components.export.providers import build_model_setup
from components.llm.connection import PROVIDERS, Connection, normalize_base_url
from components.ui.widgets.programs import build_course_zip
from tests.support.runs import create_session

TIMEOUT_SECONDS = 600
UV = (sys.executable, "-m", "uv")
UV_OPTIONS = ("--quiet", "--python", sys.executable)


def build_connection(provider, model="", url=""):
    """Return a connection to `provider`, by default with its preset's model and URL."""
    preset = PROVIDERS[provider]
    base_url = normalize_base_url(url or preset.url, provider)
    return Connection(provider, model or preset.model, base_url)


def build_zip_files(*options, connection=None, rows=None, session=None):
    """Return the text of each file in the zip, by name, for a learner with these choices."""
    session = session or create_session()
    for lesson_options in options:
        session.state.set_options(lesson_options)
    if rows is not None:
        session.state.inventory.replace_rows(rows)
    setup = build_model_setup(connection or build_connection("offline"))
    return read_zip(archive.build_zip(session, COURSE, setup))


def download_zip(session):
    """Return the files that the zip button gives `session`, by name."""
    return read_zip(build_course_zip(session, COURSE))


def read_zip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zip_file:
        return {name: zip_file.read(name).decode() for name in zip_file.namelist()}


def write_files(files, directory):
    directory.mkdir(exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text, "utf-8")


def run_python(directory, command, input_lines=(), expected_status=0, **environment):
    """Return the output of `python command`. Fail on a traceback or another exit status.

    On Linux, the process is forked from `fork_server.py`, which saves LangChain's import time.
    """
    if sys.platform != "linux":
        return run_in_new_interpreter(
            directory, command, input_lines, expected_status, **environment
        )
    with tempfile.TemporaryDirectory() as stream_directory:
        Path(stream_directory, "stdin").write_text(_join_lines(input_lines), "utf-8")
        request = {
            "arguments": command.split(),
            "directory": str(directory),
            "environment": get_system_environment() | environment,
            "stream_directory": stream_directory,
            "timeout": TIMEOUT_SECONDS,
        }
        exit_status = _send_to_fork_server(request)
        stdout = Path(stream_directory, "stdout").read_text("utf-8")
        stderr = Path(stream_directory, "stderr").read_text("utf-8")
    result = subprocess.CompletedProcess(command, exit_status, stdout, stderr)
    return _check_output(result, expected_status)


def run_in_new_interpreter(directory, command, input_lines=(), expected_status=0, **environment):
    """Like `run_python`, for a test that depends on the interpreter's start-up or on imports."""
    arguments = [sys.executable, *command.split()]
    result = _run_process(arguments, directory, input_lines, get_system_environment() | environment)
    return _check_output(result, expected_status)


def require_package_index():
    """Skip the test if uv cannot reach a package index, except in CI."""
    command = [*UV, "pip", "compile", "--no-deps", "--refresh", "-"]
    result = subprocess.run(command, input="python-dotenv", capture_output=True, text=True)
    if result.returncode and not os.environ.get("CI"):
        pytest.skip(f"uv cannot reach a package index: {result.stderr}")


def run_with_uv(directory, command, input_lines=(), venv=None):
    """Return the output of `uv run command`, with this process's environment variables.

    If `venv` is given, uv reuses that environment, and removes any package that is not declared.
    """
    options, environment = UV_OPTIONS, dict(os.environ)
    if venv:
        options += ("--active", "--exact")
        environment["VIRTUAL_ENV"] = str(venv)
    arguments = [*UV, "run", *options, *command.split()]
    return _check_output(_run_process(arguments, directory, input_lines, environment), 0)


def _run_process(arguments, directory, input_lines, environment):
    return subprocess.run(
        arguments,
        cwd=directory,
        env=environment,
        input=_join_lines(input_lines),
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )


def _send_to_fork_server(request):
    """Return the exit status of the script in `request`."""
    server = _start_fork_server()
    try:
        print(json.dumps(request), file=server.stdin, flush=True)
        return int(server.stdout.readline())
    except BaseException:  # after a test's timeout, the next test would read this one's status
        server.kill()
        _start_fork_server.cache_clear()
        raise


@functools.cache
def _start_fork_server():
    server = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("fork_server.py")],
        cwd=tempfile.gettempdir(),
        env=get_system_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    atexit.register(server.__exit__, None, None, None)  # closes its stdin, and waits for it
    return server


def _check_output(result, expected_status):
    assert result.returncode == expected_status, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result.stdout + result.stderr


def get_system_environment():
    return {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}


def _join_lines(lines):
    return "".join(f"{line}\n" for line in lines)
