"""Running cases of the default project, in a harness process or through a browser session."""

import base64
import functools

import msgspec

from components.harness.cases.command import build_run_case_command
from components.harness.cases.records import CaseResult
from components.harness.cases.schema import MAX_MODEL_CALLS
from components.packs.loader import load_pack
from components.packs.project import get_project_files, load_project
from components.runtime.browser.session import BrowserSession
from components.runtime.runs import background
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Turn
from tests.support.waiting import wait_until

DEFAULT_PACK = load_pack("")
PROJECT = load_project(DEFAULT_PACK)
STAGES = {stage.id: stage for stage in PROJECT.stages}
CASES = {case.id: case for case in PROJECT.cases}


@functools.cache
def encode_project_files(pack=DEFAULT_PACK):
    files = get_project_files(pack)
    return {path: {"base64": base64.b64encode(data).decode()} for path, data in files.items()}


def execute_case(harness, source, case, respond=None, files=None):
    """Return the record of the command. With `respond`, the case is live."""
    command = build_run_case_command(source, case, is_live=bool(respond))
    return harness.execute(command | {"files": files or encode_project_files()}, respond)


def run_case(harness, source, case, respond=None, files=None):
    result = execute_case(harness, source, case, respond, files).result
    assert result["status"] == "ok", result
    return msgspec.convert(result["case_result"], CaseResult)


def find_failures(harness, source, cases):
    """Return the first failed check of each case that fails, by the case's id."""
    results = [run_case(harness, source, case) for case in cases]
    return {result.case_id: result.failures[0] for result in results if not result.is_passed}


def replace_once(source, old, new):
    assert source.count(old) == 1, old
    return source.replace(old, new)


def run_live_case(session, connection, case, timeout=120):
    """Play `case` against the solution through the relay. Return its result, and its turn."""
    browser, results = session.get_transient(BrowserSession), []
    command = build_run_case_command(PROJECT.solution, case, is_live=True)
    files = get_project_files(DEFAULT_PACK)
    run = Run(Turn(case.title, is_program=True), connection)
    run.call_limit.max_calls = MAX_MODEL_CALLS * len(case.expanded_turns)
    background.start_run(run, lambda run: results.append(browser.execute(run, command, files)))
    wait_until(run.idle.is_set, timeout=timeout)
    assert [result["status"] for result in results] == ["ok"], (results, run.turn.failure)
    return msgspec.convert(results[0]["case_result"], CaseResult), run.turn
