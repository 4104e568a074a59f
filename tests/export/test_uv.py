"""Downloads under `uv run`, which installs only the dependencies in a program's header."""

import subprocess
from contextlib import closing

import pytest

from components.lessons.shop.options import ShopOptions
from tests.support.downloads import (
    UV,
    UV_OPTIONS,
    build_connection,
    build_zip_files,
    require_package_index,
    run_with_uv,
    write_files,
)
from tests.support.fake_providers import FakeAnthropic
from tests.support.runs import HOST_KEY, create_connection


@pytest.fixture(scope="module", autouse=True)
def package_index():
    require_package_index()


@pytest.fixture(scope="module")
def shared_venv(tmp_path_factory):
    """One environment for all runs, because compiling LangChain's bytecode takes seconds."""
    return tmp_path_factory.mktemp("uv") / "venv"


def test_program_gets_the_dependencies_of_programs_that_it_imports(provider, tmp_path, shared_venv):
    files = build_zip_files(
        ShopOptions(documents=True), connection=create_connection(provider, "ollama")
    )
    write_files(files, tmp_path / "zip")
    lines = ["What's your return policy?", "Order 2 hats", "y"]
    output = run_with_uv(tmp_path / "zip", "shop_orders.py", lines, venv=shared_venv)
    assert "30 days" in output
    assert "Order placed" in output


@pytest.mark.parametrize(
    ("command", "expected"),
    [("summarize.py", "yeast"), ("loop_sdk.py", "4183"), ("stand_in.py loop_agent.py", "4183")],
)
def test_program_reads_its_key_from_the_env_file(tmp_path, shared_venv, command, expected):
    with closing(FakeAnthropic()) as server:
        files = build_zip_files(connection=build_connection("anthropic", url=server.base_url))
        env_file = files[".env.example"].replace("_KEY=\n", f"_KEY={HOST_KEY}\n")
        write_files(files | {".env": env_file}, tmp_path / "zip")
        assert expected in run_with_uv(tmp_path / "zip", command, venv=shared_venv)
        assert bool(server.chat_requests) != command.startswith("stand_in.py")


@pytest.mark.parametrize("preset", ["gemini", "groq", "openrouter"])
def test_provider_package_installs_from_wheels(tmp_path, preset):
    """The newest versions that resolve must install, as they do without `--no-build`."""
    write_files(
        build_zip_files(connection=build_connection(preset, "some-model")), tmp_path / "zip"
    )
    script = tmp_path / "zip" / "ask_documents.py"
    for command in (["lock"], ["sync", "--frozen", "--no-build"]):
        arguments = [*UV, *command, *UV_OPTIONS, "--script", script]
        result = subprocess.run(arguments, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
