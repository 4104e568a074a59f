"""The checks that complete the steps of the Shop guide, and the polls of its prediction game."""

from decimal import Decimal

from components.curriculum.lesson import Attempt, Poll, StepCheck
from components.curriculum.placeholders import fill_placeholders
from components.harness.cases.grounding import extract_numbers
from components.lessons.shop.shop_helpers import find_item
from components.packs.active import get_pack
from components.runtime.runs.steps import ToolResult
from components.runtime.storage.state import LearnerState, create_default_inventory

GUESS_LABELS = {True: "A tool", False: "No tool"}


def find_quoted_items(attempt: Attempt) -> set[str]:
    """Return the items that `get_price` ran on, and whose unit or total price is in the answer."""
    turn, inventory = attempt.turn, attempt.session.state.inventory
    call_arguments = [
        outcome.call.args
        for outcome in turn.outcomes
        if outcome.call.name == "get_price" and outcome.result and outcome.result.author == "tool"
    ]
    if not (call_arguments and turn.answer):
        return set()
    with inventory.lock:
        prices = [
            (item, Decimal(str(inventory.prices[item])) * int(float(quantity)))
            for arguments in call_arguments
            if (item := find_item(str(arguments.get("item", "")), inventory.prices))
            for quantity in (1, arguments.get("quantity", 1))
        ]
    return {item for item, price in prices if price in extract_numbers(turn.answer)}


def has_quoted_edited_price(attempt: Attempt) -> bool:
    inventory = attempt.session.state.inventory
    return any(map(inventory.is_repriced, find_quoted_items(attempt)))


def has_quoted_added_item(attempt: Attempt) -> bool:
    return bool(find_quoted_items(attempt) - {row.item for row in get_pack().rows})


def has_run_two_tools(attempt: Attempt) -> bool:
    results = attempt.turn.get_steps(ToolResult)
    return len({result.call.name for result in results if not result.failed}) >= 2


def has_made_prediction(attempt: Attempt) -> bool:
    return attempt.turn.prediction is not None and bool(attempt.turn.answer)


def has_played_model(attempt: Attempt) -> bool:
    """Return whether the learner, as the model, got a tool's result and then answered."""
    turn = attempt.turn
    has_result = any(not result.failed for result in turn.get_steps(ToolResult))
    return turn.provider == "human" and has_result and bool(turn.answer)


def has_written_tool_result(attempt: Attempt) -> bool:
    results = attempt.turn.get_steps(ToolResult)
    return bool(attempt.turn.answer) and any(result.author == "you" for result in results)


def has_reviewed_order(attempt: Attempt) -> bool:
    outcomes = attempt.turn.outcomes
    return any(outcome.decision and outcome.call.name == "place_order" for outcome in outcomes)


CHECKS: dict[str, StepCheck] = {
    "ask-price": find_quoted_items,
    "new-price": has_quoted_edited_price,
    "two-tools": has_run_two_tools,
    "predict": has_made_prediction,
    "new-item": has_quoted_added_item,
    "play-model": has_played_model,
    "fake-result": has_written_tool_result,
    "approve": has_reviewed_order,
}


def format_poll_id(index: int) -> str:
    """Return the poll ID for the pack's prediction question at `index`."""
    return f"prediction.{index}"


def build_polls() -> list[Poll]:
    """Return one "Tool or no tool?" poll for each of the pack's prediction questions."""
    inventory = create_default_inventory()
    return [
        Poll(
            format_poll_id(index),
            f"Tool or no tool? {fill_placeholders(prediction.question, inventory)}",
            list(GUESS_LABELS.values()),
            GUESS_LABELS[prediction.tool],
        )
        for index, prediction in enumerate(get_pack().predictions)
    ]


def get_predictions(state: LearnerState) -> dict[str, str]:
    """Return the learner's first guess for each prediction question, by poll ID."""
    poll_ids = map(format_poll_id, range(len(get_pack().predictions)))
    return {poll_id: state.progress[poll_id] for poll_id in poll_ids if poll_id in state.progress}
