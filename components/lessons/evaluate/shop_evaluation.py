"""Evaluates the shop agent on the server, with a question set."""

from collections.abc import Sequence

from components.catalog.inventory import Inventory
from components.common.errors import ErrorCode, WorkshopError
from components.common.replies import ToolCall
from components.curriculum.program import Namespace
from components.harness.cases.schema import Case
from components.lessons.evaluate.run import Configuration, Evaluation, ScoredTurn, calculate_usage
from components.lessons.evaluate.shop_scoring import (
    METRICS,
    ShopScorer,
    calculate_scores,
    create_turn_record,
)
from components.lessons.evaluate.tool_stubs import build_evaluation_shop
from components.lessons.shop.options import ShopOptions
from components.lessons.shop.run import run_shop_agent
from components.llm.connection import STAND_IN
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure, Turn

MAX_CALLS_PER_QUESTION = 4
# The model causes these failures, so a turn that ends with one is still scored.
MODEL_ERROR_CODES = (
    ErrorCode.STEP_LIMIT,
    ErrorCode.INVALID_TOOL_CALL,
    ErrorCode.REPLY_TRUNCATED,
)


class ShopEvaluation(Evaluation):
    """Asks the shop agent the question of each of `cases`. It starts when it is created.

    It uses a copy of `inventory`, no `place_order` tool, and stubs for the pack's tools.
    """

    metrics = chart_metrics = tuple(METRICS.values())
    empty_prompt_label = "an empty prompt"

    def __init__(
        self,
        cases: Sequence[Case],
        configurations: Sequence[Configuration],
        inventory: Inventory,
        currency: str,
    ) -> None:
        for configuration in configurations:
            validate_shop_configuration(configuration)
        self._inventory, self._currency = inventory.create_snapshot(), currency
        super().__init__(cases, configurations, build_shop_inputs(cases, self._inventory, currency))
        self._shops: dict[Configuration, Namespace] = {}
        self._scored_turns: dict[Turn, ScoredTurn] = {}
        self._start_batch(MAX_CALLS_PER_QUESTION, uses_job_slots=True)

    def score_turns(self) -> list[ScoredTurn]:
        turns = zip(self.combinations, self.batch.turns, strict=True)
        return [
            self._scored_turns.get(turn) or self._score_turn(configuration, case, turn)
            for (case, configuration), turn in turns
            if turn.state == "done" and not self.get_external_failure(turn)
        ]

    def get_external_failure(self, turn: Turn) -> Failure | None:
        return turn.failure if turn.failure and turn.failure.code not in MODEL_ERROR_CODES else None

    def build_csv_fields(self, scored: ScoredTurn) -> dict[str, str]:
        patterns = scored.case.turns[0].expected_calls
        return {
            "question": scored.turn.question,
            "expected": "; ".join(str(ToolCall("", call.name, call.keywords)) for call in patterns),
            "calls": "; ".join(map(str, scored.turn.calls)),
            "answer": scored.output,
        }

    def _score_turn(self, configuration: Configuration, case: Case, turn: Turn) -> ScoredTurn:
        scorer = ShopScorer(self._shops[configuration])
        checks = scorer.check_turn(case.turns[0], create_turn_record(turn))
        failures = [check for check in checks if not check.is_passed]
        self._scored_turns[turn] = ScoredTurn(
            configuration, case, turn, calculate_scores(checks), failures, calculate_usage(turn)
        )
        return self._scored_turns[turn]

    def _run_case(self, run: Run, case: Case, configuration: Configuration) -> None:
        options = ShopOptions(configuration.system_prompt, currency=self._currency)
        run.turn.options = options
        if configuration not in self._shops:
            self._shops[configuration] = build_evaluation_shop(
                configuration.connection, options, self._inventory
            )
        run_shop_agent(run, self._shops[configuration])


def validate_shop_configuration(configuration: Configuration) -> None:
    """Raise `WorkshopError` for a learner on the shared key, or for too long a prompt."""
    if configuration.connection.is_metered:
        raise WorkshopError(
            "Only the host can evaluate the shop agent on the host's model.",
            "Use the stand-in, or a key of your own.",
            code=ErrorCode.ACCESS_DENIED,
        )
    ShopOptions(configuration.system_prompt).validate()


def build_shop_inputs(
    cases: Sequence[Case], inventory: Inventory, currency: str
) -> dict[str, object]:
    """Return the `inputs` of an `Evaluation` of the shop agent."""
    return {"the questions": list(cases), "the table": (inventory.rows, currency)}


def estimate_model_calls(cases: Sequence[Case]) -> int:
    """Return the model calls of a correct shop agent, which requests all its tools in one reply."""
    return sum(2 if case.turns[0].calls else 1 for case in cases)


def run_expected_calls(cases: Sequence[Case], inventory: Inventory, currency: str) -> list[str]:
    """Return the joined results of each case's expected calls on `inventory`."""
    scorer = ShopScorer(build_evaluation_shop(STAND_IN, ShopOptions(currency=currency), inventory))
    return [" ".join(map(scorer.run_call, case.turns[0].expected_calls)) for case in cases]
