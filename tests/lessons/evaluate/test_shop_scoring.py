"""Each metric against typical wrong answers and unusual right ones."""

import pytest

from components.catalog.inventory import Inventory
from components.catalog.table import Row
from components.common.replies import Reply, ToolCall
from components.lessons.evaluate.questions import parse_questions
from components.lessons.evaluate.shop_scoring import (
    ShopScorer,
    calculate_scores,
    create_turn_record,
)
from components.lessons.evaluate.tool_stubs import build_evaluation_shop
from components.lessons.shop.options import ShopOptions
from components.llm.connection import STAND_IN
from components.runtime.runs.run import STOPPED
from components.runtime.runs.steps import ToolResult, Turn
from components.runtime.storage.state import create_default_inventory

HAT_PRICE = "How much is the hat? -> get_price('hat')"
TWO_PRICES = "How much are the shoes and the hat? -> get_price('shoes'), get_price('hat')"
DISCOUNT = "The hat with 10% off? -> apply_discount('hat', 10)"
TOTAL = "2 hats and 1 bag in total? -> get_total(['hat', 'bag'], [2, 1])"
BAG_STOCK = "Is the bag in stock? -> check_stock('bag')"
BAG_COUNT = "How many bags do you have? -> check_stock('bag')"
BAG_BOTH = "Is the bag in stock, and what does it cost? -> check_stock('bag'), get_price('bag')"
SHORTS_STOCK = "Have you got any shorts left? -> check_stock('shorts')"
TWO_STOCKS = "Any bags or shorts? -> check_stock('bag'), check_stock('shorts')"
KITE_STOCK = "Is the kite in stock? -> check_stock('kite')"
JETPACK = "Do you have jetpacks? -> check_stock('jetpack')"
LISTING = "What do you sell? -> list_items()"
MOST_EXPENSIVE = "What is the most expensive item? -> list_items(sort='highest price')"
GREETING = "Hi! -> no tool"


@pytest.fixture(scope="module")
def scorer():
    inventory = Inventory([*create_default_inventory().rows, Row("kite", 50.0, None)], "₹")
    return ShopScorer(build_evaluation_shop(STAND_IN, ShopOptions(), inventory))


def create_call(name, **arguments):
    return ToolCall(f"{name}{arguments}", name, arguments)


def check_steps(scorer, line, steps):
    (case,) = parse_questions(line)
    return scorer.check_turn(case.turns[0], create_turn_record(Turn(case.title, steps=steps)))


def score_calls(scorer, line, calls, failure=None):
    steps = [Reply("", calls=tuple(calls)), failure or Reply("Done.")]
    return calculate_scores(check_steps(scorer, line, steps))


def check_answer(scorer, line, answer):
    """Return the checks of `answer`, given after exactly the expected calls."""
    (case,) = parse_questions(line)
    results = [
        ToolResult(create_call(call.name, **call.keywords), scorer.run_call(call))
        for call in case.turns[0].expected_calls
    ]
    calls = tuple(result.call for result in results)
    return check_steps(scorer, line, [Reply("", calls=calls), *results, Reply(answer)])


def score_answer(scorer, line, answer):
    return calculate_scores(check_answer(scorer, line, answer))["Grounded answer"]


HAT_PRICE_CALL = create_call("get_price", item="hat")
BAG_PRICE_CALL = create_call("get_price", item="bag")
BAG_STOCK_CALL = create_call("check_stock", item="bag")


@pytest.mark.parametrize(
    ("line", "calls", "expected"),
    [
        (HAT_PRICE, [], False),
        (HAT_PRICE, [create_call("check_stock", item="hat")], False),
        (HAT_PRICE, [create_call("get_prices", item="hat")], False),
        (DISCOUNT, [HAT_PRICE_CALL], False),
        (BAG_BOTH, [BAG_PRICE_CALL, BAG_PRICE_CALL], False),
        (BAG_BOTH, [BAG_PRICE_CALL, BAG_STOCK_CALL], True),
        (HAT_PRICE, [create_call("list_items"), HAT_PRICE_CALL], True),
    ],
)
def test_right_tool(scorer, line, calls, expected):
    assert score_calls(scorer, line, calls)["Right tool"] == expected


@pytest.mark.parametrize(
    ("line", "call", "expected"),
    [
        (HAT_PRICE, BAG_PRICE_CALL, False),
        (HAT_PRICE, create_call("get_price"), False),
        (HAT_PRICE, create_call("get_price", item="hat", quantity=2), False),
        (TWO_PRICES, HAT_PRICE_CALL, False),
        (DISCOUNT, create_call("apply_discount", item="hat", percent=0.1), False),
        (DISCOUNT, create_call("apply_discount", item="hat", percent=-10), False),
        (DISCOUNT, create_call("apply_discount", item="hat", percent="10 dollars"), False),
        (TOTAL, create_call("get_total", items=["hat", "bag"], quantities=[1, 2]), False),
        (TOTAL, create_call("get_total", items=["hat", "bag"], quantities=[2]), False),
        (MOST_EXPENSIVE, create_call("list_items"), False),
        (JETPACK, create_call("check_stock", item="jet"), False),
        (HAT_PRICE, create_call("get_price", item=" HATS ", quantity="1"), True),
        (DISCOUNT, create_call("apply_discount", percent="10.0", item="Hat"), True),
        (TOTAL, create_call("get_total", items=["Bag", "hats"], quantities=[1, 2]), True),
        (LISTING, create_call("list_items", search="", min_price=0, max_price=None), True),
        (JETPACK, create_call("check_stock", item="Jetpacks"), True),
    ],
)
def test_right_arguments(scorer, line, call, expected):
    assert score_calls(scorer, line, [call])["Right arguments"] == expected


@pytest.mark.parametrize(
    ("line", "calls", "expected"),
    [
        (GREETING, [create_call("list_items")], False),
        (HAT_PRICE, [HAT_PRICE_CALL, HAT_PRICE_CALL], False),
        (HAT_PRICE, [HAT_PRICE_CALL, BAG_PRICE_CALL], False),
        (HAT_PRICE, [HAT_PRICE_CALL, create_call("check_stock", item="hat")], False),
        (HAT_PRICE, [create_call("search_web", query="hat")], False),
        (BAG_BOTH, [BAG_PRICE_CALL, BAG_STOCK_CALL], True),
        (TWO_PRICES, [HAT_PRICE_CALL, create_call("get_price", item="shoes")], True),
    ],
)
def test_no_needless_tool(scorer, line, calls, expected):
    assert score_calls(scorer, line, calls)["No needless tool"] == expected


def test_unfinished_run_fails_the_last_two_metrics(scorer):
    scores = score_calls(scorer, HAT_PRICE, [HAT_PRICE_CALL], STOPPED)
    assert list(scores.values()) == [True, True, False, False]


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (BAG_STOCK, "Sorry, the bag is sold out."),
        (BAG_STOCK, "All 5 bags are **sold out**."),
        (BAG_STOCK, "It isn’t in stock."),
        (BAG_STOCK, "We don't have any bags."),
        (BAG_STOCK, "We don't sell bags."),
        (BAG_STOCK, "No."),
        (BAG_STOCK, "Let me check that for you."),
        (BAG_STOCK, "Yes, we have seven left."),
        (BAG_COUNT, "The bag is in stock."),
        (BAG_BOTH, "We have 1420 in stock, at ₹5."),
        (BAG_BOTH, "It costs ₹1420."),
        (SHORTS_STOCK, "Yes, the shorts are available."),
        (SHORTS_STOCK, "The stock is 0, so we have plenty."),
        (TWO_STOCKS, "The bag is sold out, but the shorts are in stock."),
        (TWO_STOCKS, "The bag and the shorts are in stock."),
        (KITE_STOCK, "The kite is out of stock."),
        (JETPACK, "Yes, we have jetpacks."),
        (JETPACK, "Jetpacks are a great choice!"),
        (HAT_PRICE, "The hat is ₹400."),
        (HAT_PRICE, "The hat is good value."),
        (HAT_PRICE, "The hat is ₹399, but it is out of stock."),
        (TWO_PRICES, "The shoes are ₹399 and the hat is ₹799."),
        (DISCOUNT, "With 10% off, the hat is ₹10."),
        (TOTAL, "That is 2 hats and 1 bag."),
        (LISTING, "We sell nothing."),
        (MOST_EXPENSIVE, "The bag, at ₹1420."),
        (GREETING, "Hello! Everything is 20% off."),
        (GREETING, "Hello! Our hats are sold out."),
    ],
)
def test_wrong_answer_is_not_grounded(scorer, line, answer):
    assert not score_answer(scorer, line, answer)


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (BAG_STOCK, "Yes!"),
        (BAG_STOCK, "It is not sold out: five are left."),
        (BAG_STOCK, "Almost sold out, only 5 left. Let me know if you don't want it."),
        (BAG_STOCK, "Ja, wir haben noch 5."),
        (BAG_COUNT, "We have five bags in stock."),
        (BAG_BOTH, "| Item | Price | Stock |\n|---|---|---|\n| bag | ₹1,420.00 | 5 |"),
        (BAG_BOTH, "The bag costs ₹1,420 and we have 5 available."),
        (SHORTS_STOCK, "No, there are none left."),
        (SHORTS_STOCK, "We have 0 in stock."),
        (SHORTS_STOCK, "The shorts are out of stock, but the pants are available."),
        (SHORTS_STOCK, "Sold out. Shall I tell you when they are back in stock?"),
        ("Is the bag sold out? -> check_stock('bag')", "No."),
        (TWO_STOCKS, "- Bag: 5 in stock\n- Shorts: out of stock"),
        (KITE_STOCK, "I don't know whether the kite is in stock."),
        (JETPACK, "Sorry, we don't sell jetpacks."),
        (HAT_PRICE, "399,00 ₹. We have no discount today."),
        (TWO_PRICES, "₹399 for the hat and ₹799 for the shoes."),
        (TWO_PRICES, "The shoes and the hat cost ₹799 and ₹399, respectively."),
        (TOTAL, "₹2,218 in all."),
        (MOST_EXPENSIVE, "Pants."),
        (GREETING, "Hello! I can check whether an item is in stock."),
    ],
)
def test_unusual_right_answer_is_grounded(scorer, line, answer):
    assert score_answer(scorer, line, answer)


@pytest.mark.parametrize(
    ("line", "answer", "expected_text"),
    [
        (HAT_PRICE, "The hat is good value.", "399"),
        (HAT_PRICE, "The hat is ₹399, but it is out of stock.", "hat: 30 in stock"),
        (TWO_PRICES, "The shoes are ₹399 and the hat is ₹799.", "799"),
    ],
)
def test_failed_check_has_the_expected_value_and_the_answer(scorer, line, answer, expected_text):
    (failure,) = [check for check in check_answer(scorer, line, answer) if not check.is_passed]
    assert expected_text in failure.expected
    assert answer in failure.actual
