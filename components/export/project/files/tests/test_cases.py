"""One test for each case in cases/*.toml, with the same runner and scorer as the app."""

import base64
import tomllib
from dataclasses import dataclass
from typing import Any

import pytest

from harness.cases.parsing import CaseFormatError, parse_table
from harness.cases.runner import CaseInterruptedError, CasePlayer
from harness.cases.schema import Case
from harness.workspace import Workspace
from loader import CONTEXT_FIELD, DEFAULT_CUSTOMER, DIRECTORY


@dataclass
class CaseFile:
    """The top level of a file in cases/."""

    cases: tuple[dict[str, Any], ...] = ()


def load_cases():
    """Yield each case as a test parameter, with an id such as 03-memory/follow-up."""
    defaults = {"customer": DEFAULT_CUSTOMER, "context_field": CONTEXT_FIELD}
    for path in sorted(DIRECTORY.glob("tests/cases/*.toml")):
        try:
            tables = parse_table(CaseFile, tomllib.loads(path.read_text("utf-8-sig"))).cases
            cases = [parse_table(Case, defaults | t, ("cases", i)) for i, t in enumerate(tables)]
        except (CaseFormatError, tomllib.TOMLDecodeError) as error:
            raise pytest.Collector.CollectError(f"tests/cases/{path.name}: {error}") from None
        yield from (pytest.param(case, id=f"{path.stem}/{case.id}") for case in cases)


def read_files() -> dict:
    """Return what a case's temporary directory contains: your modules, documents/ and data.db."""
    paths = [*DIRECTORY.glob("*.py"), *DIRECTORY.glob("documents/**/*")]
    sources = {path.relative_to(DIRECTORY).as_posix(): path for path in paths if path.is_file()}
    sources["data.db"] = DIRECTORY / "tests/data.db"
    return {name: {"base64": base64.b64encode(path.read_bytes())} for name, path in sources.items()}


def describe_failures(case: Case, result) -> str:
    turn_index = result.failures[0].turn_index
    lines = [case.title, f"Message {turn_index + 1}: {case.expanded_turns[turn_index].message}"]
    for check in result.failures:
        lines += ["", check.label, f"  Expected: {check.expected}", f"  Actual:   {check.actual}"]
    if result.error:
        lines += ["", result.error["traceback"]]
    return "\n".join(lines)


@pytest.mark.parametrize("case", list(load_cases()))
def test_case(case, host):
    source = (DIRECTORY / "agent.py").read_text("utf-8-sig")
    with Workspace(read_files()) as workspace:
        player = CasePlayer(case, workspace, host, is_live=bool(host.model_process))
        try:
            result = player.play(source)
        except CaseInterruptedError as error:
            pytest.exit(f"The model did not answer. {error.result.get('message', '')}")
    if not result.is_passed:
        pytest.fail(describe_failures(case, result), pytrace=False)
