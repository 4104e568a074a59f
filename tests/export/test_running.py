"""Run every download in a separate process, outside the repository."""

import re
from contextlib import closing
from pathlib import Path

import httpx2
import nbformat
import pytest
from nbclient import NotebookClient

from components.catalog.table import Row
from components.common.settings import Settings
from components.export import stand_in_file
from components.export.model_setup import ModelSetup
from components.export.providers import OPTIONS_BY_HOST
from components.export.source import render_download
from components.lessons.break_it.options import BreakItOptions
from components.lessons.memory.options import MemoryOptions
from components.lessons.shop.lesson import LESSON as SHOP
from components.lessons.shop.options import ShopOptions
from components.lessons.summarizer.lesson import LESSON as SUMMARIZER
from components.lessons.summarizer.options import SummarizerOptions
from components.lessons.tools.options import SavedCode, ToolsOptions
from components.lessons.tools.tasks import get_tasks
from components.llm import stand_in
from components.llm.scripted_servers import build_text_message, create_counting_server
from components.packs.active import ACTIVE_PACK
from components.runtime.runs.steps import ToolResult
from tests.support import fake_providers
from tests.support.downloads import (
    build_connection,
    build_zip_files,
    run_in_new_interpreter,
    run_python,
    write_files,
)
from tests.support.runs import HOST_KEY, create_access, create_session
from tests.support.tab import Tab

HOST_TOOLS_SOURCE = '''from __future__ import annotations
from dataclasses import dataclass

@dataclass
class Word:
    text: str

def main(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())

def undescribed(): ...

if __name__ == "__main__":
    raise SystemExit("run as a script")
'''


@pytest.fixture
def run_download(tmp_path):
    """A function that runs `command` among `files`, which default to a new learner's zip."""

    def run(command, files=None, **kwargs):
        write_files(files or build_zip_files(), tmp_path / "zip")
        return run_python(tmp_path / "zip", command, **kwargs)

    return run


def extract_python_blocks(markdown):
    return "".join(re.findall(r"(?s)```python(.*?)```", markdown))


def build_openai_environment(server):
    return {"OPENAI_API_KEY": "for-openai", "OPENAI_BASE_URL": f"{server.url}/v1"}


@pytest.mark.parametrize(
    ("command", "input_lines", "pattern"),
    [
        ("first_call.py", [], "Hello!"),
        ("summarize.py", [], "yeast"),
        ("memory_chat.py", ["My name is Ada.", "What is my name?"], "Assistant: Your name is Ada"),
        (
            "shop_agent.py",
            ["How much is the bag?", "And the hat?", "quit"],
            "get_price.*₹1420.*₹399",
        ),
        ("tool_agent.py", ["Delivery fee for 3 kg?", "Delivery fee for 7 kg?"], "kg: 3.*kg: 7"),
        ("loop_sdk.py", [], "4183"),
        ("loop_bind_tools.py", [], "4183"),
        ("loop_agent.py weather in Munich?", [], "sunny"),
    ],
)
def test_program_runs_on_the_stand_in(run_download, provider, command, input_lines, pattern):
    files = build_zip_files(connection=build_connection("ollama", url=provider.url))
    output = run_download(f"stand_in.py {command}", files, input_lines=input_lines)
    assert "Model: the stand-in" in output
    assert re.search(f"(?s){pattern}", output)
    assert "Warning" not in output
    assert provider.requests == []


def test_new_interpreter_prints_to_a_windows_pipe_without_warnings(tmp_path):
    write_files(build_zip_files(), tmp_path / "zip")
    output = run_in_new_interpreter(
        tmp_path / "zip", "stand_in.py shop_agent.py", ["Price of bag?"], PYTHONIOENCODING="cp1252"
    )
    assert "₹1420" in output
    assert "Warning" not in output


@pytest.mark.parametrize(
    ("lesson", "file_name", "input_lines", "expected"),
    [
        (SHOP, "shop_agent.py", ["Price of bags?"], "₹1420"),
        (SUMMARIZER, "summarize.py", [], "yeast"),
    ],
)
def test_single_download_runs_without_its_helper_file(
    run_download, lesson, file_name, input_lines, expected
):
    text = render_download(lesson.build_programs(create_session()), file_name, ModelSetup())
    files = {file_name: text, "stand_in.py": stand_in_file.build_source()}
    assert expected in run_download(f"stand_in.py {file_name}", files, input_lines=input_lines)


def test_key_is_read_from_an_env_file_with_bom_and_crlf(run_download, provider):
    lines = "".join(
        f"{name}={value}\r\n" for name, value in build_openai_environment(provider).items()
    )
    assert "4183" in run_download("loop_agent.py", build_zip_files() | {".env": f"\ufeff{lines}"})
    request = provider.chat_requests[0]
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == "Bearer for-openai"
    assert (request.body["reasoning_effort"], request.body["temperature"]) == ("none", 0)


@pytest.mark.parametrize(
    ("name", "file_name"),
    [("compatible", "first_call.py"), ("compatible", "loop_sdk.py"), ("ollama", "first_call.py")],
)
def test_custom_server_gets_only_its_own_key(run_download, provider, name, file_name):
    connection = build_connection(name, "able", provider.url + "/v1" * (name != "ollama"))
    other_variables = dict.fromkeys(
        ["OPENAI_API_KEY", "OPENAI_ORG_ID", "OLLAMA_API_KEY"], "other-secret"
    )
    run_download(
        file_name,
        build_zip_files(connection=connection),
        SERVER_API_KEY="server-key",
        OPENAI_CUSTOM_HEADERS="X-A: other-secret",
        **other_variables,
    )
    assert provider.chat_requests[0].headers["authorization"] == "Bearer server-key"
    assert "other-secret" not in str(provider.chat_requests[0].headers)


def test_summarizer_summarizes_every_part_of_a_web_page(run_download, provider):
    paragraphs = "".join(f"<p>Fact {n} is that bees dance to share news.</p>" for n in range(100))
    page = f"<html><body><script>hidden()</script><article>{paragraphs}</article></body></html>"
    provider.handle_request = lambda request: (
        httpx2.Response(200, html=page)
        if request.method == "GET"
        else stand_in.handle_request(request)
    )
    options = SummarizerOptions(
        template="Summarize {{it}} {tone}: {website}",
        variables={"tone": "{gruffly}"},
        temperature=0.9,
        parse=False,
    )
    files = build_zip_files(
        options, connection=build_connection("compatible", "small", f"{provider.url}/v1")
    )
    output = run_download(f"summarize.py {provider.url}/bees", files)
    first_part, last_part, combination = provider.chat_requests
    assert b"Fact 0" in combination.raw
    assert output.strip() == stand_in.create_reply(combination.body)["content"]
    assert first_part.body["messages"][0]["content"].startswith("Summarize {it} {gruffly}: Fact 0")
    assert first_part.body["temperature"] == 0.9
    assert b"Fact 99" in last_part.raw


def test_summarizer_sends_its_own_user_agent(run_download, provider):
    def handle_request(request):
        if "python" in request.headers["user-agent"].lower():
            return httpx2.Response(403)
        return httpx2.Response(200, text="Bees dance to share news.")

    provider.handle_request = handle_request
    assert "Bees dance" in run_download(f"stand_in.py summarize.py {provider.url}/bees.txt")


@pytest.mark.parametrize(
    ("source", "expected"),
    [("{url}/page", "403 Forbidden"), ("missing.txt", "Cannot read"), ("empty.txt", "No text")],
)
def test_summarizer_reports_an_unreadable_source(run_download, provider, source, expected):
    provider.handle_request = lambda request: httpx2.Response(403)
    command = f"stand_in.py summarize.py {source.format(url=provider.url)}"
    assert expected in run_download(
        command, build_zip_files() | {"empty.txt": " \n"}, expected_status=1
    )


def test_summarizer_stops_when_summaries_do_not_shrink(run_download, provider):
    provider.handle_request = lambda request: stand_in.handle_request(
        request, lambda body: build_text_message("word " * 200)
    )
    files = build_zip_files(SummarizerOptions(part_kilobytes=1)) | {"long.txt": "word " * 1_200}
    assert "nearly as long" in run_download(
        "summarize.py long.txt", files, expected_status=1, **build_openai_environment(provider)
    )
    assert len(provider.chat_requests) == 6


def test_summarizer_reads_a_file_with_ollama(run_download, provider):
    files = build_zip_files(connection=build_connection("ollama", "able")) | {
        "notes.txt": "\ufeffBees dance to share news."
    }
    assert "Bees dance to share news." in run_download(
        "summarize.py notes.txt", files, OLLAMA_HOST=provider.url
    )
    assert provider.chat_requests[0].body["options"]["num_ctx"] == 8192


@pytest.mark.parametrize(
    ("file_name", "options_class"),
    [("memory_chat.py", MemoryOptions), ("shop_agent.py", ShopOptions)],
)
def test_chat_sends_exact_prompt_and_limited_history(
    run_download, provider, file_name, options_class
):
    prompt = 'Say """{this}""" \\n \0\n# ///\n'
    input_lines = ["One", "Price of hat?", "Three", "exit", "Five"]
    run_download(
        file_name,
        build_zip_files(options_class(prompt, "last", 1)),
        input_lines=input_lines,
        **build_openai_environment(provider),
    )
    messages = provider.chat_requests[-1].body["messages"]
    texts = [message["content"] for message in messages if message["role"] in ("system", "user")]
    assert texts == [prompt, *input_lines[1:3]]


def test_orders_program_asks_for_approval(run_download):
    input_lines = [
        "Order 2 kites",
        "y",
        "Order 3 kites",
        "no",
        "Is the kite in stock?",
        "Order 1 kite",
    ]
    files = build_zip_files(
        ShopOptions(currency="€"), rows=[Row("kite", 7.5, 30), Row("drum", 12.0, None)]
    )
    output = run_download("stand_in.py shop_orders.py", files, input_lines=input_lines)
    assert set(re.findall("Order placed: .*", output)) == {"Order placed: 2 x kite for €15."}
    assert "The stock of kite is 28." in output


def test_agent_has_renamed_tools_and_host_tools(run_download, provider):
    Path("my_tools.py").write_text(HOST_TOOLS_SOURCE)
    host = create_session()
    host.access = create_access(Settings())
    disabled_tools = dict.fromkeys(["calculate", "calculate_premium", "outdoor_seating"], False)
    options = ToolsOptions(
        enabled_tools=disabled_tools,
        enabled_own_tools={"delivery_fee": False},
        names={"get_weather": "sky-1"},
        docstrings={"get_weather": 'The """weather""".'},
    )
    input_lines = ["What is the weather in Munich?", 'Count the words in "a b c"']
    output = run_download(
        "tool_agent.py",
        build_zip_files(options, session=host),
        input_lines=input_lines,
        **build_openai_environment(provider),
    )
    tools = [tool["function"] for tool in provider.chat_requests[0].body["tools"]]
    assert [tool["name"] for tool in tools] == ["sky-1", "main"]
    assert tools[0]["description"] == 'The """weather""".'
    assert re.search(r"(?s)sunny.*\n3\n", output)
    assert "my_tools" not in str(build_zip_files())


LEARNER_SOURCE = """\
from __future__ import annotations
from langchain_core.tools import tool

PRICES = {"kite": 5}  # the shop's program uses these names too
messages = []


def _money(amount):
    return f"${amount:.2f}"


@tool("kite_cost")
def find(count: int = 1) -> str:
    "Get the kite bill for a count of kites."
    return _money(PRICES["kite"] * count)


@tool
def remember(text: str) -> dict:
    "Keep a note."
    messages.append(text)
    return {"notes": messages, "bill": find(len(messages)), "rows": len(PRODUCTS)}
"""


def test_downloaded_agent_matches_the_app(run_download):
    input_lines = [
        "Kite bill for 3 kites?",
        'Keep a note "tea"',
        'Keep a note "jam"',
        "What is the price of the hat?",
    ]
    page = Tab("tools").fill("tool_code", LEARNER_SOURCE).fill("tool_on.get_price", True)
    app_results = [
        page.ask(question).get_turns("tools")[-1].get_steps(ToolResult)[0].text
        for question in input_lines
    ]
    output = run_download(
        "stand_in.py tool_agent.py", build_zip_files(session=page.session), input_lines=input_lines
    )
    assert re.findall(r"Tool Message =+\nName: \w+\n\n(.*)", output) == app_results
    assert app_results[2] == '{"notes": ["tea", "jam"], "bill": "$10.00", "rows": 5}'


def test_learner_loop_runs(run_download):
    files = build_zip_files(SavedCode({"own-loop": get_tasks()["own-loop"].solution}))
    assert "The fee is 55." in run_download("stand_in.py own_loop.py", files)


def test_break_it_prints_broken_and_fixed_outcomes(run_download):
    output = run_download("stand_in.py break_it.py")
    outcomes = re.findall(r"The run ended with (\w+)|The user is told: (.*)", output)
    assert [error for error, _ in outcomes] == ["SyntaxError", "", "", "GraphRecursionError", ""]
    assert outcomes[-1][1].startswith("Sorry")


def test_break_it_limits_a_looping_model_in_every_case(run_download, provider):
    provider.handle_request = create_counting_server(1_000)
    run_download(
        "break_it.py",
        build_zip_files(BreakItOptions({"recursion-limit_limit": 4})),
        **build_openai_environment(provider),
    )
    assert len(provider.chat_requests) == 3 * 10 + 2 * 2


def test_homework_fails_and_its_solution_passes(run_download):
    assert run_download("homework.py", expected_status=1).count("not written yet") == 3
    assert "3 of 3 done" in run_download("homework_solution.py")


def test_homework_check_explains_each_wrong_answer(run_download):
    files = build_zip_files()
    for original, replacement in [
        (" | StrOutputParser()", ""),
        ("invoke(history)", "invoke(question)"),
        ("[shipping_cost]", "[]"),
    ]:
        files["homework_solution.py"] = files["homework_solution.py"].replace(original, replacement)
    output = run_download("homework_solution.py", files, expected_status=1)
    assert re.search("(?s)End it with a parser.*model should get.*did not call.*0 of 3", output)


def test_cheat_sheet_runs_on_the_stand_in(run_download):
    files = build_zip_files()
    files["sheet.py"] = extract_python_blocks(files["cheat_sheet.md"])
    assert re.search(r"(?s)Ada.*[Bb]read.*799", run_download("stand_in.py sheet.py", files))


def test_downloads_use_the_packs_content(run_download):
    pack = ACTIVE_PACK.refresh("pharmacy")
    files = build_zip_files()
    del files["stand_in.py"], files["course.ipynb"]  # the stand-in's rules hold example words
    default_words = re.compile(r"(?i)\b(hats?|bags?|pants|bread|yeast)\b")
    assert [name for name, text in files.items() if default_words.search(text)] == []

    sheet = extract_python_blocks(files["cheat_sheet.md"])
    output = run_download("stand_in.py sheet.py", build_zip_files() | {"sheet.py": sheet})
    assert f"£{pack.rows[0].price:.2f}" in output
    assert "pharmac" in run_download("stand_in.py summarize.py").lower()


def test_notebook_runs_without_other_files(tmp_path):
    text = build_zip_files(rows=[Row("pants", 77.0, 1), Row("hat", 5.0, 9)])["course.ipynb"]
    nbformat.validate(notebook := nbformat.reads(text, as_version=4))
    NotebookClient(notebook, timeout=180, skip_cells_with_tag="install").execute(cwd=tmp_path)
    printed = "".join(
        output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ())
    )
    assert re.search(
        "(?s)yeast.*name is Ada.*₹77.*Order placed.*4183.*GraphRecursionError", printed
    )


@pytest.mark.parametrize(
    "server_class",
    [
        fake_providers.FakeReasoningOpenAI,
        fake_providers.FakeDeepSeek,
        fake_providers.FakeMistral,
        fake_providers.FakeAzure,
    ],
)
def test_agent_completes_a_tool_call_on_a_strict_server(run_download, server_class, monkeypatch):
    if server_class is fake_providers.FakeDeepSeek:
        monkeypatch.setitem(OPTIONS_BY_HOST, "127.0.0.1", OPTIONS_BY_HOST["api.deepseek.com"])
    with closing(server_class()) as server:
        name = "gpt-6-luna" if server_class is fake_providers.FakeAzure else server.model
        files = build_zip_files(connection=build_connection("compatible", name, server.base_url))
        assert "4183" in run_download("loop_agent.py", files, SERVER_API_KEY=HOST_KEY)
