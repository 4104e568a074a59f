"""Runs cases on one or more configurations of an agent, and collects the scored turns."""

import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from components.harness.cases.records import CaseCheck
from components.harness.cases.schema import Case
from components.llm.call_limit import CallLimit
from components.llm.connection import Connection
from components.llm.prices import calculate_total_cost
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Job, Run
from components.runtime.runs.steps import Failure, Turn

MAX_CONSECUTIVE_FAILURES = 3  # after these, a configuration's other cases are skipped


class Configuration(NamedTuple):
    """A model and a system prompt to evaluate."""

    name: str
    connection: Connection
    system_prompt: str


class TurnUsage(NamedTuple):
    """What a turn used. It outlives the turn's steps, which may be discarded to save memory."""

    seconds: float
    input_tokens: int
    output_tokens: int
    cost: Decimal | None  # estimated, in US dollars; None if the model's price is unknown


class ScoredTurn(NamedTuple):
    """The result of one case on one configuration."""

    configuration: Configuration
    case: Case
    turn: Turn
    scores: dict[str, bool]  # by metric; one that does not apply is omitted
    failures: Sequence[CaseCheck]
    usage: TurnUsage

    @property
    def failed_metrics(self) -> list[str]:
        return [metric for metric, passed in self.scores.items() if not passed]

    @property
    def output(self) -> str:
        """The answer, or the error message if the run failed."""
        return self.turn.failure.cause if self.turn.failure else self.turn.answer


class Evaluation(ABC):
    """A background batch that runs each of `cases` on each of `configurations`, once started.

    `inputs` has everything else that the scores depend on, by display name.
    """

    metrics: Sequence[str]  # the columns of the summary table
    chart_metrics: Sequence[str]
    empty_prompt_label: str  # what the agent gets if a configuration's prompt is empty
    customers: Mapping[str, str] = {}  # the names of the cases' customers, by id
    batch: Batch

    def __init__(
        self,
        cases: Sequence[Case],
        configurations: Sequence[Configuration],
        inputs: Mapping[str, object],
    ) -> None:
        self.combinations = list(itertools.product(cases, configurations))
        self._inputs = {"the configurations": list(configurations), **inputs}
        self._turns_by_configuration: dict[str, list[Turn]] = {}

    @abstractmethod
    def score_turns(self) -> list[ScoredTurn]:
        """Return each finished turn that had no external failure, with its scores."""

    @abstractmethod
    def get_external_failure(self, turn: Turn) -> Failure | None:
        """Return the failure of `turn`, unless the agent or its model caused it.

        A stop or a provider error says nothing about the agent, so such a turn is not scored.
        """

    @abstractmethod
    def build_csv_fields(self, scored: ScoredTurn) -> dict[str, str]:
        """Return the CSV columns that describe the case and the outcome of `scored`."""

    @abstractmethod
    def _run_case(self, run: Run, case: Case, configuration: Configuration) -> None:
        """Run `case` on `configuration`, and record its steps in `run`."""

    def find_changed_inputs(
        self, configurations: Sequence[Configuration], inputs: Mapping[str, object]
    ) -> list[str]:
        """Return the display names of the inputs that differ from this evaluation's."""
        current = {"the configurations": list(configurations), **inputs}
        return [name for name, value in self._inputs.items() if current[name] != value]

    def count_unscored_turns(self) -> Counter[str]:
        """Count the turns that had an external failure, by error message."""
        failures = filter(None, map(self.get_external_failure, self.batch.turns))
        return Counter(f"{failure.cause} {failure.next_step}".strip() for failure in failures)

    def _start_batch(self, max_calls: int, *, uses_job_slots: bool) -> None:
        """Start the runs, with a limit of `max_calls` model calls for each."""
        jobs = [self._create_job(*combination, max_calls) for combination in self.combinations]
        self.batch = Batch(jobs, uses_job_slots=uses_job_slots)

    def _create_job(
        self, case: Case, configuration: Configuration, max_calls: int
    ) -> tuple[Run, Job]:
        turn = Turn(case.turns[0].message)
        turns = self._turns_by_configuration.setdefault(configuration.name, [])
        previous_turns = turns[-MAX_CONSECUTIVE_FAILURES:]
        turns.append(turn)

        def run_or_skip_case(run: Run) -> None:
            failures = list(filter(None, map(self.get_external_failure, previous_turns)))
            if len(failures) == MAX_CONSECUTIVE_FAILURES:
                run.finish(failures[-1])
            else:
                self._run_case(run, case, configuration)

        run = Run(turn, configuration.connection, call_limit=CallLimit(max_calls))
        return run, run_or_skip_case


def calculate_usage(turn: Turn) -> TurnUsage:
    cost = calculate_total_cost(turn.provider, turn.model, turn.tokens_by_call)
    return TurnUsage(turn.seconds, *turn.tokens, cost)


def group_by_configuration(
    scored_turns: Sequence[ScoredTurn],
) -> dict[Configuration, list[ScoredTurn]]:
    """Group `scored_turns` by configuration, in the order of the configurations' names."""
    groups: dict[Configuration, list[ScoredTurn]] = {}
    for scored in sorted(scored_turns, key=lambda scored: scored.configuration.name):
        groups.setdefault(scored.configuration, []).append(scored)
    return groups


def count_passes(
    scored_turns: Sequence[ScoredTurn], metrics: Iterable[str]
) -> dict[str, tuple[int, int]]:
    """Return, for each of `metrics`, how many turns passed it and how many it applies to."""
    counts = {}
    for metric in metrics:
        scores = [scored.scores[metric] for scored in scored_turns if metric in scored.scores]
        counts[metric] = (sum(scores), len(scores))
    return counts
