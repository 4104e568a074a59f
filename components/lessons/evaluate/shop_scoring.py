"""Adapts the scorer of cases to the shop, whose table says which items and claims are right."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from components.curriculum.program import Namespace
from components.harness.cases.calls import CallPattern
from components.harness.cases.grounding import extract_numbers, iter_numbers
from components.harness.cases.matching import get_noun_forms, normalize_text
from components.harness.cases.records import CaseCheck, CheckKind, ToolCallRecord, TurnRecord
from components.harness.cases.schema import CaseTurn
from components.harness.cases.scoring import quote_text, score_turn
from components.lessons.evaluate import claims
from components.lessons.evaluate.claims import StockClaim
from components.lessons.shop.shop_helpers import find_item
from components.runtime.runs.steps import Turn

METRICS: dict[CheckKind, str] = {  # a metric passes if every check of its kind passes
    "tool": "Right tool",
    "arguments": "Right arguments",
    "needless_tool": "No needless tool",
    "grounding": "Grounded answer",
}
PRICE_TOOLS = ("get_price", "apply_discount", "get_total")


def create_turn_record(turn: Turn) -> TurnRecord:
    """Convert the steps of `turn` to the record that `score_turn` reads."""
    tool_calls = tuple(
        ToolCallRecord(
            call.name,
            call.args,
            result.text if result else None,
            is_executed=bool(result and result.author == "tool"),
            is_failed=bool(result and result.failed),
        )
        for call, _, result in turn.outcomes
    )
    if turn.failure:
        return TurnRecord(tool_calls=tool_calls, error=turn.failure.cause)
    return TurnRecord(turn.answer, tool_calls)


def calculate_scores(checks: Sequence[CaseCheck]) -> dict[str, bool]:
    """Return pass or fail by metric. A metric with none of `checks` does not apply."""
    return {
        metric: all(check.is_passed for check in checks if check.kind == kind)
        for kind, metric in METRICS.items()
        if any(check.kind == kind for check in checks)
    }


class ShopScorer:
    """Scores turns against the table of `shop`, the namespace of the shop's program."""

    def __init__(self, shop: Namespace) -> None:
        self.shop = shop
        self.tools = {tool.name: tool for tool in shop["tools"]}

    def check_turn(self, turn: CaseTurn, record: TurnRecord) -> list[CaseCheck]:
        """Return the checks of `score_turn` that belong to a metric, and those of the table."""
        checks = score_turn(turn, record, is_same_call=self.is_same_call)
        if record.error:
            expected = "An answer within the limit of model calls"
            checks.append(CaseCheck("needless_tool", "The run ends", False, expected, record.error))
        if turn.grounded:
            actual = quote_text(record.answer)
            checks += (
                CaseCheck("grounding", label, False, expected, actual)
                for label, expected in self.find_answer_errors(turn, record)
            )
        return [check for check in checks if check.kind in METRICS]

    def find_item(self, name: str) -> str | None:
        """Return the product that `name` matches, by the same rules as the shop's tools."""
        return find_item(name, self.shop["PRICES"])

    def is_shop_tool(self, call: CallPattern) -> bool:
        """Return False for a pack's tool, including one that replaces a tool of the shop."""
        return self.tools[call.name] is self.shop.get(call.name)

    def run_call(self, call: CallPattern) -> str:
        """Return the result of `call` on the current table."""
        return str(self.tools[call.name].invoke(call.keywords))

    def is_same_call(self, expected: CallPattern, record: ToolCallRecord) -> bool:
        """Return whether `record` has the tool of `expected`, and equivalent arguments."""
        if record.name != expected.name:
            return False
        actual = CallPattern(record.name, (), record.arguments)
        try:
            actual_arguments = self.normalize_arguments(actual)
        except ValueError:  # the tool's schema rejects them
            return False
        if expected.name == "list_items" and self.is_shop_tool(expected):
            return self.run_call(actual) == self.run_call(expected)  # min_price=0 changes nothing
        return actual_arguments == self.normalize_arguments(expected)

    def normalize_arguments(self, call: CallPattern) -> dict[str, Any]:
        """Apply the schema's types and defaults, the shop's name matching, and case folding."""
        validated = self.tools[call.name].get_input_schema().model_validate(call.keywords)
        arguments: dict[str, Any] = _normalize_value(validated.model_dump())
        if isinstance(arguments.get("item"), str):
            arguments["item"] = self.identify_item(arguments["item"])
        if call.name == "get_total" and self.is_shop_tool(call):  # in any order
            items = map(self.identify_item, arguments["items"])
            return {"lines": sorted(zip(items, arguments["quantities"], strict=True))}
        return arguments

    def identify_item(self, name: str) -> str:
        """Return the product's name or, for one that is not sold, its shortest form."""
        return self.find_item(name) or min(sorted(get_noun_forms(name)), key=len)

    def find_answer_errors(self, turn: CaseTurn, record: TurnRecord) -> Iterator[tuple[str, str]]:
        """Yield a label and the expected value for each omitted result and each false statement."""
        if not record.answer:
            yield "The agent answers", "An answer"
            return
        shop_calls = list(filter(self.is_shop_tool, turn.expected_calls))
        item_calls = [call for call in shop_calls if "item" in call.keywords]
        subjects = list(dict.fromkeys(map(self.get_item, item_calls)))
        items = [*self.shop["PRICES"], *subjects]
        stock_claims = list(claims.find_stock_claims(record.answer, items, subjects))
        false_claims = [claim for claim in stock_claims if not self.is_true_claim(claim)]
        for item in dict.fromkeys(claim.item for claim in false_claims):
            stock = self.get_stock(item)
            expected = f"{item}: {'unknown stock' if stock is None else f'{stock} in stock'}"
            yield "The answer is right about the stock", expected
        omissions = list(self.find_omitted_results(turn, record, stock_claims))
        for name, expected in omissions:
            yield f"The answer reports the result of {name}", expected
        if not (omissions or self.has_prices_in_item_order(shop_calls, record.answer)):
            results = " ".join(map(self.run_call, item_calls))
            yield "Each item has its own price", quote_text(results)

    def find_omitted_results(
        self, turn: CaseTurn, record: TurnRecord, stock_claims: list[StockClaim]
    ) -> Iterator[tuple[str, str]]:
        """Yield the tool's name and the expected value for each result that the answer omits."""
        for call in turn.expected_calls:
            if not self.is_shop_tool(call):  # the meaning of a pack tool's result is not known
                if not any(self.is_same_call(call, actual) for actual in record.tool_calls):
                    yield call.name, f"An answer after {call}"
            elif not self.is_result_reported(call, turn.message, record.answer, stock_claims):
                yield call.name, quote_text(self.run_call(call))

    def get_item(self, call: CallPattern) -> str:
        """Return the product that `call` names, or its `item` argument if there is none."""
        return str(self.find_item(call.keywords["item"]) or call.keywords["item"])

    def get_stock(self, item: str) -> int | None:
        """Return None if the stock is unknown, and 0 for an item that is not sold."""
        stock: int | None = self.shop["STOCK"].get(item)
        return stock if item in self.shop["PRICES"] else 0

    def is_true_claim(self, claim: StockClaim) -> bool:
        stock = self.get_stock(claim.item)
        is_right_quantity = claim.quantity in (None, stock)
        return stock is not None and claim.is_available == (stock > 0) and is_right_quantity

    def is_result_reported(
        self, call: CallPattern, question: str, answer: str, stock_claims: list[StockClaim]
    ) -> bool:
        """Return whether `answer` states the result of `call`, which is a call of a shop tool."""
        if call.name == "list_items":
            return self.is_listing_reported(call, answer)
        if not all(map(self.find_item, call.keywords.get("items") or [call.keywords["item"]])):
            is_denied = claims.NEGATION.search(normalize_text(answer))
            return bool(is_denied or any(not claim.is_available for claim in stock_claims))
        if call.name in PRICE_TOOLS:
            return self.get_price(call) in extract_numbers(answer)
        return self.is_stock_reported(self.get_item(call), question, answer, stock_claims)

    def is_stock_reported(
        self, item: str, question: str, answer: str, stock_claims: list[StockClaim]
    ) -> bool:
        """Return whether the answer has the count of `item`, a stock claim, or a yes or no."""
        stock, question = self.get_stock(item), normalize_text(question)
        item_claims = [claim for claim in stock_claims if claim.item == item]
        if stock is None or stock in extract_numbers(answer):
            return True
        if stock > 0 and "how many" in question:
            return any(claim.quantity == stock for claim in item_claims)
        if item_claims:
            return True
        yes_or_no = re.match(r"\W*(yes|no)\b", normalize_text(answer))
        asks_if_available = claims.parse_availability(question) is not False
        expected_word = "yes" if (stock > 0) == asks_if_available else "no"
        return bool(yes_or_no and yes_or_no[1] == expected_word)

    def is_listing_reported(self, call: CallPattern, answer: str) -> bool:
        """Return whether `answer` names a listed item. With `sort`, it must rank first or tie."""
        listed = re.findall(r"(?m)^- (.*): .*, stock ", self.run_call(call))
        if listed and (sort := call.keywords.get("sort")):
            column = self.shop["STOCK" if "stock" in sort else "PRICES"]
            listed = [item for item in listed if column[item] == column[listed[0]]]
        return not listed or bool(claims.find_mentions(answer, listed))

    def get_price(self, call: CallPattern) -> Decimal:
        """Return the last number in the result of `call`, which is the price."""
        return [value for _, value in iter_numbers(self.run_call(call))][-1]

    def has_prices_in_item_order(self, calls: Sequence[CallPattern], answer: str) -> bool:
        """Detect swapped prices: the items and their prices must appear in the same order."""
        price_calls = [
            call for call in calls if call.name in PRICE_TOOLS and "item" in call.keywords
        ]
        prices = {
            item: self.get_price(call)
            for call in price_calls
            if (item := self.get_item(call)) in self.shop["PRICES"]
        }
        mentioned = [prices[item] for item in claims.find_mentions(answer, prices)]
        stated = [value for _, value in iter_numbers(answer) if value in mentioned]
        return any(
            list(dict.fromkeys(mentioned[::step])) == list(dict.fromkeys(stated[::step]))
            for step in (1, -1)  # by first mention, or by last
        )


def _normalize_value(value: Any) -> Any:
    """Apply `normalize_text` to every string in `value`, at any depth."""
    if isinstance(value, dict):
        return {key: _normalize_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_normalize_value, value))
    return normalize_text(value) if isinstance(value, str) else value
