"""Evaluates the learner's agent.py in their browser, with the Project's cases."""

from collections.abc import Sequence

from components.common import limits
from components.common.errors import ErrorCode
from components.harness.cases.command import build_run_case_command
from components.harness.cases.schema import Case, Stage
from components.lessons.evaluate.run import Configuration, Evaluation, ScoredTurn, calculate_usage
from components.lessons.project import results, work
from components.lessons.project.case_runs import CaseTraces, execute_case
from components.packs.active import get_pack
from components.packs.project import get_project_files
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure, Turn
from components.runtime.session import Session
from components.runtime.storage.state import LearnerState

CASE_METRIC = "Cases passed"


class ProjectEvaluation(Evaluation):
    """Runs the cases of `stages` live on the agent.py of `session`. It starts when it is created.

    An empty system prompt keeps the one in agent.py. The Project's code and results do not change.
    """

    metrics = (CASE_METRIC,)
    empty_prompt_label = "the prompt in agent.py"

    def __init__(
        self, session: Session, stages: Sequence[Stage], configurations: Sequence[Configuration]
    ) -> None:
        for configuration in configurations:
            validate_project_configuration(configuration)
        cases = [case for stage in stages for case in stage.cases]
        super().__init__(cases, configurations, build_project_inputs(session.state, stages))
        self._stage_titles = {  # such as "Stage 8", because the chart omits labels that do not fit
            case.id: work.format_stage_title(stage).partition(":")[0]
            for stage in stages
            for case in stage.cases
        }
        self.chart_metrics = list(dict.fromkeys(self._stage_titles.values()))
        self.customers = work.get_project().customers
        self._code = work.get_runnable_code(session.state)
        self._files = get_project_files(get_pack())
        self._browser = session.get_transient(BrowserSession)
        self._traces = CaseTraces()
        self._scored_turns: dict[Turn, ScoredTurn] = {}
        self._previous_turn: Turn | None = None
        self._start_batch(limits.PROGRAM_MODEL_CALLS, uses_job_slots=False)

    def score_turns(self) -> list[ScoredTurn]:
        return list(self._scored_turns.copy().values())  # the batch's thread adds to it

    def get_external_failure(self, turn: Turn) -> Failure | None:
        return None if turn in self._scored_turns else turn.failure

    def build_csv_fields(self, scored: ScoredTurn) -> dict[str, str]:
        return {
            "stage": self._stage_titles[scored.case.id],
            "case": scored.case.title,
            "failed checks": "\n".join(check.label for check in scored.failures),
            "expected": "\n".join(check.expected for check in scored.failures),
            "actual": "\n".join(check.actual for check in scored.failures),
        }

    def _run_case(self, run: Run, case: Case, configuration: Configuration) -> None:
        turn = run.turn
        if self._previous_turn and (failure := self.get_external_failure(self._previous_turn)):
            self._previous_turn.steps = [failure]  # it has no score, so nobody can inspect it
            if failure.code == ErrorCode.STOPPED:  # as when another page takes over the browser
                run.stop()
                return
        self._previous_turn = turn
        command = build_run_case_command(self._code, case, is_live=True)
        command["system_prompt"] = configuration.system_prompt.strip()
        if not (outcome := execute_case(self._browser, run, command, self._files)):
            return
        is_passed = not outcome.failed_checks
        scores = {CASE_METRIC: is_passed, self._stage_titles[case.id]: is_passed}
        failures = results.shorten_failures(outcome.failed_checks)
        self._scored_turns[turn] = ScoredTurn(
            configuration, case, turn, scores, failures, calculate_usage(turn)
        )
        self._traces.add_turn((case.id, configuration.name), turn, is_passed=is_passed)
        run.finish(outcome.failure)


def validate_project_configuration(configuration: Configuration) -> None:
    """Raise `WorkshopError` for too long a prompt. A learner may use the host's model."""
    limits.validate_length("The system prompt", configuration.system_prompt, limits.PROMPT_CHARS)


def build_project_inputs(state: LearnerState, stages: Sequence[Stage]) -> dict[str, object]:
    """Return the `inputs` of an `Evaluation` of the learner's agent."""
    return {
        "the cases": [case for stage in stages for case in stage.cases],
        "agent.py": work.calculate_digest(work.get_code(state)),
    }
