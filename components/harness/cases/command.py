"""The `run_case` command and its result."""

from dataclasses import asdict
from typing import Literal, NotRequired, TypedDict

from ..protocol import CommandResult, Files, JsonObject
from .schema import Case


class RunCaseCommand(TypedDict):
    """Load `source` as agent.py in a new directory that contains `files`, and play `case`.

    If `live` is false, the scripted model answers, and the host gets events but no requests.
    """

    type: Literal["run_case"]
    source: str
    case: JsonObject  # a `Case`
    live: bool
    system_prompt: NotRequired[str]  # in a live run, replaces the main agent's unless it is empty
    files: NotRequired[Files]


class RunCaseResult(CommandResult):
    """An exception in the learner's code is a failed check, so `status` is still "ok"."""

    case_result: NotRequired[JsonObject]  # a `CaseResult`, if `status` is "ok"


def build_run_case_command(source: str, case: Case, *, is_live: bool = False) -> RunCaseCommand:
    """Return the command, without `files`, that plays `case` against the agent in `source`."""
    return {"type": "run_case", "source": source, "case": asdict(case), "live": is_live}
