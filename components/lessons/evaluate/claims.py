"""Finds the products that an English answer mentions, and what it claims about their stock."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from components.harness.cases.matching import build_phrase_pattern, get_noun_forms, normalize_text

NUMBER_WORDS = [
    *["zero", "one", "two", "three", "four", "five", "six"],
    *["seven", "eight", "nine", "ten", "eleven", "twelve"],
]
# Each product name becomes ITEM_<index> first, so that its own words are not read as a claim.
PLACEHOLDER = re.compile(r"ITEM_(\d+)")
CLAUSE_END = re.compile(r"(?<=[.;!?])\s|,\s|\s[-–—]\s|\b(?:and|but|while|whereas|though|so)\b")
UNCERTAIN = re.compile(r"\b(?:if|whether|when|once|unknown|know|sure|confirm|will|soon)\b|\?$")
NEGATION = re.compile(r"\b(?:not|no|none|never|nothing|cannot|unable)\b|n't")
SOLD_OUT = re.compile(r"\b(?:(?:sold|run|ran|are|is|'re|all) out|out.of.stock|unavailable|gone)\b")
NEARLY = re.compile(r"\b(?:almost|nearly)\b")
OBJECT = r"(?: \S+){0,3}? (?:ITEM_\d+|any|none|it|them|some|those|these|plenty|enough)\b"
IN_STOCK = re.compile(
    r"\b(?:in.stock|available(?! for| at)|left|remain(?:s|ing)?|on hand|no stock)\b|"
    rf"\b(?:we|shop|store)(?:'ve)?(?: \S+){{0,2}} (?:have|has|got){OBJECT}"
)
SOLD_HERE = re.compile(rf"\b(?:sold|carried|(?:sell|carry|stock|offer|find){OBJECT})\b")
NUMBER = rf"(?<![\w.,])(\d+(?:,\d{{3}})*|{'|'.join(NUMBER_WORDS)})"
UNIT = r"(?: (?:units?|pieces?|pairs?|items?|of|the|ITEM_\d+|are|currently|still))*"
COUNT = re.compile(
    rf"(?:^|(?<= )){NUMBER}{UNIT} (?:left|in stock|available|remaining|on hand)\b|"
    rf"\bstock(?: level| of| for| the| ITEM_\d+)*(?: is|:)? {NUMBER}\b"
)


class StockClaim(NamedTuple):
    """A statement that `item` is available or not, with the count if it gives one."""

    item: str
    is_available: bool
    quantity: int | None = None


def find_mentions(text: str, items: Iterable[str]) -> list[str]:
    """Return the `items` that `text` names, in order, once for each mention."""
    return _replace_mentions(text, items)[1]


def find_stock_claims(
    answer: str, items: Iterable[str], subjects: list[str]
) -> Iterator[StockClaim]:
    """Yield each claim in `answer`. Until it names one of `items`, it is about `subjects`."""
    text, mentions = _replace_mentions(answer, items)
    pending: list[str] = []  # "the hat", in "the hat and the bag are in stock"
    for clause in map(str.strip, CLAUSE_END.split(text)):
        named = [mentions[int(index)] for index in PLACEHOLDER.findall(clause)]
        subjects = [*pending, *named] if named else subjects
        is_name_only = named and not PLACEHOLDER.sub("", clause).removeprefix("the").strip()
        pending = subjects if is_name_only else []
        if (
            not UNCERTAIN.search(clause)
            and (is_available := parse_availability(clause)) is not None
        ):
            quantity = _parse_quantity(clause)
            yield from (StockClaim(item, is_available, quantity) for item in subjects)


def parse_availability(clause: str) -> bool | None:
    """Return whether the normalized `clause` says "in stock", "not in stock", or neither."""
    if sold_out := SOLD_OUT.search(clause):
        preceding = clause[: sold_out.start()]
        return bool(NEGATION.search(preceding) or NEARLY.search(preceding))
    is_negated = bool(NEGATION.search(clause))
    if (quantity := _parse_quantity(clause)) is not None and not is_negated:
        return quantity > 0
    if IN_STOCK.search(clause):
        return not is_negated
    return False if is_negated and SOLD_HERE.search(clause) else None


def _parse_quantity(clause: str) -> int | None:
    if not (match := COUNT.search(clause)):
        return None
    number = match[1] or match[2]
    return NUMBER_WORDS.index(number) if number in NUMBER_WORDS else int(number.replace(",", ""))


def _replace_mentions(text: str, items: Iterable[str]) -> tuple[str, list[str]]:
    """Return `text`, normalized and with placeholders, and the item that each one stands for."""
    text = normalize_text(re.sub(r"\*\*|[`\"“”]", "", text).replace("\n", "; "))
    stems = {item: normalize_text(item).replace('"', "") for item in items}
    # A plural changes at most the last three letters, so this filter is safe, and it is fast.
    candidates = {item: stem for item, stem in stems.items() if stem and stem[:-3] in text}
    items_by_form = {
        form: item for item, stem in candidates.items() for form in get_noun_forms(stem)
    }
    items_by_form |= {stem: item for item, stem in candidates.items()}
    forms = sorted((form for form in items_by_form if form and form in text), key=len, reverse=True)
    mentions: list[str] = []

    def replace_mention(match: re.Match[str]) -> str:
        mentions.append(items_by_form[match[0]])
        return f"ITEM_{len(mentions) - 1}"

    pattern = "|".join(map(build_phrase_pattern, forms))
    return re.sub(pattern, replace_mention, text) if forms else text, mentions
