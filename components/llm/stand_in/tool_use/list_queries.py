"""Parse a question about a list of items, and select the lines of the list that answer it."""

import math
import re
from itertools import takewhile
from typing import NamedTuple

from components.harness.word_vectors import normalize_text
from components.llm.stand_in.messages import Arguments
from components.llm.stand_in.vocabulary import STOP_WORDS
from components.llm.stand_in.words import NUMBER, parse_number

PRICE_STEP = 0.01
# Each phrase has the offset that makes its bound inclusive: "more than 20" is at least 20.01.
LOWER_BOUND_PHRASES = {
    "at least|between": 0,
    "(?<!no )more than|over|above": PRICE_STEP,
}
UPPER_BOUND_PHRASES = {
    r"at most|up to|no more than|budget|(?:get|buy) (?:for|with)|i(?: ha|')ve": 0,
    r"between \S+ and": 0,
    "under|below|(?:less|fewer|cheaper) than": -PRICE_STEP,
}
BOUND_VALUE = rf"(?: (?:is|of|got|only|just|about))? (?:[^\s\w]|rs\.? ?)?({NUMBER})"
# A number that limits a range, and so is not a quantity or an amount. The group is the number.
COMPARISON = re.compile(rf"\b(?:than|over|above|under|below){BOUND_VALUE}")

ASKS_ABOUT_STOCK_LEVEL = (
    r"(?:most|least|est|by) (?:in )?stock|most of|running low|low (?:on|in) stock"
    r"|\d (?:in stock|left)|stock (?:is |of )?(?:under|over|below|above|less|more)"
)
ASKS_FOR_HIGHEST = r"(?<!at )\bmost\b|highest|priciest|costliest"
ASKS_FOR_LOWEST = r"cheapest|(?<!at )\bleast\b|\blow"
ASKS_FOR_DESCENDING = (
    r"\b(?:high\w*|most|(?<!least )expensive|priciest) (?:first|to (?:l|cheap))|descending"
)
ASKS_FOR_SORTED = rf"\b(?:sort|rank)|(?:est|least expensive) (?:to|first)\b|{ASKS_FOR_DESCENDING}"
WORDS_AFTER_SUPERLATIVE = r"(?:cheapest|priciest|costliest|(?:most|least) expensive) ([\w' -]+)"

# In the output of the shop's `list_items`, by column. The groups are the line and its value.
LIST_LINE_PATTERNS = {
    "price": r"(?m)^(- .*: \D*(\d+(?:\.\d+)?).*)$",
    "stock": r"(?m)^(- .*stock (\d+(?:\.\d+)?).*)$",
}
EXCLUDED_LINES_BY_AVAILABILITY = {"in stock": r"stock 0$", "out of stock": r"stock [1-9]\d*$"}


class ListQuery(NamedTuple):
    """The filters and the sort order that a question asks for."""

    column: str  # "price" or "stock": what is sorted, and what the bounds apply to
    minimum: float
    maximum: float
    is_descending: bool
    is_superlative: bool  # only the first item in that order, and those that tie with it
    availability: str
    search: str


def parse_list_query(question: str) -> ListQuery:
    """Parse a `question` such as "What is the cheapest lamp in stock?"."""
    text = normalize_text(question)
    is_by_stock = bool(re.search(ASKS_ABOUT_STOCK_LEVEL, text))
    minimum = max(_find_bounds(LOWER_BOUND_PHRASES, text), default=-math.inf)
    is_sorted = bool(re.search(ASKS_FOR_SORTED, text))
    is_descending = bool(re.search(ASKS_FOR_DESCENDING if is_sorted else ASKS_FOR_HIGHEST, text))
    has_superlative = bool(re.search(f"{ASKS_FOR_HIGHEST}|{ASKS_FOR_LOWEST}", text))
    availability = "any"
    if re.search(r"out of stock|sold out|not in stock", text):
        availability = "out of stock"
    elif "in stock" in text and not is_by_stock:
        availability = "in stock"
    return ListQuery(
        column="stock" if is_by_stock else "price",
        minimum=minimum,
        maximum=min(_find_bounds(UPPER_BOUND_PHRASES, text), default=math.inf),
        is_descending=is_descending or (is_by_stock and minimum > 0),
        is_superlative=has_superlative and not is_sorted,
        availability=availability,
        search=_find_search_words(text),
    )


def build_list_arguments(query: ListQuery) -> Arguments:
    """Return the arguments that make the shop's `list_items` apply `query`, without defaults."""
    arguments: Arguments = {"search": query.search} if query.search else {}
    if query.is_descending or query.column == "stock":
        arguments["sort"] = _describe_order(query)
    for name, bound in (("min_price", query.minimum), ("max_price", query.maximum)):
        if query.column == "price" and math.isfinite(bound):
            arguments[name] = bound
    if query.availability != "any":
        arguments["availability"] = query.availability
    return arguments


def answer_from_list(listing: str, query: ListQuery) -> str:
    """Select the lines of `listing` that `query` asks for. The tool may not have filtered them."""
    rows = re.findall(LIST_LINE_PATTERNS[query.column], listing)
    if not rows:
        return f"Here is what I found:\n\n{listing}"
    excluded = EXCLUDED_LINES_BY_AVAILABILITY.get(query.availability)
    values = {
        line: float(value)
        for line, value in rows
        if query.minimum <= float(value) <= query.maximum
        and not (excluded and re.search(excluded, line))
    }
    if not values:
        return "I found no such item."
    lines = sorted(values, key=values.__getitem__, reverse=query.is_descending)
    heading = "Here is what I found"
    if query.is_superlative:
        lines = [line for line in lines if values[line] == values[lines[0]]]
        heading = f"The {_describe_order(query)} I found"
    answer = f"{heading}:\n\n" + "\n".join(lines)
    if truncation := re.search(r"Showing (\d+) of (\d+) ", listing):
        shown, total = truncation.groups()
        if len(lines) == int(shown) < int(total):
            answer += f"\n\nThe tool found {total} items, and showed me the first {shown}."
    return answer


def _find_bounds(offsets_by_phrase: dict[str, float], text: str) -> list[float]:
    return [
        round(parse_number(match[1]) + offset, 2)
        for phrase, offset in offsets_by_phrase.items()
        if (match := re.search(rf"\b(?:{phrase}){BOUND_VALUE}", text))
    ]


def _find_search_words(text: str) -> str:
    """Return the noun after a superlative: "lamp" in "the cheapest lamp you have"."""
    match = re.search(WORDS_AFTER_SUPERLATIVE, text)
    words = match[1].split() if match else []
    return " ".join(takewhile(lambda word: word not in STOP_WORDS, words))


def _describe_order(query: ListQuery) -> str:
    return f"{'highest' if query.is_descending else 'lowest'} {query.column}"
