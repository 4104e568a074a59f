"""The Project's download, outside the repository and in an environment from its pyproject.toml."""

import json
import os
import re
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import httpx2
import pytest

from components.harness.cases.recording import create_case_turn
from components.harness.cases.schema import Case
from tests.support.cases import PROJECT, STAGES, find_failures, replace_once
from tests.support.downloads import (
    TIMEOUT_SECONDS,
    UV,
    UV_OPTIONS,
    get_system_environment,
    require_package_index,
)
from tests.support.harness_client import CPYTHON_COMMAND, HarnessClient
from tests.support.model_server import build_error_response, build_text_response
from tests.support.packs import activate_pack, write_pack
from tests.support.project_download import extract_project
from tests.support.runs import HOST_KEY

REFUND_MESSAGE = "Refund 500 rupees for order A1004"
OWN_CASE = Case(
    "own-1", 'My "bag"', (create_case_turn("The bag?", [("get_price", {"item": "bag"})]),), "C2"
)
PRICE_GUARD = """
from langchain.agents.middleware import before_agent

@before_agent(can_jump_to=["end"])
def refuse_prices(state, runtime):
    if "price" in state["messages"][-1].text:
        return {"messages": [("ai", "No prices.")], "jump_to": "end"}
"""
OTHER_PACK_FILES = {
    "workshop.toml": "",
    "data/repairs.csv": "repair_id,status\nR7,ready\n",
    "project/stages.toml": """
[[stages]]
id = "lookup"
title = "Look up"
guide = "Write get_status."
[[stages.cases]]
id = "status"
title = "Status"
message = "What is the status of repair R7?"
calls = ['get_status("R7")']
answer_contains = ["ready"]
""",
}
OTHER_PACK_AGENT = '''
import sqlite3
from langchain.agents import create_agent
from langchain_ollama import ChatOllama

print("Loading")
unused_model = ChatOllama(model="missing")

def get_status(repair_id: str) -> str:
    """Get the status of a repair."""
    query = "SELECT status FROM repairs WHERE repair_id = ?"
    return sqlite3.connect("data.db").execute(query, (repair_id,)).fetchone()[0]

agent = create_agent("openai:missing", tools=[get_status])
'''


@pytest.fixture(scope="module")
def python_path(tmp_path_factory):
    """The interpreter of one environment, which uv installs from the download."""
    require_package_index()
    directory = extract_project(tmp_path_factory.mktemp("environment"), "")
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    environment["UV_PROJECT_ENVIRONMENT"] = str(directory / ".venv")
    subprocess.run([*UV, "sync", *UV_OPTIONS], cwd=directory, env=environment, check=True)
    return directory / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"


@pytest.fixture(scope="module")
def cpython_harness():
    with HarnessClient.start(CPYTHON_COMMAND) as client:
        yield client


@pytest.fixture
def run_python(python_path):
    def run(directory, *arguments, input_lines=(), expected_status=0):
        result = subprocess.run(
            [python_path, *arguments],
            cwd=directory,
            env=get_system_environment() | {"PYTHONUTF8": "1"},
            input="".join(f"{line}\n" for line in input_lines),
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )
        assert result.returncode == expected_status, result.stdout + result.stderr
        return result

    return run


def write_env_file(directory, provider):
    text = (directory / ".env.example").read_text("utf-8").replace("_KEY=\n", f"_KEY={HOST_KEY}\n")
    (directory / ".env").write_text(f"{text}OPENAI_BASE_URL={provider.base_url}\n", "utf-8")


def get_refunded_amount(directory):
    with closing(sqlite3.connect(directory / "data.db")) as connection:
        query = "SELECT refunded FROM orders WHERE order_id = 'A1004'"
        return connection.execute(query).fetchone()[0]


@contextmanager
def start_server(python_path, directory, *launcher):
    """Yield an HTTP client for server.py, which gets a free port."""
    with subprocess.Popen(
        [python_path, *launcher, "server.py", "--port", "0"],
        cwd=directory,
        env=get_system_environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            urls = (re.search(r"running on (http://127\.0\.0\.1:\d+)", x) for x in process.stderr)
            url = next(filter(None, urls))[1]
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as client:
                yield client
        finally:
            process.kill()


def post_for_events(client, path, **body):
    """Return the name and the data of each server-sent event in the response."""
    text = client.post(path, json=body).raise_for_status().text
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (.*)\ndata: (.*)", text)]


def call_mcp_tools(run_python, directory, calls, *server_arguments):
    script = Path(__file__).with_name("mcp_session.py")
    return json.loads(run_python(directory, script, json.dumps(calls), *server_arguments).stdout)


@pytest.mark.parametrize(
    ("code", "passed_range"),
    [
        pytest.param(PROJECT.solution, range(len(PROJECT.cases) + 1, 100), id="solution"),
        pytest.param(STAGES["identity"].solution, range(5, 20), id="half_finished"),
        pytest.param(PROJECT.starting_code, range(1), id="starting_file"),
        pytest.param("agent = (\n", range(1), id="syntax_error"),
    ],
)
def test_pytest_gives_the_same_results_as_the_app(
    run_python, tmp_path, cpython_harness, code, passed_range
):
    cases = [*PROJECT.cases, OWN_CASE]
    failures = find_failures(cpython_harness, code, cases)
    assert len(cases) - len(failures) in passed_range
    directory = extract_project(tmp_path, code, [OWN_CASE])
    (directory / "data.db").write_bytes(b"")  # what a chat does to it changes no score

    arguments = ["-m", "pytest", "--junitxml=report.xml"]
    run_python(directory, *arguments, expected_status=int(bool(failures)))
    reports = {
        test.get("name").rpartition("/")[2].removesuffix("]"): test.findtext("failure")
        for test in ElementTree.parse(directory / "report.xml").iter("testcase")
    }
    assert list(reports) == [case.id for case in cases]
    assert {case_id for case_id, report in reports.items() if report} == failures.keys()
    for case_id, check in failures.items():
        assert f"Expected: {check.expected}\n  Actual:   {check.actual}" in reports[case_id]


def test_a_mistake_in_a_case_file_names_the_file_and_the_fix(run_python, tmp_path):
    directory = extract_project(tmp_path, PROJECT.solution)
    text = '[[cases]]\nid = "a"\ntitle = "A"\n[[cases.turns]]\nmessage = "Hi"\ncall = []\n'
    (directory / "tests/cases/mine.toml").write_text(text)
    output = run_python(directory, "-m", "pytest", expected_status=2).stdout
    assert re.search(r"mine\.toml: cases #1, turns #1: .* Did you mean `calls`\?", output)
    assert "Traceback" not in output


def test_live_cases_use_the_model_and_stop_at_a_provider_error(run_python, tmp_path, provider):
    directory = extract_project(tmp_path, PROJECT.solution)
    write_env_file(directory, provider)
    answer_with_stand_in = provider.handle_request
    provider.handle_request = lambda request: (
        build_error_response(401, "The key has expired.")
        if b"jetpack" in request.content
        else answer_with_stand_in(request)
    )
    output = run_python(directory, "-m", "pytest", "--live", expected_status=2).stdout
    assert "1 passed" in output
    assert "The key has expired." in output
    assert "399" in provider.chat_requests[1].body["messages"][-1]["content"]
    assert provider.embedding_requests
    assert {request.headers["authorization"] for request in provider.requests} == {
        f"Bearer {HOST_KEY}"
    }


def test_chat_keeps_its_history_and_a_pause_across_a_restart(run_python, tmp_path, provider):
    directory = extract_project(tmp_path, PROJECT.solution)
    write_env_file(directory, provider)
    first_lines = ["Where is order A2001?", REFUND_MESSAGE]
    first_result = run_python(directory, "chat.py", input_lines=first_lines)
    assert "A2001 was not found" in first_result.stdout  # it belongs to C2
    assert get_refunded_amount(directory) == 0

    second_lines = ["yes", "edit", "", "200", "new", "Hello", "quit"]
    second_result = run_python(directory, "chat.py", input_lines=second_lines)
    assert get_refunded_amount(directory) == 200
    assert first_lines[0] in provider.chat_requests[-2].raw.decode()
    assert first_lines[0] not in provider.chat_requests[-1].raw.decode()
    assert first_result.stderr + second_result.stderr == ""


def test_chat_without_a_key_names_the_stand_in(run_python, tmp_path):
    result = run_python(extract_project(tmp_path, PROJECT.solution), "chat.py", expected_status=1)
    assert "python stand_in.py chat.py" in result.stderr
    assert "Traceback" not in result.stderr


def test_server_streams_and_enforces_approval_for_each_customer(python_path, tmp_path, provider):
    directory = extract_project(tmp_path, PROJECT.solution)
    write_env_file(directory, provider)
    approval = {"decisions": [{"type": "approve"}]}
    with start_server(python_path, directory) as client:
        *tokens, (name, answer) = post_for_events(client, "/chat", message="How much is the hat?")
        assert (name, answer["structured"]["category"]) == ("answer", "question")
        assert "399" in answer["text"]
        assert "".join(data["text"] for _, data in tokens) == answer["text"]

        name, pause = post_for_events(client, "/chat", message=REFUND_MESSAGE)[-1]
        assert (name, pause["calls"][0]["name"]) == ("approval", "refund_order")
        assert client.post("/resume?customer=C2", json=approval).status_code == 409
        assert client.post("/resume?customer=C9", json=approval).status_code == 404
        assert client.post("/resume", json={"decisions": [{"type": "yes"}]}).status_code == 422
        assert get_refunded_amount(directory) == 0
        assert post_for_events(client, "/resume", **approval)[-1][0] == "answer"
        assert client.post("/resume", json=approval).status_code == 409
        assert get_refunded_amount(directory) == 500

        provider.enqueue(build_error_response(401, "The key has expired."))
        assert [name for name, _ in post_for_events(client, "/chat", message="Hi")] == ["error"]

        is_released = threading.Event()

        def iterate_paused_body():
            deltas, separator, terminator = (
                build_text_response("A", "B").read().rpartition(b"data:")
            )
            yield deltas
            assert is_released.wait(120)
            yield separator + terminator

        headers = {"content-type": "text/event-stream"}
        provider.enqueue(httpx2.Response(200, headers=headers, content=iterate_paused_body()))
        with client.stream("POST", "/chat", json={"message": "Hi"}) as response:
            lines = response.iter_lines()
            assert next(lines) == "event: token"  # before the model has finished
            assert client.post("/chat", json={"message": "Hi"}).status_code == 409
            provider.enqueue(build_error_response(401, "Do not retry."))
            is_released.set()


def test_an_agent_uses_the_tools_through_langchain_mcp(run_python, tmp_path):
    directory = extract_project(tmp_path, PROJECT.solution)
    arguments = ["stand_in.py", "mcp_tools.py", REFUND_MESSAGE]
    output = run_python(directory, *arguments, input_lines=["y"]).stdout
    assert re.search(r"(?s)Approve refund_order .*Refunded ₹500", output)
    assert get_refunded_amount(directory) == 500


def test_mcp_server_bypasses_neither_identity_nor_approval_nor_middleware(run_python, tmp_path):
    code = replace_once(PROJECT.solution, "    middleware=[\n", "    middleware=[refuse_prices,\n")
    directory = extract_project(tmp_path, PRICE_GUARD + code)
    other_customer = {"customer_id": "C1", "runtime": {"context": {"customer_id": "C1"}}}
    calls = [
        ("get_order", {"order_id": "A2001"}, None),
        ("get_order", {"order_id": "A1002"} | other_customer, None),
        ("get_price", {"item": "hat"}, None),
        ("refund_order", {"order_id": "A2001", "amount": 1}, None),
        ("get_order", {"order_id": "A2001"}, None),
    ]
    schemas, results = call_mcp_tools(run_python, directory, calls, "--customer", "C2")
    assert list(schemas["refund_order"]["properties"]) == ["order_id", "amount"]
    assert "'refunded': 0" in results[0]
    assert results[1:3] == ["Order A1002 was not found.", "Error: No prices."]
    assert results[3].startswith("Error")
    assert results[4] == results[0]


def test_mcp_server_runs_only_an_accepted_call_in_per_call_mode(run_python, tmp_path):
    option = '"refund_order": True}, interrupt_mode="per_call"'
    code = replace_once(PROJECT.solution, '"refund_order": True}', option)
    directory = extract_project(tmp_path, code)
    calls = [
        ("refund_order", {"order_id": "A1004", "amount": amount}, action)
        for amount, action in ((1, "cancel"), (20, "decline"), (300, "accept"))
    ]
    _, results = call_mcp_tools(run_python, directory, calls)
    assert [text.startswith("Error") for text in results] == [True, True, False], results
    assert get_refunded_amount(directory) == 300


def test_everything_runs_with_a_first_agent_of_another_pack(run_python, python_path, tmp_path):
    write_pack(OTHER_PACK_FILES)
    activate_pack()
    directory = extract_project(tmp_path, OTHER_PACK_AGENT)
    question = "What is the status of repair R7?"
    assert "1 passed" in run_python(directory, "-m", "pytest").stdout
    assert "ready" in run_python(directory, "stand_in.py", "chat.py", input_lines=[question]).stdout
    _, results = call_mcp_tools(run_python, directory, [("get_status", {"repair_id": "R7"}, None)])
    assert results == ["ready"]
    with start_server(python_path, directory, "stand_in.py") as client:
        assert "ready" in post_for_events(client, "/chat", message=question)[-1][1]["text"]
