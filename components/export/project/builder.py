"""Build the files of the Project's download: a Python project around the learner's agent.py."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import tomli_w

from components.curriculum.program import Program, read_source
from components.export import stand_in_file
from components.export.literals import format_literal
from components.export.model_setup import ModelSetup
from components.export.project.case_files import format_stage
from components.export.project.harness_files import read_harness_files
from components.export.source import render_program
from components.harness.cases.schema import Stage
from components.packs.project import Project

TEMPLATE_DIRECTORY = Path(__file__).with_name("files")
STATIC_PATHS = (
    "chat.py",
    "server.py",
    "mcp_tools.py",
    "loader.py",
    "tests/conftest.py",
    "tests/test_cases.py",
    "tests/live_model.py",
)
IGNORED_PATHS = (".env", ".venv/", "__pycache__/", "build/", "*.egg-info/", "conversations.db*")
# The browser has both, so agent.py may import either.
BROWSER_PROVIDER_PACKAGES = ("langchain-ollama", "langchain-openai")


def build_project_files(
    code: str,
    project: Project,
    stages: Sequence[Stage],
    data_files: Mapping[str, bytes],
    setup: ModelSetup,
) -> dict[str, bytes]:
    """Return the content of each file, by relative path. `code` becomes agent.py, unchanged."""
    customers = {"context_field": project.context_field, "customers": dict(project.customers)}
    env_template = read_source(stand_in_file.FILES_DIRECTORY / "env.example")
    texts = {
        "agent.py": code,
        "README.md": _render_readme(project, stages, setup),
        "pyproject.toml": _render_pyproject(setup),
        "models.py": _render_models(setup),
        "customers.toml": tomli_w.dumps(customers),
        "stand_in.py": _build_stand_in_source(),
        ".env.example": env_template.format(key_name=setup.key_name),
        ".gitignore": "".join(f"{path}\n" for path in IGNORED_PATHS),
        **{path: read_source(TEMPLATE_DIRECTORY / path) for path in STATIC_PATHS},
    }
    for number, stage in enumerate(stages, 1):
        texts[_get_case_path(number, stage)] = format_stage(stage, project.context_field)
    return {
        **{path: text.encode(errors="replace") for path, text in texts.items()},
        **data_files,
        "tests/data.db": data_files["data.db"],  # so that a refund in chat.py changes no score
        **read_harness_files(),
    }


def _get_case_path(number: int, stage: Stage) -> str:
    return f"tests/cases/{number:02}-{stage.id}.toml"


def _fill_template(file_name: str, **values: str) -> str:
    return string.Template(read_source(TEMPLATE_DIRECTORY / file_name)).substitute(values)


def _render_readme(project: Project, stages: Sequence[Stage], setup: ModelSetup) -> str:
    """Fill in the README, with the first case of `stages` as its example."""
    first_case = stages[0].cases[0]
    example_case = replace(first_case, id="my-case", turns=first_case.turns[:1])
    example = format_stage(replace(stages[0], cases=(example_case,)), project.context_field)
    return _fill_template(
        "README.md",
        key_name=setup.key_name,
        first_case_id=first_case.id,
        example_case=example[example.index("\n[[cases]]") :].strip(),
    )


def _render_pyproject(setup: ModelSetup) -> str:
    packages = {*BROWSER_PROVIDER_PACKAGES, *setup.get_requirements(with_embeddings=True)}
    lines = [f"    {format_literal(package)}," for package in sorted(packages)]
    return _fill_template("pyproject.template", provider_packages="\n".join(lines))


def _render_models(setup: ModelSetup) -> str:
    agent_setup = replace(setup, options={**setup.options, **setup.tool_options})
    return render_program(Program("models.py", TEMPLATE_DIRECTORY / "models.py"), agent_setup)


def _build_stand_in_source() -> str:
    """Return stand_in.py without its script header, with which uv would ignore pyproject.toml."""
    return stand_in_file.build_source().partition("# ///\n")[2]
