"""Programs in the style of public tutorials behave in Pyodide as they do in plain CPython.

The reference is the unmodified program, whose real clients send HTTP requests to a loopback
server. The subject is the harness in Pyodide. The same scripted model answers both.
"""

import json
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.harness_client import JsonLinesProcess
from tests.support.tutorial_provider import INPUT_LINES, TutorialRelay
from tests.support.tutorial_server import TutorialServer

PROGRAM_PATHS = sorted(Path(__file__).with_name("tutorials").glob("*.py"))


@pytest.fixture(scope="module")
def server():
    with closing(TutorialServer()) as server:
        yield server


@pytest.fixture(scope="module")
def plain_python(server):
    prefixes = ("OPENAI_", "OLLAMA_", "LANGSMITH_", "LANGCHAIN_")
    environment = {name: os.environ[name] for name in os.environ if not name.startswith(prefixes)}
    environment |= {
        "OPENAI_API_KEY": "test-key",
        "OPENAI_BASE_URL": server.base_url,
        "OLLAMA_HOST": server.url,
        "PYTHON_DOTENV_DISABLED": "1",  # `load_dotenv` would find the developer's .env
    }
    command = [sys.executable, "-m", "tests.support.plain_python"]
    with JsonLinesProcess.start(command, environment) as process:
        yield process


def sort_prompts(prompts):
    """Concurrent requests arrive in any order."""
    return sorted(json.dumps(prompt, sort_keys=True) for prompt in prompts)


def test_there_are_forty_programs():
    assert len(PROGRAM_PATHS) == 40


@pytest.mark.parametrize("path", PROGRAM_PATHS, ids=lambda path: path.stem)
def test_output_and_requests_match_plain_cpython(path, pyodide_harness, plain_python, server):
    server.prompts.clear()
    plain_python.write({"path": str(path), "input_lines": INPUT_LINES})
    expected_stdout, expected_stderr = plain_python.read()
    relay = TutorialRelay()

    record = pyodide_harness.run_successfully(path.read_text("utf-8"), relay)

    assert expected_stdout
    assert (record.stdout, record.stderr) == (expected_stdout, expected_stderr)
    assert server.prompts
    assert sort_prompts(relay.prompts) == sort_prompts(server.prompts)
