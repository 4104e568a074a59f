"""Evaluate's scores for the model in the settings: `python -m benchmarks.scores`."""

from dataclasses import replace

from components.classroom.access import Access
from components.common.settings import load_settings
from components.lessons.evaluate.questions import build_default_question_set, parse_questions
from components.lessons.evaluate.run import Configuration, count_passes
from components.lessons.evaluate.shop_evaluation import ShopEvaluation
from components.lessons.shop.options import ShopOptions
from components.llm.connection import STAND_IN, Connection, create_host_connection
from components.runtime.storage.state import create_default_inventory
from components.startup import disable_langsmith_tracing


def create_configured_connection() -> Connection:
    """Return a connection to the model that the environment names, or to the stand-in."""
    disable_langsmith_tracing()
    settings = replace(load_settings({}), passcode="", host_code="")
    if not settings.shared_provider or settings.provider == "offline":
        return STAND_IN
    return create_host_connection(Access(lambda: settings, is_local=True), settings)


def main() -> None:
    connection, inventory = create_configured_connection(), create_default_inventory()
    questions = parse_questions(build_default_question_set(inventory))
    configuration = Configuration(connection.label, connection, ShopOptions().system_prompt)
    evaluation = ShopEvaluation(questions, [configuration], inventory, inventory.currency)
    evaluation.batch.idle.wait()
    scored_turns = evaluation.score_turns()
    for each in scored_turns:
        if failed := ", ".join(each.failed_metrics):
            print(each.case.title, failed, *each.turn.calls, each.output, sep="\n  ")
    print(f"\n{configuration.name}, {sum(each.turn.seconds for each in scored_turns):.1f} s")
    for reason, count in evaluation.count_unscored_turns().items():
        print(f"Not scored: {count}. {reason}")
    for metric, (passed, total) in count_passes(scored_turns, evaluation.metrics).items():
        print(f"{metric}: {passed}/{total}")


if __name__ == "__main__":
    main()
