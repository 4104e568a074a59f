"""The contents of the Project's download, and of the learner's work in the zip on Home."""

import ast
import re
import tomllib

import pytest

from components.course import COURSE
from components.curriculum.saved_programs import PlaygroundOptions, SavedProgram
from components.export.project.builder import build_project_files
from components.export.project.case_files import format_stage
from components.export.providers import build_model_setup
from components.harness.cases.parsing import parse_table
from components.harness.cases.schema import Case, CaseTurn, ScriptStep, Stage
from components.packs.project import get_project_files
from components.ui.widgets.programs import build_course_zip
from tests.support.cases import DEFAULT_PACK, PROJECT
from tests.support.downloads import build_connection
from tests.support.project_download import (
    create_project_session,
    download_project,
    read_binary_zip,
)
from tests.support.runs import HOST_KEY, create_connection, create_session


def parse_cases(text):
    return [parse_table(Case, table) for table in tomllib.loads(text)["cases"]]


def build_files(connection):
    data_files, setup = get_project_files(DEFAULT_PACK), build_model_setup(connection)
    return build_project_files("", PROJECT, PROJECT.stages, data_files, setup)


def test_agent_and_data_are_unchanged():
    code = "\ufeff# ₹ $key_name {x}\r\n\tdef broken(  \n\n"
    files = download_project(create_project_session(code))
    assert files["agent.py"] == code.encode()
    assert get_project_files(DEFAULT_PACK).items() <= files.items()


def test_case_files_and_the_readme_example_contain_the_cases():
    files = download_project(create_session())
    texts = [files[path].decode() for path in sorted(files) if path.startswith("tests/cases/")]
    assert [case for text in texts for case in parse_cases(text)] == PROJECT.cases
    assert """calls = ['get_price("hat")']""" in texts[0]
    [example] = parse_cases(re.search(r"(?s)```toml\n(.*?)```", files["README.md"].decode())[1])
    assert example.turns == PROJECT.cases[0].turns


@pytest.mark.parametrize(
    "text", ['a "b"', "'''\"\"\"", "x\n[[cases]]\r\n", '"\\n', '"\x00\x7f\u2028 🙂', "# = ,"]
)
def test_a_learner_s_text_stays_text_in_a_case_file(text):
    turns = (
        CaseTurn(text, script=(ScriptStep(say=text),), structured={text: [text, 1.5]}),
        CaseTurn(text, script=(), max_model_calls=0, answer_contains=((text, "b"),)),
    )
    case = Case("own", text, turns, context_field="user")
    assert parse_cases(format_stage(Stage("id", "A\ntitle", "", (), (case,)), "other")) == [case]


def test_harness_has_only_the_modules_that_cases_need():
    names = {path.removeprefix("harness/") for path in download_project(create_session())}
    assert {"cases/runner.py", "transport/__init__.py"} <= names
    assert not names & {"pyodide_host.py", "stdio_host.py", "agent_chat.py", "cases/recording.py"}


@pytest.mark.parametrize("provider_name", ["openai", "ollama"])
def test_a_learner_s_download_has_nothing_of_the_host_s(provider, provider_name):
    files = build_files(create_connection(provider, provider_name, learner="a"))
    secrets = [HOST_KEY.encode(), provider.url.removeprefix("http://").encode()]
    assert [path for path in files if any(secret in files[path] for secret in secrets)] == []


@pytest.mark.parametrize(
    ("preset", "package", "model_name"),
    [("groq", "langchain-groq", "groq:chosen"), ("ollama", "langchain-ollama", "ollama:chosen")],
)
def test_project_uses_the_learner_s_model(provider, preset, package, model_name):
    url = provider.url if preset == "ollama" else ""
    files = build_files(build_connection(preset, "chosen", url))
    assert package in tomllib.loads(files["pyproject.toml"].decode())["project"]["dependencies"]
    assert repr(model_name) in ast.unparse(ast.parse(files["models.py"]))
    key_name = re.search(r"(?m)^\w+=$", files[".env.example"].decode())[0]
    assert key_name in files["README.md"].decode()


def test_home_zip_omits_work_that_was_not_started():
    files = read_binary_zip(build_course_zip(create_project_session(PROJECT.starting_code), COURSE))
    assert [path for path in files if "/" in path] == []


def test_home_zip_has_the_project_and_the_playground_programs():
    session, options = create_project_session("# mine"), PlaygroundOptions()
    for program in (
        SavedProgram("query.py", 'open("data.db")'),
        SavedProgram("a.py", "import helper", {"helper.py": "# of a"}),
        SavedProgram("b.py", "import helper", {"helper.py": "# of b"}),
    ):
        options = options.with_program(program)
    session.state.set_options(options)
    files = read_binary_zip(build_course_zip(session, COURSE))
    project_files = {f"my-agent/{path}": data for path, data in download_project(session).items()}
    assert project_files.items() <= files.items()
    assert files["playground/query.py"] == b'open("data.db")'
    assert files["playground/data.db"] == files["my-agent/data.db"]
    assert files["playground/a/helper.py"] == b"# of a"
    assert files["playground/b/b.py"] == b"import helper"
