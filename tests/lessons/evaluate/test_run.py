"""Running an evaluation, and parsing its questions."""

import pytest

from components.common.errors import ErrorCode, WorkshopError
from components.lessons.evaluate.questions import parse_questions
from components.lessons.evaluate.run import Configuration
from components.lessons.evaluate.shop_evaluation import ShopEvaluation
from components.runtime.storage.state import create_default_inventory
from tests.support.model_server import (
    build_call_delta,
    build_error_response,
    build_stream_response,
    build_text_response,
    build_tool_response,
)
from tests.support.runs import create_connection
from tests.support.waiting import wait_until

HAT_QUESTION = "How much is the hat? -> get_price('hat')"


def start_evaluation(text, connection, inventory=None):
    return ShopEvaluation(
        parse_questions(text),
        [Configuration("A", connection, "")],
        inventory or create_default_inventory(),
        "₹",
    )


def collect_failed_metrics(evaluation):
    """Wait for `evaluation` to finish, and return the failed metrics of all its turns."""
    assert evaluation.batch.idle.wait(60)
    return [metric for scored in evaluation.score_turns() for metric in scored.failed_metrics]


@pytest.mark.parametrize(
    ("replies", "expected_failures"),
    [
        ([build_tool_response("get_price", item="Hats"), build_text_response("₹399.00")], []),
        (
            [build_tool_response("get_price", item="bag"), build_text_response("₹1420")],
            ["Right arguments", "Grounded answer"],
        ),
        (
            [
                build_tool_response("get_price", item="hat"),
                build_text_response("₹399, or 2 for 700"),
            ],
            ["Grounded answer"],
        ),
        ([build_text_response("₹399")], ["Right tool", "Right arguments", "Grounded answer"]),
        (
            [
                build_stream_response(
                    build_call_delta("get_price", {"item": "hat"}),
                    build_call_delta("check_stock", {"item": "hat"}, "b", 1),
                ),
                build_text_response("₹399"),
            ],
            ["No needless tool"],
        ),
    ],
)
def test_metrics_fail_independently(provider, replies, expected_failures):
    provider.enqueue(*replies)
    evaluation = start_evaluation(HAT_QUESTION, create_connection(provider))
    assert collect_failed_metrics(evaluation) == expected_failures


def test_expected_results_use_the_current_inventory(provider):
    connection, inventory = create_connection(provider), create_default_inventory()
    inventory.apply_edits({"edited_rows": {1: {"price": 5}}})
    provider.enqueue(build_tool_response("get_price", item="hat"), build_text_response("₹399"))
    with_old_price = start_evaluation(HAT_QUESTION, connection, inventory)
    assert collect_failed_metrics(with_old_price) == ["Grounded answer"]
    with_new_price = start_evaluation(HAT_QUESTION, connection, inventory)
    assert collect_failed_metrics(with_new_price) == []


def test_no_order_can_be_placed(provider):
    inventory = create_default_inventory()
    provider.enqueue(build_tool_response("place_order", item="hat", quantity=1))
    evaluation = start_evaluation(HAT_QUESTION, create_connection(provider), inventory)
    assert "No needless tool" in collect_failed_metrics(evaluation)
    assert inventory.stock["hat"] == 30


def test_stop_keeps_the_finished_results(provider):
    provider.enqueue(build_text_response("Hello"), provider.build_paused_response("Hel", "lo"))
    evaluation = start_evaluation("Hi -> no tool\n" * 5, create_connection(provider))
    wait_until(lambda: evaluation.batch.runs[1].streamed_text)
    evaluation.batch.stop()
    assert (len(evaluation.score_turns()), len(provider.chat_requests)) == (1, 2)


def test_learner_cannot_evaluate_on_the_shared_key(provider):
    with pytest.raises(WorkshopError, match="Only the host") as raised:
        start_evaluation(HAT_QUESTION, create_connection(provider, learner="a"))
    assert raised.value.code == ErrorCode.ACCESS_DENIED


@pytest.mark.parametrize(
    "line",
    [
        "No arrow",
        "? -> ",
        "? -> print('x')",
        "? -> get_price(hat)",
        "? -> get_price(1)",
        "? -> get_price('hat', '2')",
        "? -> get_price('hat', 0)",
        f"? -> get_price('hat', {10**400})",
        "? -> list_items(5)",
        "? -> apply_discount('hat')",
        "? -> apply_discount('hat', 'x')",
    ],
)
def test_invalid_question_error_names_the_line(line):
    with pytest.raises(WorkshopError, match="Line 2"):
        parse_questions(f"{HAT_QUESTION}\n{line}")


def test_rate_limited_request_is_retried(provider):
    provider.enqueue(build_error_response(429, "Slow down.", {"retry-after": "0"}))
    evaluation = start_evaluation(HAT_QUESTION, create_connection(provider))
    assert (collect_failed_metrics(evaluation), len(evaluation.score_turns())) == ([], 1)


def test_three_provider_errors_skip_the_remaining_questions_unscored(provider):
    provider.enqueue(*(build_error_response(401, "No.") for _ in range(9)))
    evaluation = start_evaluation("Hi -> no tool\n" * 9, create_connection(provider))
    assert (collect_failed_metrics(evaluation), len(provider.chat_requests)) == ([], 3)
    assert list(evaluation.count_unscored_turns().values()) == [9]
