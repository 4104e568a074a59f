"""Running cases in the learner's browser, and keeping their turns for the inspector."""

import pickle
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from components.browser_python.messages import convert_message
from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.harness.cases.command import RunCaseCommand, build_run_case_command
from components.harness.cases.records import CaseCheck, CaseResult
from components.harness.cases.schema import Case
from components.lessons.project import results, work
from components.lessons.project.options import SavedResult
from components.llm.call_limit import CallLimit
from components.llm.connection import STAND_IN, Connection
from components.packs.active import get_pack
from components.packs.project import get_project_files
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure, Turn
from components.runtime.session import Session

BATCH_NAME = "project"
SCRIPTED_MODEL = "scripted model"
BYTES_PER_STEP = 300  # about what Python needs for a step's objects, besides their text
# These are the fault of the code or the model. Any other failure says nothing about the case.
SCORED_ERROR_CODES = (
    ErrorCode.PROGRAM_EXCEPTION,
    ErrorCode.STEP_LIMIT,
    ErrorCode.INVALID_TOOL_CALL,
    ErrorCode.REPLY_TRUNCATED,
)


class CaseInterruption(NamedTuple):
    """The case at which a batch ended early, and why."""

    case: Case
    failure: Failure


class CaseOutcome(NamedTuple):
    """The failed checks of a case, and the error with which its run must finish, if any."""

    failed_checks: list[CaseCheck]
    failure: Failure | None


class _CaseTrace(NamedTuple):
    turn: Turn
    size: int
    is_passed: bool


class CaseTraces:
    """The latest turn of each case, within `CASE_TRACES_MB` for one session."""

    def __init__(self) -> None:
        self._traces: dict[Hashable, _CaseTrace] = {}  # oldest first

    def find_turn(self, case: Case, *, is_live: bool) -> Turn | None:
        trace = self._traces.get((case.id, is_live))
        return trace.turn if trace else None

    def add_turn(self, key: Hashable, turn: Turn, *, is_passed: bool) -> None:
        """Keep `turn` under `key`. Over the limit, discard older turns, passing ones first."""
        self._traces.pop(key, None)
        size = len(pickle.dumps(turn.steps)) + BYTES_PER_STEP * len(turn.steps)
        total_size = size + sum(trace.size for trace in self._traces.values())
        for old_key, trace in sorted(self._traces.items(), key=lambda item: not item[1].is_passed):
            if total_size > limits.CASE_TRACES_MB * 2**20:
                total_size -= trace.size
                del self._traces[old_key]
                trace.turn.steps = []  # its batch still refers to the turn
        self._traces[key] = _CaseTrace(turn, size, is_passed)


def execute_case(
    browser: BrowserSession, run: Run, command: RunCaseCommand, files: Mapping[str, bytes]
) -> CaseOutcome | None:
    """Run `command` in `browser`, and return the outcome of its case.

    A failure that is not the case's own has no outcome: it finishes `run`, or raises.
    """
    try:
        output = browser.execute(run, command, files)
    except WorkshopError as error:
        if error.code != ErrorCode.STEP_LIMIT:
            raise
        check = CaseCheck("cost", "The conversation ends", False, "an answer", error.cause)
        return CaseOutcome([check], Failure(error.cause, "", error.code))
    if output.get("status") != "ok":
        run.finish(browser.create_failure(output.get("error")))
        return None
    result: CaseResult = convert_message(output.get("case_result"), CaseResult)
    model_error = browser.model_error  # the code may have caught it, and then failed a check
    if result.failures and model_error and model_error.code not in SCORED_ERROR_CODES:
        raise model_error
    failure = browser.create_failure(result.error) if result.error else None
    return CaseOutcome(result.failures, failure)


class CaseBatch:
    """Runs `cases` on the learner's code, and saves each result. It starts when it is created.

    The model is scripted, unless there is a `connection`. A failure that is not the case's own,
    such as Stop or a spent budget, ends the batch.
    """

    def __init__(
        self, session: Session, cases: Sequence[Case], connection: Connection | None = None
    ) -> None:
        self.cases, self.is_live = list(cases), connection is not None
        self._session = session
        self._state = session.state  # Start over replaces it, and must not get a late result
        self._code = work.get_runnable_code(session.state)
        self._files = get_project_files(get_pack())
        self.verdicts: list[bool] = []  # whether each case passed, up to the current one
        self._runs = [self._create_run(case, connection) for case in cases]
        jobs = [(run, partial(self._run_case, index)) for index, run in enumerate(self._runs)]
        self.batch = Batch(jobs, uses_job_slots=False)

    @property
    def interruption(self) -> CaseInterruption | None:
        index = len(self.verdicts)
        if index < len(self.cases) and (failure := self._runs[index].turn.failure):
            return CaseInterruption(self.cases[index], failure)
        return None

    def _create_run(self, case: Case, connection: Connection | None) -> Run:
        turn = Turn(case.turns[0].message)
        run = Run(turn, connection or STAND_IN, call_limit=CallLimit(limits.PROGRAM_MODEL_CALLS))
        if not connection:
            turn.model = SCRIPTED_MODEL
        return run

    def _run_case(self, index: int, run: Run) -> None:
        if index > len(self.verdicts):  # an earlier case was interrupted
            run.stop()
            return
        case, browser = self.cases[index], self._session.get_transient(BrowserSession)
        command = build_run_case_command(self._code, case, is_live=self.is_live)
        if outcome := execute_case(browser, run, command, self._files):
            self._save_result(run, case, *outcome)

    def _save_result(
        self, run: Run, case: Case, failed_checks: list[CaseCheck], failure: Failure | None
    ) -> None:
        result = SavedResult(
            work.calculate_digest(self._code),
            model=run.turn.model if self.is_live else "",
            failures=tuple(failed_checks),
            error_line=failure.line if failure else None,
        )
        results.save_result(self._state, case, result, is_live=self.is_live)
        traces = self._session.get_transient(CaseTraces)
        traces.add_turn((case.id, self.is_live), run.turn, is_passed=result.is_passed)
        self.verdicts.append(result.is_passed)
        run.finish(failure)  # last, because the page reruns as soon as the last run is done


@dataclass
class _LatestBatch:
    case_batch: CaseBatch | None = None


def start_cases(
    session: Session, cases: Sequence[Case], connection: Connection | None = None
) -> None:
    """Stop the previous cases, and start a `CaseBatch`. Raise if the code is too long."""
    if previous := find_latest_batch(session):
        previous.batch.stop()
    case_batch = CaseBatch(session, cases, connection)
    session.get_transient(_LatestBatch).case_batch = case_batch
    session.track_batch(BATCH_NAME, case_batch.batch)


def find_latest_batch(session: Session) -> CaseBatch | None:
    return session.get_transient(_LatestBatch).case_batch


def find_running_batch(session: Session) -> CaseBatch | None:
    case_batch = find_latest_batch(session)
    return case_batch if case_batch and case_batch.batch.current_run else None
