"""Saving the results of cases, and what they say about each stage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from components.curriculum.lesson import StageProgress
from components.harness.cases.records import CaseCheck
from components.harness.cases.schema import Case, Stage
from components.lessons.project import work
from components.lessons.project.options import SavedResult, SavedResults
from components.runtime.storage.state import LearnerState

MAX_SAVED_FAILURES = 3  # for one case; the first is usually the cause of the others
MAX_CHECK_CHARS = 600

type StageStatus = Literal["open", "passed", "regressed"]


class CaseScore(NamedTuple):
    """The counts for a list of cases."""

    case_count: int
    run_count: int
    passed_count: int
    outdated_count: int  # results for other code than the current one

    @property
    def is_full(self) -> bool:
        """Whether the current code passes every case."""
        return self.passed_count == self.case_count and not self.outdated_count


def get_results(state: LearnerState, *, is_live: bool = False) -> Mapping[str, SavedResult]:
    """Return the scripted or the live results, by case id."""
    results = state.get_options(SavedResults)
    return results.live if is_live else results.scripted


def save_result(state: LearnerState, case: Case, result: SavedResult, *, is_live: bool) -> None:
    """Save `result`, and complete each stage in which the same code passes every case."""
    failures = shorten_failures(result.failures)
    results = {**get_results(state, is_live=is_live), case.id: replace(result, failures=failures)}
    case_ids = {other.id for other in work.list_cases(state)}  # the others were deleted
    results = {case_id: saved for case_id, saved in results.items() if case_id in case_ids}
    state.update_options(SavedResults, **{"live" if is_live else "scripted": results})
    for stage in () if is_live else work.get_project().stages:
        if calculate_score(stage.cases, results, result.code_digest).is_full:
            state.progress[get_progress_key(stage)] = "done"


def shorten_failures(checks: Sequence[CaseCheck]) -> tuple[CaseCheck, ...]:
    """Return the first of the failed `checks`, with texts of a bounded length."""
    return tuple(map(_shorten_check, checks[:MAX_SAVED_FAILURES]))


def calculate_score(
    cases: Sequence[Case], results: Mapping[str, SavedResult], code_digest: str
) -> CaseScore:
    """Count the `results` of `cases`. One is outdated unless it has `code_digest`."""
    saved = [results[case.id] for case in cases if case.id in results]
    return CaseScore(
        case_count=len(cases),
        run_count=len(saved),
        passed_count=sum(result.is_passed for result in saved),
        outdated_count=sum(result.code_digest != code_digest for result in saved),
    )


def get_progress_key(stage: Stage) -> str:
    """Return the key in `LearnerState.progress` that is set once `stage` has passed."""
    return f"project.{stage.id}"


def get_stage_status(state: LearnerState, stage: Stage) -> StageStatus:
    """Return whether `stage` has passed, and whether a case has failed since."""
    if get_progress_key(stage) not in state.progress:
        return "open"
    return "regressed" if _get_failed_results(state, stage) else "passed"


def get_project_progress(state: LearnerState) -> StageProgress:
    """Return the current stage, and the project's cases that block the learner there.

    A failure in an earlier stage counts only for the current code, which Catch up may replace.
    """
    current_stage = work.get_current_stage(state)
    code_digest = work.calculate_digest(work.get_code(state))
    failing_ids = []
    for stage in work.get_project().stages:
        is_current = stage.id == current_stage.id
        for case_id, result in _get_failed_results(state, stage).items():
            if is_current or result.code_digest == code_digest:
                failing_ids.append(case_id)
        if is_current:
            break
    return StageProgress(current_stage.id, tuple(failing_ids))


def _get_failed_results(state: LearnerState, stage: Stage) -> dict[str, SavedResult]:
    """Return the scripted results of the cases in `stage` that failed, by case id."""
    results = get_results(state)
    case_ids = [case.id for case in stage.cases if case.id in results]
    return {case_id: results[case_id] for case_id in case_ids if results[case_id].failures}


def _shorten_check(check: CaseCheck) -> CaseCheck:
    def shorten_text(text: str) -> str:
        return text if len(text) <= MAX_CHECK_CHARS else f"{text[:MAX_CHECK_CHARS]}…"

    return replace(
        check,
        label=shorten_text(check.label),
        expected=shorten_text(check.expected),
        actual=shorten_text(check.actual),
    )
